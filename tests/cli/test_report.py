"""The HTML report, in a browser. test_report_charts.py has its timeline and roofline."""
import json
import random
import re
import sqlite3
import unittest
from contextlib import closing
from pathlib import Path

from amd_files import traced, write_csv
from browser import AVAILABLE, DOWN, ENTER, ESCAPE, RIGHT, TAB, UP, Browser, page_data
from harness import DATA, GPT2, SHARED, SOURCE, TUTORIAL, RafterTest, needs_shared
from recordings import counted, launch, write
from test_annotate_amd import LOOP, trace_rows
from test_steps import training
from traces import Program

HOSTILE = "</script><img src=x onerror=alert(1)>"
HOSTILE_END = "<img src=x onerror=alert(1)>&amp;"  # for file names, which have no slash
STORE = "tl.store(out + offset, tl.load(a + offset) * tl.load(b + offset))"  # line 31 of the tutorial's train.py
MLP_LINE, MLP_CODE = "diag.py:29", "return x + self.mlp(x)"
NAMES = "#kernels tbody .kernel"
CHOSEN_LINE = "#source .chosen code"

# What reaches out of its card or its own box, or is too small to read. Only names may be cut, with an ellipsis.
CLIPPED = """
const wide = document.documentElement.scrollWidth > document.documentElement.clientWidth ? ['the page'] : [];
const boxes = 'nav, header, section:not(#timeline, #roofline), dialog';
return wide.concat([...document.querySelectorAll(`:is(${boxes}) *`)].filter((node) => {
  const box = node.getBoundingClientRect(), card = node.closest(boxes).getBoundingClientRect();
  if (!box.width || node.closest('.cut, .flame > button, .stack, select')) return false;
  return box.left < card.left - 1 || box.right > card.right + 1 || parseFloat(getComputedStyle(node).fontSize) < 11 ||
    (node.clientWidth && node.scrollWidth > node.clientWidth + 1);
}).map((node) => node.outerHTML.slice(0, 120)));
"""


def program(path, copy_ns=1e5, more=()):
    launches = [counted("gemm", 1e6, matrix=0.9, bf16=7e11, read=1e8), counted(HOSTILE, 2.5e5, vector=0.8)]
    launches += [counted("copy", copy_ns, read=4000 * copy_ns)] * 3
    return write(path, [*launches, *more], properties={"command": HOSTILE})


def model_trace(path, attention_us=300):
    """Two layers of a made-up model, for four steps."""
    trace = Program()
    for step in range(4):
        with trace.range(f"ProfilerStep#{step}"), trace.frame("train.py", 9, "step"), trace.module("Net_0"):
            for layer in range(2):
                with trace.frame("model.py", 20, "attend"), trace.module(f"Attention_{layer}"):
                    with trace.operator("aten::bmm"):
                        trace.launch("gemm", attention_us)
                    with trace.operator("aten::softmax"):
                        trace.launch("softmax", 50)
                with trace.frame("model.py", 30, "project"), trace.module(f"Linear_{layer}"):
                    with trace.operator("aten::mm"):
                        trace.launch("gemm", 200)
            trace.copy(10, "DtoH")
            trace.sync()
    return trace.save(path)


class Contents(RafterTest):
    """What the page holds, which needs no browser."""

    def run_of(self, *args):
        self.data = page_data(self.rafter("report", *args, "-o", "-").stdout)
        return self.data["runs"][0]

    def bars(self, run, by):
        """(time, launches) by path."""
        flame, = [flame for flame in run["flames"] if flame["by"] == by]
        strings, paths, bars = self.data["strings"], [], {}
        for parent, _, name, place, kernel, _, launches, time, *_ in flame["nodes"]:
            label = run["kernels"][kernel]["name"] if kernel >= 0 else strings[place] or strings[name]
            paths.append((*paths[parent], label) if paths else ())
            bars[paths[-1]] = strings[time], launches
        return bars

    def test_flame_graphs_add_up_the_launches_of_each_caller(self):
        run = self.run_of(model_trace(self.scratch / "trace.json"))
        self.assertEqual(self.bars(run, "module"), {
            (): ("4.44 ms", 24),
            ("Net",): ("4.44 ms", 24),
            ("Net", "Attention"): ("2.80 ms", 16),
            ("Net", "Attention", "aten::bmm"): ("2.40 ms", 8),
            ("Net", "Attention", "aten::bmm", "gemm"): ("2.40 ms", 8),
            ("Net", "Attention", "aten::softmax"): ("400 us", 8),
            ("Net", "Attention", "aten::softmax", "softmax"): ("400 us", 8),
            ("Net", "Linear"): ("1.60 ms", 8),
            ("Net", "Linear", "aten::mm"): ("1.60 ms", 8),
            ("Net", "Linear", "aten::mm", "gemm"): ("1.60 ms", 8),
            ("Net", "copy to the host"): ("40.0 us", 0)})
        self.assertEqual(self.bars(run, "line")["train.py:9", "model.py:30", "aten::mm", "gemm"], ("1.60 ms", 8))
        self.assertEqual(self.bars(run, "operator")[("(no operator)",)], ("40.0 us", 0))
        self.assertEqual(self.bars(self.run_of("trace.json", "--steps", "2"), "operator")[("aten::mm",)], ("400 us", 2))

    def test_a_bar_has_the_bound_of_most_of_its_time(self):
        launches = [counted("gemm", 3e6, matrix=0.9, bf16=2e12, range="a/b"), counted("copy", 1e6, read=4e9, range="a")]
        flame, = self.run_of(write(self.scratch / "a.rafter", launches))["flames"]
        texts = [[self.data["strings"][node[i]] for i in (2, 9, 10)] for node in flame["nodes"]]
        self.assertEqual(texts, [["all", "matrix", "75 %"], ["a", "matrix", "75 %"], ["b", "matrix", "100 %"],
                                 ["", "matrix", "100 %"], ["", "dram", "100 %"]])

    def test_a_flame_graph_keeps_its_widest_bars(self):
        seeded = random.Random(1)
        launches = [launch(f"k{i % 7}", seeded.randrange(1000, 9000), range=f"r{i % 50}/s{i}") for i in range(4000)]
        launches.append(launch("deep", 10**6, range="/".join(["x"] * 5000)))
        flame, = self.run_of(write(self.scratch / "a.rafter", launches))["flames"]
        self.assertEqual((len(flame["nodes"]), flame["omitted"]), (3000, 1 + 50 + 2 * 4000 + 32 + 1 - 3000))
        shares = [node[5] for node in flame["nodes"]]
        self.assertEqual(shares, sorted(shares, reverse=True))
        self.assertTrue(all(node[0] < index for index, node in enumerate(flame["nodes"]) if index))

    def test_the_parts_of_a_step_add_up(self):
        step = self.run_of(training("input").save(self.scratch / "trace.json"))["step"]
        self.assertAlmostEqual(sum(part["share"] for part in step["parts"]), 100, places=3)
        self.assertEqual({part["id"]: part["time"] for part in step["parts"]}["input"], "30.0 ms")

    def test_the_host_s_lines_are_quoted_where_the_recording_keeps_them(self):
        self.rafter("analyze", training("input").save(self.scratch / "trace.json"), "-o", "a.rafter")
        with closing(sqlite3.connect(self.scratch / "a.rafter")) as db, db:
            db.execute("UPDATE source_files SET text = ?", ("".join(f"    call_{i}()\n" for i in range(1, 99)),))
        run = self.run_of("a.rafter")
        strings, (flame,) = self.data["strings"], [flame for flame in run["flames"] if flame["by"] == "line"]
        self.assertEqual(strings[run["findings"][0]["code"]], "call_22()")
        self.assertIn(("train.py:41", "call_41()"), [(strings[node[3]], strings[node[11]]) for node in flame["nodes"]])
        self.assertNotIn("call_22", self.rafter("report", "a.rafter", "--no-source", "-o", "-").stdout)

    def test_a_starved_gpu_comes_before_a_kernel_and_a_small_wait_after_it(self):
        for wait_us, order in (9000, ["input", "kernel"]), (200, ["kernel", "input"]):
            trace = Program()
            for step in range(6):
                with trace.range(f"ProfilerStep#{step}"):
                    trace.load(wait_us)
                    trace.launch("thin", 1000)
                    trace.sync()
            (self.scratch / "rule.yaml").write_text("metrics: {advice.planted: {name: Planted, value: 2}}")
            run = self.run_of(trace.save(self.scratch / "trace.json"), "--metrics-file", "rule.yaml")
            kinds = [finding.get("id", "kernel") for finding in run["findings"]]
            self.assertEqual(list(dict.fromkeys(kinds)), order)

    def test_lines_are_those_of_annotate_and_their_text_can_be_left_out(self):
        chosen, folder = ["suite.rafter", "-k", "0", "-k", "1", "-k", "3"], SOURCE / "examples" / "faults"
        self.unpack(folder / "suite.rafter.xz")
        run = self.run_of(*chosen, "--source-dir", folder)
        for kernel, annotated in zip(run["kernels"], self.json("annotate", *chosen)["kernels"], strict=True):
            shown = {(file["path"], line[0]): line for file in kernel["source"]["files"] for line in file["lines"]}
            for line in (line for line in annotated["lines"] if line["share"] >= 0.5):
                _, text, cost, _ = shown[line["file"], line["line"]]
                self.assert_close(cost[0], line["share"], 1e-6)
                original = (folder / Path(line["file"]).name).read_text().split("\n")[line["line"] - 1]
                self.assertEqual(self.data["strings"][text], original)
        savings = [finding["saving"] for finding in run["findings"]]
        self.assertEqual(savings, sorted(savings, reverse=True))
        self.assertIn("none", self.rafter("report", *chosen, "--source-dir", "x", "-o", "-", status=2).stderr)

        workers = self.unpack(TUTORIAL / "workers.rafter.xz")
        for flags, is_there in ([], True), (["--no-source"], False):
            page = self.rafter("report", workers, "-k", "0", *flags, "-o", "-").stdout
            self.assertEqual((STORE in page, "Multiply.apply" in page), (is_there, is_there))
            self.assertIn("train.py", page)

    def test_the_factors_of_the_gap_to_peak_lead_to_its_rates(self):
        """Turns give the factors different launches, and this kernel's launches differ in size."""
        peak, *steps = self.run_of(self.unpack(GPT2), "-k", "coopA_NNT")["kernels"][0]["waterfall"]
        self.assertGreaterEqual(len(steps), 2)
        for before, step in zip([peak, *steps], steps):
            self.assert_close(step["share"], before["share"] * float(step["factor"].split()[0]) / 100, 0.001)


@unittest.skipUnless(AVAILABLE, "chromium and chromedriver are not installed")
class Page(RafterTest):
    gpt2_page = None

    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def open_report(self, *args, fragment="", width=1280):
        self.rafter("report", *args, "-o", "report.html", "--force")
        self.browser.resize(width)
        self.browser.open(self.scratch / "report.html", fragment)

    def tearDown(self):
        self.assertEqual(self.browser.console(), [])
        self.assertLessEqual({url.split("#")[0] for url in self.browser.requests()},
                             {(self.scratch / "report.html").as_uri()})

    def amd_run(self):
        """Made up, in rocprofv3's formats: a kernel trace of ten steps, and a thread trace of one kernel."""
        folder = self.scratch / "amd"
        names = ["loop(float*)", "scale", "add"] * 10
        write_csv(folder / "1_kernel_trace.csv", [traced(i + 1, name, 990000 - i % 3) for i, name in enumerate(names)])
        view = folder / "ui_output_agent_1_dispatch_1"
        view.mkdir()
        code = [[text, 0, i, source, code_object, address, *counts]
                for i, (code_object, address, text, *counts, source) in enumerate(trace_rows(LOOP, {8: 500}))]
        (view / "code.json").write_text(json.dumps({"code": code, "version": "3.0.0"}))
        (view / "snapshots.json").write_text(json.dumps({"/": {"src": {"loop.hip": "source_0_loop.hip"}}}))
        (view / "source_0_loop.hip").write_text("".join(f"line {i}\n" for i in range(1, 13)))
        return folder

    def focused(self):
        return self.browser.script("const it = document.activeElement; return it.ariaLabel || it.textContent")

    def tab_to(self, start, most=25):
        for _ in range(most):
            self.browser.press(TAB)
            if self.focused().startswith(start):
                return
        self.fail(f"{most} tabs do not reach {start}")

    def assert_in_sight(self, selector):
        top, bottom, floor, ceiling = self.browser.script(
            "const box = document.querySelector(arguments[0]).getBoundingClientRect();"
            "return [box.top, box.bottom, innerHeight, document.querySelector('nav').offsetHeight]", selector)
        self.assertTrue(ceiling <= top and bottom <= floor, f"{selector} is at {top} to {bottom}")

    def bar(self, name):
        self.browser.click(f'.flame [aria-label^="{name}"]')

    def zoomed_path(self):
        return self.browser.texts(".flame > .around > span")

    def open_gpt2(self, fragment="", width=1280):
        """Its page takes a while to make, so that is done once."""
        if not Page.gpt2_page:
            Page.gpt2_page = self.rafter("report", self.unpack(GPT2), "-o", "-").stdout
        (self.scratch / "report.html").write_text(Page.gpt2_page, encoding="utf-8")
        self.browser.resize(width)
        self.browser.open(self.scratch / "report.html", fragment)

    def test_gpt2_from_the_step_to_the_launching_line_by_mouse_and_back(self):
        browser = self.browser
        self.open_gpt2()
        self.assertIn("steady steps of", browser.texts("#step .lead")[0])
        browser.click("#step .down")
        self.assert_in_sight(".flame")
        self.bar("mlp")
        self.assertEqual(self.zoomed_path(), ["all", "Sequential", "repeated layers"])
        self.bar("vectorized_elementwise_kernel<GeluBackward")
        self.assertIn("GeluBackward", browser.texts("#detail .whole-name")[0])
        browser.back()
        self.assert_in_sight(".flame")
        self.bar("vectorized_elementwise_kernel<GeluCUDA")
        self.assert_in_sight("#detail h2")
        browser.click("#to-source")
        self.assertIn("no line table", browser.texts("#source .note")[0])
        self.assertRegex(browser.texts(CHOSEN_LINE)[0], "^[A-Z]{3}")
        self.assert_in_sight(CHOSEN_LINE)
        self.assertEqual(browser.texts("#source .launched span"), [f"Launched at {MLP_LINE}", MLP_CODE])
        browser.click("#source .launched")
        self.assert_in_sight(".flame")
        self.assertEqual(browser.texts(".flame > :not(.around) > span")[0], f"{MLP_LINE} forward")
        self.assertEqual(len(browser.texts(".flame > .chosen")), 1)

    def test_gpt2_from_the_step_to_the_launching_line_by_keyboard(self):
        browser = self.browser
        self.open_gpt2()
        self.tab_to("Code", 2)
        browser.press(ENTER + DOWN + DOWN + DOWN)
        self.assertRegex(self.focused(), "^mlp")
        browser.press(ENTER + ESCAPE)
        self.assertEqual(self.zoomed_path(), ["all", "Sequential"])
        browser.press(DOWN + ENTER + DOWN + RIGHT + RIGHT)
        self.assertRegex(self.focused(), "^2,")  # the GELU, after the two linear layers
        browser.press(ENTER + DOWN + DOWN)
        self.assertIn("<Gelu", self.focused())
        browser.press(ENTER)
        self.tab_to("Launched at")
        browser.press(ENTER)
        self.assertEqual(browser.texts(".reading code"), [MLP_CODE])

    def test_from_the_step_to_a_kernel_s_line_by_mouse_and_names_stay_text(self):
        browser, workers = self.browser, self.unpack(TUTORIAL / "workers.rafter.xz")
        with closing(sqlite3.connect(workers)) as db, db:
            db.execute("UPDATE source_files SET path = ?, text = replace(text, ?, ?) WHERE path = 'train.py'",
                       (f"train{HOSTILE_END}.py", STORE, HOSTILE))
            db.execute("UPDATE labels SET text = text || ? WHERE text LIKE 'Multiply%'", (HOSTILE_END,))
        self.open_report(workers)
        self.assertEqual(browser.texts("#step .quoted span")[:2], [f"train{HOSTILE_END}.py:31", HOSTILE])
        browser.click("#step .quoted")
        self.assertEqual(browser.texts(CHOSEN_LINE)[0].strip(), HOSTILE)
        self.assert_in_sight(CHOSEN_LINE)
        self.assertIn("LDG.U16", browser.texts("#source .unfolded code"))
        browser.click("#source .onward button")
        browser.click("#callers dd:last-of-type button")
        self.assertEqual(self.zoomed_path()[-1], f"train{HOSTILE_END}.py:64 forward")
        self.assertIn(f"MultiplyBackward{HOSTILE_END}", browser.texts("#kernels td small")[0])
        self.assertEqual(browser.texts("img"), [])

    def test_from_the_step_to_a_kernel_s_line_by_keyboard(self):
        browser = self.browser
        self.open_report(self.unpack(TUTORIAL / "workers.rafter.xz"))
        self.tab_to("Code", 2)
        browser.press(ENTER + DOWN * 4)
        self.assertRegex(self.focused(), "^multiply_kernel")
        browser.press(ENTER + ENTER)
        self.assertEqual(browser.texts(CHOSEN_LINE)[0].strip(), STORE)
        self.assertRegex(browser.texts("#source .unfolded .keyed > span")[0], "^global-memory queue full")
        browser.press(UP + ENTER)
        self.assertIn("tl.program_id(0)", browser.texts(CHOSEN_LINE)[0])
        for _ in range(3):
            browser.back()
        self.assertTrue(browser.script("return document.activeElement.matches('.flame > button')"))

    def test_an_amd_run_skips_the_level_that_it_lacks(self):
        browser = self.browser
        self.open_report(self.amd_run())
        self.assertIn("steps of 3.00 ms", browser.texts("#step .lead")[0])
        self.assertIn("does not say which module", browser.texts("#code")[0])
        for selector in "#step .down", NAMES, "#to-source":
            browser.click(selector)
        self.assertEqual(browser.texts(CHOSEN_LINE), ["line 5"])
        self.assertEqual(browser.texts("#source .unfolded code"), ["ds_read_b32 v6, v0"])

        browser.open(self.scratch / "report.html")
        self.tab_to("All kernels")
        browser.press(ENTER + DOWN + UP + ENTER + ENTER)
        self.assertEqual(browser.texts(CHOSEN_LINE), ["line 5"])
        self.assert_in_sight(CHOSEN_LINE)

    @needs_shared
    def test_a_real_amd_trace_leads_from_its_finding_to_a_kernel(self):
        browser = self.browser
        self.open_report(SHARED / "traces" / "kineto" / "mi300_bert.json.gz")
        self.assertEqual(browser.texts("#step .findings b")[0], "Launching")
        browser.click("#step .findings .go.name")
        self.assertEqual(browser.texts('#code [aria-pressed="true"]'), ["line"])
        browser.click(".flame .kernel")
        self.assertRegex(browser.texts("#detail .whole-name")[0], "^Cijk_")
        self.assertIn("rafter profile -b pc", browser.texts("#source")[0])

    def test_a_link_and_a_reload_restore_the_view(self):
        browser = self.browser

        def view():
            return [browser.texts(each) for each in (NAMES, ".flame > button", "#detail h2", CHOSEN_LINE)]

        self.open_gpt2()
        first = view()
        browser.click('[data-by="operator"]')
        self.bar("aten::gelu,")
        browser.type("#search", "gelu")
        browser.click("#kernels th:nth-child(2) button")
        browser.click("#kernels tbody tr:last-child .kernel")
        browser.click("#to-source")
        seen, fragment = view(), browser.script("return location.hash")
        self.assertTrue(all(before != now for before, now in zip(first, seen)))
        browser.reload()
        self.assertEqual(view(), seen)
        browser.open(self.scratch / "report.html", fragment)
        self.assertEqual(view(), seen)
        self.assert_in_sight(CHOSEN_LINE)
        browser.open(self.scratch / "report.html", "#kernel=1e9&zoom=length&by=x&sort=-&line=:&run=baseline&at=data")
        self.assertEqual(view(), first)

    def assert_unclipped(self):
        for _ in range(3):
            self.browser.script("document.querySelectorAll('details').forEach((each) => (each.open = true))")
            self.browser.settle()
        self.assertEqual(self.browser.script(CLIPPED), [])

    def test_nothing_is_clipped_at_700_pixels(self):
        self.open_gpt2("#kernel=2", width=700)
        self.assert_unclipped()
        self.open_report(DATA / "amd" / "dense-gfx90a", width=700)
        self.assert_unclipped()
        slow, fixed = (self.unpack(TUTORIAL / f"{name}.rafter.xz") for name in ("slow", "fixed"))
        self.open_report(fixed, "--baseline", slow, fragment="#run=baseline&line=train.py:31", width=700)
        self.assertEqual(len(self.browser.texts(CHOSEN_LINE)), 1)
        self.assert_unclipped()

    def test_names_show_where_they_differ(self):
        stem, arguments = "Cijk_Alik_Bljk_" + "MT256x128x64_" * 10, ", Policy<float, 128, 4>" * 5
        names = [stem + "WG1", stem + "WG2", *(f"vectorized_elementwise_kernel<{each}{arguments}>" for each in "fg")]
        self.open_report(write(self.scratch / "a.rafter", [launch(name, 1000) for name in names]), width=700)
        whole_parts = self.browser.script("""
            return [...document.querySelectorAll('#kernels tbody .cut > *')].filter((part) =>
              part.scrollWidth <= part.clientWidth &&
              part.getBoundingClientRect().right <= part.closest('td').getBoundingClientRect().right
            ).map((part) => part.textContent)""")
        self.assertEqual(whole_parts, ["WG1", "WG2", "f, Policy<", "g, Policy<"])

    def test_sorting_filtering_and_explaining(self):
        browser = self.browser
        self.open_report(program(self.scratch / "a.rafter"))
        self.assertEqual(browser.texts(NAMES), ["gemm", "copy", HOSTILE])
        browser.click("#kernels th:nth-child(5) button")
        self.assertEqual(browser.texts(NAMES)[0], "copy")
        browser.click("#bounds button")
        self.assertEqual(browser.texts(NAMES), ["gemm"])
        browser.click('#kernels [data-key="matrix.busy"]')
        self.assertIn("matrix.busy = 90 %", browser.texts("dialog")[0])
        browser.press(ESCAPE)
        self.assertEqual(browser.texts("dialog[open]"), [])
        browser.type('#waterfall [data-key="gap.clock"]', ENTER)
        self.assertIn("100 * 1,500 / 1,980", browser.texts("dialog")[0])
        browser.press(ENTER)
        browser.back()
        browser.press("/script" + TAB + ENTER)
        self.assertEqual(browser.texts("#detail .whole-name"), [HOSTILE])
        self.assertEqual(browser.texts("header code"), [HOSTILE])
        self.assertEqual(browser.texts("img"), [])
        background = "return getComputedStyle(document.body).backgroundColor"
        before = browser.script(background)
        browser.type("#theme", ENTER)
        self.assertNotEqual(browser.script(background), before)

    def test_power_throttling_is_one_finding(self):
        # At 1,485 of 1,980 MHz, a quarter of each throttled kernel's time could go, and they take 80 % of all.
        launches = [counted(name, ns, mhz=1485, matrix=0.9) for name, ns in (("a", 5e6), ("b", 3e6), ("cool", 2e6))]
        for each in launches[:2]:
            each["counters"]["nvml__power_throttled_ns"] = each["duration"]
        self.open_report(write(self.scratch / "a.rafter", launches))
        self.assertEqual(self.browser.texts("#step .gain .number"), ["20.0 %"])
        self.browser.click("#step .subject > :last-child")
        self.assertEqual(self.browser.texts(NAMES), ["a", "b"])

    def test_an_integer_kernel_shows_its_own_rate(self):
        int8 = counted("int8_gemm", 1e6, matrix=0.8)
        int8["counters"]["sm__ops_path_tensor_src_int8.sum"] = 1.2e12
        self.open_report(write(self.scratch / "a.rafter", [int8]))
        self.assertEqual(self.browser.texts('#kernels [data-key="ops.matrix.i8"]'), ["1.20 POP/s"])

    def test_an_amd_recording_has_every_view_and_explanations_fold(self):
        browser = self.browser
        self.open_report(DATA / "amd" / "dense-gfx90a")
        self.assertIn("no steps", browser.texts("#step")[0])
        for view in ("#waterfall .number", "#mix .number", "#chart .box"):
            self.assertTrue(browser.texts(view), view)
        self.assertEqual(len(browser.texts(".heat button")), 2 * 32)
        self.assertRegex(browser.texts(".scale")[1], r"^0[\d.]+ %$")
        browser.type(".heat button", DOWN + RIGHT + ENTER)
        self.assertIn("[17]", browser.texts("dialog")[0])
        browser.press(ESCAPE)
        browser.click('#kernels [data-key="flops.rate"]')
        folded = len(browser.texts("dialog .tree"))
        for _ in range(4):
            browser.script("document.querySelectorAll('dialog details').forEach((each) => (each.open = true))")
            browser.settle()
        self.assertGreater(len(browser.texts("dialog .tree")), 2 * folded)
        self.assertGreater(browser.script("const it = document.querySelector('dialog .body');"
                                          "it.scrollTop = 1e6; return it.scrollTop"), 0)
        self.assert_in_sight("#close")
        self.assertLess(browser.script("return [...document.querySelectorAll('button, select, input, summary')]"
                                       ".filter((each) => each.tabIndex === 0 && !each.closest('dialog')).length"), 90)

    def test_zero_terms_are_hidden_and_the_sum_stays(self):
        browser = self.browser
        (self.scratch / "sum.yaml").write_text(
            "metrics: {advice.sum: {name: Sum, value: 2 + dram.write + 3 * (dram.read / 1e8 + 2 * dram.write)}}")
        self.open_report(program(self.scratch / "a.rafter"), "--metrics-file", "sum.yaml")
        browser.click("#step .gain .number")
        shown = "return document.querySelector('dialog .body').innerText"
        self.assertIn("= 2 + 3 * (dram.read / ", browser.script(shown))
        self.assertNotIn("dram.write", browser.script(shown))
        browser.click("#zeros")
        self.assertIn("dram.write = 0", browser.script(shown))

        seeded = random.Random(5)

        def formula(depth):
            if not depth or seeded.random() < 0.2:
                return seeded.choice("abc")
            left, right = formula(depth - 1), formula(depth - 1)
            return seeded.choice(["{} + {}", "{} + {}", "{} * {}", "{} - {}", "({} + {})", "max({}, {})",
                                  "({} < {})"]).format(left, right)

        formulas, values = [formula(4) for _ in range(300)], {"a": 0, "b": 3, "c": 7}
        pairs = [[each, re.sub(r"\b[abc]\b", lambda name: str(values[name[0]]), each)] for each in formulas]
        shortened = browser.script("return arguments[0].map((pair) => withoutZeroTerms(...pair))", pairs)
        self.assertGreater(sum(short != pair for short, pair in zip(shortened, pairs)), 50)
        for whole, short in zip(formulas, shortened):
            self.assertEqual([eval(each, dict(values)) for each in short], [eval(whole, dict(values))] * 2, whole)

    def test_a_comparison_gives_both_values_and_the_noise(self):
        browser = self.browser
        old = program(self.scratch / "old.rafter", more=[launch("rare", 1000), launch("gone", 9e4)])
        new = program(self.scratch / "new.rafter", 2e5, [launch("rare", 1883)])
        self.open_report(new, "--baseline", old)
        rows = browser.script("return [...document.querySelectorAll('#pairs tbody tr')]"
                              ".map((row) => [...row.cells].map((cell) => cell.innerText))")
        self.assertEqual(rows[0], ["copy", "100 us", "200 us", "+100.0 %", "3", "+300 us",
                                   "slower, beyond the noise of ±2.0 %\nDRAM traffic: 400 MB → 800 MB"])
        self.assertIn(["rare", "1.00 us", "1.88 us", "+88.3 %", "1", "+883 ns",
                       "too few launches to tell it from noise"], rows)
        self.assertIn(["gone", "90.0 us", "-", "", "1 → 0", "-90.0 us", "only in the baseline"], rows)
        browser.click("#pairs .number")
        self.assertIn("From 100 us in the baseline to 200 us now", browser.texts("dialog")[0])
        browser.press(ESCAPE)
        browser.click("#pairs .prose .number")
        self.assertEqual(browser.texts("dialog .body > .tree > summary"),
                         ["dram.bytes = 400,000,000 B", "dram.bytes = 800,000,000 B"])

    def test_runs_of_different_lengths_are_compared_step_by_step(self):
        workers, fixed = (self.unpack(TUTORIAL / f"{name}.rafter.xz") for name in ("workers", "fixed"))
        self.open_report(fixed, "--baseline", workers, "--max-stat-num", 1)
        self.assertNotIn("in all", self.browser.texts("#comparison")[0].lower())
        name, before, after, _, _, in_a_step, _ = self.browser.texts("#pairs tbody tr:first-child td")
        self.assertEqual((name, before, after), ("multiply_kernel", "4.15 ms", "260 us"))
        self.assert_close(in_a_step.removesuffix(" ms"), 9 * (0.260 - 4.15), 0.01)  # three launches in each of 3 layers

    def test_switching_runs_keeps_the_view(self):
        browser = self.browser
        old = model_trace(self.scratch / "old.json", attention_us=100)
        self.open_report(model_trace(self.scratch / "new.json"), "--baseline", old)
        self.assertIn("GPU at work700 us1.10 ms+400 us", browser.texts("#step-parts tr"))
        self.assertEqual(browser.texts("#chart, #verdicts"), [])  # a trace has no counters
        self.bar("aten::softmax")
        browser.click("#side-1")
        self.assertEqual((browser.texts("h1"), self.zoomed_path()), (["old.json"], ["all", "Net", "Attention"]))
        self.assertEqual(browser.texts(".flame .kernel .cut"), ["softmax"])

        old = program(self.scratch / "old.rafter", 5e4)
        self.open_report(program(self.scratch / "new.rafter", 2e5, [launch("fresh", 9e4)]), "--baseline", old)
        browser.type("#search", "m")
        browser.click("#kernels th:nth-child(2) button")
        browser.click("#detail option:nth-child(2)")
        for side, rank in (1, 2), (0, 1):
            browser.click(f"#side-{side}")
            self.assertEqual(browser.texts("#detail .whole-name"), ["copy"])
            self.assertRegex(browser.texts("#detail h2")[0], f"^Kernel {rank} ")
            self.assertEqual(browser.texts(NAMES), [HOSTILE, "copy", "gemm"])  # copy is "bound:dram"
            self.assert_in_sight("#detail h2")
        browser.click("#detail option:nth-child(4)")
        browser.click("#side-1")
        self.assertIn("no kernel that matches fresh", browser.texts("#detail .note")[0])
        browser.click("#side-0")
        self.assertEqual(browser.texts("#detail .whole-name"), ["fresh"])
