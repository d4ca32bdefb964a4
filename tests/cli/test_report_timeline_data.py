"""What a report gives its timeline, read from the page with no browser."""
import random
import sqlite3
import string
from collections import Counter
from contextlib import closing

from browser import page_data
from harness import SHARED, TUTORIAL, RafterTest, needs_shared
from recordings import launch, write
from traces import Program

LETTERS = string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/"
DIGITS = {letter: digit for digit, letter in enumerate(LETTERS)}


def unpack(text):
    values, value, number, shift, is_run = [], 0, 0, 0, False
    for letter in text:
        number |= (DIGITS[letter] & 31) << shift
        shift += 5
        if DIGITS[letter] >= 32:
            continue
        if is_run:
            values += [value] * (number >> 1)
        elif number != 1:
            value += -(number >> 1) if number & 1 else number >> 1
            values.append(value)
        is_run, number, shift = number == 1, 0, 0
    return values


class TimelineDataTest(RafterTest):
    def timeline(self, *args):
        """Each lane gets `bars`, and each bar that has a subject its `name`."""
        self.rafter("report", *args, "-o", "report.html", "--force")
        data = page_data((self.scratch / "report.html").read_text())
        timeline = data["runs"][0]["timeline"]
        listed = {kernel["rank"]: kernel["shortName"] for kernel in data["runs"][0]["kernels"]}
        timeline["lanes"] = [lane for group in timeline["groups"] for lane in group["lanes"]]
        for lane in timeline["lanes"]:
            columns = [unpack(text) for text in lane["packed"].values()]
            lane["bars"] = [dict(zip(lane["packed"], row)) for row in zip(*columns, strict=True)]
            for bar in lane["bars"] if "caller" in lane["packed"] else ():
                _, name, _, _, rank = timeline["subjects"][bar["subject"]]
                bar["name"] = listed.get(rank, data["strings"][name])
        return timeline

    def bars(self, timeline, kind):
        return [bar for lane in timeline["lanes"] if lane["kind"] == kind for bar in lane["bars"]]

    def check_idle_time(self, *args):
        timeline, totals = self.timeline(*args), Counter()
        for bar in self.bars(timeline, "idle"):
            totals[bar["name"]] += bar["duration"]
        self.assertEqual(totals, {each["id"]: each["total_ns"] for each in self.json("analyze", *args)["run"]["idle"]})
        return timeline

    def test_the_profiler_s_pauses_have_a_lane(self):
        workers = self.unpack(TUTORIAL / "workers.rafter.xz")
        lane, = [lane for lane in self.check_idle_time(workers)["lanes"] if "pauses" in lane["title"]]
        with closing(sqlite3.connect(workers)) as db:
            pauses = db.execute("SELECT reason, duration_ns FROM pauses ORDER BY start_ns").fetchall()
        self.assertEqual([(bar["name"], bar["duration"]) for bar in lane["bars"]], pauses)

    def test_gaps_fill_the_time_between_launches_with_the_causes_of_analyze(self):
        for seed in range(4):
            chance, program = random.Random(seed), Program()
            for step in range(5):
                with program.range(f"ProfilerStep#{step}"):
                    for _ in range(30):
                        time = chance.choice((2, 40, 900))
                        chance.choice((program.work, program.load, program.copy, lambda _: program.sync()))(time)
                        program.launch("kernel", chance.choice((2, 40, 900)))
            for options in ((), ("--steps", "2-3")):
                timeline = self.check_idle_time(program.save(self.scratch / "trace.json"), *options)
                bars = sorted(self.bars(timeline, "idle") + self.bars(timeline, "stream"), key=lambda bar: bar["start"])
                ends = [bar["start"] + bar["duration"] for bar in bars]
                self.assertEqual([bar["start"] for bar in bars[1:]], ends[:-1])
                calls = {bar["link"] for bar in self.bars(timeline, "host")}
                self.assertLessEqual({bar["link"] for bar in self.bars(timeline, "stream")}, calls)

    @needs_shared
    def test_gaps_of_real_traces(self):
        for name in ("kineto/h100_bert.json.gz", "kineto/vllm_decode_graph.json.gz", "nsys/h100_2gpu_1s.sqlite.gz"):
            with self.subTest(name):
                self.check_idle_time(SHARED / "traces" / name)

    def test_minor_streams_share_a_lane_and_minor_threads_are_counted(self):
        launches = [launch("kernel", 1000 * (stream + 1), stream=stream) for stream in range(10)]
        lanes = self.timeline(write(self.scratch / "a.rafter", launches))["lanes"]
        self.assertEqual([(lane["title"], lane["count"]) for lane in lanes if lane["kind"] == "stream"],
                         [(f"Stream {stream}", 1) for stream in range(9, 3, -1)] + [("Other streams", 4)])
        program = Program()
        for program.tid in range(1, 21):
            program.launch("kernel", 10)
        self.assertEqual(self.timeline(program.save(self.scratch / "trace.json"))["omittedThreads"], 4)

    def test_a_long_run_keeps_whole_steps_and_sums_up_the_rest(self):
        durations = {"first": 3000, "second": 50000, "third": 7000}
        launches = [launch(name, duration) for name, duration in durations.items()] * 45000
        timeline = self.timeline(write(self.scratch / "a.rafter", launches))
        self.assertLess((self.scratch / "report.html").stat().st_size, 2.5e6)
        kept = self.bars(timeline, "stream")
        self.assertEqual({(bar["name"], bar["duration"]) for bar in kept}, set(durations.items()))
        self.assertTrue(100000 < len(kept) < len(launches))
        self.assertEqual(len(kept) * 21000, timeline["kept"][1] - timeline["kept"][0])
        summary = self.bars(timeline, "summary")
        self.assertEqual(sum(bar["busy"] for bar in summary), 45000 * 60000)
        self.assertEqual(sum(bar["idle"] for bar in summary), 1000 * (len(launches) - 1))

    def test_thinning_a_track_keeps_unsampled_time(self):
        def readings(starts):
            samples = {"sm__cycles_elapsed.avg": [(10**9 + 1000 * start, 1000, 1500) for start in starts]}
            ranks = [write(self.scratch / f"{starts[0]}-{rank}.rafter", [launch("kernel", 2e7)], rank=rank,
                           tracks=samples) for rank in range(4)]
            bars = next(lane for lane in self.timeline(*ranks)["lanes"] if lane["kind"] == "track")["bars"]
            self.assertLess(len(bars), len(starts) / 2)
            self.assertEqual({bar["tenths"] for bar in bars}, {15000})
            self.assertEqual(sum(bar["duration"] - bar["unsampled"] for bar in bars), 1000 * len(starts))
            return bars

        self.assertFalse(any(bar["unsampled"] for bar in readings([at for at in range(4000) if at % 100])))
        self.assertTrue(any(bar["unsampled"] for bar in readings(range(0, 8000, 2))))
