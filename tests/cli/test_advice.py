"""Each planted fault of examples/faults is named, and nothing else is: not its fixed twin, and no library GEMM."""

from harness import DATA, SHARED, RafterTest, needs_shared

PLANTED = {
    "scale_matrix": "uncoalesced",
    "transpose": "bank_conflicts",
    "diffuse": "spills",
    "reverse_chunks": "low_occupancy",
    "iterate_map": "last_wave",
    "advance": "divergence",
    "multiply": "matrix_unused",
}
# Recorded on an H200, by exact mode and by Nsight Compute.
RUNS = [(DATA / "faults" / f"faults{end}", DATA / "faults" / f"fixed{end}") for end in (".rafter", "-ncu.csv")]
ON_H100 = (DATA / "faults" / "faults-h100.rafter", DATA / "faults" / "fixed-h100.rafter")
RECORDED = SHARED / "nvidia" / "recorded"
WORKLOADS = SHARED / "amd" / "workloads"


def gains(kernel):
    return {
        key.removeprefix("advice."): metric["overall"]
        for key, metric in kernel["metrics"].items()
        if key.startswith("advice.") and metric.get("overall", 1) > 1
    }


class Advice(RafterTest):
    def kernels(self, path, *args):
        found = self.json("analyze", path, "-b", "advice", "time", *args)["kernels"]
        return {kernel["name"].split("(")[0]: kernel for kernel in found}

    def test_each_fault_is_named_and_its_twin_is_not(self):
        for faults, fixed in [*RUNS, ON_H100]:
            with self.subTest(run=faults.name):
                self.assertEqual(
                    {name: list(gains(kernel)) for name, kernel in self.kernels(faults).items()},
                    {name: [fault] for name, fault in PLANTED.items()},
                )
                self.assertEqual(
                    {name: gains(kernel) for name, kernel in self.kernels(fixed).items()},
                    {name: {} for name in PLANTED},
                )

    def test_a_kernel_that_spills_is_not_said_to_have_no_local_memory(self):
        """ptxas gives it 160 bytes a thread, and the recording holds CUPTI's 0."""
        kernel = self.kernels(DATA / "faults" / "faults.rafter", "-b", "launch")["diffuse"]
        self.assertIn("missing", kernel["metrics"]["launch.scratch"])

    def test_the_verdict_gives_the_evidence_and_the_bound(self):
        evidence = {
            "scale_matrix": ("l1.coalescing", 12.5, "Uncoalesced"),
            "transpose": ("shared.conflicts", 100 * 31 / 33, "Bank conflicts"),
            "diffuse": ("spill.bytes", 2**19 * 64 * 2 * 156, "Spills"),
            "reverse_chunks": ("occupancy.blocks.shared", 4, "by shared memory"),
            "iterate_map": ("launch.rounds", 268 / 264, "last wave"),
            "advance": ("lanes.active", 25, "Divergence"),
            "multiply": ("flops.vector", 2 * 2048**3, "Unused tensor cores"),
        }
        faults, fixed = RUNS[0]
        for name, kernel in self.kernels(faults).items():
            metric, value, words = evidence[name]
            (finding,) = kernel["verdict"]["findings"]
            self.assertEqual((finding["id"], finding["metric"]), (PLANTED[name], metric))
            self.assert_close(finding["value"], value, 0.03)
            self.assertEqual(finding["gain"], gains(kernel)[PLANTED[name]])
            self.assertIn(words, " ".join(self.rafter("analyze", faults, "-k", name).stdout.split()))
        self.assertFalse([kernel for kernel in self.kernels(fixed).values() if kernel["verdict"].get("findings")])

    def test_exact_mode_counts_what_ncu_counts(self):
        counts = ["instructions", "flops", "mix.vector", "mix.matrix", "mix.shared", "l1.bytes", "spill.bytes"]
        for ours, theirs in zip(*RUNS):
            reference = self.kernels(theirs, "-b", *counts)
            for name, kernel in self.kernels(ours, "-b", *counts, "stall").items():
                for key in counts:
                    with self.subTest(run=ours.name, kernel=name, key=key):
                        self.assert_close(
                            kernel["metrics"][key]["overall"], reference[name]["metrics"][key]["overall"], 1e-3
                        )
                states = [metric["overall"] for key, metric in kernel["metrics"].items() if key.startswith("stall.")]
                self.assertAlmostEqual(sum(states), 100, delta=5)

    def test_no_fix_gains_more_than_its_bound(self):
        for faults, fixed in RUNS:
            before, after = self.kernels(faults), self.kernels(fixed)
            for name, fault in PLANTED.items():
                with self.subTest(run=faults.name, kernel=name):
                    gain = before[name]["metrics"]["time"]["overall"] / after[name]["metrics"]["time"]["overall"]
                    self.assertGreater(gain, 1.3)
                    self.assertLessEqual(gain, gains(before[name])[fault])

    @needs_shared
    def test_library_kernels_are_not_accused(self):
        for path, pattern, count in [
            (RECORDED / "h200-known-raw.csv", ".*", 7),
            (RECORDED / "h200-known-details.csv", ".*", 7),
            (RECORDED / "h200-gpt2-one-step-raw.csv", "nvjet|cutlass|cublas|flash|sdpa", 10),
            (WORKLOADS / "mi325x-gemm8192", "Cijk", 1),
            (WORKLOADS / "mi325x-gemm4096-swizzle", "Cijk", 1),
            (WORKLOADS / "mi325x-gemm4096-noswizzle", "Cijk", 1),
            (WORKLOADS / "mi200-mixbench-omniperf1", "benchmark_func", 100),
        ]:
            with self.subTest(path=path.name):
                kernels = self.json("analyze", path, "-b", "advice", "-k", pattern)["kernels"]
                self.assertGreaterEqual(len(kernels), count)
                self.assertEqual({kernel["name"]: gains(kernel) for kernel in kernels if gains(kernel)}, {})

    @needs_shared
    def test_only_a_gemm_in_fp32_is_told_of_tf32(self):
        for pattern, shape, is_told in [("sgemm", "2048x2048x2048", True), ("f64f64", "2048x2048x2048", False),
                                        ("hsh_320x128", "8192x8192x8192", False),
                                        ("CUDAFunctor_add", "512x512x512", False)]:
            with self.subTest(pattern):
                done = self.rafter("analyze", RECORDED / "h200-known-raw.csv", "-k", pattern, "--gemm", shape)
                self.assertEqual("allow TF32" in " ".join(done.stdout.split()), is_told)

    @needs_shared
    def test_a_larger_batch_is_not_the_advice_for_a_reduction_over_the_batch(self):
        """Layer norm's weight gradient has a block for every 32 of GPT-2's 768 channels, whatever the batch."""
        (kernel,) = self.kernels(RECORDED / "h200-gpt2-one-step-raw.csv", "-k", "GammaBeta", "-b", "launch").values()
        self.assertEqual(kernel["metrics"]["launch.blocks"]["overall"], 768 / 32)
        self.assertNotIn("batch", kernel["verdict"]["text"])
        self.assertIn("summed over", kernel["verdict"]["text"])

    @needs_shared
    def test_amd_counters_serve_the_same_rules(self):
        (reduction,) = self.json(
            "analyze", WORKLOADS / "mi308x-montecarlo", "-b", "advice", "-k", "block_reduce_kernel<true"
        )["kernels"]
        self.assertEqual(list(gains(reduction)), ["last_wave"])  # a grid of one workgroup

    @needs_shared
    def test_throttling_costs_only_what_the_clock_limits(self):
        # ncu records no power, so the state is supplied; the 1,503 MHz of the FP16 GEMM is the export's.
        throttled = self.scratch / "throttled.yaml"
        throttled.write_text("metrics:\n  power.throttled: {value: 100}\n")
        kernels = self.json(
            "analyze", RECORDED / "h200-known-raw.csv", "-b", "advice", "--metrics-file", throttled, "-d", "1", "6"
        )["kernels"]
        self.assert_close(gains(kernels[0])["power_throttling"], 1980 / 1503, 1e-3)
        self.assertEqual(gains(kernels[1]), {})
