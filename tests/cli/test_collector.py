"""The injected library under AddressSanitizer and ThreadSanitizer, with launches from four threads."""
import os
import select
import socket
import struct
import subprocess
import time
from collections import Counter

from harness import RAFTER
from test_profile import STANDINS, StandInTest, needs_standins

THREADS = "first", "second", "third", "fourth"
TRACE, NVTX, CODE, EXACT, BUILDS = 1, 2, 4, 8, 32
CALLS, CALLERS, GRAPH_CALLERS = 256, 512, 1024
RUN, ANSWER, RUNNING = 1, 2, 3
ASKS_PLAN, ASKS_TREATMENT = 6, 7
STRING, DEVICE, KERNEL, END, GROUP, COUNTS = 2, 3, 4, 9, 64, 66
ANSWERS = {ASKS_PLAN: b"GH100\nsm__inst_executed.sum gpu__time_duration.sum\nsmsp__sass_inst_executed.sum",
           ASKS_TREATMENT: b"y"}
HEADER = struct.Struct("IIq")
# The sanitizers cannot place their memory where the kernel randomises addresses widely. Some containers forbid this.
FIXED_ADDRESSES = [] if subprocess.run(["setarch", "-R", "true"], capture_output=True).returncode else ["setarch", "-R"]


def read_stream(folder):
    """The types of its records, and how often each kernel ran in each range."""
    (path,) = folder.glob("stream-*")
    data, at, types, strings, launches = path.read_bytes(), 0, [], [""], Counter()
    while at + 8 <= len(data) and at + struct.unpack_from("II", data, at)[1] <= len(data):  # it may still grow
        kind, size = struct.unpack_from("II", data, at)
        if kind == STRING:
            strings.append(data[at + 16:at + size].rstrip(b"\0").decode())
        elif kind == KERNEL:
            launches[tuple(strings[number] for number in struct.unpack_from("II", data, at + 32))] += 1
        types.append(kind)
        at += size
    return types, launches


class Threads:
    """What both sanitizers run."""

    def command(self):
        library = STANDINS / f"libinject-{self.sanitizer}.so"
        # AddressSanitizer guesses wrongly, at some addresses, how large a loaded library's thread-local storage is.
        return [*FIXED_ADDRESSES, "env", "ASAN_OPTIONS=exitcode=99:intercept_tls_get_addr=0",
                f"CUDA_INJECTION64_PATH={library}", f"NVTX_INJECTION64_PATH={library}",
                "TSAN_OPTIONS=exitcode=99 atexit_sleep_ms=0", STANDINS / f"threads-{self.sanitizer}"]

    def start(self, *prefix, env=None):
        self.process = subprocess.Popen([*prefix, *self.command()], text=True, cwd=self.scratch,
                                        env=self.environment(env), stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        stderr=subprocess.PIPE)
        self.addCleanup(self.process.__exit__, None, None, None)
        self.addCleanup(self.process.kill)

    def launch(self, count):
        """Gives the number of CUPTI's hooks that are enabled afterwards."""
        print(count, file=self.process.stdin, flush=True)
        return int(self.process.stdout.readline() or self.fail(self.process.stderr.read()))

    def finish(self, status=0):
        errors = self.process.communicate(timeout=120)[1]
        self.assertNotRegex(errors, "Sanitizer|runtime error")
        self.assertEqual(self.process.returncode, status, errors)

    def wait_until_unhooked(self):
        deadline = time.monotonic() + 60
        while self.launch(1):
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.05)

    def play_rafter(self):
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
            listener.bind(str(self.scratch / "control"))
            listener.listen()
            listener.settimeout(60)
            self.start(env={"RAFTER_RUN_FOLDER": str(self.scratch), "RAFTER_EXACT": "0"})
            self.channel = listener.accept()[0]
        self.channel.settimeout(60)
        self.addCleanup(self.channel.close)

    def serve(self):
        """Answers one question, or gives the parts that a notice says are running."""
        message = self.channel.recv(4096)
        kind, question, _ = HEADER.unpack_from(message)
        if question:
            self.channel.send(HEADER.pack(ANSWER, question, 0) + ANSWERS.get(kind, b""))
        return struct.unpack_from("I", message, HEADER.size)[0] if kind == RUNNING else None

    def run_parts(self, parts, window=""):
        (self.scratch / window).mkdir(exist_ok=True)
        self.channel.send(HEADER.pack(RUN, 0, 0) + struct.pack("I", parts) + os.fsencode(self.scratch / window))
        while (running := self.serve()) is None:
            pass
        self.assertEqual(running, parts)
        return self.scratch / window

    def test_every_launch_keeps_its_threads_range(self):
        for mode in "sample", "exact":
            self.start(RAFTER, "profile", "--no-roof", "--force", "--mode", mode, "--")
            self.launch(200)
            self.finish()
            self.assertEqual(self.query("SELECT ranges.name, count(*) FROM dispatches JOIN ranges ON ranges.id = range "
                                        "GROUP BY 1"), [(name, 200) for name in sorted(THREADS)])
            self.assertEqual(self.properties()["mode"], mode)

    def test_every_thread_has_its_calls_ranges_and_callers(self):
        self.start(RAFTER, "profile", "--no-roof", "--")
        self.launch(700)  # which is more than a thread's buffer holds
        self.launch(10)
        self.finish()
        self.assertEqual(self.query("""SELECT ranges.name, count(*), count(DISTINCT thread) FROM dispatches
            JOIN host_calls USING (correlation, caller) JOIN ranges ON ranges.id = range WHERE caller GROUP BY 1"""),
                         [(name, 710, 2) for name in sorted(THREADS)])
        self.assertEqual(self.query("SELECT count(*), count(DISTINCT thread) FROM timed_ranges"), [(4 * 710, 8)])

    def test_threads_capture_graphs_side_by_side(self):
        self.start(RAFTER, "profile", "--no-roof", "--", env={"THREADS_RUN_GRAPHS": "1"})
        for _ in range(5):
            self.launch(20)
        self.finish()
        self.assertEqual(self.query("""SELECT count(*) FROM dispatches JOIN host_calls AS replay USING (correlation)
            WHERE graph AND dispatches.caller NOT IN (0, replay.caller)"""), [(5 * len(THREADS) * 20,)])

    def test_turns_come_and_go_while_threads_launch_and_until_the_exit(self):
        self.start(RAFTER, "profile", "--no-roof", "--", env={"RAFTER_TEST_TURN_MS": "5"})
        self.launch(-1)
        time.sleep(1)
        self.finish()
        self.assertEqual(self.query("SELECT count(DISTINCT kernel) FROM pc_samples"), [(len(THREADS),)])
        self.assertGreater(self.query("SELECT count(*) FROM pauses WHERE reason LIKE 'ending%'")[0][0], 1)

    def test_the_program_may_exit_while_its_threads_launch(self):
        self.start(RAFTER, "profile", "--no-roof", "--mode", "exact", "--")
        self.launch(20)
        self.launch(-1)
        self.finish()
        self.assertNotIn("partial", self.properties())

    def test_the_program_runs_on_unhooked_when_rafter_dies(self):
        self.start(RAFTER, "profile", "--no-roof", "--mode", "exact", "--")
        self.assertGreater(self.launch(-1), 0)
        self.process.kill()
        time.sleep(0.3)  # so that the parts stop while the threads launch
        self.wait_until_unhooked()
        self.finish(status=-9)

    def test_parts_stop_and_start_again(self):
        self.play_rafter()
        self.run_parts(0)
        self.assertEqual(self.launch(7), 0)
        self.assertEqual(list(self.scratch.glob("stream-*")), [])

        first = self.run_parts(TRACE | NVTX, "first")
        self.launch(10)
        self.run_parts(TRACE | CODE, "first")
        self.launch(5)
        self.run_parts(0)
        self.wait_until_unhooked()
        second = self.run_parts(TRACE | NVTX, "second")
        self.launch(2)
        self.finish()

        for folder, expected in ((first, {**{(name, name): 10 for name in THREADS},
                                          **{(name, ""): 5 for name in THREADS}}),
                                 (second, {(name, name): 2 for name in THREADS})):
            types, launches = read_stream(folder)
            self.assertEqual(launches, expected)
            self.assertLess(types.index(DEVICE), types.index(KERNEL))
            self.assertEqual(types[-1], END)
        self.assertEqual([len(list(folder.glob("code-*"))) for folder in (first, second)], [1, 0])

    def test_exact_mode_measures_anew_each_time_that_it_starts(self):
        self.play_rafter()
        self.run_parts(0)
        for window in "first", "second":
            folder = self.run_parts(TRACE | EXACT, window)
            print(3, file=self.process.stdin, flush=True)
            while self.channel in select.select([self.channel, self.process.stdout], [], [], 60)[0]:
                self.serve()
            self.process.stdout.readline()
            self.run_parts(0)
            self.wait_until_unhooked()
            types = read_stream(folder)[0]
            self.assertEqual((types.count(GROUP), types.count(COUNTS)), (2, 2 * len(THREADS)))
        self.finish()

    def test_windows_open_and_close_while_threads_launch(self):
        self.play_rafter()
        self.run_parts(0)
        self.launch(-1)
        for window in range(20):
            folder = self.run_parts(TRACE | NVTX | CODE | EXACT | BUILDS | CALLS | CALLERS | GRAPH_CALLERS,
                                    f"window-{window}")
            time.sleep(0.01)
            self.run_parts(0)
            self.assertEqual(read_stream(folder)[0][-1], END)
        folder = self.run_parts(TRACE | NVTX, "last")  # the same threads are still followed
        expected = {(name, name) for name in THREADS}
        while not expected <= set(read_stream(folder)[1]) and self.process.poll() is None:
            time.sleep(0.05)
        self.run_parts(0)
        # A launch call that was under way as the window opened may be traced, though its entry was not seen.
        self.assertEqual(set(read_stream(folder)[1] - Counter((name, "") for name in THREADS)), expected)
        self.channel.close()
        self.wait_until_unhooked()
        self.finish()

    def test_attaches_come_and_go_and_are_killed_while_threads_launch(self):
        self.start(RAFTER, "profile", "--no-roof", "--delay", "0.01", "--duration", "0.1", "-o", "first.rafter", "--")
        self.launch(-1)
        self.assertIn("rafter: ", self.process.stderr.readline())
        attach = [RAFTER, "attach", str(self.process.pid), "--no-roof"]
        for number, options in enumerate([["--duration", "0.2"], ["--duration", "0.2", "-b", "pc"],
                                          ["--duration", "0.2", "--mode", "exact"], ["--capture-range", "third"]]):
            self.rafter(*attach[1:], "-o", f"{number}.rafter", *options)
            self.assertEqual(self.query("SELECT count(*) FROM dispatches JOIN shapes ON shapes.id = shape JOIN kernels "
                                        "ON kernels.id = kernel JOIN ranges ON ranges.id = range "
                                        "WHERE kernels.name != ranges.name", f"{number}.rafter"), [(0,)])
        with subprocess.Popen([*attach, "--mode", "trace"], cwd=self.scratch, env=self.environment()) as killed:
            while killed.poll() is None and not (self.scratch / "profile.rafter").exists():
                time.sleep(0.05)
            killed.kill()
        self.wait_until_unhooked()
        self.finish()


@needs_standins
class AddressSanitizer(Threads, StandInTest):
    sanitizer = "address"


@needs_standins
class ThreadSanitizer(Threads, StandInTest):
    sanitizer = "thread"
