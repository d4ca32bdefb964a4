"""What the default output says about a kernel must be true of it, and tell it from the others."""

from harness import SHARED, RafterTest, needs_shared
from recordings import counted, launch, write
from traces import H100, Program

KINETO = SHARED / "traces" / "kineto"


class Names(RafterTest):
    def text(self, names):
        (self.scratch / "run.rafter").unlink(missing_ok=True)
        write(self.scratch / "run.rafter", [launch(name, 90_000 - 1000 * i) for i, name in enumerate(names)])
        return self.rafter("analyze", "run.rafter").stdout

    def rows(self, names):
        return [line.split()[1] for line in self.text(names).splitlines() if line.endswith(" unknown")][: len(names)]

    def test_a_table_shows_where_long_names_differ(self):
        for stem in "Cijk_" + "Alik_" * 30, "ü" * 150:
            rows = self.rows([f"{stem}{tile}{'_pad' * 30}" for tile in ("MT256x192", "MT128x64")] + ["other_" * 40])
            self.assertIn("MT256x192", rows[0])
            self.assertIn("MT128x64", rows[1])
            self.assertRegex(rows[2], "^other_other_[^…]*…$")

    def test_names_that_differ_only_at_their_ends_use_the_whole_column(self):
        rows = self.rows([f"nvjet_sm90_tst_256x128{'_64x4' * 30}_{layout}" for layout in ("NNT", "TNT")])
        self.assertRegex(rows[0], "^nvjet_sm90_tst_256x128.*…NNT$")

    def test_a_verdict_keeps_the_end_of_a_long_name(self):
        self.assertRegex(self.text(["xü" * 100 + "_stage4"]), "\n0  xü[xü]*…[xü]*_stage4: bound unknown")

    def test_namespaces_are_kept_only_where_they_tell_kernels_apart(self):
        names = ["old::scale(int)", "void fast::scale(int)", "lib::add(int)", "lib::add(float)", "lib::mul(int)"]
        self.assertEqual(self.rows(names), ["old::scale", "fast::scale", "add", "add", "mul"])


class WithoutCounters(RafterTest):
    def verdicts(self, launches):
        write(self.scratch / "run.rafter", launches)
        return [kernel["verdict"]["text"] for kernel in self.json("analyze", "run.rafter")["kernels"]]

    def test_a_trace_names_no_counter(self):
        (text,) = self.verdicts([launch("k", 50_000)])
        self.assertIn("The recording has no counters.", text)
        self.assertNotIn("dram", text)

    def test_a_kernel_that_profile_missed_is_not_sent_back_to_the_same_command(self):
        missed = self.verdicts([counted("often", 90_000), launch("once", 50_000)])[1]
        self.assertIn("'rafter profile -k'", missed)
        self.assertNotIn("by default", missed)

    def test_the_useful_rate_leaves_out_launches_of_unknown_size(self):
        program = Program()
        with program.operator("aten::mm", [[1000, 1000], [1000, 1000]]):
            program.launch("gemm", 40)
        program.launch("gemm", 24)
        trace = program.save(self.scratch / "trace.json")
        self.assertIn("50.0 TFLOP/s", self.json("analyze", trace)["kernels"][0]["verdict"]["text"])  # 2e9 in 40 us
        explained = " ".join(self.rafter("explain", trace, "flops.useful").stdout.split())
        self.assertIn("in 40.0 us is 50.0 TFLOP/s", explained)


class Callers(RafterTest):
    def test_a_collective_is_named_by_its_operator_and_not_by_a_minor_line(self):
        program = Program()
        with program.frame("train.py", 5, "step"), program.operator("c10d::broadcast_"):
            program.launch("ncclDevKernel_Generic", 10)
        with program.operator("c10d::allreduce_"), program.operator("record_param_comms"):
            program.launch("ncclDevKernel_Generic", 990)
        (kernel,) = self.json("analyze", program.save(self.scratch / "trace.json"))["kernels"]
        self.assertEqual((kernel["operator"]["name"], kernel["operator"]["share"]), ("c10d::allreduce_", 99))
        self.assertFalse(kernel.get("line"))


class Totals(RafterTest):
    def test_idle_time_of_several_gpus_is_called_a_sum(self):
        program = Program()
        for device in 0, 1:
            for start in 1000, 1300:
                program.event("kernel", "k", start, 100, device=device, stream=7, correlation=start + device)
        trace = program.save(self.scratch / "trace.json", deviceProperties=[H100, {**H100, "id": 1}])
        self.assertIn("Idle for 400 us of 800 us, summed over 2 GPUs;", self.rafter("analyze", trace).stdout)

    def two_operators(self):
        program = Program()
        with program.operator("aten::relu"):
            program.launch("relu", 5)
        program.work(100)
        with program.operator("aten::mm", [[1000, 1000], [1000, 1000]]):
            program.launch("gemm", 40)
        return program.save(self.scratch / "trace.json")

    def test_idle_time_under_a_filter_on_callers_is_no_share_of_the_run(self):
        text = self.rafter("analyze", self.two_operators(), "--operator", "aten::mm").stdout
        self.assertRegex(text, "Idle for 10[01] us right before these launches")

    def test_explain_gives_the_terms_of_the_flop_utilisation(self):
        """An H100 SXM's datasheet gives 989 TFLOP/s for BF16."""
        text = " ".join(self.rafter("explain", self.two_operators(), "run").stdout.split())
        self.assertRegex(text, r"need 2.00 GFLOP. They take 40.0 us, .* is 50.0 TFLOP/s. The peak .* is 989 TFLOP/s")

    @needs_shared
    def test_one_step_on_each_vendor(self):
        """Layer norm runs 564 warps on both, which is twice the threads on AMD."""
        text = self.rafter("diff", KINETO / "h100_bert.json.gz", KINETO / "mi300_bert.json.gz").stdout
        self.assertIn("too few steps to tell it from noise", text)
        self.assertNotIn("launch.threads", text)
