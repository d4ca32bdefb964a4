"""`rafter profile --wait` and `rafter attach` on the mock NVIDIA GPU: what a window has, and how it can fail."""
import os
import pty
import re
import resource
import select
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

from harness import BUILD, RAFTER
from sampled import KINDS, NO_DISASSEMBLER
from served import ServedTest
from test_host_calls import KERNELS
from test_profile import ONE_KERNEL, STANDINS, needs_standins

LOAD = f"driver.standin_load(code := open({str(KINDS)!r}, 'rb').read(), len(code))"
LAUNCH_LOADED = "driver.standin_launch_from(0, b'strided', 1, 0)"
NOBODY = 65534


@needs_standins
class Contents(ServedTest):
    def test_asleep_it_leaves_cupti_and_the_counters_alone(self):
        self.serve_asleep()
        self.assertEqual(self.ask("step() or (os.getpid(), driver.standin_is_attached())"), (self.server.pid, 0))
        self.assertTrue(self.counters_are_free())
        self.assertEqual(os.listdir(self.scratch / "tmp"), [])
        self.assertIn(f"rafter attach {self.server.pid}", self.finish(self.server))
        self.assertFalse((self.scratch / "profile.rafter").exists())

    def test_a_window_has_counters_stacks_and_steps(self):
        self.serve_asleep(first="start(0) or serve()")
        done = self.attach("--duration", 1.5)
        self.assertNotIn("warning", done.stderr)
        kernels = self.kernels()
        self.assert_close(kernels["gemm"]["metrics"]["dram.read"]["overall"], 500 * 4e6, 0.05)
        self.assert_close(kernels["add"]["metrics"]["dram.read"]["overall"], 3000 * 2e6, 0.05)
        self.assertEqual(self.query("SELECT count(*) FROM dispatches WHERE flags & 4"), [(0,)])
        self.assertEqual(set(self.query(KERNELS)), {(name, self.line(name)) for name in ("gemm", "add")})
        self.assertGreater(self.json("analyze", "profile.rafter")["run"]["steps"]["count"], 10)
        self.assertIn("train.py", self.properties()["command"])
        self.assertFalse({"partial", "exit_status"} & set(self.properties()))
        self.assertTrue(self.counters_are_free())
        self.assertEqual(os.listdir(self.scratch / "tmp"), [])
        self.until_detached()

    def test_it_has_just_its_own_launches_even_those_that_outlast_it(self):
        self.serve_asleep(first="start(0) or launch('before', 100)")
        self.record("[launch('inside', 100000) for _ in range(5)]")
        self.assertEqual(self.launches(), {"inside": 5})
        self.assertEqual(self.query("SELECT * FROM warnings"), [])

    def test_what_was_opened_and_loaded_before_it_is_known(self):
        self.serve_asleep(env={"STANDIN_GPUS": "2"},
                          first=f"start(0), driver.standin_create_context(1), driver.standin_enter_green_context(16), "
                                f"{LOAD}, driver.standin_push(b'outer')")
        for _ in range(2):
            window = self.open_window(env={"STANDIN_GPUS": "2"})
            self.ask("driver.standin_launch_from(0, b'strided', 3, 0), launch('other', 100, gpu=1)")
            self.close_window(window)
            self.assertEqual(self.query("SELECT grid_x, sm_count, build IS NOT NULL, ranges.name FROM dispatches JOIN "
                                        "shapes ON shapes.id = shape JOIN ranges ON ranges.id = range ORDER BY 1"),
                             [(3, 16, 1, "outer"), (1320, None, 0, "outer")])
            self.assertEqual(self.query("SELECT size FROM attachments"), [(KINDS.stat().st_size,)])
            self.until_detached()

    def test_a_range_of_one_window_is_not_given_to_the_next(self):
        self.serve_asleep()
        in_range = "driver.standin_push(b'a'), run('k', 9), driver.standin_pop()"
        for expression, count in (in_range, 1), ("run('k', 9)", 0):
            self.record(expression, "--mode", "trace")
            self.assertEqual(self.query("SELECT count(*) FROM dispatches WHERE range"), [(count,)])
            self.until_detached()

    def test_the_names_of_ranges_take_limited_memory(self):
        self.serve_asleep(first="start(0), driver.standin_push(b'kept')")
        numbered = ("any((driver.standin_push{}(b'%250d' % i), driver.standin_pop()) is None for i in range(200000)) "
                    "or int(open('/proc/self/statm').read().split()[1]) * resource.getpagesize()")
        before = self.ask(numbered.format(""))
        self.assertLess(self.ask(numbered.format("").replace("250d", "249d")) - before, 1 << 20)
        self.assertLess(self.ask(numbered.format("_registered")) - before, 20 << 20)
        window = self.open_window("--mode", "trace")
        self.ask("queue('k', 1), driver.standin_push_registered(b'late'), queue('k', 1), driver.standin_pop()")
        self.ask(numbered.format(""))
        self.ask("queue('k', 1), driver.standin_push(b'%250d' % -1), queue('k', 1), sync()")
        errors = self.close_window(window)
        self.assertIn("more distinct NVTX ranges than", errors)
        self.assertIn("registered more NVTX strings than", errors)
        self.assertEqual(self.query("SELECT range FROM launches ORDER BY start_ns"),
                         [("kept",), ("kept/(name not kept)",), ("kept",), ("",)])
        self.assertLess(self.query("SELECT sum(length(name)) FROM ranges")[0][0], 32 << 20)

    def test_lines_come_in_each_window_and_it_ends_when_it_has_them(self):
        self.serve_asleep(first=f"start(0), {LOAD}, "
                                f"serve(lambda: ({LAUNCH_LOADED}, run('strided', 30000), wait()))")
        for options in ["--until-enough"], ["-b", "pc", "--duration", 0.5]:
            self.assertNotRegex(self.attach(*options).stderr, "lack|repeat them")
            (kernel,) = self.json("annotate", "profile.rafter", env=NO_DISASSEMBLER)["kernels"]
            self.assertLess(0, kernel["lines"][0]["line"])
            self.assertTrue(self.counters_are_free())
            self.until_detached()

    def test_each_window_has_its_own_mode(self):
        self.serve_asleep()
        for mode in "exact", "sample", "exact":
            self.record("[work('k', 10) for _ in range(20)]", "--mode", mode)
            self.assertEqual((self.properties()["mode"], self.launches()), (mode, {"k": 20}))
            self.assertEqual((self.scratch / "events-0").exists(), mode == "exact")
            (self.scratch / "events-0").unlink(missing_ok=True)
            self.until_detached()

    def test_graphs_from_before_keep_their_lines_and_code_if_that_was_asked_for(self):
        graph = "driver.standin_instantiate(capture(lambda: layers() or queue('strided', 9)))"
        for options, is_kept in ([], False), (["--keep-graphs"], True):
            self.serve_asleep(*options, first=f"start(0), {LOAD}, (graph := {graph})")
            for _ in range(2):
                errors = self.record("driver.standin_replay(graph)", "--mode", "trace")
                self.assertEqual(("node", self.line("node")) in self.query(KERNELS), is_kept)
                self.assertEqual(self.query("SELECT count(*) FROM attachments"), [(is_kept,)])
                self.assertEqual("--keep-graphs" in errors, not is_kept)

    def test_graphs_from_before_get_pc_samples_if_that_was_asked_for(self):
        for options, sampled in (["--keep-graphs"], 0), (["--keep-graphs", "--lines"], 1):
            self.serve_asleep(*options, first="start(0), run('node', 100, in_graph=True)")
            for _ in range(2):
                self.assertTrue(self.counters_are_free())
                window = self.open_window("-b", "pc")
                self.until(lambda: self.ask("run('node', 100, in_graph=True)") or not self.counters_are_free())
                self.ask("run('node', 100, in_graph=True)")
                self.close_window(window)
                self.assertEqual(self.query("SELECT count(DISTINCT kernel) FROM pc_samples"), [(sampled,)])
        self.assertIn("exact mode cannot count", self.record("work('k', 10)", "--mode", "exact"))

    def test_the_environment_does_the_same_with_no_wrapper(self):
        settings = dict(line.split("=", 1) for line in self.rafter("profile", "--wait").stdout.splitlines())
        self.assertEqual(set(settings), {"CUDA_INJECTION64_PATH", "NVTX_INJECTION64_PATH", "RAFTER_CUPTI"})
        self.serve(wrapper=(), env={**settings, "RAFTER_CUPTI": ""})
        self.ask("start(0) or serve()")
        self.attach("--duration", 0.3, env=settings)
        self.assertEqual(set(self.launches()), {"gemm", "add"})

    def test_it_makes_the_program_load_no_library_of_its_choice(self):
        (self.scratch / "driver").mkdir()
        (self.scratch / "driver" / "libcuda.so.1").symlink_to(STANDINS / "libcuda.so.1")
        library = BUILD / "librafter-inject.so"
        self.serve(wrapper=("env", "-u", "RAFTER_CUPTI"),
                   env={"CUDA_INJECTION64_PATH": str(library), "LD_LIBRARY_PATH": str(self.scratch / "driver")})
        self.ask("start(0) or serve()")
        self.assertIn("RAFTER_CUPTI is not set in its environment",
                      " ".join(self.attach("--duration", 0.3, status=1).stderr.split()))

    def test_a_terminal_gets_a_status_line(self):
        self.serve_asleep(first="start(0) or serve()")
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        window, shown = self.open_window(stderr=theirs), ""
        os.close(theirs)
        while not (found := re.search(r"\r[^\r]* \d+ s, ([\d,]+) launches, GPU (\d+) % busy; has enough", shown)):
            self.assertTrue(select.select([ours], [], [], 60)[0], shown)
            shown += os.read(ours, 4096).decode()
        self.close_window(window)
        self.assertIn("gathering repeats", shown)
        self.assertLessEqual(int(found[1].replace(",", "")), sum(self.launches().values()))
        self.assertTrue(0 < int(found[2]) <= 100)

    def test_twenty_windows_leave_nothing_behind(self):
        self.serve_asleep(first=f"start(0), {LOAD}")
        usage = []
        for _ in range(20):
            self.record(f"[({LAUNCH_LOADED}, queue('k', 1)) for _ in range(500)], sync()", "--mode", "trace")
            self.assertEqual(self.launches(), {"strided": 500, "k": 500})
            self.until_detached()
            status = Path(f"/proc/{self.server.pid}/status").read_text()
            usage.append([int(re.search(name + r":\s*(\d+)", status)[1]) for name in ("RssAnon", "Threads")] +
                         [len(os.listdir(f"/proc/{self.server.pid}/fd"))])
        self.assertEqual(self.ask("driver.standin_finalize_count()"), 20)
        self.assertLess(usage[-1][0] - usage[4][0], 512, usage)  # kB; one window's records take 200
        self.assertEqual(usage[-1][1:], usage[4][1:])


@needs_standins
class Processes(ServedTest):
    def fork_worker(self, name):
        work = f"serve(lambda: (run('{name}', 2000), wait()))"
        worker = self.ask(f"fork(lambda: (start(0), open('{name}', 'w'), {work}))")
        self.addCleanup(os.kill, worker, signal.SIGKILL)
        self.until((self.scratch / name).exists)
        return worker

    def test_the_program_stands_for_its_workers_and_a_worker_for_itself(self):
        self.serve_asleep(first="None")
        first, second = self.fork_worker("first"), self.fork_worker("second")
        for pid, expected in (self.server.pid, {first, second}), (second, {second}):
            self.attach("--duration", 0.3, "--mode", "trace", pid=pid)
            self.assertEqual({pid for pid, in self.query("SELECT pid FROM processes")}, expected)

    def test_a_worker_that_comes_during_the_window_joins_it(self):
        self.serve_asleep(first="None")
        self.fork_worker("first")
        window = self.spawn([RAFTER, "attach", self.server.pid, "--no-roof", "--mode", "trace"])
        self.until((self.scratch / "profile.rafter").exists)
        second = self.fork_worker("second")
        self.until(lambda: any("stream-" in os.path.realpath(path) for path in Path(f"/proc/{second}/fd").iterdir()))
        self.until(lambda: "second" in self.launches())
        self.close_window(window)

    def test_it_waits_for_cuda_to_start(self):
        self.serve_asleep(first="None")
        window = self.spawn([RAFTER, "attach", self.server.pid, "--no-roof", "--duration", 0.3])
        self.assertIn("to start CUDA", window.stderr.readline())
        self.ask("start(0) or serve()")
        self.finish(window)

    def test_a_forked_child_keeps_nothing_and_exec_starts_afresh(self):
        self.serve_asleep()
        window = self.open_window()
        child = self.ask("run('old', 100), wait(), fork(lambda: None)")[-1]
        self.addCleanup(os.kill, child, signal.SIGKILL)
        self.close_window(window)
        self.assertEqual(self.launches(), {"old": 1})
        self.ask("os.execv(sys.executable, [sys.executable, '-S', '-c', 'print(0, flush=True); import train'])")
        self.ask("start(0)")
        self.record("run('new', 100)")
        self.assertEqual(self.launches(), {"new": 1})

    def test_the_window_ends_with_the_program(self):
        for ending, is_partial in ("os._exit(0)", False), ("os.kill(os.getpid(), 9)", True):
            self.serve_asleep()
            (self.scratch / "profile.rafter").unlink(missing_ok=True)
            window = self.open_window("--mode", "trace")
            self.ask("run('k', 100), wait()")
            self.until((self.scratch / "profile.rafter").exists)
            print(ending, file=self.server.stdin, flush=True)
            self.finish(window)
            self.assertEqual((self.launches(), "partial" in self.properties()), ({"k": 1}, is_partial))


@needs_standins
class Failures(ServedTest):
    def assert_unharmed(self):
        self.until_detached()
        self.assertTrue(self.counters_are_free())
        self.record("run('later', 100)")
        self.assertEqual(self.launches(), {"later": 1})
        self.finish(self.server)

    def test_a_killed_attach(self):
        self.serve_asleep()
        window = self.open_window("-b", "pc")
        self.until("step() or not os.system('! flock -n counters-0 true')")
        window.kill()
        window.wait()
        self.assert_unharmed()

    def test_a_second_attach(self):
        self.serve_asleep()
        window = self.open_window()
        self.assertRegex(self.attach("-o", "second.rafter", status=1).stderr,
                         rf"^rafter: error: another rafter \(process {window.pid}\)")
        self.ask("run('k', 100)")
        self.close_window(window)
        self.assertEqual(self.launches(), {"k": 1})
        self.assertFalse((self.scratch / "second.rafter").exists())
        self.assert_unharmed()

    def test_an_idle_process(self):
        self.serve_asleep()
        for _ in range(2):
            self.assertIn("no kernel during the window", self.attach("--duration", 0.1, status=1).stderr)
        self.assertEqual(self.ask("driver.standin_is_tracing(), driver.standin_finalize_count()"), (0, 0))
        self.assertFalse((self.scratch / "profile.rafter").exists())
        self.assert_unharmed()

    def test_a_full_disk_under_the_program(self):
        self.serve_asleep(first="start(0) or step()")
        window = self.open_window()
        self.ask("resource.setrlimit(resource.RLIMIT_FSIZE, (20000, -1)), [queue('k', 1) for _ in range(1000)]")
        self.assertRegex(self.finish(window, 1), "cannot write in .*File too large")
        self.ask("resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))")
        self.assert_unharmed()

    def test_a_full_disk_under_the_recording(self):
        self.serve_asleep()
        window = self.open_window("--mode", "trace")
        resource.prlimit(window.pid, resource.RLIMIT_FSIZE, (4096, 4096))
        self.until(lambda: self.ask("queue('k', 1)") or window.poll() is not None)
        self.finish(window, 1)
        self.assert_unharmed()

    def test_a_stopped_process(self):
        self.serve_asleep()
        self.server.send_signal(signal.SIGSTOP)
        threads = list(Path(f"/proc/{self.server.pid}/task").glob("*/status"))
        self.until(lambda: all("(stopped)" in path.read_text() for path in threads))
        self.assertIn("does not answer", self.attach(status=1).stderr)
        self.server.send_signal(signal.SIGCONT)
        self.assert_unharmed()

    def test_a_whole_run_is_not_disturbed(self):
        self.serve("--no-roof", "-o", "whole.rafter", "--")
        self.ask("start(0), run('k', 100), wait()")
        self.assertIn(f"another rafter (process {self.server.pid})", self.attach(status=1).stderr)
        self.assertEqual(self.ask("run('k', 100), wait(), driver.standin_finalize_count()")[-1], 0)
        self.finish(self.server)
        self.assertEqual(self.launches("whole.rafter"), {"k": 2})

    def test_a_process_with_no_collector(self):
        self.serve(wrapper=())
        self.ask("start(0)")
        self.assertIn("rafter profile --wait", self.attach(status=1).stderr)
        self.assertEqual(self.ask("driver.standin_is_attached()"), 0)
        self.finish(self.server)
        self.assertIn("there is no process", self.attach(status=1).stderr)

    def test_a_profiler_of_the_programs_own(self):
        self.serve_asleep()
        self.ask("driver.cuptiSubscribe(gpu.ctypes.byref(gpu.ctypes.c_void_p()), driver.getpid, 0)")
        self.assertIn("is another profiler attached", self.attach(status=1).stderr)
        self.assertEqual(self.ask("driver.cuptiUnsubscribe(0), driver.standin_finalize_count()"), (0, 0))
        self.record("run('k', 100)")

    def test_wrong_usage(self):
        for words in (["attach", "me"], ["attach", os.getpid(), "--duration", 0], ["profile", "--delay", "-1", "true"],
                      ["profile", "--wait", "--lines", "true"], ["profile", "--capture-range", "", "true"],
                      ["profile", "--until-enough", "--mode", "exact", "true"]):
            self.rafter(*words, status=2)
        self.assertIn("--keep-graphs has no effect", self.profile(ONE_KERNEL, "--keep-graphs").stderr)


@needs_standins
class Detaching(ServedTest):
    """The mock's cuptiFinalize aborts wherever the real one would do harm."""

    def assert_stays_for(self, expression):
        self.assertEqual(self.ask(f"[({expression}, sync()) for _ in range(3)] and driver.standin_finalize_count()"), 0)

    def test_not_during_a_capture_even_one_that_began_before_the_window(self):
        for before, during in ("None", "driver.standin_capture(1)"), ("driver.standin_capture(1)", "work('node', 1)"):
            self.serve_asleep(first=f"start(0), {before}")
            self.record(f"launch('k', 100), {during}", "--mode", "trace")
            self.assert_stays_for("work('node', 1)")

    def test_not_once_a_graph_has_run_in_a_window(self):
        self.serve_asleep()
        for work in "run('node', 100, in_graph=True)", "run('k', 100)":
            self.assertRegex(self.record(work), "CUPTI will stay.*uses CUDA graphs")
            self.assert_stays_for("run('k', 1)")
            self.until("not driver.standin_hook_count()")

    def test_not_beside_a_kernel_that_waits_for_the_program(self):
        self.serve_asleep()
        self.record("work('ncclKernel', 1)", "--mode", "trace")
        self.assert_stays_for("work('k', 1)")
        self.ask("driver.standin_end_collective()")
        self.until_detached()

    def test_pc_sampling_that_cannot_end_with_the_window_ends_later(self):
        self.serve_asleep()
        self.record("run('k', 100), work('ncclKernel', 1)", "-b", "pc")
        self.assertFalse(self.counters_are_free())
        self.ask("driver.standin_end_collective()")
        self.until_detached()
        self.assertTrue(self.counters_are_free())

    def test_not_with_an_old_cupti_or_when_that_is_forbidden(self):
        for env, reason in ({"STANDIN_CUPTI": "22"}, "before CUDA 12.6"), ({"RAFTER_DETACH": "0"}, "RAFTER_DETACH=0"):
            self.serve_asleep(env=env)
            self.assertRegex(self.record("run('k', 100)"), "CUPTI will stay.*" + reason)
            self.assert_stays_for("run('k', 1)")
            self.until("not driver.standin_hook_count()")


@needs_standins
@unittest.skipUnless(os.geteuid() == 0, "only root can act as another user")
class Users(ServedTest):
    def setUp(self):
        """The build may lie where other users cannot read it."""
        super().setUp()
        for path in RAFTER, BUILD / "librafter-inject.so":
            shutil.copy(path, self.scratch)
        shutil.copytree(STANDINS, self.scratch / "mock", symlinks=True,
                        ignore=shutil.ignore_patterns("*-address*", "*-thread*"))
        (self.scratch / "tmp").mkdir()
        for folder in self.scratch, self.scratch / "tmp":
            folder.chmod(0o777)
        self.mock = {"LD_LIBRARY_PATH": str(self.scratch / "mock"),
                     "RAFTER_CUPTI": str(self.scratch / "mock/libcupti.so.13")}
        self.python = shutil.which("python3", path=os.defpath)

    def test_root_may_attach_to_anyone(self):
        self.serve_asleep(wrapper=("./rafter", "profile"), env=self.mock, python=self.python, user=NOBODY,
                          first="start(0) or step()")
        self.record("run('k', 100)")
        self.assertEqual(self.launches(), {"k": 1})
        self.assertEqual(os.listdir(self.scratch / "tmp"), [])

    def test_another_user_is_refused_by_rafter_and_by_the_process(self):
        self.serve_asleep()
        stranger = self.spawn(["./rafter", "attach", self.server.pid], self.mock, user=NOBODY)
        self.assertIn("belongs to another user", self.finish(stranger, 1))
        name = f"rafter-{os.stat('/proc/self/ns/pid').st_ino}-{self.server.pid}"
        listen = f"from socket import *; s = socket(AF_UNIX, SOCK_SEQPACKET); s.connect('\\0{name}')"
        listen += "; print(len(s.recv(99)))"
        for user, is_welcome in (NOBODY, False), (0, True):
            heard = subprocess.run([self.python, "-c", listen], user=user, capture_output=True, check=True, timeout=60,
                                   cwd="/")
            self.assertEqual(int(heard.stdout) > 0, is_welcome)
