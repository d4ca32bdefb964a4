"""What analyze makes of sampled counts, which cover only some launches and are not exact."""
import random

from harness import DATA, RafterTest
from recordings import launch, write

READ, SECTORS = "dram__bytes_read.sum", "l1tex__t_sectors.sum"
BLURRED = 1
# The launches of one step: duration and bytes read.
STEP = [(32_000, 40e6)] * 12 + [(91_000, 100e6)] * 24 + [(1_530_000, 2000e6)]


def sampled(kernel, duration, read, is_covered):
    return launch(kernel, duration, {READ: read, "dram__bytes_write.sum": 0} if is_covered else {})


class Coverage(RafterTest):
    def metrics(self, launches, *options):
        path = write(self.scratch / f"{len(list(self.scratch.iterdir()))}.rafter", launches)
        return self.json("analyze", path, "-b", "dram", "l1", *options)["kernels"][0]["metrics"]

    def test_a_mean_does_not_depend_on_which_launches_were_covered(self):
        for seed in range(3):
            chance = random.Random(seed)
            odds = {duration: chance.uniform(0.05, 0.9) for duration, _ in STEP}
            metrics = self.metrics([sampled("gemm", *size, step == 0 or chance.random() < odds[size[0]])
                                    for step in range(10) for size in STEP])
            read = sum(size[1] for size in STEP)
            self.assert_close(metrics["dram.read"]["overall"], read / len(STEP))
            self.assert_close(metrics["dram.rate"]["overall"], read / sum(size[0] for size in STEP))
            self.assertNotIn("estimate", metrics["dram.read"])

    def test_each_set_of_counters_stands_for_all_launches(self):
        launches = [launch("gemm", 10_000, {READ: 100})] * 3 + [launch("gemm", 10_000, {SECTORS: 1})]
        launches += [launch("gemm", 90_000, {READ: 900})] + [launch("gemm", 90_000, {SECTORS: 9})] * 3
        metrics = self.metrics(launches)
        self.assert_close(metrics["dram.read"]["overall"], 500)
        self.assert_close(metrics["l1.bytes"]["overall"], 5 * 32)

    def test_launches_that_slowed_down_after_their_turn_still_count(self):
        metrics = self.metrics([sampled("gemm", 20_000, 100, True), sampled("gemm", 500_000, 4100, True)] +
                               [sampled("gemm", 27_000, 100, False)] * 2)
        self.assert_close(metrics["dram.read"]["overall"], 1100)

    def test_kernels_in_one_group_do_not_stand_for_each_other(self):
        launches = [sampled("reads", 20_000, 800, i == 0) for i in range(3)] + [sampled("spins", 20_000, 0, True)]
        self.assert_close(self.metrics(launches, "--combined")["dram.read"]["overall"], 600)

    def test_a_size_that_was_never_covered_makes_an_estimate(self):
        read = self.metrics([sampled("gemm", 20_000, 100, True), sampled("gemm", 500_000, 0, False)])["dram.read"]
        self.assertEqual(read["overall"], 100)
        self.assertIn("never sampled", read["estimate"])

    def test_a_selection_that_no_sample_covered_says_so(self):
        path = write(self.scratch / "run.rafter", [sampled("gemm", 20_000, 100, i == 0) for i in range(3)])
        self.assertIn("a wider selection", self.json("analyze", path, "-d", "1-2")["kernels"][0]["verdict"]["text"])

    def test_explain_shows_what_the_covered_launches_stand_for(self):
        path = write(self.scratch / "run.rafter", [sampled("gemm", *size, step == 0 or size[0] > 1e6)
                                                   for step in range(10) for size in STEP])
        self.assertIn("24 for 240 of 91.0 us; 10 for 10 of 1.53 ms; 12 for 120 of 32.0 us.",
                      " ".join(self.rafter("explain", path, "dram.read").stdout.split()))
        (explanation,) = self.json("explain", path, "dram.read")["kernels"][0]["explanations"]
        self.assertEqual(explanation["classes"][0], {"dispatches": 240, "sampled": 24, "total_ns": 240 * 91_000})


class Limits(RafterTest):
    """An H200's memory moves 4,814 GB/s at most."""

    def analyze(self, duration, counters, *options, flags=BLURRED):
        path = write(self.scratch / f"{len(list(self.scratch.iterdir()))}.rafter",
                     [launch("k", duration, {"dram__bytes_write.sum": 0, **counters}, flags=flags)])
        result = self.json("analyze", path, "-b", "dram", "shared", "gap", *options)
        return result["kernels"][0]["metrics"], " ".join(result["warnings"])

    def test_a_short_kernel_with_its_neighbours_counts_has_none(self):
        metrics, warnings = self.analyze(900, {READ: 19e6})
        self.assertIn("too short", metrics["dram.rate"]["missing"])
        self.assertIn("too short", metrics["dram.read"]["missing"])
        self.assertEqual(warnings, "")
        self.assertEqual(self.analyze(900, {READ: 1e6})[0]["dram.read"]["overall"], 1e6)

    def test_an_estimate_may_pass_its_limit_by_its_error(self):
        for rate, flags, warns in (5000, BLURRED, False), (5000, 0, True), (6000, BLURRED, True):
            self.assertEqual("dram.rate" in self.analyze(1e5, {READ: rate * 1e5}, flags=flags)[1], warns)

    def test_useful_flops_may_pass_estimated_ones_by_their_error(self):
        executed = 1116691496960  # by Nsight Compute
        for useful, warns in (1.03 * executed, False), (1.15 * executed, True):
            done = self.rafter("analyze", DATA / "nvidia/known.rafter", "-k", "hsh_320x128", "--useful-flops", useful)
            self.assertEqual("gap.useful" in done.stderr, warns)

    def test_too_few_flops_in_a_short_kernel_are_put_down_to_the_samples(self):
        """Nsight Compute counts exactly the FLOPs that this GEMM of 35 us needs."""
        path = self.unpack(DATA / "nvidia/known-shapes.rafter.xz")
        warnings = self.rafter("analyze", path, "-k", "64x16_64x16").stderr
        self.assertRegex(warnings, "gap.useful cannot be right .* too short for samples")
        self.assertNotIn("part of its operator", warnings)

    def test_no_more_passes_are_conflicts_than_there_were(self):
        metrics, warnings = self.analyze(1e5, {"l1tex__data_pipe_lsu_wavefronts_mem_shared.sum": 2,
                                               "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum": 70})
        self.assertEqual((metrics["shared.conflicts"]["overall"], metrics["shared.bytes"]["overall"], warnings),
                         (100, 0, ""))
