"""What `rafter profile` records of the host on NVIDIA, from end to end on the mock driver. The machine may be busy, so
no check here needs anything to be quick."""
import random
import struct
import subprocess
import sys
import textwrap

from harness import RAFTER
from test_profile import StandInTest, needs_standins

LAUNCH, COPY, SYNC, ALLOCATION, COMPILE = range(5)
PRELUDE = """import threading, time, gpu
from gpu import call, capture, queue, sync, transfer
gpu.start(0)
driver = gpu.driver
"""
CALLS = "SELECT text, kind FROM host_calls JOIN labels ON labels.id = label WHERE kind < 5 ORDER BY start_ns"
# For each caller, the line of its innermost frame in train.py.
LINES = """WITH RECURSIVE frames(id, location, depth) AS (SELECT id, stack, 0 FROM callers UNION ALL
        SELECT frames.id, caller, depth + 1 FROM frames JOIN locations ON locations.id = location),
    lines AS (SELECT frames.id AS caller, line, min(depth) FROM frames JOIN locations ON locations.id = location
        JOIN source_files ON source_files.id = file WHERE path LIKE '%train.py' GROUP BY 1) """
KERNELS = LINES + """SELECT kernels.name, line FROM dispatches JOIN shapes ON shapes.id = shape
    JOIN kernels ON kernels.id = kernel LEFT JOIN lines USING (caller) ORDER BY dispatches.id"""
LOOP = """
    for _ in range(8):
        driver.standin_push(b"step")
        {fault}  # fault
        queue("first", 300)  # first
        queue("second", 100)  # second
        sync()
        driver.standin_pop()
"""


class HostTest(StandInTest):
    def record(self, text, *options, env=None):
        return self.rafter("profile", "--no-roof", "--force", *options, "--", sys.executable, "-S", "train.py",
                           env={**self.write_script(PRELUDE + textwrap.dedent(text)), **(env or {})})


@needs_standins
class Calls(HostTest):
    def test_each_kind_with_its_name_and_time(self):
        self.record("""
            queue("kernel", 100)
            transfer(3000)
            driver.standin_fill(64)
            for name in ("cuCtxGetCurrent cuEventQuery cuEventSynchronize cuCtxSynchronize cuStreamSynchronize_ptsz "
                         "cuMemFree_v2 cuMemHostAlloc cuModuleLoadData").split():
                call(name, 2000)""")
        self.assertEqual(self.query(CALLS), [
            ("cuLaunchKernel", LAUNCH), ("cuMemcpyHtoDAsync", COPY), ("cuMemsetD8Async", LAUNCH),
            ("cuEventSynchronize", SYNC), ("cuCtxSynchronize", SYNC), ("cuStreamSynchronize", SYNC),
            ("cuMemFree", ALLOCATION), ("cuMemHostAlloc", ALLOCATION), ("cuModuleLoadData", COMPILE)])
        self.assertEqual(self.query("SELECT min(duration_ns) >= 2e6 FROM host_calls WHERE kind IN (2, 3, 4)"), [(1,)])
        self.assertEqual(self.query("""SELECT count(*) FROM copies JOIN host_calls AS call USING (correlation)
            WHERE call.kind = 1 AND call.start_ns < copies.start_ns AND call.caller = copies.caller AND call.caller
            AND call.start_ns + call.duration_ns >= copies.start_ns + copies.duration_ns"""), [(1,)])

    def test_no_call_is_lost_when_buffers_fill_and_threads_end(self):
        done = self.record("""
            def work():
                print(threading.get_native_id(), end=" \\n", flush=True)
                for _ in range(3000):
                    queue("kernel", 1)
            for _ in range(3):
                threads = [threading.Thread(target=work) for _ in range(2)]
                for thread in threads: thread.start()
                for thread in threads: thread.join()
            time.sleep(0.1)""", "--mode", "trace")
        counts = self.query("""SELECT tid, count(*) FROM host_calls JOIN threads ON threads.id = thread WHERE kind = 0
            AND correlation IN (SELECT correlation FROM dispatches) GROUP BY 1""")
        self.assertEqual([count for _, count in counts], [3000] * 6)
        self.assertEqual(sorted("".join(str(tid) for tid, _ in counts)), sorted("".join(done.stdout.split())))

    def test_the_own_time_lies_between_the_calls(self):
        self.record("for _ in range(50): queue('kernel', 1)\nsync()")
        calls = self.query("SELECT start_ns, duration_ns, profiler_ns FROM host_calls WHERE kind < 5 ORDER BY 1")
        self.assertEqual(len(calls), 51)
        for (start, duration, _), (next_start, _, own) in zip(calls, calls[1:]):
            self.assertTrue(0 < own <= next_start - start - duration)

    def test_a_process_that_launches_nothing_is_left_out(self):
        self.record("""
            import subprocess, sys
            subprocess.run([sys.executable, "-S", "-c", "import gpu; gpu.start(0); gpu.call('cuMemAlloc_v2')"])
            queue("kernel", 1); sync()""")
        self.assertEqual(self.query("SELECT count(*) FROM processes"), [(1,)])

    def test_a_forked_child_may_use_ranges_whatever_other_threads_were_doing(self):
        """As a DataLoader's worker does. With many long names open, a thread is often holding their lock."""
        self.record("""
            import os, signal
            for _ in range(60):
                driver.standin_start_range(b"x" * 250)
            def work():
                while True:
                    driver.standin_end_range(0)
                    driver.standin_end_range(driver.standin_start_range(b"other"))
            queue("kernel", 1); sync()
            threading.Thread(target=work, daemon=True).start()
            for _ in range(100):
                if not os.fork():
                    signal.alarm(20)
                    driver.standin_push(b"load"); driver.standin_pop()
                    os._exit(0)
                assert os.wait()[1] == 0""", "--mode", "trace")

    def test_calls_and_ranges_are_on_cuptis_clock_under_wsl(self):
        self.record("driver.standin_push(b'step'); transfer(3000); driver.standin_pop(); queue('kernel', 1); sync()",
                    "--mode", "trace", env={"STANDIN_WSL": "1"})
        for table, which in ("host_calls", "host.kind = 1"), ("timed_ranges", "1"):
            ((start, end),) = self.query(f"""SELECT host.start_ns - copies.start_ns,
                host.start_ns + host.duration_ns - copies.start_ns FROM {table} AS host, copies WHERE {which}""")
            self.assertTrue(start < 1e6 < end, (start, end))

    def test_ranges_are_timed_and_reach_copies(self):
        self.record("""
            queue("kernel", 1)
            epoch = driver.standin_start_range(b"epoch")
            driver.standin_push(b"load"); driver.standin_push(b"copy")
            transfer(2000)
            driver.standin_pop(); time.sleep(0.002); driver.standin_pop()
            driver.standin_pop(); driver.standin_end_range(epoch + 1)  # neither is open
            driver.standin_end_range(epoch)""")
        ranges = self.query("""SELECT name, start_ns, start_ns + duration_ns FROM timed_ranges
            JOIN ranges ON ranges.id = range ORDER BY start_ns""")
        self.assertEqual([name for name, _, _ in ranges], ["epoch", "epoch/load", "epoch/load/copy"])
        (copy,) = self.query("""SELECT name, start_ns, start_ns + duration_ns FROM copies
            JOIN ranges ON ranges.id = range""")
        self.assertEqual(copy[0], "epoch/load/copy")
        for outer, inner in zip(ranges, [*ranges[1:], copy]):
            self.assertTrue(outer[1] <= inner[1] and inner[2] <= outer[2])


@needs_standins
class Views(HostTest):
    def verdict(self):
        run = self.json("analyze", "profile.rafter", "-b", "time")["run"]
        self.assertEqual((run["steps"]["count"], run["steps"]["range"]), (8, "step"))
        return run["verdict"]

    def test_a_planted_problem_leads_with_its_line(self):
        for cause, fault in [("host", "time.sleep(0.06)"), ("allocation", "call('cuMemAlloc_v2', 60000)"),
                             ("compile", "call('cuModuleLoadData', 60000)"), ("copy", "transfer(60000)")]:
            with self.subTest(cause):
                self.record(LOOP.format(fault=fault))
                finding = self.verdict()["findings"][0]
                self.assertEqual((finding["id"], finding["where"]["line"]), (cause, self.line("fault")))

    def test_every_mode_has_lines(self):
        for mode in "sample", "trace", "exact":
            with self.subTest(mode):
                self.record("""
                    for _ in range(30):
                        gpu.work("first", 30)  # first
                        gpu.work("second", 10)  # second""", "--mode", mode)
                groups = self.json("analyze", "profile.rafter", "--by", "line")["groups"]
                self.assertEqual([(group["where"]["line"], group["dispatches"]) for group in groups],
                                 [(self.line("first"), 30), (self.line("second"), 30)])
                self.assertEqual(self.query("SELECT count(*) > 0 FROM host_calls"), [(mode != "exact",)])

    def test_no_stacks_keeps_the_causes(self):
        self.record(LOOP.format(fault="call('cuMemAlloc_v2', 60000)"), "--no-stacks")
        finding = self.verdict()["findings"][0]
        self.assertEqual((finding["id"], finding.get("where")), ("allocation", None))
        self.assertEqual(self.query("SELECT count(*) FROM locations"), [(0,)])
        self.assertIn("--no-stacks", self.rafter("analyze", "profile.rafter", "--by", "line").stdout)

    def test_rocprof_computes_option_asks_for_the_default(self):
        done = self.record("queue('kernel', 1)  # here\nsync()", "--torch-trace")
        self.assertNotIn("--torch-trace", done.stderr)
        self.assertEqual(self.query(KERNELS), [("kernel", self.line("here"))])
        refused = self.rafter("profile", "--torch-trace", "--no-stacks", "--", "true", status=2)
        self.assertIn("leaves out", refused.stderr)


@needs_standins
class Graphs(HostTest):
    def test_nodes_keep_the_line_that_captured_them(self):
        self.record("""
            def layers():
                queue("first", 10)  # first
                transfer(10)  # copy
                queue("second", 10)  # second
            graph = driver.standin_instantiate(capture(layers))
            for _ in range(2):
                driver.standin_replay(graph)
            sync()""")
        self.assertEqual(self.query(KERNELS), [("first", self.line("first")), ("second", self.line("second"))] * 2)
        self.assertEqual(self.query(LINES + "SELECT line FROM copies JOIN lines USING (caller)"),
                         [(self.line("copy"),)] * 2)

    def test_an_update_from_elsewhere_leaves_only_the_line_of_the_launch(self):
        self.record("""
            def one():
                queue("one", 10)  # one
            def other():
                queue("other", 10)
            graphs = [capture(function) for function in (one, one, other)]
            executable = driver.standin_instantiate(graphs[0])
            for graph in graphs[1:]:
                driver.standin_update(executable, graph)
                driver.standin_replay(executable)  # replay
            driver.standin_replay(driver.standin_instantiate(graphs[0]))
            sync()""")
        self.assertEqual(self.query(KERNELS),
                         [("one", self.line("one")), ("other", self.line("replay")), ("one", self.line("one"))])


@needs_standins
class Damage(HostTest):
    CALL, RANGE, CALLERS = 16, 17, 18

    def setUp(self):
        super().setUp()
        self.record(LOOP.format(fault="transfer(10)"), "--mode", "trace", env={"RAFTER_KEEP_STREAMS": "kept"})
        self.path = max((self.scratch / "kept").glob("stream-*"), key=lambda path: b"train.py" in path.read_bytes())
        self.sound, self.records, at = self.path.read_bytes(), [], 0
        while at < len(self.sound):
            kind, size = struct.unpack_from("II", self.sound, at)
            self.records.append((kind, at + 8, size - 8))
            at += size

    def replay(self, at, value):
        self.path.write_bytes(self.sound[:at] + struct.pack("I", value) + self.sound[at + 4:])
        return subprocess.run([RAFTER, "profile", "--no-roof", "--force", "--mode", "trace", "--", "unused"], text=True,
                              cwd=self.scratch, env=self.environment({"RAFTER_REPLAY": "kept"}), capture_output=True)

    def test_a_bad_record_about_callers_costs_no_launch(self):
        first = next(at for kind, at, _ in self.records if kind == self.CALLERS)
        self.assertIn("some launches lack their operator, module and line", self.replay(first, 99).stderr)
        self.assertEqual(self.query("SELECT count(*) FROM dispatches"), [(16,)])

    def test_any_word_of_a_call_or_a_range_may_be_wrong(self):
        chance = random.Random(1)
        for wanted in self.CALL, self.RANGE:
            _, body, size = [record for record in self.records if record[0] == wanted][-1]
            for at in range(body, body + size, 4):
                done = self.replay(at, chance.choice([0xffffffff, 0x7fffffff, 1000]))
                self.assertIn(done.returncode, (0, 1), done.stderr)
                self.assertNotRegex(done.stderr, "Sanitizer|runtime error")
                if done.returncode == 0:
                    self.rafter("analyze", "profile.rafter")
