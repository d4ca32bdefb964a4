"""Attribution, metrics and verdicts on what a real H200 gave (tests/data/nvidia/README.md). No GPU is needed."""
import csv
import sqlite3
import struct
import tarfile
from contextlib import closing

from harness import DATA, SOURCE, RafterTest

NVIDIA = DATA / "nvidia"
STEP_LAUNCHES, MARGIN_LAUNCHES = 492, 60
SAMPLE_RECORD, SAMPLE_BYTES = 35, 56


class RealStreams(RafterTest):
    def setUp(self):
        super().setUp()
        with tarfile.open(NVIDIA / "gpt2-streams.tar.xz") as archive:
            for member in archive:
                (self.scratch / member.name).write_bytes(archive.extractfile(member).read())

    def replay(self, status=0):
        return self.rafter("profile", "--force", "--", "unused", env={"RAFTER_REPLAY": "."}, status=status)

    def two_steps(self):
        """Kernels by mangled name, over launches that only 320 us samples covered."""
        first, last = MARGIN_LAUNCHES, MARGIN_LAUNCHES + 2 * STEP_LAUNCHES - 1
        kernels = self.json("analyze", "profile.rafter", "-d", f"{first}-{last}", "-b", "dram", "matrix")["kernels"]
        with closing(sqlite3.connect(self.scratch / "profile.rafter")) as database:
            names = dict(database.execute(
                "SELECT sum(duration_ns), kernels.name FROM dispatches JOIN shapes ON shapes.id = shape JOIN kernels "
                "ON kernels.id = kernel WHERE dispatches.id BETWEEN ? AND ? GROUP BY kernel", (first, last)))
        return {names[kernel["total_ns"]]: kernel for kernel in kernels if kernel["total_ns"] >= 0.01 * sum(names)}

    def edit_samples(self, keep):
        path = self.scratch / "stream-samples"
        data = path.read_bytes()
        start = data.index(struct.pack("II", SAMPLE_RECORD, SAMPLE_BYTES))
        records = [data[at:at + SAMPLE_BYTES] for at in range(start, len(data), SAMPLE_BYTES)]
        path.write_bytes(data[:start] + b"".join(
            record for i, record in enumerate(records) if keep(i, *struct.unpack_from("qq", record, 8))))

    def test_counts_agree_with_nsight_compute(self):
        self.assertNotIn("warning", self.replay().stderr)
        with open(NVIDIA / "gpt2-ncu-step.csv") as file:
            reference = {row.pop("kernel"): [float(cell) for cell in row.values()] for row in csv.DictReader(file)}
        kernels = self.two_steps()
        self.assertGreater(len(kernels), 20)
        for name, kernel in kernels.items():
            launches, cycles, read, written, tensor_cycles = reference[name]
            is_long = kernel["total_ns"] / kernel["dispatches"] >= 100e3
            with self.subTest(kernel["short_name"]):
                self.assertEqual(kernel["dispatches"], 2 * launches)
                self.assert_close(kernel["metrics"]["dram.bytes"]["overall"], (read + written) / launches,
                                  0.05 if is_long else 0.1)
                self.assertAlmostEqual(kernel["metrics"]["matrix.busy"]["overall"], 100 * tensor_cycles / 4 / cycles,
                                       delta=2 if is_long else 4)

    def test_counts_agree_when_samples_cover_only_some_launches(self):
        """A step and a half of samples hold the sizes of a kernel in other proportions than the run does."""
        self.edit_samples(lambda i, start_ns, end_ns: i < 200 or end_ns - start_ns < 100e3)
        self.replay()
        with open(NVIDIA / "gpt2-ncu-step.csv") as file:
            reference = {row.pop("kernel"): [float(cell) for cell in row.values()] for row in csv.DictReader(file)}
        name, gemm = max(self.two_steps().items(), key=lambda item: item[1]["total_ns"])
        launches, _, read, written, _ = reference[name]
        self.assertLess(gemm["metrics"]["dram.bytes"]["dispatches"], gemm["dispatches"])
        self.assert_close(gemm["metrics"]["dram.bytes"]["overall"], (read + written) / launches, 0.02)

    def test_without_the_bursts_short_kernels_are_estimates(self):
        self.edit_samples(lambda i, start_ns, end_ns: end_ns - start_ns > 100e3)
        self.assertIn("--mode exact", self.replay().stderr)
        for kernel in self.two_steps().values():
            us = kernel["total_ns"] / kernel["dispatches"] / 1e3
            if us < 100 or us > 1000:
                self.assertEqual("estimate" in kernel["metrics"]["dram.read"], us < 100, kernel["short_name"])

    def test_no_launch_gets_a_faster_clock_than_the_gpu_has(self):
        self.edit_samples(lambda i, start_ns, end_ns: end_ns - start_ns > 100e3)
        self.replay()
        kernels = self.json("analyze", "profile.rafter", "-b", "clock")["kernels"]
        self.assertLess(max(kernel["metrics"]["clock"].get("max", 0) for kernel in kernels), 1990)

    def test_a_gap_in_the_timestamps_is_a_loss(self):
        self.edit_samples(lambda i, start_ns, end_ns: not 100 <= i < 200)
        self.assertIn("32.0 ms of samples were lost", self.replay().stderr)

    def test_a_cut_or_damaged_stream_keeps_what_came_before(self):
        path = self.scratch / "stream-program"
        data = path.read_bytes()
        for tail, reason in (b"", "was killed or crashed"), (b"\xff" * 400, "damaged"):
            path.write_bytes(data[:len(data) // 2] + tail)
            self.assertIn("(partial)", self.replay().stderr)
            analysis = self.rafter("analyze", "profile.rafter")
            self.assertIn(reason, analysis.stdout + analysis.stderr)


class RealRecordings(RafterTest):
    def test_known_kernels(self):
        """The expected figures are Nsight Compute's, on the same model of GPU."""
        kernels = self.json("analyze", NVIDIA / "known.rafter", "-b", "all")["kernels"]
        for word, bound, expected in (
            ("hsh_320x128", "matrix", {"matrix.busy": 93.49, "dram.read": 1250721024, "flops": 1116691496960}),
            ("tst_320x128", "matrix", {"matrix.busy": 93.41, "occupancy": 14.78, "l2.hit": 70.33}),
            ("sgemm", "vector", {"vector.busy": 75.74, "flops": 17179869184, "occupancy": 12.5}),
            ("gemm_f64", "matrix", {"matrix.busy": 91.58}),
            ("CUDAFunctor_add", "dram", {"dram.read": 2147491840, "occupancy": 84.91}),
            ("tst_64x8_", "launch", {}),
        ):
            (kernel,) = [kernel for kernel in kernels if word in kernel["name"]]
            self.assertEqual(kernel["verdict"]["bound"], bound, word)
            for key, value in expected.items():
                with self.subTest(word=word, key=key):
                    self.assert_close(kernel["metrics"][key]["overall"], value, 0.03)
            if word == "gemm_f64":  # busy cycles do not give the FLOPs of a type that runs at another rate
                self.assertIn("missing", kernel["metrics"]["flops.matrix"])

    def test_random_numbers_take_no_matrix_flops(self):
        """Their kernels keep the tensor pipe slightly busy, with instructions that multiply no matrices."""
        kernels = self.json("analyze", NVIDIA / "known.rafter", "-k", "distribution", "-b", "all")["kernels"]
        self.assertGreater(max(kernel["metrics"]["matrix.busy"]["overall"] for kernel in kernels), 0.5)
        self.assertEqual({kernel["metrics"]["flops.matrix"]["overall"] for kernel in kernels}, {0})

    def test_flops_by_type(self):
        """Matrix work is 2 x M x N x K. Vector work is the sum of the GPU's exact counters of FADD, FMUL and FFMA."""
        kernels = self.json("analyze", self.unpack(NVIDIA / "flop-types.rafter.xz"), "-b", "flops", "ops")["kernels"]
        for word, key, expected in (
            ("hsh_256x128", "flops.matrix.f16", 2 * 4096**3), ("tst_256x128_64x4", "flops.matrix.bf16", 2 * 4096**3),
            ("tf32f32", "flops.matrix.tf32", 2 * 4096**3), ("qqtst_256x128", "flops.matrix.f8", 2 * 4096**3),
            ("gemm_s8", "ops.matrix.i8", 2 * 4096**3), ("gemm_f64", "flops.matrix.f64", 2 * 2048 * 2048 * 4096),
            ("flash_fwd", "flops.matrix.bf16", 4 * 8 * 16 * 2048**2 * 64),
            ("flash_fwd", "flops.vector.f32", 1952448512),  # predicates turn a third of its arithmetic off
            ("qqtst_128x128", "flops.vector.f32", 537395200), ("GeluCUDA", "flops.vector.f32", 1285543441),
            ("tanh_kernel", "flops.vector.f64", 1027844980),  # its branches diverge
        ):
            with self.subTest(word=word, key=key):
                (kernel,) = [kernel for kernel in kernels if word in kernel["name"]]
                self.assert_close(kernel["metrics"][key]["overall"], expected, 0.05 if "matrix" in key else 0.1)

    def test_a_training_loop_with_turns(self):
        self.unpack(SOURCE / "examples/tutorial/fixed.rafter.xz").rename(self.scratch / "run.rafter")
        result = self.json("analyze", "run.rafter")
        self.assertNotIn("cannot be right", " ".join(result["warnings"]))
        waiting = [kernel["name"] for kernel in result["kernels"] if "at mbarriers" in kernel["verdict"]["text"]]
        self.assertEqual({name[:5] for name in waiting}, {"nvjet"})  # only cuBLAS's kernels use TMA

        # One launch of a GEMM's small neighbour is given the GEMM's FLOPs, as when a stall makes it the longer.
        (small,) = [kernel for kernel in result["kernels"] if "silu_backward" in kernel["name"]]
        with closing(sqlite3.connect(self.scratch / "run.rafter")) as database, database:
            database.execute(
                "UPDATE dispatches SET caller = (SELECT c.id FROM callers c JOIN labels l ON l.id = c.operator "
                "WHERE l.text = 'aten::mm' AND c.flags & 2) WHERE id = "
                "(SELECT min(id) FROM launches WHERE kernel LIKE '%silu_backward%')")
        (kernel,) = self.json("analyze", "run.rafter", "-k", small["rank"], "-b", "gap")["kernels"]
        self.assertIn("another kernel", kernel["metrics"]["gap.useful"]["missing"])

    def test_a_number_stays_on_one_line_with_its_percent_sign(self):
        for width in range(60, 80):
            printed = self.rafter("analyze", SOURCE / "examples" / "demo.rafter", env={"COLUMNS": str(width)}).stdout
            self.assertNotRegex(printed, r"\n *%")

    def test_each_kernel_of_the_demo_has_the_limit_that_it_was_written_for(self):
        kernels = self.json("analyze", SOURCE / "examples" / "demo.rafter")["kernels"]
        self.assertEqual({kernel["name"]: kernel["verdict"]["bound"] for kernel in kernels},
                         {"multiply_tiles": "matrix", "iterate_polynomial": "vector", "scale_array": "dram",
                          "chase_pointers": "latency", "update_counter": "launch"})
