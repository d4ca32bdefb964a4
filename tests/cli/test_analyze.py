import contextlib
import hashlib
import random
import sqlite3
import statistics

from harness import DATA, RafterTest
from recordings import H200, counted, launch, write

BLURRED, GPU_SHARED = 1, 4
PIN_RATE = 2 * 3201 * 6016 / 8 / 1000


class AnalyzeTest(RafterTest):
    def analyze(self, launches, *flags, **options):
        return self.json("analyze", write(self.scratch / f"{id(launches)}.rafter", launches, **options), *flags)

    def program(self):
        return write(
            self.scratch / "program.rafter",
            [
                counted("_Z4copyPf", 1e5, read=2e8, written=2e8, range="step/load"),
                counted("gemm", 1e6, matrix=0.9, bf16=0.9 * 1.5e6 * 132 * 4096, read=1e8, range="step/compute"),
                counted("tiny", 2000),
                counted("chase", 5e4, read=1e6),
                counted("fma", 2e5, vector=0.85),
            ],
            copies=[(0, 10**9 - 9000, 4000, 1 << 20, 0, 0, 7)],
        )

    def test_kernels_are_ranked_and_judged(self):
        result = self.json("analyze", self.program())
        self.assertEqual(result["schema"], 1)
        self.assertEqual(
            [(k["rank"], k["name"], k["verdict"]["bound"]) for k in result["kernels"]],
            [
                (0, "gemm", "matrix"),
                (1, "fma", "vector"),
                (2, "copy(float*)", "dram"),
                (3, "chase", "latency"),
                (4, "tiny", "launch"),
            ],
        )
        gemm, copy = result["kernels"][0]["metrics"], result["kernels"][2]
        self.assert_close(gemm["matrix.busy"]["overall"], 90)
        self.assert_close(gemm["flops.rate"]["peak"], 132 * 4096 * 1.98)
        self.assert_close(gemm["gap.share"]["overall"], 90 * 1500 / 1980)
        self.assert_close(copy["verdict"]["share_of_peak"], 100 * 4000 / PIN_RATE)
        self.assertIn("was not collected", gemm["l2.hit"]["missing"])
        self.assertEqual((result["run"]["idle_ns"], result["run"]["longest_gap_ns"]), (9000, 5000))
        self.assertEqual(result["run"]["copies"], {"to_device": {"bytes": 1 << 20, "count": 1, "total_ns": 4000}})

    def test_a_measured_roof_replaces_the_pin_rate_in_the_verdict(self):
        result = self.analyze([counted("copy", 1e5, read=4e8)], constants={**H200, "roof.dram": 4400})
        self.assert_close(result["kernels"][0]["verdict"]["share_of_peak"], 100 * 4000 / 4400)

    def test_statistics_match_a_direct_computation(self):
        chance = random.Random(7)
        launches = [
            launch(
                f"k{chance.randrange(3)}",
                chance.uniform(1e3, 1e6),
                {name: chance.uniform(1, 1e9) for name in ("A", "B") if chance.random() < 0.8},
            )
            for _ in range(900)
        ]
        (self.scratch / "m.yaml").write_text(
            "metrics:\n  my.rate: {value: (A + B) / time, quartiles: true}\n  my.count: {value: 2 * A}\n"
        )
        path = write(self.scratch / "exact.rafter", launches, properties={"mode": "exact"})
        for kernel in self.json("analyze", path, "--metrics-file", "m.yaml", "-b", "my")["kernels"]:
            own = [item for item in launches if item["kernel"] == kernel["name"]]
            both = [(sum(i["counters"].values()), i["duration"]) for i in own if len(i["counters"]) == 2]
            rates = [total / time for total, time in both]
            q1, median, q3 = statistics.quantiles(rates, method="inclusive")
            expected = {
                "overall": sum(total for total, _ in both) / sum(time for _, time in both),
                "min": min(rates),
                "avg": statistics.fmean(rates),
                "max": max(rates),
                "q1": q1,
                "median": median,
                "q3": q3,
                "std_dev": statistics.stdev(rates),
                "dispatches": len(both),
            }
            for column, value in expected.items():
                self.assert_close(kernel["metrics"]["my.rate"][column], value)
            self.assert_close(
                kernel["metrics"]["my.count"]["overall"],
                statistics.fmean(2 * i["counters"]["A"] for i in own if "A" in i["counters"]),
            )

    def test_flagged_launches_make_estimates_of_counters_but_not_of_time(self):
        kernels = self.analyze(
            [counted("shared", 3e5, flags=GPU_SHARED), counted("clean", 2e5), counted("clean", 1e3, flags=BLURRED)]
        )["kernels"]
        self.assertIn("another process", kernels[0]["metrics"]["dram.read"]["estimate"])
        self.assertNotIn("estimate", kernels[0]["metrics"]["time"])
        self.assertNotIn("estimate", kernels[1]["metrics"]["dram.read"])

    def test_impossible_values_are_flagged(self):
        result = self.analyze(
            [
                counted("over", 3e5, matrix=1.3),
                counted("fast", 2e5, mhz=21000),
                counted("dead", 1e5, mhz=0),
                counted("instant", 0),
            ]
        )
        metrics = [kernel["metrics"] for kernel in result["kernels"]]
        self.assertIn("above the 100", metrics[0]["matrix.busy"]["suspect"])
        self.assertIn("21,000 MHz", metrics[1]["clock"]["suspect"])
        self.assertIn("0 for a kernel that ran", metrics[2]["cycles"]["suspect"])
        self.assertEqual(metrics[3]["dram.rate"], {"missing": "time is zero"})
        self.assertEqual(len(result["warnings"]), 4)

    def test_an_unknown_gpu_borrows_no_peak(self):
        result = self.analyze([counted("k", 1e6, read=1e9)], arch="sm_999", name="future", constants={})
        self.assertEqual(result["kernels"][0]["metrics"]["dram.rate"]["overall"], 1000)
        self.assertFalse([key for key, cell in result["kernels"][0]["metrics"].items() if cell.get("peak", 100) != 100])
        self.assertIn("sm_999", result["warnings"][0])

    def test_a_trace_gives_occupancy_and_no_verdict(self):
        kernel = self.analyze([launch("k", 1e6, registers=128, threads=256)])["kernels"][0]
        self.assertEqual(kernel["verdict"]["bound"], "unknown")
        self.assertEqual(kernel["metrics"]["occupancy.blocks.registers"]["overall"], 65536 // (128 * 256))
        self.assertEqual(kernel["metrics"]["occupancy.limit"]["overall"], 25)
        self.assertIn("missing", kernel["metrics"]["flops"])

    def test_kernels_with_counters_are_the_ones_discussed(self):
        path = write(self.scratch / "a.rafter", [launch("uncounted", 1e6), counted("copy", 1e5, read=4e8)])
        text = self.rafter("analyze", path).stdout
        self.assertIn("copy: dram-bound", text)
        self.assertNotIn("uncounted: bound unknown", text)

    def test_filters_keep_ranks(self):
        path = self.program()
        for flags, ranks in [
            (["-k", "2", "gem"], [0, 2]),
            (["-x", "^(gemm|fma)$", "4"], [2, 3]),
            (["-d", ">2"], [1, 3]),
            (["--range", "step/*"], [0, 2]),
            (["-k", "0", "-d", "1"], [0]),
            (["--pid", "100"], [0, 1, 2, 3, 4]),
        ]:
            self.assertEqual([k["rank"] for k in self.json("analyze", path, *flags)["kernels"]], ranks, flags)
        (pooled,) = self.json("analyze", path, "--combined", "-k", "0", "2")["kernels"]
        self.assertEqual((pooled["dispatches"], pooled["total_ns"]), (2, 1.1e6))
        self.assert_close(pooled["metrics"]["dram.rate"]["overall"], 5e8 / 1.1e6)

    def test_wrong_usage_suggests(self):
        path = self.program()
        for flags, words in [
            (["-k", "gemn"], "did you mean gemm?"),
            (["-k", "9"], "from 0 to 4"),
            (["-b", "drum"], "dram"),
            (["-d", "70"], "between 0 and 4"),
            (["--gpu-id", "3"], "GPU id 3"),
            (["--gemm", "8x8"], "three sizes"),
            (["-k", "0", "-d", "0"], "no launch passes all"),
            (["--combine-d"], "--combined"),
            (["-n", "per_day"], "per_wave"),
            (["--decimal", "x"], "whole number"),
        ]:
            self.assertIn(words, self.rafter("analyze", path, *flags, status=2).stderr)

    def test_text_follows_its_flags(self):
        path = self.program()
        first = self.rafter("analyze", path).stdout
        self.assertRegex(first, r"0  gemm +1.00 ms +74.0 % +1 +1.00 ms +90.0 % +matrix")
        self.assertLess(len(first.splitlines()), 36)
        table = self.rafter("analyze", "-b", "time", "dram", path, "-k", "0", "-t", "us", "--decimal", "1").stdout
        self.assertRegex(table, r"time +Duration +1,000.0 +us")
        self.assertRegex(table, r"dram.rate .* 100.0 +GB/s")
        self.assertRegex(self.rafter("analyze", path, "-b", "1").stdout, r"units +132 +the test")
        self.assertIn("copy(float*)", self.rafter("analyze", path, "--kernel-verbose", "5").stdout)
        self.assertEqual(
            [(row["dispatch"], row["rank"], row["range"]) for row in self.csv("analyze", path, "--list-stats")][:2],
            [("0", "2", "step/load"), ("1", "0", "step/compute")],
        )

    def test_names_stay_text(self):
        path = write(self.scratch / "names.rafter", [launch("\x1b[2Jgone", 2e6), launch('=cmd("a,b")', 1e6)])
        self.assertNotIn("\x1b", self.rafter("analyze", path).stdout)
        self.assertIn('\'=cmd("a,b")', {row["kernel"] for row in self.csv("analyze", path)})
        self.assertEqual(self.json("analyze", path)["kernels"][0]["name"], "\x1b[2Jgone")

    def test_converting_changes_no_number_and_no_input(self):
        folder = DATA / "amd" / "dense-gfx90a"

        def digest():
            return [hashlib.md5(path.read_bytes()).digest() for path in sorted(folder.iterdir())]

        before = digest()
        direct = self.csv("analyze", folder, "-b", "all", "-o", "copy.rafter")
        self.assertEqual(list(direct[0]), ["kernel", "key", "id", "name", "column", "value", "unit"])
        self.assertEqual(self.csv("analyze", "copy.rafter", "-b", "all"), direct)
        self.assertIn("--force", self.rafter("analyze", folder, "-o", "copy.rafter", status=1).stderr)
        self.assertEqual(digest(), before)

    def test_ranks_merge_and_show_their_imbalance(self):
        for rank, duration in enumerate([1e5, 1e5, 1e5, 2e5]):
            write(
                self.scratch / f"job.{rank}.rafter",
                [counted("work", duration, read=1e6 * (rank + 1))] * 300,
                rank=rank,
                properties={"partial": "it was killed"} if rank == 1 else None,
            )
        result = self.json("analyze", ".")
        self.assertEqual((result["kernels"][0]["dispatches"], len(result["devices"])), (1200, 4))
        self.assert_close(result["kernels"][0]["metrics"]["dram.read"]["overall"], 2.5e6)
        self.assert_close(result["run"]["imbalance"]["excess"], 60)
        self.assertEqual(result["kernels"][0]["imbalance"]["slowest"]["rank"], 3)
        self.assertIn("job.1.rafter is partial", result["warnings"][0])
        self.assertIn("The slowest, rank 3 on node, is 60.0 % above", self.rafter("analyze", ".").stdout)
        self.assertIn("twice", self.rafter("analyze", ".", "job.0.rafter", status=2).stderr)

    def test_imbalance_is_among_the_ranks_in_question(self):
        for rank, (duration, name) in enumerate([(1e5, "A"), (3e5, "A"), (1e5, "B")]):
            write(self.scratch / f"{rank}.rafter", [launch("k", duration)], rank=rank, name=name)
        self.assertEqual([kernel["imbalance"]["excess"] for kernel in self.json("analyze", ".")["kernels"]], [50, 0])
        run = self.json("analyze", ".", "--pid", "100", "102")["run"]
        self.assertEqual(([worker["rank"] for worker in run["workers"]], run["imbalance"]["excess"]), ([0, 2], 0))

    def test_unknown_times_add_up_to_no_total(self):
        path = write(self.scratch / "a.rafter", [launch("k", 1, range="step")])
        with contextlib.closing(sqlite3.connect(path)) as db, db:
            db.execute("UPDATE dispatches SET duration_ns = NULL")
        run = self.json("analyze", path)["run"]
        self.assertEqual([total.get("total_ns") for total in run["ranges"] + run["workers"]], [None, None])

    def test_force_never_replaces_an_input(self):
        path = self.program()
        before = path.read_bytes()
        for command in ["report", path], ["export", "."], ["analyze", path]:
            self.assertIn("is an input", self.rafter(*command, "-o", path.name, "--force", status=2).stderr)
        self.assertEqual(path.read_bytes(), before)

    def test_more_files_than_descriptors_are_kept_open_for(self):
        for rank in range(80):
            write(self.scratch / f"{rank}.rafter", [counted("work", 1e5, read=rank)], rank=rank)
        self.assert_close(self.json("analyze", ".")["kernels"][0]["metrics"]["dram.read"]["overall"], 39.5)

    def test_different_gpus_are_not_pooled(self):
        write(self.scratch / "a.rafter", [counted("k", 2e5, read=1e8)], rank=0)
        write(
            self.scratch / "b.rafter",
            [counted("k", 1e5, read=1e8)],
            rank=1,
            constants={**H200, "memory_bus_bits": 3008},
        )
        peaks = [kernel["metrics"]["dram.rate"]["peak"] for kernel in self.json("analyze", ".")["kernels"]]
        self.assert_close(peaks[0], PIN_RATE)
        self.assert_close(peaks[1], PIN_RATE / 2)
