"""The report's timeline and roofline, in a browser. test_report_timeline_data.py checks what the timeline is given."""
import unittest

from browser import AVAILABLE, DOWN, ENTER, LEFT, RIGHT, UP, Browser
from harness import DATA, GPT2, SHARED, RafterTest, needs_shared
from recordings import counted, launch, write
from traces import Program

HOSTILE = "</script><img src=x onerror=alert(1)>"
LONG = "a_kernel_whose_name_goes_on_" * 5
MIXBENCH = SHARED / "amd" / "workloads" / "mi200-mixbench-omniperf1"
CANVAS, PLOT = "#timeline canvas", "#roofline > svg"
SHIFT = "\ue008"

# What the next drawing writes on the canvas, as [words, x, y] in the window.
CANVAS_WORDS = """
const [done, canvas, found] = [arguments[0], document.querySelector('#timeline canvas'), []];
const pen = canvas.getContext('2d'), box = canvas.getBoundingClientRect();
pen.fillText = (words, x, y) => found.push([words, box.left + x, box.top + y]);
canvas.dispatchEvent(new Event('themechange'));
requestAnimationFrame(() => { delete pen.fillText; done(found); });
"""
CENTRES = """
return [...document.querySelectorAll(arguments[0])].map((node) => node.getBoundingClientRect())
  .map((box) => [box.left + box.width / 2, box.top + box.height / 2]);
"""
# Text that leaves its card or its picture, is cut by its own box, or is too small to read.
ILLEGIBLE = """
return [...document.querySelectorAll('#timeline *, #roofline *')].filter((node) => {
  const box = node.getBoundingClientRect();
  const frame = (node.closest('svg') || node.closest('section')).getBoundingClientRect();
  if (node.children.length || !node.textContent || !box.width) return false;
  const isCut = [node, node.parentNode].some((each) => each.matches('div') && each.scrollWidth > each.clientWidth + 1);
  return isCut || box.left < frame.left - 1 || box.right > frame.right + 1 || box.height < 11;
}).map((node) => node.textContent);
"""


def training_loop(path):
    """Each step waits 3 ms for its data, and then launches three kernels."""
    program = Program()
    for step in range(6):
        with program.range(f"ProfilerStep#{step}"):
            with program.frame("train.py", 22, "fetch"):
                program.load(3000)
            with program.range("forward"), program.frame("model.py", 30, "forward"), program.module("Block_0"):
                with program.operator("aten::mm"):
                    program.launch(LONG + "first", 812)
                    program.launch(LONG + "second", 750)
            with program.range(HOSTILE), program.frame("x<b>.py", 1, HOSTILE), program.operator(HOSTILE):
                program.launch(HOSTILE, 2000)
            program.sync()
    return program.save(path)


@unittest.skipUnless(AVAILABLE, "chromium and chromedriver are not installed")
class ChartsTest(RafterTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def tearDown(self):
        self.assertEqual(self.browser.console(), [])

    def open_report(self, path, chart, *options, width=1300):
        self.rafter("report", path, *options, "-o", "report.html", "--force")
        self.browser.resize(width)
        self.open_again("", chart)

    def open_again(self, fragment, chart):
        self.browser.open(self.scratch / "report.html", fragment)
        self.press(chart)

    def wait_for(self, source):
        return self.browser.call("/execute/async", {"script": source, "args": []})

    def settle(self):
        self.wait_for("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")

    def press(self, keys):
        self.browser.press(keys)
        self.settle()

    def press_shifted(self, keys):
        strokes = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        strokes = [{"type": "keyDown", "value": SHIFT}, *strokes, {"type": "keyUp", "value": SHIFT}]
        self.browser.call("/actions", {"actions": [{"type": "key", "id": "keyboard", "actions": strokes}]})
        self.settle()

    def mouse(self, *moves):
        """Each move is a place, "down" or "up"."""
        actions = [{"type": f"pointer{move.title()}", "button": 0} if isinstance(move, str)
                   else {"type": "pointerMove", "duration": 0, "x": round(move[0]), "y": round(move[1])}
                   for move in moves]
        self.browser.call("/actions", {"actions": [{"type": "pointer", "id": "mouse", "actions": actions}]})
        self.settle()

    def click(self, selector):
        self.browser.click(selector)
        self.settle()

    def link(self, key):
        """The page writes its address a moment after a change."""
        return self.wait_for(f"""const poll = () => new URLSearchParams(location.hash.slice(1)).get('{key}') ===
            address.get('{key}') ? arguments[0](location.hash) : setTimeout(poll, 20); poll()""")

    def readout(self, card):
        terms, values = (self.browser.texts(f"#{card} .readout {tag}") for tag in ("dt", "dd"))
        return {"name": "".join(self.browser.texts(f"#{card} .subject")), **dict(zip(terms, values))}

    def bar_words(self):
        return {words: (x, y) for words, x, y in self.wait_for(CANVAS_WORDS)}

    def axis(self):
        return self.browser.texts("#timeline .ruler span")

    def opened_kernel(self):
        return self.browser.script("return address.get('kernel')")

    def test_a_step_shows_names_threads_ranges_and_causes(self):
        self.open_report(training_loop(self.scratch / "trace.json"), "t")
        self.assertRegex(self.browser.texts("#timeline option:checked")[0], r"Step \d, 6\.5\d ms")
        self.assertIn("Host thread 1", self.browser.texts("#timeline .owner"))
        self.assertLessEqual({"Steps", "Stream 7", "Idle, by cause", "Ranges", "Operators", "Calls"},
                             set(self.browser.texts("#timeline .lane")))
        words = self.bar_words()
        self.assertIn("input  3.00 ms", words)
        first, second = (next(each for each in words if each.endswith(end)) for end in ("first", "second"))
        self.assertLess(len(first), 30)
        self.mouse(words[second])
        shown = self.readout("timeline")
        self.assertEqual([shown[key] for key in ("name", "Duration", "Line", "Operator", "Module", "Range")],
                         [LONG + "second", "750 us", "model.py:30 in forward", "aten::mm", "Block_0",
                          "ProfilerStep/forward"])
        self.assertIn("cudaLaunchKernel", shown["Call"])
        self.mouse(words["input  3.00 ms"])
        self.assertEqual([self.readout("timeline")[key] for key in ("name", "Line")],
                         ["GPU idle: input", "train.py:22 in fetch"])
        self.mouse(words[first], "down", "up", "down", "up")
        self.assertEqual(self.opened_kernel(), "1")

    def test_the_keyboard_reads_the_timeline_and_names_stay_text(self):
        self.open_report(training_loop(self.scratch / "trace.json"), "t0" + RIGHT * 2)
        shown = self.readout("timeline")
        self.assertEqual([shown[key] for key in ("name", "Start", "Duration")],
                         [LONG + "second", "812.0 us", "750 us"])
        self.press(RIGHT)
        shown = self.readout("timeline")
        self.assertEqual([shown[key] for key in ("name", "Operator", "Line")],
                         [HOSTILE, HOSTILE, f"x<b>.py:1 in {HOSTILE}"])
        self.assertEqual(self.browser.texts("img, #timeline dd b"), [])
        self.press(DOWN)
        self.assertEqual(self.readout("timeline")["name"], "GPU idle: sync")
        self.press(UP + UP + ENTER + "]")
        self.assertRegex(self.browser.texts("#timeline option:checked")[0], "Step [12]")
        self.press(DOWN + ENTER)
        self.assertEqual(self.opened_kernel(), "0")

    def test_a_link_restores_the_timeline_and_panning_ends(self):
        self.open_report(training_loop(self.scratch / "trace.json"), "t")
        usual = self.axis()
        self.press(RIGHT + "+++")
        zoomed, marked = self.axis(), self.readout("timeline")
        self.assertNotEqual(zoomed, usual)
        self.open_again(self.link("time"), "t")
        self.assertEqual((self.axis(), self.readout("timeline")), (zoomed, marked))
        self.press("0")
        whole = self.axis()
        self.press("---")
        self.assertEqual(self.axis(), whole)
        self.press("+")
        self.press_shifted(RIGHT * 6)
        end = self.axis()
        (x, y), = self.browser.script(CENTRES, CANVAS)
        self.mouse((x, y), "down", (x - 300, y), "up")
        self.assertEqual(self.axis(), end)
        self.assertIn("Step 5", "".join(self.bar_words()))
        self.press_shifted(LEFT * 12)
        self.assertEqual(self.axis()[1], "0 ms")
        for nonsense in ("#time=9e99_x&mark=99_99", "#time=5_1&mark=1_1e9", "#time=1e15_2e15"):
            self.open_again(nonsense, "t")
            self.assertEqual(self.axis(), usual)

    def test_other_cards_lead_into_the_timeline(self):
        self.open_report(training_loop(self.scratch / "trace.json"), "t")
        for target, name in (("{step: 4}", "Step 4"), ("{cause: 'input'}", "GPU idle: input"),
                             ("{kernel: data.runs[0].kernels[1]}", LONG + "first")):
            self.browser.script(f"showInTimeline(0, {target})")
            self.assertEqual(self.readout("timeline")["name"], name)

    def test_tracks_are_averages_and_unsampled_time_is_no_zero(self):
        samples = [(10**9 + at * 10**6, 10**6, 1.5e6) for at in (0, 3)]
        launches = [counted("gemm", 1e6), counted("gelu", 2998e3)]
        self.open_report(write(self.scratch / "a.rafter", launches, tracks={"sm__cycles_elapsed.avg": samples}), "t")
        self.press(RIGHT)
        self.assertNotIn("MHz", self.browser.texts("#timeline .readout")[0])
        self.press(DOWN + DOWN)
        self.assertEqual(self.readout("timeline")["name"], "SM clock: 1,500 MHz")
        self.assertIn("whole GPU's average over 1.00 ms", self.browser.texts("#timeline .readout")[0])
        for time in ("500000_2500000", "1500000_1600000", "2500000_3500000"):
            self.open_again(f"#time={time}", "t")
            self.assertIn("not sampled", self.bar_words())
        self.assertIn("1,500 MHz, whole GPU, average over 1.00 ms", self.bar_words())
        self.open_again("#time=200000_800000", "t")
        self.assertNotIn("not sampled", self.bar_words())

    def test_a_real_gpt2_run(self):
        gpt2 = self.unpack(GPT2)
        self.open_report(gpt2, "t", width=700)
        self.assertNotIn("not sampled", self.bar_words())
        self.assertEqual(self.browser.texts("#timeline .note"), [])  # the page holds the whole run
        self.browser.script("showInTimeline(0, {kernel: data.runs[0].kernels[0]})")
        self.press("z")
        shown = self.readout("timeline")
        kernel, = self.json("analyze", gpt2, "-d", shown["Launch"].split(",")[0])["kernels"]
        self.assertIn(shown["name"].split("<")[0], kernel["name"])
        duration, unit = shown["Duration"].split()
        self.assert_close(duration, kernel["total_ns"] / {"us": 1e3, "ms": 1e6}[unit], 0.005)
        self.assertEqual(shown["Operator"].split(",")[0], "aten::mm")
        self.assertEqual(self.browser.script(ILLEGIBLE), [])

        self.press("r")
        (x, y), = self.browser.script(CENTRES, '#roofline path[data-rank="4"][data-level="dram"]')
        self.mouse((x, y), "down", (x + 1, y), "up")
        self.assertEqual(self.opened_kernel(), "4")

    def test_a_long_run_marks_what_the_page_lacks(self):
        launches = [launch(name, 1000) for name in ("first", "second", "third")] * 45000
        self.open_report(write(self.scratch / "a.rafter", launches), "t")
        self.assertIn("second  1.00 us", self.bar_words())
        self.open_again("#time=260000000_260010000", "t")
        self.assertEqual([words for words, _, _ in self.wait_for(CANVAS_WORDS)], ["not in this report"] * 3)
        self.assertIn("--steps", self.browser.texts("#timeline .note")[0])

    def test_the_timeline_fits_700_pixels(self):
        self.open_report(training_loop(self.scratch / "trace.json"), "t" + RIGHT, width=700)
        self.assertEqual(self.readout("timeline")["name"], LONG + "first")
        self.assertEqual(self.browser.script(ILLEGIBLE), [])

    def test_a_roofline_point_leads_to_its_kernel(self):
        launches = [counted("gemm", 1e6, bf16=7e11, read=1e8), counted(HOSTILE, 2e5, bf16=1e10, read=5e8)]
        self.open_report(write(self.scratch / "a.rafter", launches), "r")
        (x, y), = self.browser.script(CENTRES, '#roofline path[data-rank="1"]')
        self.mouse((x, y))
        self.assertEqual(self.readout("roofline"), {"name": f"1 {HOSTILE}", "Share of time": "16.7 %",
                                                    "bf16 matrix": "50.0 TFLOP/s", "Per DRAM byte": "20"})
        self.assertIn(f"1 {HOSTILE}", self.browser.texts("#roofline .tag"))
        self.assertEqual(self.browser.texts("img"), [])
        self.mouse("down", (x + 40, y), (x, y), "up")
        self.assertEqual(self.opened_kernel(), "")
        self.mouse("down", (x + 1, y + 1), "up")
        self.assertEqual(self.opened_kernel(), "1")
        self.open_again("", "r" + RIGHT + LEFT + RIGHT + ENTER)
        self.assertEqual(self.opened_kernel(), "0")
        self.open_again("", "r" + DOWN)
        self.click("#roofline .readout .number")
        self.assertIn("flops.rate", self.browser.texts("dialog")[0])

    def test_the_roofline_keeps_its_ticks_and_a_link_restores_it(self):
        self.open_report(DATA / "amd" / "dense-gfx90a", "r", width=700)
        usual = self.browser.texts("#roofline .x-tick")
        for _ in range(18):
            self.assertEqual(self.browser.script(ILLEGIBLE), [])
            self.assertTrue(self.browser.texts("#roofline path"))
            for axis in "xy":
                ticks = self.browser.texts(f"#roofline .{axis}-tick")
                self.assertGreaterEqual(len(ticks), 2)
                self.assertEqual(len(set(ticks)), len(ticks))
            self.press("+")
        zoomed = self.browser.texts("#roofline text")
        self.open_again(self.link("view"), "r")
        self.assertEqual(self.browser.texts("#roofline text"), zoomed)
        self.press("-" * 30)
        self.press_shifted(RIGHT * 10 + UP * 10)
        self.assertTrue(self.browser.texts("#roofline path"))
        self.open_again("#view=1_0_x&type=f3&hide=l9", "r")
        self.assertEqual(self.browser.texts("#roofline .x-tick"), usual)

    @needs_shared
    def test_types_levels_and_labels_of_a_crowded_roofline(self):
        def markers(level):
            return self.browser.script(CENTRES, f'#roofline path[data-level="{level}"]')

        def named():
            return {tag.split()[0] for tag in self.browser.texts("#roofline .tag")}

        self.open_report(MIXBENCH, "r", "--max-stat-num", 1)
        on_top = self.browser.script(
            "return arguments[0].map(([x, y]) => document.elementsFromPoint(x, y).find((node) => node.dataset.level))"
            ".map((node) => node.dataset.level)", markers("dram"))
        self.assertGreater(len(on_top), 160)
        self.assertEqual(set(on_top), {"dram"})
        before = named()
        self.open_again("#view=0.7_1.1_3.8_4.2", "r")
        self.assertGreater(len(named() - before), 10)
        self.open_again("", "r")
        self.click('#roofline option[value="f64"]')
        doubles = {str(kernel["rank"]) for kernel in self.json("roofline", MIXBENCH)["kernels"]
                   if "<double," in kernel["name"]}
        ranks = "return [...document.querySelectorAll('#roofline path')].map((node) => node.dataset.rank)"
        self.assertEqual(set(self.browser.script(ranks)), doubles)
        self.click('#roofline button[data-level="l1"]')
        self.click('#roofline button[data-level="l2"]')
        self.browser.reload()
        self.settle()
        self.assertEqual([len(markers(level)) for level in ("dram", "l2", "l1")], [len(doubles), 0, 0])
        self.browser.back()
        self.settle()
        self.assertEqual(len(markers("l2")), len(doubles))
