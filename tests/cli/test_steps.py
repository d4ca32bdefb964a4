"""Steps, the causes of idle time, and the predicted gains, on the model of traces.py."""
import random
import sqlite3
import unittest

from harness import SHARED, RafterTest, needs_shared
from recordings import launch, write
from traces import LAUNCH, Program

LAYERS = 10


def training(fault=None, steps=12, marks="ProfilerStep", kernel=500, before_step=None, profiler=0):
    """A loop that reads its loss once in each step. Without a fault, a step takes a little over 10 ms of kernels."""
    program = Program(profiler=profiler)

    def at(line):
        return program.frame("train.py", line, "step")

    def forward_and_backward():
        with at(40):
            program.launch("embed", 100)
        for _ in range(LAYERS):
            for name in "attend", "project":
                with at(41):
                    program.work(20)
                    for _ in range(40 if fault == "launch" else 1):
                        program.work(20)
                        program.launch(name, kernel / (40 if fault == "launch" else 1))
            if fault == "sync":
                with at(50):
                    program.copy(2, "DtoH")
                    program.sync()
                for _ in range(3):  # the host's work on the next layer, which the GPU's would otherwise hide
                    program.work(250)
                    program.launch("scale", 1)
            elif fault == "unsynced":
                for _ in range(3):
                    program.work(250)
                    program.launch("scale", 1)

    def step():
        with at(22):
            program.load(30000 if fault == "input" else 10)
        with at(25):
            program.work(8000 if fault == "host" else 10)
        with at(27):
            if fault == "allocation":
                program.call("cudaMalloc", 6000)
            if fault == "compile":
                with program.range("_compile.compile_inner (dynamo_timed)"):
                    program.call("cudaMalloc", 1000)
                    program.work(20000)
        with at(30):
            program.copy(9000 if fault == "copy" else 20)
        forward_and_backward()
        with at(60):
            program.launch("ncclDevKernel_AllReduce", 7000 if fault == "communication" else 10)
        with program.range("Optimizer.step#SGD.step" if marks else "update"):
            program.launch("update", 100)
        with at(70):
            program.copy(2, "DtoH")
            program.sync()

    program.launch("initialise", 50)
    for number in range(steps):
        with program.range({"ProfilerStep": f"ProfilerStep#{number}", "step": f"step {number}"}.get(marks, "work")):
            if before_step:
                before_step(program, number)
            step()
    return program


def step_ns(**options):
    """From the model's own clock."""
    return 1000 * (training(steps=9, **options).now - training(steps=8, **options).now)


class StepsTest(RafterTest):
    def run_of(self, program, *options):
        return self.json("analyze", program.save(self.scratch / "trace.json"), "-b", "time", *options)["run"]

    def stored(self, program, *statements):
        self.rafter("analyze", program.save(self.scratch / "trace.json"), "-o", "saved.rafter", "--force")
        db = sqlite3.connect(self.scratch / "saved.rafter")
        db.executescript(";".join(statements))
        db.close()
        return "saved.rafter"


class Steps(StepsTest):
    def test_each_way_of_finding_them(self):
        for marks, found in [("ProfilerStep", "ProfilerStep"), ("step", "step"), (None, None),
                             ("optimizer", "Optimizer.step#SGD.step")]:
            with self.subTest(marks):
                steps = self.run_of(training("input", marks=marks))["steps"]
                self.assertEqual((steps["count"], steps.get("range"), steps["launches"]), (12, found, 2 * LAYERS + 3))
                self.assert_close(steps["median_ns"], step_ns(fault="input", marks=marks))

    def test_ranges_that_overlap_a_little_are_two_steps_and_those_side_by_side_are_one(self):
        program = training("input", marks="step")
        for mark in [event for event in program.events if event["name"].startswith("step ")]:
            mark["dur"] += 0.002
            program.events.append({**mark, "tid": 2, "ts": mark["ts"] + 1})
        steps = self.run_of(program)["steps"]
        self.assertEqual((steps["count"], steps["slow_count"]), (12, 0))
        self.assert_close(steps["median_ns"], step_ns(fault="input", marks="step"))

    def test_a_host_that_runs_ahead_does_not_shorten_them(self):
        program = Program()
        for number in range(6):
            with program.range(f"ProfilerStep#{number}"):
                program.launch("first", 3000)
                program.launch("second", 1000)
        run = self.run_of(program)
        self.assertEqual((run["steps"]["count"], run["steps"]["median_ns"], run["verdict"]["bound"]), (6, 4e6, "gpu"))

    def test_the_layers_of_a_graph_are_no_steps(self):
        for launches, count in (1, None), (5, 5):
            program = Program()
            for _ in range(launches):
                program.call("cudaGraphLaunch", 10)
                for name in ["attend", "project"] * LAYERS:
                    program.enqueue("kernel", name, 100)
            self.assertEqual(self.run_of(program).get("steps", {}).get("count"), count)

    def test_a_wait_for_the_gpu_ends_a_step_of_equal_layers(self):
        for waits_in_layers, launches in (False, 2 * LAYERS), (True, 2):
            program = Program()
            for _ in range(6):
                for _ in range(LAYERS):
                    program.launch("attend", 100)
                    program.launch("project", 50)
                    if waits_in_layers:
                        program.sync()
                program.sync()
            steps = self.run_of(program)["steps"]
            self.assertEqual(steps["launches"], launches)
            self.assertAlmostEqual(steps["median_ns"], launches * 75e3, delta=10e3)

    def test_equally_long_benchmarks_of_different_kernels_are_no_steps(self):
        for names, count in ("abcdef", None), ("aaaaaa", 5):
            program = Program()
            for name in names:
                for _ in range(40):
                    program.launch("clear_cache" if name != "a" else name, 50)
                    program.launch(name, 100)
                program.sync()
            self.assertEqual(self.run_of(program).get("steps", {}).get("count"), count)

    def test_steps_that_differ_in_a_few_kernels_are_not_joined(self):
        """Two halves that differ in most of their kernels are one step, though each ends in a wait."""
        for varied, launches in (1, 20), (15, 40):
            program = Program()
            for number in range(16):
                for place in range(20):
                    program.launch(f"kernel{place}" + (f"_variant{number % 2}" if place < varied else ""), 100)
                program.sync()
            self.assertEqual(self.run_of(program)["steps"]["launches"], launches)

    def test_start_up_and_slow_steps(self):
        def delay(program, number):
            program.work({0: 900000, 1: 200000, 2: 9000, 8: 30000}.get(number, 0))
        program = training(before_step=delay)
        steps = self.run_of(program)["steps"]
        self.assertEqual((steps["steady_from"], [slow["step"] for slow in steps["slow"]]), (3, [8]))
        self.assert_close(steps["mean_ns"], step_ns() + 30e6 / 9)
        self.assertIn("(step 8)", self.rafter("analyze", "trace.json").stdout)
        for words, count, mean_ns in ("steady", 9, steps["mean_ns"]), ("4-6", 3, step_ns()), ("8", 1, step_ns() + 30e6):
            run = self.run_of(program, "--steps", words)
            self.assertEqual(run["dispatches"], count * (2 * LAYERS + 3))
            self.assert_close(run["steps"]["mean_ns"], mean_ns)
            self.assert_close(run["span_ns"], count * mean_ns)
        for words, message in ("12", "count from 0 to 11"), ("soon", "takes steady"), ("1,3", "takes steady"):
            self.assertIn(message, self.rafter("analyze", "trace.json", "--steps", words, status=2).stderr)

    def test_start_up_includes_what_precedes_the_first_step(self):
        program = Program()
        program.launch("initialise", 50)
        program.work(3_000_000)
        program.launch("initialise", 50)
        for _ in range(12):
            program.launch("first", 3000)
            program.launch("second", 1000)
        text = self.rafter("analyze", program.save(self.scratch / "trace.json")).stdout
        self.assertIn("The first 3.00 s, before step 0, counts as start-up", " ".join(text.split()))

    def test_a_loop_that_fills_the_weights_is_not_the_main_one(self):
        program = Program()
        for _ in range(50):
            for name in "randomise", "zero":
                program.work(1000)
                program.launch(name, 5)
        for _ in range(20):
            program.launch("solve", 100_000)
        run = self.run_of(program)
        self.assertEqual((run.get("steps"), run["verdict"]["bound"]), (None, "gpu"))

    def test_an_autotuner_before_the_real_work_has_no_steps(self):
        for after, count in (40, None), (5, 50):
            program = Program()
            for _ in range(50):
                program.launch("clear_cache", 80)
                program.launch("product", 230)
            for _ in range(after):
                program.launch("product", 230)
            self.assertEqual(self.run_of(program).get("steps", {}).get("count"), count)

    def test_a_long_run_is_judged_by_its_middle(self):
        write(self.scratch / "old.rafter", [launch(f"kernel{number % 50}", 9000) for number in range(110_000)])
        self.rafter("analyze", "old.rafter", "-o", "long.rafter")
        self.assertIn("rests on its middle", " ".join(self.rafter("analyze", "long.rafter").stdout.split()))
        part, whole = self.json("explain", "long.rafter", "run")["run"], self.json("analyze", "long.rafter")["run"]
        self.assertEqual((whole["steps"]["count"], whole["steps"]["steady_from"]), (2200, 1))
        self.assertEqual((part["steps"]["count"], "estimate" in part["steps"]), (2200, True))
        for run in part, whole:  # launches are 1 us apart
            self.assertEqual((run["steps"]["mean_ns"], run["idle"][0]["total_ns"]), (500_000, 109_999_000))

    def test_a_run_that_does_not_repeat_has_none(self):
        program = Program()
        for number in range(30):
            program.launch(f"kernel{number}", 100)
        self.assertNotIn("steps", self.run_of(program))
        self.assertIn("no step was found", self.rafter("analyze", "trace.json", "--steps", "1", status=1).stderr)
        self.assertIn("no step was found",
                      self.rafter("diff", "trace.json", "trace.json", "--fail-if", "step > +5%", status=3).stdout)

    def test_diff_leads_with_the_step(self):
        old, new = training().save(self.scratch / "old.json"), training("input").save(self.scratch / "new.json")
        step = self.json("diff", old, new)["step"]
        self.assert_close(step["change"], 100 * (step_ns(fault="input") / step_ns() - 1), 1e-3)  # step 0 differs
        self.assertEqual(step["parts"][0]["id"], "input")
        self.assert_close(sum(part["new_ns"] for part in step["parts"]), step["new_ns"])
        self.assertRegex(self.rafter("diff", old, new, "--fail-if", "step > +5%", status=3).stdout,
                         r"(?s)Step: .*input .*Kernel time in all")
        self.rafter("diff", new, old, "--fail-if", "step > +5%")
        self.rafter("diff", old, old, "--fail-if", "step > 9000000", status=3)
        self.assertIn("though the kernels pass", self.rafter("diff", old, new, "--fail-if", "time > +5%").stderr)
        self.assertNotIn("though the kernels pass", self.rafter("diff", old, old, "--fail-if", "time > +5%").stderr)

    def test_diff_compares_runs_of_different_lengths_step_by_step(self):
        old = training(steps=6).save(self.scratch / "old.json")
        new = training(kernel=600).save(self.scratch / "new.json")
        text = self.rafter("diff", old, new).stdout
        self.assertIn("but for 12 steps against 6. In a steady step: 10.2 ms -> 12.2 ms.", text)
        self.assertRegex(text, r"In a step\n.* attend .* \+1.00 ms\n")

    def test_diff_by_operator_follows_work_whose_kernels_were_replaced(self):
        for name, steps, kernels in ("old", 4, ["sgemm"]), ("new", 8, ["cast", "hgemm"]):
            program = Program()
            for number in range(steps):
                with program.range(f"ProfilerStep#{number}"):
                    with program.operator("aten::mm"):
                        for kernel in kernels:
                            program.launch(kernel, 900 if name == "old" else 150)
                    with program.operator("aten::relu" if name == "old" else "aten::gelu"):
                        program.launch("activate", 50)
            program.save(self.scratch / f"{name}.json")
        command = "diff", "old.json", "new.json", "--by", "operator"
        self.assertEqual([(group["name"], group["baseline_ns"], group["new_ns"], group["new_dispatches"])
                          for group in self.json(*command)["groups"]],
                         [("aten::mm", 900e3, 300e3, 2), ("aten::gelu", 0, 50e3, 1), ("aten::relu", 50e3, 0, 0)])
        self.assertRegex(self.rafter(*command).stdout, r"\naten::mm +900 us +300 us +-66.7 % +-600 us +1 -> 2\n")
        row = self.csv(*command)[0]
        self.assertEqual((row["kernel"], row["key"], float(row["new"])), ("aten::mm", "step_ns", 300e3))


class Causes(StepsTest):
    def test_each_fault_leads_with_its_cause_line_and_gain(self):
        for fault, line in [("input", 22), ("host", 25), ("allocation", 27), ("compile", 27), ("copy", 30),
                            ("launch", 41), ("sync", 50), ("communication", 60)]:
            with self.subTest(fault):
                verdict = self.run_of(training(fault))["verdict"]
                finding = verdict["findings"][0]
                self.assertEqual((verdict["bound"], finding["id"], finding["where"]),
                                 (fault, fault, {"file": "train.py", "line": line, "function": "step"}))
                # Without the loop's one sync, the host's work would run beside the kernels.
                self.assertEqual([other["id"] for other in verdict["findings"][1:]], ["sync"] * (fault == "host"))
                self.assert_close(finding["predicted_ns"], step_ns(fault="unsynced" if fault == "sync" else None), 0.05)
                self.assertIn(f"train.py:{line}", self.rafter("explain", "trace.json", "run").stdout)

    def test_a_loop_that_reads_results_one_by_one_is_all_sync(self):
        def read_losses(program, _):
            with program.frame("train.py", 80, "step"):
                for _ in range(1000):
                    program.work(6)
                    program.copy(2, "DtoH")
                    program.sync()
        finding = self.run_of(training(before_step=read_losses))["verdict"]["findings"][0]
        self.assertEqual((finding["id"], finding["where"]["line"]), ("sync", 80))
        self.assert_close(finding["predicted_ns"], step_ns(), 0.2)  # the copies' own 2 ms are left
        self.assertIn("synchronises 1001 times", finding["text"])

    def test_read_backs_that_do_not_wait_are_no_synchronisations(self):
        def read_losses(program, _):
            for _ in range(1000):
                program.work(6)
                program.call("cudaMemcpyAsync", 4)
                program.enqueue("gpu_memcpy", "Memcpy DtoH (Device -> Pinned)", 2, bytes=4)
            program.sync()
        findings = self.run_of(training(before_step=read_losses))["verdict"]["findings"]
        self.assertIn("synchronises 2 times", findings[0]["text"])

    def test_the_programs_own_work_between_short_calls_is_not_theirs(self):
        for name, calls, call_us, between_us in ("cudaMallocAsync", 40, 2, 250), ("cuModuleLoadData", 2, 30, 4500):
            def repeat(program, _):
                for _ in range(calls):
                    program.call(name, call_us)
                    program.work(between_us)
            with self.subTest(name):
                findings = self.run_of(training(before_step=repeat))["verdict"]["findings"]
                self.assertFalse({finding["id"] for finding in findings} & {"allocation", "compile"})

    def test_the_time_between_calls_of_one_cause_goes_with_them(self):
        for cause, name, calls, call_us, between_us in (("allocation", "cudaMalloc", 50, 100, 100),
                                                        ("compile", "cuModuleLoadData", 2, 15000, 3000)):
            def repeat(program, _):
                for _ in range(calls - 1):
                    program.call(name, call_us)
                    program.work(between_us)
                program.call(name, call_us)
            with self.subTest(cause):
                finding = self.run_of(training(before_step=repeat))["verdict"]["findings"][0]
                self.assertEqual(finding["id"], cause)
                self.assert_close(finding["predicted_ns"], step_ns(), 0.05)

    def test_the_report_has_the_verdict(self):
        self.rafter("report", training("input").save(self.scratch / "trace.json"), "-o", "page.html")
        self.assertIn("waiting for the DataLoader, at train.py:22", (self.scratch / "page.html").read_text())

    def test_sound_loops_get_no_finding(self):
        for fault in None, "unsynced":
            verdict = self.run_of(training(fault))["verdict"]
            self.assertEqual((verdict["bound"], verdict["findings"]), ("gpu", []))

    def test_a_copy_that_a_slow_host_hides_is_no_finding(self):
        program = Program()
        for _ in range(8):
            program.copy(3000)
            for number in range(200):
                program.work(30)
                program.launch(f"kernel{number}", 4)
        self.assertEqual([finding["id"] for finding in self.run_of(program)["verdict"]["findings"]], ["launch"])

    def test_a_prefetching_thread_is_not_blamed(self):
        program = training("launch")
        program.tid, program.now = 2, 3000
        program.load(program.gpu_free - program.now)
        self.assertEqual(self.run_of(program)["verdict"]["bound"], "launch")

    def test_every_idle_nanosecond_has_one_cause(self):
        for seed in range(12):
            chance, program = random.Random(seed), Program()
            program.launch("first", 1)
            for _ in range(300):
                duration = chance.choice([1, 8, 40, 700]) * chance.randint(1, 4)
                program.tid = chance.choice([1, 1, 1, 2])
                chance.choice([lambda: program.launch(chance.choice(["a", "b", "nccl"]), duration)] * 4 + [
                    lambda: program.copy(duration, chance.choice(["HtoD", "DtoH", "DtoD"])), program.sync,
                    lambda: program.work(duration), lambda: program.load(duration),
                    lambda: program.call("cudaFree", duration)])()
            work = sorted((event["ts"], event["dur"]) for event in program.events if "stream" in event["args"])
            idle_us = work[-1][0] + work[-1][1] - work[0][0] - sum(duration for _, duration in work)
            program.events = [event for event in program.events if "stream" in event["args"] or chance.random() < 0.95]
            run = self.run_of(program)
            self.assertEqual(sum(cause["total_ns"] for cause in run["idle"]), 1000 * idle_us)
            self.assertFalse(any("unexamined_ns" in cause for cause in run["idle"]))
            for loss in run["verdict"]["findings"] + run["verdict"]["other_losses"]:
                self.assertGreaterEqual(loss.get("gain", 1), 1)

    def test_the_profilers_pauses_are_its_own(self):
        program = training("host")
        pauses = [f"INSERT INTO pauses VALUES ({row}, {round(1000 * event['ts'])}, 8000000, 0, 'flush')"
                  for row, event in enumerate(event for event in program.events if "(25)" in event["name"])]
        run = self.json("analyze", self.stored(program, *pauses), "-b", "time")["run"]
        self.assertEqual((run["idle"][0]["id"], run["verdict"]["bound"]), ("profiler", "gpu"))
        self.assert_close(run["idle"][0]["total_ns"], 12 * 8e6, 0.01)
        self.rafter("diff", training().save(self.scratch / "old.json"), "saved.rafter", "--fail-if", "step > +5%")

    def test_a_step_that_an_earlier_pause_delays_is_not_slow(self):
        """The host is two steps ahead when the pause begins."""
        program = Program()
        for number in range(12):
            if number == 6:
                program.now = program.gpu_free - 8000
                pause = f"INSERT INTO pauses VALUES (0, {round(1000 * program.now)}, 30000000, 0, 'flush')"
                program.work(30000)
            with program.range(f"ProfilerStep#{number}"):
                program.launch("first", 3000)
                program.launch("second", 1000)
        self.assertEqual(self.run_of(program)["steps"]["slow_count"], 1)
        self.assertEqual(self.json("analyze", self.stored(program, pause))["run"]["steps"]["slow_count"], 0)

    def test_the_profilers_time_on_the_host_is_discounted(self):
        for fault, fixed in ("launch", None), ("sync", "unsynced"), ("input", None), (None, None):
            with self.subTest(fault):
                path = self.stored(training(fault, profiler=9),
                                   "UPDATE host_calls SET profiler_ns = 9000 WHERE kind < 4")
                verdict = self.json("analyze", path, "-b", "time")["run"]["verdict"]
                own, = (loss for loss in verdict["other_losses"] if loss["id"] == "profiler")
                self.assertEqual(verdict["bound"], fault or "gpu")
                self.assert_close(verdict["judged_ns"] - own["idle_ns"], step_ns(fault=fault), 0.002)
                for finding in verdict["findings"]:
                    self.assert_close(finding["predicted_ns"], step_ns(fault=fixed), 0.05)
        calls = 2 * LAYERS + 6
        self.assert_close(own["host_ns"], calls * 9000 + (calls - 3) * 1000 * LAUNCH, 0.02)
        self.assertRegex(" ".join(self.rafter("explain", path, "run").stdout.split()),
                         f"us on profiling, at {calls} calls")

    def test_a_loop_that_only_the_profiler_slows_gets_no_finding(self):
        program = Program(profiler=9)
        for number in range(600):
            program.launch(f"kernel{number % 50}", 8)
        path = self.stored(program, "UPDATE host_calls SET profiler_ns = 9000")
        run = self.json("analyze", path, "-b", "time")["run"]
        self.assertEqual(([cause["id"] for cause in run["idle"]], run["verdict"]["bound"]), (["profiler"], "gpu"))

    def test_launches_that_waited_for_the_queue_leave_the_profiler_no_blame_for_later_work(self):
        program = Program(profiler=9)
        for number in range(2000):
            program.call("cudaLaunchKernel", max(program.gpu_free - 1000 - program.now, 2 * LAUNCH))
            program.enqueue("kernel", "only", 100, grid=[132, 1, 1], block=[128, 1, 1])
        program.work(program.gpu_free - program.now + 20000)
        program.launch("last", 100)
        path = self.stored(program, "UPDATE host_calls SET profiler_ns = 9000")
        idle = {cause["id"]: cause["total_ns"] for cause in self.json("analyze", path, "-b", "time")["run"]["idle"]}
        self.assert_close(idle["host"], 20e6, 0.01)

    def test_without_host_calls_it_leads_with_the_idle_time_and_blames_nothing(self):
        for fault, words in ("input", "or more"), ("launch", "under"):
            path = self.stored(training(fault), "DELETE FROM host_calls")
            run = self.json("analyze", path, "-b", "time")["run"]
            self.assertEqual((run["verdict"]["bound"], run["verdict"]["findings"], run["steps"]["count"]),
                             ("unknown", [], 12))
            self.assertEqual([(cause["id"], cause["total_ns"]) for cause in run["idle"]], [("unknown", run["idle_ns"])])
            self.assertRegex(" ".join(self.rafter("analyze", path).stdout.split()),
                             f"The GPU is idle.*no known cause.*{words}.*torch.profiler.*# Kernel")

    def test_kernels_in_a_graph_are_not_told_to_become_one(self):
        program = Program()
        for _ in range(8):
            program.work(100)
            program.call("cudaGraphLaunch", 100)
            for name in "first", "second":
                program.enqueue("kernel", name, 10)
        finding, = self.run_of(program)["verdict"]["findings"]
        self.assertEqual(finding["id"], "launch")
        self.assertNotIn("Capture the launches", finding["text"])

    def test_launches_beside_a_graph_are_named_as_such(self):
        program = Program()
        for _ in range(8):
            program.call("cudaGraphLaunch", 5)
            for name in ["first", "second"] * 6:
                program.enqueue("kernel", name, 2)
            for name in "choose", "append", "count":
                program.work(100)
                program.launch(name, 2)
        text = self.run_of(program)["verdict"]["text"]
        self.assertIn("80 % of the kernels already run in graphs", text)
        self.assertNotIn("Capture the launches", text)

    def test_waiting_for_the_slowest_rank(self):
        paths = []
        for rank in range(2):
            program = Program()
            for _ in range(8):
                program.launch("work", [2000, 8000][rank])
                program.launch("ncclDevKernel_AllReduce", [7000, 1000][rank])
            for event in program.events:
                event["args"]["device"] = rank
            paths.append(program.save(self.scratch / f"{rank}.json", distributedInfo={"rank": rank}))
        finding, = self.json("analyze", *paths, "-b", "time")["run"]["verdict"]["findings"]
        self.assertEqual((finding["id"], finding["exposed_ns"], finding["waiting_ns"]), ("communication", 4e6, 3e6))
        self.assertIn("--gpu-id 1", finding["text"])

    def test_model_flop_utilisation(self):
        program = Program()
        for _ in range(6):
            with program.operator("aten::mm", [[4096, 4096], [4096, 4096]]):
                program.launch("gemm", 250)
            program.launch("norm", 150)
            program.now = program.gpu_free + 94.75
        use = self.run_of(program)["utilisation"]
        self.assertEqual((use["useful_flops"], use["busy"], use["in_matrix_operators"]), (2 * 4096**3, 80, 62.5))
        self.assert_close(use["overall"], 100 * 2 * 4096**3 / 500e-6 / 989.4e12, 1e-3)  # the datasheet's peak

    @needs_shared
    def test_collectives_on_two_gpus_are_too_short_to_lead(self):
        """By SQL on the file, NCCL's kernels run alone for 17.17 and 8.23 ms of each GPU's 299 ms."""
        verdict = self.json("analyze", SHARED / "traces/nsys/mfu_2gpu_before.sqlite.gz", "-b", "time")["run"]["verdict"]
        loss, = (loss for loss in verdict["other_losses"] if loss["id"] == "communication")
        self.assert_close(loss["exposed_ns"] / verdict["judged_ns"], (17.17 + 8.23) / 2 / 299, 0.07)
        self.assertEqual(verdict["bound"], "gpu")

    @needs_shared
    def test_public_traces(self):
        for path, bound in [("kineto/h100_bert.json.gz", "launch"), ("kineto/compile_triton.json.gz", "gpu"),
                            ("kineto/vllm_decode_graph.json.gz", "gpu"), ("nsys/h100_2gpu_1s.sqlite.gz", "copy"),
                            ("kineto/mi300_resnet_train.json.gz", "communication")]:
            with self.subTest(path):
                run = self.json("analyze", SHARED / "traces" / path, "-b", "time")["run"]
                self.assertEqual(run["verdict"]["bound"], bound)
                self.assertEqual(sum(cause["total_ns"] for cause in run["idle"]), run["idle_ns"])


if __name__ == "__main__":
    unittest.main()
