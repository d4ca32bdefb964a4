"""Verdicts and the gap to peak on launches that differ from each other, or whose counters are at fault."""

import math
import random
import re
import sqlite3

from harness import DATA, RafterTest
from recordings import H200, counted, launch, write

FFMA = "sm__sass_thread_inst_executed_op_ffma_pred_on.sum"


def with_flops(item, fma, add=0):
    item["counters"].update({FFMA: fma, FFMA.replace("ffma", "fadd"): add, FFMA.replace("ffma", "fmul"): 0})
    return item


def made_up_launches(name, chance):
    """Launches that differ from each other, with counters that need not agree and that some launches lack."""
    matrix, vector, dram, shared, l1 = (chance.choice([0, chance.random() ** 3, chance.random()]) for _ in range(5))
    shape = {"blocks": chance.choice([1, 40, 1100, 9000]), "registers": chance.choice([32, 255])}
    typical_ns, mhz = 10 ** chance.uniform(3, 7), chance.choice([1980, 1980, 1400, 900, 4000])
    timed_apart = chance.choice([1, 1, 1.1])
    for _ in range(chance.randint(1, 3)):
        ns, clock = typical_ns * chance.uniform(0.5, 2), mhz * chance.uniform(0.9, 1)
        unit_cycles = 132 * ns * clock / 1000
        matrix_flops = matrix * unit_cycles * 4096 * chance.choice([1, 1, chance.random()])
        item = counted(name, ns, mhz=clock, matrix=matrix, vector=vector, read=dram * 4800 * ns, bf16=matrix_flops)
        with_flops(item, vector * unit_cycles * 128 * chance.choice([1, 0.3, 1e-4]))["counters"].update(
            {
                "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum": shared * unit_cycles,
                "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum": shared * unit_cycles * chance.random(),
                "l1tex__t_sectors.sum": l1 * unit_cycles * 4,
                "sm__cycles_active.avg": unit_cycles / 132 * chance.uniform(0.5, 1),
                "sm__warps_active.sum": unit_cycles * 32 * chance.random(),
                "gpu__time_duration.sum": ns * timed_apart,
                "nvml__power_throttled_ns": ns * (mhz < 1980),
            }
        )
        yield {**item, **shape, "counters": {key: n for key, n in item["counters"].items() if chance.random() > 0.05}}


def numbers(pattern, text):
    """# stands for the number."""
    return [float(found.replace(",", "")) for found in re.findall(pattern.replace("#", r"(\d[\d,]*\.?\d*)"), text)]


class VerdictTest(RafterTest):
    def kernel(self, launches, *flags):
        (self.scratch / "a.rafter").unlink(missing_ok=True)
        return self.json("analyze", write(self.scratch / "a.rafter", launches), *flags)["kernels"][0]

    def test_the_gap_multiplies_out_over_the_launches_that_were_counted(self):
        full = counted("k", 1e6, mhz=990, matrix=0.8, bf16=0.8 * 990e3 * 132 * 4096)
        only_cycles = launch("k", 3e6, {"sm__cycles_elapsed.avg": 3 * 1980e3})
        verdict = self.kernel([full, only_cycles, launch("k", 8e6)])["verdict"]
        self.assertIn(
            "in 1.00 ms is 428,212 GFLOP/s. 990 of 1,980 MHz x 80 % of cycles busy = 40 %",
            verdict["gap"].replace(".0 %", " %"),
        )
        self.assertIn("for about 428 TFLOP/s", verdict["text"])
        self.assertIn("launches that were counted", verdict["gap"])

    def test_matrix_work_beside_busier_vector_units_stays_under_the_peak(self):
        cycles = 1.5e6 * 132
        both = counted("k", 1e6, matrix=0.3, vector=0.6, bf16=0.3 * cycles * 4096)
        with_flops(both, fma=0.6 * cycles * 128)
        self.assert_close(self.kernel([both])["metrics"]["gap.busy"]["overall"], 60)

    def test_several_kernels_have_the_bound_of_most_of_their_time(self):
        """Even in the first case, DRAM is on average busier than the tensor cores."""
        for gemm_ns, bound, share in (6e5, "matrix", 36), (4e5, "dram", 100 * (0.6 * 4500 + 0.4 * 1000) / 4814.3):
            copy_ns = 1e6 - gemm_ns
            path = write(self.scratch / f"{bound}.rafter",
                         [counted("gemm", gemm_ns, matrix=0.6, read=1000 * gemm_ns, range="layer"),
                          counted("copy", copy_ns, read=4500 * copy_ns, range="layer")])
            (group,) = self.json("analyze", path, "--by", "range")["groups"]
            self.assertEqual(group["bound"], bound)
            self.assert_close(group["share_of_peak"], share, 1e-3)

    def test_normalizing_changes_no_verdict(self):
        whole, uncycled = counted("k", 1e6, matrix=0.8, bf16=5e11), counted("k", 1e6, bf16=1e11)
        del uncycled["counters"]["sm__cycles_elapsed.avg"]
        for launches in [whole, uncycled], [uncycled]:
            self.assertEqual(self.kernel(launches, "-n", "per_cycle")["verdict"], self.kernel(launches)["verdict"])

    def test_many_short_launches_do_not_hide_a_long_one(self):
        short = [counted("k", 1000)] * 999
        self.assertEqual(self.kernel(short + [counted("k", 3e6, matrix=0.9)])["verdict"]["bound"], "matrix")
        self.assertEqual(self.kernel(short + [counted("k", 1e5, matrix=0.9)])["verdict"]["bound"], "launch")

    def test_traffic_above_the_pin_rate_is_flagged_and_decides_nothing(self):
        kernel = self.kernel([counted("k", 1e5, read=1e9)])
        self.assertIn("10,000 GB/s", kernel["metrics"]["dram.rate"]["suspect"])
        self.assertEqual(kernel["verdict"]["bound"], "unknown")
        self.assertIn("dram.rate cannot be right", kernel["verdict"]["text"])

    def test_counters_that_were_off_give_no_share_of_peak(self):
        kernel = self.kernel([counted("k", 1e5, mhz=0, vector=0)])
        self.assertIn("suspect", kernel["metrics"]["dram.read"])
        self.assertNotIn("share_of_peak", kernel["verdict"])

    def test_a_wrong_clock_does_not_make_idle_units_absurd(self):
        self.assertEqual(
            self.kernel([counted("k", 2e4, mhz=21000, vector=0.001, read=1e6)])["verdict"]["bound"], "latency"
        )

    def test_a_pool_of_kernels_at_different_limits_is_not_latency_bound(self):
        launches = [counted("a", 1e6, matrix=0.9), counted("b", 1e6, read=4e9), counted("c", 1e6, vector=0.9)]
        self.assertEqual(self.kernel(launches, "--combined")["verdict"]["bound"], "unknown")

    def test_the_size_of_another_kernel_gives_no_share_above_the_peak(self):
        path = write(self.scratch / "a.rafter", [counted("k", 1e6, mhz=990, matrix=0.8, bf16=0.8 * 990e3 * 132 * 4096)])
        result = self.json("analyze", path, "--gemm", "8192x8192x8192")
        self.assertRegex(result["kernels"][0]["verdict"]["gap"], r"is ignored.* cycles busy = 40(\.0)? % of")
        self.assertIn("suspect", result["kernels"][0]["metrics"]["gap.share"])
        (warning,) = result["warnings"]
        self.assertIn("another kernel", warning)

    def test_waiting_for_other_work_is_not_latency(self):
        overlapped = 2
        self.assertEqual(self.kernel([counted("k", 1e6, matrix=0.4, flags=overlapped)])["verdict"]["bound"], "unknown")
        self.assertEqual(self.kernel([counted("k", 1e6, matrix=0.9, flags=overlapped)])["verdict"]["bound"], "matrix")

    def test_integer_work_gets_no_gap_to_the_flop_peak(self):
        integer = with_flops(counted("k", 1e6, vector=0.01), fma=1e6)
        integer["counters"]["sm__pipe_alu_cycles_active.avg.pct_of_peak_sustained_elapsed"] = 63.4
        verdict = self.kernel([integer])["verdict"]
        self.assertEqual(verdict["bound"], "vector")
        self.assertNotIn("gap", verdict)
        self.assertNotRegex(verdict["text"], "FLOP|tensor|matrix")

    def test_flops_of_unknown_types_get_no_figure(self):
        """An old sampled recording has only the pipes' busy cycles."""
        kernels = self.json("analyze", DATA / "nvidia" / "known.rafter")["kernels"]
        self.assertLessEqual({"matrix", "vector"}, {kernel["verdict"]["bound"] for kernel in kernels})
        self.assertNotRegex(str([kernel["verdict"] for kernel in kernels]), "FLOP|tensor work")
        self.assertIn("estimate", kernels[0]["metrics"]["flops.rate"])

    def amended(self, launches, script):
        """The first format, which the tests write, has neither graphs nor partitions."""
        self.rafter("analyze", write(self.scratch / "old.rafter", launches), "-o", "new.rafter")
        db = sqlite3.connect(self.scratch / "new.rafter")
        db.executescript(script)
        db.close()
        return self.json("analyze", "new.rafter")["kernels"][0]["verdict"]

    def test_a_launch_from_a_graph_is_not_advised_to_use_one(self):
        self.assertIn("launches in a graph", self.kernel([launch("k", 2000)])["verdict"]["text"])
        to_graph = "UPDATE dispatches SET graph = 1; UPDATE summaries SET in_graph = 1"
        verdict = self.amended([launch("k", 2000)], to_graph)
        self.assertEqual(verdict["bound"], "launch")
        self.assertIn("already runs in a graph", verdict["text"])
        self.assertNotIn("replay", verdict["text"])

    def test_a_kernel_is_held_against_its_partition(self):
        full = counted("k", 1e6, mhz=1980, vector=0.9 * 16 / 132, blocks=16 * 8)
        with_flops(full, fma=0.9 * 16 * 1.98e6 * 128)["counters"]["sm__cycles_active.avg"] = 1.98e6 * 16 / 132
        verdict = self.amended([full], "UPDATE shapes SET sm_count = 16")
        self.assertEqual((verdict["bound"], verdict["findings"]), ("vector", []))
        self.assertIn("90.0 % of cycles on its 16 of the 132 SMs", verdict["text"])
        self.assertIn("= 90.0 % of the 8.11 TFLOP/s peak", verdict["gap"])  # 16 SMs x 256 FLOP x 1,980 MHz

    def test_a_vast_bound_is_given_as_its_share_of_the_run(self):
        path = write(self.scratch / "a.rafter", [launch("k", 2e5, blocks=1, threads=1), launch("other", 1e5)])
        text = self.json("analyze", path)["kernels"][0]["verdict"]["text"]
        self.assertNotIn("times", text)
        self.assertRegex(text, r"save up to 6[56]\.\d % of the run's kernel time")

    def test_a_collective_gets_no_advice_on_its_grid(self):
        for name, findings in ("ncclDevKernel_Generic", 0), ("small_reduce_kernel", 1), ("block_all_reduce_sum", 1):
            verdict = self.kernel([launch(name, 3e6, blocks=16)])["verdict"]
            self.assertEqual((len(verdict["findings"]), "collective" in verdict["text"]), (findings, not findings))

    def test_a_library_is_not_told_to_change_its_tiles(self):
        for name, is_told in ("my_gemm", True), ("nvjet_sm90_tst_256x128", False):
            self.assertEqual("tiles" in self.kernel([counted(name, 1e6, matrix=0.6)])["verdict"]["text"], is_told)

    def test_no_verdict_holds_two_values_for_one_quantity(self):
        chance = random.Random(12)
        launches = [each for number in range(400) for each in made_up_launches(f"k{number}", chance)]
        for constants, flags in (H200, ()), ({**H200, "roof.dram": 4300, "roof.l1": 25000}, ("--useful-flops", "1e10")):
            (self.scratch / "a.rafter").unlink(missing_ok=True)
            path = write(self.scratch / "a.rafter", launches, constants=constants)
            kernels = self.json("analyze", path, "--main-group", *flags)  # the launches that each verdict is on
            verdicts = [kernel["verdict"] for kernel in kernels["kernels"]]
            self.assertEqual(len({verdict["bound"] for verdict in verdicts}), 8)
            self.assertGreater(sum("MHz x" in verdict.get("gap", "") for verdict in verdicts), 20)
            for kernel in kernels["kernels"]:
                with self.subTest(kernel=kernel["name"], verdict=kernel["verdict"]):
                    self.check_consistency(kernel["verdict"], kernel["metrics"], bool(flags))

    def check_consistency(self, verdict, metrics, gap_was_asked):
        gap = verdict.get("gap", "")
        text = f"{verdict['text']} {gap}"
        share = [verdict["share_of_peak"]] if "share_of_peak" in verdict else []
        quantities = {
            "busy": share + numbers(r"# % of cycles", text) + numbers(r"B/s, # % of the", text),
            "clock": numbers(r"# % of (?:the|its) highest", text)
            + [mhz / 19.8 for mhz in numbers(r"# of 1,980 MHz", text)],
            "of the FLOP peak": numbers(r"leaves # % of", text)
            + ([] if "useful" in gap else numbers(r"(?:=|is) # % of the \S+ .FLOP/s peak", text)),
            "time": numbers(r"(?:lasts|FLOP in|needed in) # .s", text),
            "occupancy": numbers(r"occupancy is # %", text),
            "occupancy allowed": numbers(r"(?:allows|occupancy: at most) # %", text),
        }
        for name, values in quantities.items():
            self.assertLess(max(values, default=0) - min(values, default=0), 0.11, name)
        if factors := re.search(r"([\d,]+) of 1,980 MHz(.*) = ([\d.]+) %", gap):
            product = math.prod(each / 100 for each in numbers(r"x # %", factors[2]))
            self.assertAlmostEqual(
                numbers("#", factors[1])[0] / 19.8 * product, float(factors[3]), delta=0.15 + float(factors[3]) / 20
            )
        if whole := re.search(r"is ([\d,.]+) GFLOP/s\. [^x]*x [^=]*= ([\d.]+) % of the ([\d.]+) ([TP])FLOP/s", gap):
            peak = float(whole[3]) * {"T": 1e3, "P": 1e6}[whole[4]]
            useful = numbers("x # % useful", gap) or [100]
            stated = numbers("#", whole[1])[0] / peak * useful[0]
            self.assertAlmostEqual(stated, float(whole[2]), delta=0.06 + stated / 20 if "useful" in gap else 0.5)
        if (typed := re.search(r"for ([\d.]+) ([GTP])FLOP/s", text)) and (rate := numbers("is # GFLOP/s", gap)):
            self.assertLessEqual(float(typed[1]) * 1000 ** "GTP".index(typed[2]), 1.006 * rate[0])
        if share:
            shown = metrics[verdict["metric"]]
            self.assert_close(shown["overall"] if shown["unit"] == "%" else share[0], share[0])
        self.assertTrue(not gap or gap_was_asked or verdict["bound"] in ("matrix", "vector"))
        faults = {each["id"] for each in verdict["findings"]} - {"power_throttling"}
        self.assertFalse(faults and "Little is left" in text)
        self.assertLessEqual(max(numbers("at most # times", text), default=1), 20)
