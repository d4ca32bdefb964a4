"""The counters and PC sampling take turns: the real injected library, and stand-ins for NVIDIA's libraries."""
import textwrap

from test_profile import StandInTest, needs_standins

# Each lap takes 20 ms on the GPU, and the host waits for it.
LOOP = """
def loop(seconds, *kernels, **options):
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        for name, gb_per_s in kernels:
            gpu.run(name, 20000 / len(kernels), gb_per_s, **options)
        wait()
start(0)
"""
QUICK_TURNS = {"RAFTER_TEST_TURN_MS": "10"}


@needs_standins
class Turns(StandInTest):
    def run_loop(self, text, *options, **settings):
        return self.profile(LOOP + textwrap.dedent(text), "--force", *options, **settings)

    def samples(self):
        """For each kernel, its samples by offset and reason."""
        found = {}
        for name, offset, reason, count in self.query(
                "SELECT name, offset, stall_reason, count FROM pc_samples JOIN kernels ON kernels.id = kernel"):
            found.setdefault(name, {})[offset, reason] = count
        return found

    def pauses(self, reason):
        return self.query(f"SELECT count(*) FROM pauses WHERE reason LIKE '{reason}%'")[0][0]

    def test_one_run_gives_counters_samples_and_further_counters(self):
        done = self.run_loop("loop(2.6, ('copy', 2000), ('scale', 500))")
        self.assertRegex(done.stderr, r"\Arafter: recorded .*\n\Z")
        kernels, samples = self.kernels(), self.samples()
        for name, size in ("copy", 2000 * 10e6), ("scale", 500 * 10e6):
            for key, expected in (("dram.read", size), ("l1.bytes", size), ("shared.conflicts", 25),
                                  ("spill.bytes", size / 2), ("nvlink.received", size / 10)):
                self.assert_close(kernels[name]["metrics"][key]["overall"], expected, 0.02)
            issued = samples[name][32, "issued"]
            self.assertEqual(samples[name], {(16, "long_scoreboard"): 3 * issued, (32, "issued"): issued})
            self.assertEqual(issued % 10000, 0)
        self.assertEqual((self.pauses("starting"), self.pauses("ending")), (1, 1))

    def test_a_late_kernel_gets_the_basic_counters_at_once_and_then_its_own_turn(self):
        self.run_loop("loop(0.4, ('early', 100)); gpu.run('once', 20000, 3000); loop(1.2, ('late', 1000))")
        self.assertEqual(set(self.samples()), {"early", "late"})
        self.assert_close(self.kernels()["once"]["metrics"]["dram.read"]["overall"], 3000 * 20e6, 0.02)
        self.assertEqual(self.pauses("restoring"), 1)

    def test_loops_that_queue_all_their_launches_at_once_get_counters_and_samples(self):
        loops = {"gelu": (1000, 500), "count": (1253, 100), "residual": (2000, 2000), "sum": (5000, 200)}
        self.run_loop(f"""
            for name, (us, gb_per_s) in {loops}.items():
                for i in range(101): gpu.run(name, us, gb_per_s)
                if name != 'count': wait()""")
        kernels, samples = self.kernels(), self.samples()
        self.assertEqual(set(samples), set(loops))
        for name, (us, gb_per_s) in loops.items():
            self.assert_close(kernels[name]["metrics"]["dram.read"]["overall"], us * 1000 * gb_per_s, 0.05)
        self.assertEqual((self.pauses("starting"), self.pauses("ending")), (4, 4))
        # The counters come back for the rest of a loop: only its 8th to 31st launches go to PC sampling.
        self.assertLessEqual(samples["sum"][32, "issued"], 48 * 5000)
        idle = {cause["id"]: cause["total_ns"] for cause in self.json("analyze", "profile.rafter")["run"]["idle"]}
        self.assertEqual(max(idle, key=idle.get), "profiler")

    def test_runs_of_tiny_launches_take_no_turn(self):
        self.run_loop("""
            for i in range(148): gpu.run('cast', 4)
            for step in range(3):
                gpu.run('gemm', 20000)
                for i in range(9): gpu.run('adam', 170)
            wait()""")
        self.assertEqual((self.samples(), self.pauses("starting")), ({}, 0))

    def test_a_loop_is_not_held_for_long_behind_a_kernel_that_does_not_end(self):
        self.run_loop("""
            gpu.work('nccl', 5)
            for name in 'abcd':
                for i in range(40): gpu.run(name, 500)
            gpu.driver.standin_end_collective(); wait()""")
        self.assertEqual((self.pauses("keeping"), self.pauses("starting")), (1, 0))

    def test_a_loop_is_not_held_for_long_while_another_process_has_the_turn(self):
        self.profile("""
            ready, finished = os.pipe(), os.pipe()
            if os.fork() == 0:
                start(0); os.read(ready[0], 1)
                for name in 'ab':
                    for i in range(40): gpu.run(name, 5000)
                wait(); os.write(finished[1], b'.'); os._exit(0)
            start(0)
            for i in range(20): gpu.run('first', 5000)
            os.write(ready[1], b'.'); os.read(finished[0], 1); os.wait()""")
        self.assertEqual(set(self.samples()), {"first"})
        self.assertEqual(self.query("SELECT count(*) FROM dispatches"), [(100,)])

    def test_a_graph_that_was_first_launched_before_the_turn_is_sampled(self):
        done = self.run_loop("loop(0.6, ('node', 100), in_graph=True)")
        self.assertRegex(done.stderr, r"\A.*bank conflicts and spills.* 8 s or use --mode exact\n.*recorded .*\n\Z")
        self.assertIn("node", self.samples())

    def test_pc_sampling_stays_open_after_its_first_turn_only_for_graphs(self):
        done = self.run_loop("""
            def show(): print(gpu.driver.pc_is_enabled() & 1)
            gpu.run('plain', 20000); show()
            loop(1.5, ('plain', 100)); show()
            loop(1.5, ('node', 100), in_graph=True); show()""")
        self.assertEqual(done.stdout.split(), ["1", "0", "1"])
        self.assertEqual(set(self.samples()), {"plain", "node"})
        self.assertEqual((self.pauses("starting"), self.pauses("ending")), (2, 2))

    def test_a_late_graph_is_sampled_though_a_stream_is_being_captured_at_its_first_launch(self):
        done = self.run_loop("""
            loop(1.5, ('plain', 100))
            gpu.driver.standin_capture(1); gpu.run('node', 2000, 100, in_graph=True); gpu.driver.standin_capture(0)
            loop(1.5, ('node', 100), in_graph=True)""")
        self.assertEqual(set(self.samples()), {"plain", "node"})
        self.assertNotIn("warning", done.stderr)

    def test_a_late_graph_that_cannot_be_sampled_gets_a_warning(self):
        done = self.run_loop("""
            import threading
            loop(1.5, ('plain', 100))
            busy = threading.Thread(target=lambda: (gpu.run('plain', 2000000), gpu.run('plain', 2000)))
            busy.start(); time.sleep(0.3)
            gpu.run('node', 2000, 100, in_graph=True); gpu.run('node', 2000, 100, in_graph=True); busy.join()""")
        self.assertEqual(done.stderr.count("some graphs have no source lines"), 1)

    def test_a_short_run_says_what_it_lacks_and_pc_gets_the_whole_run(self):
        done = self.run_loop("gpu.run('only', 20000, 1000); wait()")
        self.assertRegex(done.stderr, r"\A.* 100 % of the time have no source lines.*8 s .*-b pc\n.*recorded .*\n\Z")
        self.assertEqual((self.samples(), self.query("SELECT * FROM warnings")), ({}, []))
        self.run_loop("gpu.run('only', 20000, 1000); gpu.run('next', 500); wait()", "-b", "pc")
        self.assertEqual({name: sum(counts.values()) for name, counts in self.samples().items()},
                         {"only": 80000, "next": 2000})

    def test_no_lines_leaves_the_turns_out(self):
        self.assertRegex(self.run_loop("loop(0.5, ('copy', 2000))", "--no-lines").stderr, r"\Arafter: recorded .*\n\Z")
        self.assertEqual((self.samples(), self.query("SELECT * FROM pauses")), ({}, []))
        self.assertIn("missing", self.kernels()["copy"]["metrics"]["l1.bytes"])
        self.assertIn("does not go with", self.run_loop("", "--no-lines", "-b", "pc", status=2).stderr)

    def test_exact_mode_samples_too_but_only_on_request(self):
        program = "start(0)\nfor i in range(330): gpu.work('k', 5); time.sleep(0.005)"
        self.assertNotIn("source lines", self.profile(program, "-b", "dram").stderr)
        self.assertEqual(self.samples(), {})
        self.profile(program, "--force", "--lines", "-b", "dram")
        self.assertIn("k", self.samples())
        self.assertIn("overall", self.kernels()["k"]["metrics"]["dram.read"])

    def test_what_cannot_sample_says_why_and_goes_on(self):
        for settings, words in (({"STANDIN_CUPTI": "24"}, "source lines are left out: .* 12.8 Update 1 .* CUDA 12.6"),
                                ({"STANDIN_PC_FAULT": "1"}, "source lines are left out, since PC sampling does not")):
            done = self.run_loop("loop(0.8, ('copy', 2000))", env=settings)
            self.assertRegex(done.stderr, words)
            self.assertNotIn("-b pc", done.stderr)
            self.assertEqual("left out: l1tex__data_bank_conflicts" in done.stderr, "STANDIN_CUPTI" in settings)
            self.assert_close(self.kernels()["copy"]["metrics"]["l1.bytes"]["overall"], 2000 * 20e6, 0.02)

    def test_sampling_starts_again_after_an_overflow(self):
        done = self.run_loop("loop(0.5, ('a', 0)); loop(0.5, ('b', 0))", "-b", "pc", env={"STANDIN_PC_FAULT": "2"})
        self.assertIn("some PC samples were lost", done.stderr)
        self.assertEqual(set(self.samples()), {"a", "b"})

    def test_turns_never_meet_another_threads_launch_or_capture(self):
        self.run_loop("""
            import threading
            def capture():
                for i in range(20):
                    time.sleep(0.04); gpu.driver.standin_capture(1); time.sleep(0.02); gpu.driver.standin_capture(0)
            def spin(name):
                until = time.monotonic() + 1.2
                while time.monotonic() < until:
                    gpu.run(name, 200); wait(left_ms=2)
            threads = [threading.Thread(target=spin, args=[name]) for name in 'abcd']
            threads.append(threading.Thread(target=capture))
            for thread in threads: thread.start()
            for thread in threads: thread.join()
            wait()""", env=QUICK_TURNS)
        self.assertEqual(set(self.samples()), set("abcd"))
        self.assertGreater(self.pauses("ending"), 2)

    def test_a_kernel_that_does_not_end_does_not_hold_the_program(self):
        done = self.run_loop("""
            gpu.work('nccl', 5); gpu.driver.standin_end_collective()
            loop(0.45, ('k', 0)); gpu.work('nccl', 5); loop(1, ('k', 0))
            gpu.driver.standin_end_collective(); loop(0.7, ('k', 1000))""")
        self.assertIn("k", self.samples())
        self.assertGreater(self.pauses("ending"), 1)
        self.assertNotIn("partial", done.stderr)

    def test_a_process_that_dies_in_its_turn_gives_the_counters_back(self):
        self.profile("""
            if os.fork() == 0:
                start(0)
                for i in range(25): gpu.run('doomed', 20000); wait()
                os.kill(os.getpid(), signal.SIGKILL)
            os.wait(); start(0); gpu.run('next', 20000, 1000); wait()""")
        self.assert_close(self.kernels()["next"]["metrics"]["dram.read"]["overall"], 1000 * 20e6, 0.02)
