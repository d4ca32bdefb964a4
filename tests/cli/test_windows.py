"""`rafter profile` with --delay, --duration and --capture-range, on the mock NVIDIA GPU."""
from served import ServedTest
from test_profile import needs_standins

AROUND = ("start(0); gpu.run('before', 100); {}; gpu.run('inside', 50000); gpu.run('inside', 50000); {}; "
          "gpu.run('after', 100); ")


@needs_standins
class Times(ServedTest):
    def test_the_recording_is_whole_while_the_program_goes_on(self):
        self.serve("--no-roof", "--duration", 0.5, "--")
        self.ask("start(0), run('first', 100), serve()")
        self.assertTrue(any("next: rafter analyze" in line for line in self.server.stderr))
        self.assertEqual(self.launches()["first"], 1)
        self.assertIn("dram.read", self.kernels()["gemm"]["metrics"])
        self.assertFalse({"partial", "exit_status"} & set(self.properties()))
        self.assertTrue(self.counters_are_free())
        self.until_detached()
        for pid in self.server.pid, self.ask("os.getpid()"):
            self.attach("--duration", 0.2, "-o", "later.rafter", pid=pid)
            self.assertEqual(set(self.launches("later.rafter")), {"gemm", "add"})
        print("os._exit(7)", file=self.server.stdin, flush=True)
        self.finish(self.server, 7)

    def test_nothing_is_held_during_the_delay(self):
        self.serve("--no-roof", "--delay", 1000, "--")
        self.assertEqual(self.ask("start(0), step(), driver.standin_is_attached()")[-1], 0)
        self.assertTrue(self.counters_are_free())
        self.assertIn("the window had not begun when the program ended", self.finish(self.server, 1))

    def test_a_delay_alone_records_the_rest(self):
        self.serve("--no-roof", "--delay", 1, "--")
        was_asleep = not self.ask("start(0), run('early', 100), driver.standin_is_tracing()")[-1]
        self.until("driver.standin_is_tracing()")
        self.ask("run('late', 20000, 1000), wait()")
        self.finish(self.server)
        self.assertEqual(self.launches()["late"], 1)
        self.assertFalse(was_asleep and "early" in self.launches())
        self.assert_close(self.kernels()["late"]["metrics"]["dram.read"]["overall"], 1000 * 20e6, 0.02)
        self.assertEqual(self.properties()["exit_status"], "0")


@needs_standins
class CaptureRanges(ServedTest):
    def test_just_the_first_range_is_recorded(self):
        for pattern, begin, end in (
                ("api", "gpu.call('cuProfilerStart')", "gpu.call('cuProfilerStop')"),
                ("step*9", "gpu.driver.standin_push(b'step 8'); gpu.run('before', 1); "
                           "gpu.driver.standin_push(b'step 9')",
                 "gpu.driver.standin_pop()"),
                ("epoch", "id = gpu.driver.standin_start_range(b'epoch')", "gpu.driver.standin_end_range(id)")):
            with self.subTest(pattern):
                program = AROUND.format(begin, end) + f"{begin}; gpu.run('again', 1); {end}; wait()"
                done = self.profile(program, "--force", "--capture-range", pattern)
                self.assertEqual(self.launches(), {"inside": 2})
                self.assertNotIn("warning", done.stderr)
                self.assertIn("dram.read", self.kernels()["inside"]["metrics"])

    def test_one_that_is_open_when_cuda_starts(self):
        self.profile("gpu.ctypes.CDLL('libcuda.so.1').standin_push(b'main'); start(0); gpu.run('inside', 100); "
                     "gpu.driver.standin_pop(); gpu.run('after', 100); wait()", "--capture-range", "main")
        self.assertEqual(self.launches(), {"inside": 1})

    def test_one_that_never_comes(self):
        for pattern, words in ("api", "cudaProfilerStart had not"), ("eval", "no NVTX range that matches 'eval'"):
            self.assertIn(words, self.profile("start(0); gpu.run('k', 1)", "--capture-range", pattern, status=1).stderr)

    def test_an_attach_waits_for_it_without_the_counters(self):
        self.serve_asleep()
        window = self.open_window("--capture-range", "api", awaited="driver.standin_hook_count()")
        self.assertEqual(self.ask("driver.standin_use(0), step(), driver.standin_is_tracing()")[-1], 0)
        self.assertTrue(self.counters_are_free())
        self.until("call('cuProfilerStart') or driver.standin_is_tracing()")
        self.ask("step(), call('cuProfilerStop'), step()")
        self.finish(window)
        self.assertEqual(self.launches(), {"gemm": 1, "add": 1})
        self.until_detached()

    def test_a_duration_cuts_it_short(self):
        self.serve("--no-roof", "--capture-range", "all", "--duration", 0.3, "--")
        self.ask("start(0), driver.standin_push(b'all'), serve()")
        self.assertTrue(any("next: rafter analyze" in line for line in self.server.stderr))
        self.ask("driver.standin_pop()")
        self.until_detached()
        self.finish(self.server)
