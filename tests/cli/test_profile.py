"""`rafter profile` from end to end, with the real injected library and stand-ins for NVIDIA's libraries."""
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import textwrap
import time
import unittest
from contextlib import closing

from harness import BUILD, RAFTER, SOURCE, RafterTest

STANDINS = BUILD / "standins" / "nvidia"
needs_standins = unittest.skipUnless((STANDINS / "libcuda.so.1").exists(), "built without CUDA's headers")
ONE_KERNEL = "start(0); launch('only', 20000, 1000); wait()"
BLURRED, GPU_SHARED = 1, 4


class StandInTest(RafterTest):
    def environment(self, extra=None):
        (self.scratch / "tmp").mkdir(exist_ok=True)
        return super().environment({
            "LD_LIBRARY_PATH": str(STANDINS), "RAFTER_CUPTI": str(STANDINS / "libcupti.so.13"),
            "STANDIN_FOLDER": str(self.scratch), "TMPDIR": str(self.scratch / "tmp"),
            "PYTHONPATH": str(SOURCE / "tests" / "standins" / "nvidia"), **(extra or {})})

    def program(self, text):
        prelude = "import os, signal, sys, time\nimport gpu\nfrom gpu import start, launch, wait\n"
        return ["--", sys.executable, "-S", "-c", prelude + textwrap.dedent(text)]

    def write_script(self, source):
        """Writes train.py, and gives the environment that it needs."""
        self.source = source
        (self.scratch / "train.py").write_text(source)
        packages = self.scratch / "site-packages"  # so that the mock's functions are not taken for the user's code
        packages.mkdir(exist_ok=True)
        shutil.copy(SOURCE / "tests" / "standins" / "nvidia" / "gpu.py", packages)
        return {"PYTHONPATH": str(packages)}

    def line(self, comment):
        """The number of train.py's line that ends with this comment."""
        (number,) = (at for at, text in enumerate(self.source.splitlines(), 1) if text.endswith(f"# {comment}"))
        return number

    def profile(self, text, *options, **settings):
        return self.rafter("profile", "--no-roof", *options, *self.program(text), **settings)

    def begin(self, text, *options, env=None):
        """Returns once the program has printed a line."""
        process = subprocess.Popen([RAFTER, "profile", "--no-roof", *options, *self.program(text)], text=True,
                                   cwd=self.scratch, env=self.environment(env), stdin=subprocess.PIPE,
                                   stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        self.assertEqual(process.stdout.readline(), "ready\n")
        return process

    def query(self, sql, path="profile.rafter"):
        with closing(sqlite3.connect(self.scratch / path)) as database:
            return database.execute(sql).fetchall()

    def properties(self, path="profile.rafter"):
        return dict(self.query("SELECT key, value FROM properties", path))

    def kernels(self, path="profile.rafter"):
        return {kernel["name"]: kernel for kernel in self.json("analyze", path, "-b", "all")["kernels"]}


@needs_standins
class Sampling(StandInTest):
    def test_long_kernels_get_their_own_counts(self):
        self.profile("start(0); launch('gemm', 30000, 500, 90); launch('add', 20000, 3000); wait()")
        kernels = self.kernels()
        gemm, add = kernels["gemm"]["metrics"], kernels["add"]["metrics"]
        self.assert_close(gemm["dram.read"]["overall"], 500 * 30e6, 0.01)
        self.assert_close(add["dram.read"]["overall"], 3000 * 20e6, 0.01)
        self.assert_close(gemm["matrix.busy"]["overall"], 90, 0.01)
        self.assertLess(add["matrix.busy"]["overall"], 0.5)
        for key, expected in ("clock", 1500), ("l2.hit", 25), ("power", 400), ("power.throttled", 100):
            self.assert_close(add[key]["overall"], expected, 0.001)
        self.assertNotIn("estimate", add["dram.read"])
        self.assertEqual([kernels[name]["verdict"]["bound"] for name in ("gemm", "add")], ["matrix", "dram"])
        self.assertEqual(self.properties()["mode"], "sample")
        self.assertNotIn("partial", self.properties())
        self.assertEqual(os.listdir(self.scratch / "tmp"), [])

    def test_bursts_resolve_short_kernels_that_repeat(self):
        self.profile("""
            start(0)
            for step in range(40):
                for layer in range(300):
                    launch('gemm', 110, 500, 90); launch('add', 60, 3000); launch('norm', 40, 1000)
                wait(left_ms=100)
            wait()""")
        kernels = self.kernels()
        self.assertEqual([kernel["dispatches"] for kernel in kernels.values()], [12000] * 3)
        for name, expected in ("gemm", 110e3 * 500), ("add", 60e3 * 3000), ("norm", 40e3 * 1000):
            self.assert_close(kernels[name]["metrics"]["dram.read"]["overall"], expected, 0.02)
            self.assertNotIn("estimate", kernels[name]["metrics"]["dram.read"])

    def test_short_neighbours_that_run_once_are_estimates(self):
        self.profile("start(0); launch('a', 5000, 100); launch('short', 40, 3000); launch('b', 5000, 100); wait()")
        self.assertIn("estimate", self.kernels()["short"]["metrics"]["dram.read"])

    def test_lost_samples_are_reported(self):
        done = self.profile("start(0)\nfor i in range(110): launch('k', 10000, 1000)\nwait()",
                            env={"STANDIN_STALL_MS": "600"})
        self.assertIn("of samples were lost", done.stderr)
        self.assert_close(self.kernels()["k"]["metrics"]["dram.read"]["min"], 1000 * 10e6, 0.02)

    def test_a_sample_that_a_decode_cuts_in_two_is_not_used(self):
        self.profile("start(0)\nfor i in range(100): launch('k', 3000, 1000)\nwait()", env={"STANDIN_CUTS": "1"})
        read = self.kernels()["k"]["metrics"]["dram.read"]
        self.assert_close(read["min"], 1000 * 3e6, 0.01)
        self.assertNotIn("estimate", read)

    def test_most_decodes_lose_no_sample(self):
        """There are 25 decodes in this time, and a lost sample leaves one launch without counters."""
        self.profile("start(0)\nfor i in range(3000): launch('k', 300, 1000)\nwait()", "--no-lines",
                     env={"STANDIN_CUTS": "1"})
        self.assertGreater(self.kernels()["k"]["metrics"]["dram.read"]["dispatches"], 3000 - 10)

    def test_another_process_makes_estimates(self):
        listed = self.profile(ONE_KERNEL, env={"STANDIN_OTHERS": "1"})
        self.assertIn("outside this run", listed.stderr)
        self.assertEqual(self.query("SELECT flags FROM dispatches"), [(GPU_SHARED,)])
        hidden = self.profile("start(0)\nfor i in range(30): launch(None, 5000); launch('k', 5000)\nwait()", "--force")
        self.assertIn("not traced", hidden.stderr)
        self.assertIn("estimate", self.kernels()["k"]["metrics"]["dram.read"])

    def test_own_metrics_add_their_counters(self):
        (self.scratch / "mine.yaml").write_text(
            "metrics:\n  my.read: {value: other__bytes_read.sum}\n  my.none: {value: sm__unknown.sum}\n")
        done = self.profile(ONE_KERNEL, "--metrics-file", "mine.yaml")
        self.assertRegex(done.stderr, "cannot be sampled.*: sm__unknown.sum\n")
        kernel = self.json("analyze", "profile.rafter", "--metrics-file", "mine.yaml", "-b", "my")["kernels"][0]
        self.assert_close(kernel["metrics"]["my.read"]["overall"], 1000 * 20e6, 0.01)

    def test_kept_streams_replay_to_the_same_result(self):
        self.profile(ONE_KERNEL, env={"RAFTER_KEEP_STREAMS": "kept"})
        self.rafter("profile", "-o", "again.rafter", "--", "unused", env={"RAFTER_REPLAY": "kept"})
        self.assertEqual(self.kernels("again.rafter"), self.kernels())


@needs_standins
class Tracing(StandInTest):
    def test_shapes_ranges_and_copies(self):
        self.profile("""
            start(0)
            launch('outside', 10, blocks=5)
            epoch = gpu.driver.standin_start_range(b'epoch'); gpu.driver.standin_push(b'step')
            gpu.driver.standin_push(b'layer'); launch('inner', 20); gpu.driver.standin_pop()
            gpu.driver.standin_end_range(epoch); launch('outer', 30)
            gpu.driver.standin_copy(0, 4096); wait()""", "--mode", "trace", env={"STANDIN_REFUSAL": "35"})
        self.assertEqual(self.query("SELECT ranges.name, duration_ns, stream FROM dispatches "
                                    "JOIN ranges ON ranges.id = range ORDER BY start_ns"),
                         [("", 10e3, 7), ("epoch/step/layer", 20e3, 7), ("step", 30e3, 7)])
        self.assertEqual(self.query("SELECT kind, bytes FROM copies"), [(1, 4096)])
        metrics = self.kernels()["outside"]["metrics"]
        for key, expected in ("blocks", 5), ("block_threads", 256), ("registers", 64), ("shared", 1024):
            self.assertEqual(metrics[f"launch.{key}"]["overall"], expected)
        self.assertEqual(metrics["occupancy.limit"]["overall"], 50)  # 64 registers leave room for 32 of 64 warps

    def test_a_storm_of_launches_is_written_whole_and_in_order(self):
        self.profile("""
            start(0)
            for name in 'abcd':
                gpu.graph(name, 60000, 2); gpu.driver.standin_copy(0, 8); wait(); time.sleep(0.3)""", "--mode", "trace")
        self.assertEqual(self.query("SELECT name, count(*), min(dispatches.id), sum(duration_ns) FROM dispatches JOIN "
                                    "shapes ON shapes.id = shape JOIN kernels ON kernels.id = kernel GROUP BY 1"),
                         [(name, 60000, 60000 * i, 60000 * 2000) for i, name in enumerate("abcd")])
        self.assertEqual(self.query("SELECT count(*) FROM copies"), [(4,)])
        for kernel in self.kernels().values():
            self.assert_close(kernel["metrics"]["power"]["overall"], 400, 1e-6)

    def test_falls_back_before_the_program_starts(self):
        for result, words in (35, "forbidden.*NVreg_RestrictProfilingToAdminUsers"), (27, "unsupported"):
            done = self.profile("print('began', file=sys.stderr); " + ONE_KERNEL, "--force",
                                env={"STANDIN_REFUSAL": str(result)})
            self.assertRegex(done.stderr, words + ".*trace mode.*\nbegan\n")
            self.assertEqual(self.properties()["mode"], "trace")

    def test_the_second_profiler_of_a_gpu_only_traces(self):
        first = self.begin(ONE_KERNEL + "; print('ready', flush=True); sys.stdin.read()", "-o", "first.rafter")
        self.assertRegex(self.profile(ONE_KERNEL).stderr, "busy.*dcgmi")
        first.communicate()
        self.assertEqual([self.properties(path)["mode"] for path in ("first.rafter", "profile.rafter")],
                         ["sample", "trace"])

    def test_ranks_sample_only_the_gpu_that_they_use(self):
        two = {"STANDIN_GPUS": "2"}
        first = self.begin(ONE_KERNEL + "; print('ready', flush=True); sys.stdin.read()", "-o", "first.rafter", env=two)
        self.profile("start(1); launch('k', 20000, 2000, gpu=1); wait(1)", env={**two, "OMPI_COMM_WORLD_RANK": "1"})
        first.communicate()
        self.assert_close(self.kernels()["k"]["metrics"]["dram.read"]["overall"], 2000 * 20e6, 0.01)
        self.assertEqual(self.query("SELECT name FROM devices"), [("Stand-in 1",)])
        self.assertEqual(self.query("SELECT rank FROM processes"), [(1,)])

    def test_several_gpus_and_the_choice_of_one(self):
        both = "start(0, 1); launch('a', 20000, 1000); launch('b', 20000, 2000, gpu=1); wait(0); wait(1)"
        self.profile(both, env={"STANDIN_GPUS": "2"})
        for name, rate in ("a", 1000), ("b", 2000):
            self.assert_close(self.kernels()[name]["metrics"]["dram.read"]["overall"], rate * 20e6, 0.01)
        self.profile(both, "--force", "--device", "1", env={"STANDIN_GPUS": "2"})
        self.assertEqual(list(self.kernels()), ["b"])
        self.assertIn("from 0 to 0", self.profile(both, "--force", "--device", "1", status=2).stderr)


@needs_standins
class Endings(StandInTest):
    def test_output_and_status_pass_through(self):
        done = self.profile(ONE_KERNEL + "; print('result'); sys.exit(7)", status=7)
        self.assertEqual(done.stdout, "result\n")
        self.assertEqual(self.properties()["exit_status"], "7")
        self.assertNotIn("partial", self.properties())

    def test_workers_are_whole_however_they_end(self):
        self.profile("""
            endings = [sys.exit, lambda: os._exit(0), lambda: os.kill(os.getpid(), signal.SIGTERM), sys.exit]
            for worker, ending in enumerate(endings):
                if os.fork() == 0:
                    start(0)
                    time.sleep(0.4 if worker == 3 else 0)  # outlives the program
                    for i in range(25): launch('work', 100)
                    wait(); ending()
            statuses = sorted(os.wait()[1] for worker in range(3))
            time.sleep(0.2)
            assert statuses == [0, 0, signal.SIGTERM], statuses""")
        self.assertEqual(self.query("SELECT count(*) FROM dispatches GROUP BY process"), [(25,)] * 4)
        self.assertNotIn("partial", self.properties())

    def test_a_forked_child_leaves_the_stream_alone(self):
        self.profile(ONE_KERNEL + "\nif os.fork() == 0: sys.exit()\nos.wait(); launch('only', 10); wait()")
        self.assertEqual(self.query("SELECT count(*) FROM dispatches"), [(2,)])

    def test_a_crash_keeps_what_was_flushed(self):
        for number in signal.SIGKILL, signal.SIGSEGV:
            self.profile(ONE_KERNEL + f"; time.sleep(0.5); os.kill(os.getpid(), {number})", "--force",
                         status=128 + number)
            self.assertIn(f"signal {number}", self.properties()["partial"])
            self.assertEqual(list(self.kernels()), ["only"])

    def test_a_failed_write_is_not_the_programs_crash(self):
        limit = ("import resource\nsignal.signal(signal.SIGXFSZ, signal.SIG_DFL)\n"
                 "gpu.ctypes.CDLL('libcuda.so.1').standin_timeline(0)\n"
                 "resource.setrlimit(resource.RLIMIT_FSIZE, ({0}, {0}))\n")
        work = "start(0)\nfor i in range(2000): gpu.work('k', 1)\ntime.sleep(0.3); print('survived')"
        for size, is_kept in (0, False), (150000, True):  # room for all calls and some of the kernels
            done = self.profile(limit.format(size) + work, "--mode", "trace", status=1)
            self.assertEqual(done.stdout, "survived\n")
            self.assertRegex(done.stderr, "cannot write in .*/tmp/.*: File too large.*TMPDIR")
            self.assertNotRegex(done.stderr, "crashed|launched no kernel")
            self.assertEqual((self.scratch / "profile.rafter").exists(), is_kept)
        self.assertIn("could not write", self.properties()["partial"])
        self.assertEqual(os.listdir(self.scratch / "tmp"), [])

    def test_a_long_temporary_path_is_no_obstacle(self):
        folder = self.scratch / ("long" * 50)
        folder.mkdir()
        self.profile(ONE_KERNEL, env={"TMPDIR": str(folder)})
        self.assertEqual(list(self.kernels()), ["only"])

    def test_unfinished_launches_are_counted(self):
        done = self.profile(ONE_KERNEL + "; launch('endless', 2000000)")
        self.assertIn("1 launches are missing", done.stderr)

    def test_an_interruption_reaches_the_program(self):
        process = self.begin(ONE_KERNEL + "; print('ready', flush=True); time.sleep(100)")
        process.terminate()
        self.assertEqual(process.wait(), 128 + signal.SIGTERM)
        self.assertIn("interrupted", self.properties()["partial"])
        self.assertEqual(list(self.kernels()), ["only"])

    def test_killing_rafter_leaves_a_partial_file_and_a_running_program(self):
        process = self.begin(ONE_KERNEL + "; print('ready', flush=True); sys.stdin.read(); time.sleep(0.3); "
                             "launch('later', 10); wait(); print('survived')", "--mode", "trace")
        deadline = time.monotonic() + 60
        while not ((self.scratch / "profile.rafter").exists() and self.query("SELECT * FROM dispatches")):
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.05)
        process.kill()
        self.assertEqual(process.communicate()[0], "survived\n")
        self.assertIn("partial", self.properties())
        self.assertEqual(list(self.kernels()), ["only"])

    def test_no_kernel_gives_the_likely_reason_and_no_file(self):
        for text, status, words in (("pass", 1, "CPU-only"), ("start()", 1, "never opened a GPU"),
                                    ("start(0)", 1, "only allocated"), ("sys.exit(5)", 5, "It failed")):
            self.assertRegex(self.profile(text, status=status).stderr, "launched no kernel.*" + words)
            self.assertEqual(list(self.scratch.glob("*profile*")), [])

    def test_faults_stop_it_before_the_program_runs(self):
        began = "open('began', 'w')"
        (self.scratch / "profile.rafter").write_text("precious")
        self.assertIn("--force", self.profile(began, status=1).stderr)
        for settings, words in (({"RAFTER_CUPTI": "/no/such.so"}, "cannot load RAFTER_CUPTI"),
                                ({"STANDIN_DRIVER": "12080"}, "from CUDA 13, but the driver serves only CUDA 12")):
            self.assertIn(words, self.profile(began, "--force", status=1, env=settings).stderr)
        self.assertIn("cannot run", self.rafter("profile", "--force", "--", "/no/such/program", status=1).stderr)
        self.assertIn("name the program", self.rafter("profile", status=2).stderr)
        self.assertFalse((self.scratch / "began").exists())
        self.assertEqual((self.scratch / "profile.rafter").read_text(), "precious")

    def test_roofs_that_cannot_be_measured_cost_only_a_warning(self):
        self.assertIn("no measured roofs", self.rafter("profile", *self.program(ONE_KERNEL)).stderr)
        self.assertEqual(list(self.kernels()), ["only"])
        self.assertIn("does not go with", self.rafter("profile", "--roof-only", "--no-roof", status=2).stderr)
        self.assertIn("name of a file", self.rafter("profile", "-o", "", "--", "true", status=2).stderr)


class Doctor(StandInTest):
    def checks(self, **settings):
        return {check["key"]: check for check in self.json("doctor", env=settings)["checks"]}

    @needs_standins
    def test_shows_what_it_finds(self):
        checks = self.checks(STANDIN_GPUS="2")
        self.assertEqual({check["status"] for key, check in checks.items() if key.startswith("nvidia")}, {"ok"})
        self.assertEqual(checks["nvidia.gpu.1"]["detail"], "Stand-in 1, sm_90, 132 SMs")
        self.assertIn("for CUDA 13.0", checks["nvidia.driver"]["detail"])

    @needs_standins
    def test_gives_the_remedy(self):
        counters = self.checks(STANDIN_REFUSAL="35")["nvidia.gpu.0.counters"]
        self.assertEqual(counters["status"], "problem")
        self.assertIn("SYS_ADMIN", counters["detail"])

    def test_runs_on_any_machine(self):
        bare = {"LD_LIBRARY_PATH": "", "RAFTER_CUPTI": ""}
        keys = [row["key"] for row in self.csv("doctor", env=bare)]
        self.assertLessEqual({"nvidia.driver", "nvidia.cupti", "amd.driver"}, set(keys))
        self.assertEqual([line.split()[0] for line in self.rafter("doctor", env=bare).stdout.splitlines()], keys)
