"""AMD's formats: the same counts come out of each, passes are joined, and bad files are refused."""
import csv
import gzip
import sqlite3
import unittest

from amd_files import AGENT, MI300X, collected, long, traced, wide, write_csv, write_rocpd
from harness import SHARED, RafterTest, needs_shared

COUNTERS = ["SQ_WAVES", "TCC_HIT_sum", "TCC_MISS_sum", "SQ_LEVEL_WAVES_ACCUM", "SQ_IFETCH_LEVEL_ACCUM", "FETCH_SIZE"]
# number, kernel, duration, hits, misses
RUN = [(0, "gemm(a, b)", 5001, 30, 10), (1, "copy", 2001, 7, 93), (2, "gemm(a, b)", 7001, 50, 30)]


class ImportTest(RafterTest):
    def setUp(self):
        super().setUp()
        self.folder = self.scratch / "w"
        self.metrics = self.scratch / "raw.yaml"
        self.metrics.write_text("metrics:\n" + "".join(f"  raw.{c.lower()}: {{value: {c}}}\n" for c in COUNTERS))

    def write(self, name, rows, **dialect):
        return write_csv(self.folder / name, rows, **dialect)

    def analyze(self, *args, path=None):
        return self.json("analyze", path or self.folder, "--metrics-file", self.metrics, "-b", "raw", "time", *args)

    def dispatch(self, number, path=None):
        """The values that one dispatch has, by lower-case counter."""
        metrics = self.analyze("-d", number, path=path)["kernels"][0]["metrics"]
        return {key.removeprefix("raw."): cell["overall"] for key, cell in metrics.items() if "overall" in cell}

    def warnings(self):
        return "\n".join(self.analyze()["warnings"])


class Formats(ImportTest):
    def check(self, source, path=None, first_id=0):
        result = self.analyze("-o", "saved.rafter", path=path)
        self.assertEqual([(k["name"], k["dispatches"], k["total_ns"]) for k in result["kernels"]],
                         [("gemm(a, b)", 2, 12002), ("copy", 1, 2001)])
        self.assertEqual((result["devices"][0]["name"], result["devices"][0]["arch"]),
                         ("AMD Instinct MI300X", "gfx942"))
        self.assertEqual(result["warnings"], [])
        self.assertEqual(self.dispatch(first_id + 2, path), {"time": 7001, "tcc_hit_sum": 50, "tcc_miss_sum": 30})
        self.assertEqual(self.analyze(path="saved.rafter")["kernels"], result["kernels"])
        db = sqlite3.connect(self.scratch / "saved.rafter")
        self.addCleanup(db.close)
        self.assertEqual(db.execute("SELECT value FROM properties WHERE key = 'source'").fetchone(), (source,))
        (self.scratch / "saved.rafter").unlink()  # or the next check of this folder would read it

    def test_wide_as_it_may_be_saved(self):
        self.write("sysinfo.csv", [MI300X])
        rows = [wide(n, k, ns, TCC_HIT_sum=hit, TCC_MISS_sum=miss) for n, k, ns, hit, miss in RUN]
        path = self.write("pmc_perf.csv", rows)
        self.check("rocprof-compute workload")
        self.check("rocprof-compute workload", path=self.scratch)
        self.check("rocprof CSV", path=path)
        self.write("pmc_perf.csv", [{"Remark": "fine", **{key.lower(): value for key, value in row.items()},
                                     "tcc_hit_sum": f"{row['TCC_HIT_sum']},0"} for row in reversed(rows)],
                   delimiter=";", lineterminator="\r\n\r\n")
        path.write_bytes(b'\xef\xbb\xbfA "title\r\n' + path.read_bytes())
        self.check("rocprof-compute workload")
        path.unlink()
        self.write("pmc_perf.csv.gz", rows)
        self.check("rocprof-compute workload")

    def test_long_in_one_file(self):
        self.write("sysinfo.csv", [MI300X])
        hits = [row for n, k, ns, hit, _ in RUN for row in long(n + 1, k, ns - 1, TCC_HIT_sum=hit)]
        misses = [{**row, "Start_Timestamp": 1, "End_Timestamp": 2 + ns}
                  for n, k, ns, _, miss in RUN for row in long(n + 1, k, TCC_MISS_sum=miss)]
        for rows in hits + misses, sorted(hits + misses, key=lambda row: -row["Dispatch_ID"]):
            self.write("pmc_perf.csv", rows)
            self.check("rocprof-compute workload")

    def test_long_in_a_file_for_each_pass(self):
        self.write("sysinfo.csv", [MI300X])
        self.write("results_pmc_perf_0.csv.gz",
                   [r for n, k, ns, hit, _ in RUN for r in long(n, k, ns, TCC_HIT_sum=hit)])
        self.write("results_pmc_perf_1.csv",
                   [r for n, k, ns, _, miss in RUN for r in long(n, k, ns, TCC_MISS_sum=miss)])
        self.check("rocprof-compute workload")

    def test_rocprofv3(self):
        for number, counter in enumerate(["TCC_HIT_sum", "TCC_MISS_sum"]):
            prefix = f"pmc_{number}/host/{100 + number}_"
            self.write(prefix + "agent_info.csv", [{**AGENT, "Agent_Type": "CPU", "Node_Id": 0}, AGENT])
            self.write(prefix + "kernel_trace.csv", [traced(n + 1, k, ns) for n, k, ns, *_ in reversed(RUN)])
            self.write(prefix + "counter_collection.csv",
                       [r for n, k, ns, *values in RUN for r in collected(n + 1, k, ns, **{counter: values[number]})])
        self.check("rocprofv3 CSV", first_id=1)

    def test_rocpd(self):
        path = write_rocpd(self.scratch / "any name",
                           [(n + 1, k, ns, {"TCC_HIT_sum": hit, "TCC_MISS_sum": miss}) for n, k, ns, hit, miss in RUN])
        before = path.read_bytes()
        self.check("rocpd", path=path, first_id=1)
        self.assertEqual(path.read_bytes(), before)


class Joining(ImportTest):
    def setUp(self):
        super().setUp()
        self.write("sysinfo.csv", [MI300X])

    def test_accumulators_take_their_level_s_name(self):
        self.write("pmc_perf.csv", [wide(0, "k", SQ_INST_LEVEL_LDS=0, SQ_ACCUM_PREV_HIRES=1, SQ_IFETCH_LEVEL=0,
                                         SQ_ACCUM_PREV_HIRES_10=22)])
        self.write("SQ_LEVEL_WAVES.csv", [wide(0, "k", SQ_ACCUM_PREV_HIRES=33)])
        self.assertEqual(self.dispatch(0), {"time": 1001, "sq_ifetch_level_accum": 22, "sq_level_waves_accum": 33})

    def test_passes_in_another_order(self):
        self.write("pmc_perf_0.csv", [wide(n, k, TCC_HIT_sum=n) for n, k in enumerate("aab")])
        self.write("pmc_perf_1.csv", [wide(n, k, TCC_MISS_sum=10 + n) for n, k in enumerate("baa")])
        self.assertEqual([self.dispatch(n)["tcc_miss_sum"] for n in range(3)], [11, 12, 10])
        self.assertEqual(self.warnings(), "")

    def test_a_pass_that_lacks_a_dispatch(self):
        self.write("pmc_perf_0.csv", [wide(n, "a", TCC_HIT_sum=n) for n in range(3)])
        self.write("pmc_perf_1.csv",
                   [wide(n, "a", TCC_MISS_sum=10 + n) for n in (1, 2)] + [wide(3, "b", TCC_MISS_sum=5)])
        self.assertEqual([self.dispatch(n).get("tcc_miss_sum") for n in range(4)], [None, 11, 12, 5])
        self.assertIn("pmc_perf_1.csv lacks 1 of the 3 dispatches before it and has 1 others", self.warnings())

    def test_passes_that_did_different_work(self):
        self.write("pmc_perf_0.csv", [wide(n, "a", SQ_WAVES=64) for n in range(2)])
        self.write("pmc_perf_1.csv", [wide(n, "a", SQ_WAVES=64 + 32 * n) for n in range(2)])
        self.assertIn("disagree on 1 of 2 dispatches: for one, SQ_WAVES is 64 in one pass and 96", self.warnings())

    def test_ranks_are_not_passes(self):
        for run, counter in enumerate(["TCC_HIT_sum", "TCC_MISS_sum"]):
            for gpu in 2, 3:
                pid = 100 + (gpu if run else -gpu)
                self.write(f"pmc_{run}/{pid}_counter_collection.csv",
                           collected(1, "a", agent=gpu, pid=pid, **{counter: 10 * gpu + run}))
        self.assertEqual(self.analyze()["kernels"][0]["dispatches"], 2)
        metrics = self.analyze("--gpu-id", 3)["kernels"][0]["metrics"]
        self.assertEqual([metrics[f"raw.tcc_{kind}_sum"]["overall"] for kind in ("hit", "miss")], [30, 31])

    def test_rounded_timestamps_give_no_time(self):
        self.write("pmc_perf.csv", [{**wide(0, "k", SQ_WAVES=4), "Start_Timestamp": "8.1097E+14",
                                     "End_Timestamp": "8.1098E+14"}])
        self.assertEqual(self.dispatch(0), {"sq_waves": 4})
        self.assertIn("1 of 1 dispatches have no duration", self.warnings())

    def test_timestamps_cut_to_15_digits(self):
        rows = [wide(n, "k", SQ_WAVES=4) for n in range(3)]
        self.write("pmc_perf.csv", [{**row, **{key: f"{row[key]:.14E}" for key in row if "Time" in key}}
                                    for row in rows])
        self.assertIn("durations may be off by 100 ns", self.warnings())

    def test_names_in_another_case(self):
        (self.folder / "sysinfo.csv").rename(self.folder / "SysInfo.CSV")
        self.write("PMC_PERF.CSV", [wide(0, "k", fetch_size=2)])
        self.write("sq_level_waves.csv", [wide(0, "k", SQ_ACCUM_PREV_HIRES=33)])
        self.assertEqual(self.dispatch(0), {"time": 1001, "sq_level_waves_accum": 33, "fetch_size": 2})
        self.assertEqual(self.warnings(), "")

    def test_a_renamed_pass_is_named(self):
        self.write("pmc_perf_0.csv", [wide(0, "k", TCC_HIT_sum=1)])
        self.write("second.csv", [wide(0, "k", TCC_MISS_sum=1)])
        self.assertIn("second.csv lists dispatches but is not read", self.warnings())

    def test_a_copy_of_a_file_is_not_another_rank(self):
        for name in "1_counter_collection.csv", "1_counter_collection (1).csv":
            self.write(name, collected(1, "k", TCC_HIT_sum=5))
        kernel, = self.analyze()["kernels"]
        self.assertEqual((kernel["dispatches"], kernel["total_ns"]), (1, 1001))
        self.assertIn("(1).csv is a copy", self.warnings())

    def test_an_unknown_gpu_borrows_no_request_sizes(self):
        self.write("pmc_perf.csv", [wide(0, "k", TCC_EA0_RDREQ_sum=10, TCC_EA0_RDREQ_32B_sum=0, TCC_BUBBLE_sum=10)])
        self.assertEqual(self.analyze("dram.read")["kernels"][0]["metrics"]["dram.read"]["overall"], 10 * 128)
        (self.folder / "sysinfo.csv").unlink()
        self.assertIn("missing", self.analyze("dram.read")["kernels"][0]["metrics"]["dram.read"])

    def test_many_blocks_of_rows(self):
        rows = range(700)
        self.write("pmc_perf.csv", [wide(n, "k", TCC_HIT_sum=n * n, FETCH_SIZE="" if n % 2 else 0.5) for n in rows])
        metrics = self.analyze()["kernels"][0]["metrics"]
        self.assert_close(metrics["raw.tcc_hit_sum"]["overall"], 699 * 1399 / 6)
        self.assertEqual(metrics["raw.fetch_size"]["overall"], 0.5)


class Launches(ImportTest):
    """A workgroup of 256 threads is 4 of a CU's 32 waves."""

    def setUp(self):
        super().setUp()
        self.write("1_agent_info.csv", [AGENT])

    def limit(self):
        return self.analyze("occupancy.limit")["kernels"][0]["metrics"]["occupancy.limit"]

    def write_counters(self, *registers, accum=4):
        self.write("1_counter_collection.csv",
                   [{**collected(n + 1, "k", SQ_WAVES=1)[0], "LDS_Block_Size": 0, "SGPR_Count": 16, "VGPR_Count": count,
                     "Accum_VGPR_Count": accum} for n, count in enumerate(registers)])

    def test_dynamic_lds(self):
        self.write_counters(20)
        self.assertEqual(self.limit()["overall"], 100)
        self.assertIn("leaves out dynamic LDS", self.limit()["estimate"])
        trace = self.write("1_kernel_trace.csv", [{**traced(1, "k"), "Group_Segment_Size": 65536}])  # up to ROCm 6.4
        self.assertEqual((self.limit()["overall"], self.limit().get("estimate")), (12.5, None))
        self.write(trace.name, [{**traced(1, "k"), "LDS_Block_Size": 0}])
        self.assertIn("estimate", self.limit())
        db = sqlite3.connect(write_rocpd(self.folder / "1_results.db", [(1, "k", 1001, {"SQ_WAVES": 1})]))
        db.executescript("UPDATE kernels SET lds_size = 65536")
        db.close()
        self.assertEqual((self.limit()["overall"], self.limit().get("estimate")), (12.5, None))

    def test_registers_of_gfx950(self):
        self.write("1_agent_info.csv", [{**AGENT, "Name": "gfx950", "Device_Id": 30112, "Cu_Count": 256}])
        for counts, accum, most, is_doubted in [((124, 8), 0, 248, False), ((120, 8), 0, 120, True),
                                                ((124, 4), 4, 124, False), ((264, 8), 0, 264, False)]:
            self.write_counters(*counts, accum=accum)
            cell = self.analyze("launch.registers")["kernels"][0]["metrics"]["launch.registers"]
            self.assertEqual((cell["max"], "estimate" in cell), (most, is_doubted))

    def test_unaligned_stalls_are_not_bytes(self):
        self.write("1_counter_collection.csv",
                   collected(1, "k", SQ_LDS_IDX_ACTIVE=1000, SQ_LDS_BANK_CONFLICT=70, SQ_LDS_UNALIGNED_STALL=830))
        metrics = self.analyze("shared")["kernels"][0]["metrics"]
        self.assertEqual([metrics[key]["overall"] for key in ("shared.unaligned", "shared.bytes")], [83, 100 * 128])

    def test_totals_alone(self):
        totals = {"Name": "k", "Calls": 4, "TotalDurationNs": 1000, "MinNs": 100, "MaxNs": 500}
        self.write("1_hip_api_stats.csv", [{**totals, "Name": "hipMalloc"}])
        for path in self.folder, self.write("1_kernel_stats.csv", [totals, {**totals, "Name": "Total"}]):
            kernel, = self.analyze(path=path)["kernels"]
            time = kernel["metrics"]["time"]
            self.assertEqual((kernel["dispatches"], kernel["total_ns"], time["min"], time["max"]), (4, 1000, 100, 500))
        self.write("1_kernel_trace.csv", [traced(1, "k")])
        self.assertEqual(self.analyze()["kernels"][0]["dispatches"], 1)


class Times(ImportTest):
    CYCLES_PER_NS = 8 * 2.1  # an MI300X's XCDs, at its highest clock

    def setUp(self):
        super().setUp()
        self.write("sysinfo.csv", [MI300X])

    def times(self):
        return [self.dispatch(number)["time"] for number in range(2)]

    def test_joined_times_that_the_timed_run_contradicts_are_all_dropped(self):
        self.write("pmc_perf.csv", [wide(0, "a", 9000, SQ_WAVES=1), wide(1, "b", 8000, SQ_WAVES=1)])
        self.write("timestamps.csv", [wide(0, "a", 500000), wide(1, "b", 7000)])
        self.assertEqual(self.times(), [500000, 7000])
        self.assertRegex(self.warnings(), "pmc_perf.csv are not used.*9.00 us where they have 500 us")

    def test_the_cycles_can_side_with_the_joined_times(self):
        self.write("pmc_perf.csv", [wide(n, "a", 10**7, GRBM_GUI_ACTIVE=10**7 * self.CYCLES_PER_NS) for n in (0, 1)])
        self.write("timestamps.csv", [wide(n, "a", 7000) for n in (0, 1)])
        self.assertEqual(self.times(), [10**7] * 2)

    def test_a_duration_that_cannot_fit_the_cycles(self):
        cycles = 10**7 * self.CYCLES_PER_NS
        self.write("pmc_perf.csv", [wide(0, "a", 9000, GRBM_GUI_ACTIVE=cycles),
                                    wide(1, "b", 10**10, GRBM_GUI_ACTIVE=cycles)])
        for time in self.times():
            self.assert_close(time, 10**7)
        self.assertIn("2 of 2 dispatches cannot fit their counted cycles", self.warnings())

    def test_a_trace_that_cannot_fit_gives_way_to_the_pass(self):
        self.write("1_counter_collection.csv", collected(0, "a", 9 * 10**6, GRBM_GUI_ACTIVE=10**8)
                   + collected(1, "a", 6000, GRBM_GUI_ACTIVE=10**5))
        self.write("2_kernel_trace.csv", [traced(n, "a", 5000) for n in (0, 1)])
        self.assertEqual(self.times(), [9 * 10**6, 5000])
        self.assertIn("so another file's is used", self.warnings())

    def test_a_launch_with_another_grid_gives_no_counters(self):
        for number, (name, counter) in enumerate([("pmc_perf_0.csv", "TCC_HIT_sum"), ("timestamps.csv", "pid"),
                                                  ("pmc_perf_1.csv", "TCC_MISS_sum")]):
            self.write(name, [{**wide(0, "a", **{counter: 5}), "Grid_Size": 512 if number else 256},
                              wide(1, "a", **{counter: 6})])
        self.assertEqual([self.dispatch(0), self.dispatch(1)],
                         [{"time": 1001, "tcc_miss_sum": 5}, {"time": 1001, "tcc_hit_sum": 6, "tcc_miss_sum": 6}])
        self.assertIn("1 of 2 dispatches have another grid", self.warnings())


class BadInput(ImportTest):
    def refused(self, path, *words):
        done = self.rafter("analyze", path, "--metrics-file", self.metrics, "-b", "raw", status=1)
        self.assertEqual(done.stdout, "")
        for word in words:
            self.assertIn(word, done.stderr)

    def test_each_csv_format(self):
        formats = {"pmc_perf.csv": [wide(n, "k", TCC_HIT_sum=7777) for n in range(2)],
                   "results_pmc_perf_0.csv": long(0, "k", TCC_MISS_sum=1, TCC_HIT_sum=7777),
                   "1_counter_collection.csv": collected(1, "k", TCC_MISS_sum=1, TCC_HIT_sum=7777),
                   "1_kernel_trace.csv": [traced(1, "k"), traced(7777, "k")]}
        for name, rows in formats.items():
            path = self.write(name, rows)
            good = path.read_bytes()
            for data, words in [(b"", "is empty"), (good[:good.index(b"\n") + 1], "has no dispatches"),
                                (good[:-40], "line 3"), (good[:-40], "cut short"),
                                (good[:-1] + b",1\n", "fields, but the header has"),
                                (good.replace(b"7777", b"77x7"), "'77x7"),
                                (good.replace(b",k,", b',"k,', 1), "line 2: a quote is never closed"),
                                (good[:200] + bytes(range(256)), "binary"), (good.decode().encode("utf-16"), "UTF-16"),
                                (gzip.compress(good)[:-20], "gzip data is cut short")]:
                with self.subTest(name=name, words=words):
                    path.write_bytes(data)
                    self.refused(self.folder, name, words)
            path.unlink()

    def test_what_is_not_a_recording(self):
        self.refused(self.scratch / "absent", "No such file")
        self.refused(self.metrics, "no line is a header")
        self.refused(self.write("sysinfo.csv", [MI300X]), "name its folder")
        self.refused(self.folder, "holds no pmc_perf.csv")
        for name in "ab":
            self.write(f"{name}/pmc_perf.csv", [wide(0, "k")])
        self.refused(self.folder, "several workloads")

    def test_formats_that_are_recognised_and_not_read(self):
        def database(table):
            db = sqlite3.connect(self.scratch / table)
            db.execute(f"CREATE TABLE {table} (id)")
            db.close()
            return (self.scratch / table).read_bytes()
        for data, words in [(database("StringIds"), "export of Nsight Systems has no kernels"),
                            (b"NVIDIA Tegra Profiler Report 2024\n\0", "report of Nsight Systems"),
                            (gzip.compress(b'{"traceEvents": []}'), "Trace Event"),
                            (database("birds"), "the tables of no profiler")]:
            (self.scratch / "unnamed").write_bytes(data)
            self.refused(self.scratch / "unnamed", words)

    def test_a_counter_given_twice(self):
        self.refused(self.write("pmc_perf.csv", long(4, "k", SQ_WAVES=1) + long(4, "k", SQ_WAVES=2)),
                     "dispatch 4 has SQ_WAVES twice")

    def test_databases(self):
        path = write_rocpd(self.scratch / "1_results.db", [(1, "k", 5, {"SQ_WAVES": 1})])
        good = path.read_bytes()
        path.write_bytes(good[:5000])
        self.refused(path, "1_results.db", "malformed")
        endless = "DROP TABLE rocpd_info_agent; CREATE VIEW rocpd_info_agent AS WITH RECURSIVE n(i) AS " \
                  "(SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i AS extdata FROM n WHERE i < 0"
        for script, words in [("UPDATE counters_collection SET value = 'x'", "row 1: the value 'x' is not a number"),
                              ("DROP TABLE counters_collection; DROP TABLE kernels", "neither rocpd's view"),
                              (endless, "far more work")]:
            path.write_bytes(good)
            db = sqlite3.connect(path)
            db.executescript(script)
            db.close()
            self.refused(path, words)

    def test_json(self):
        path = self.scratch / "1_results.json"
        for text, words in [("", "is empty"), ('{"rocprofiler-sdk-tool": [{', "line 1, column 27"),
                            ("{}", "starts like JSON, but"), ('{"rocprofiler-sdk-tool": []}', "has no dispatches")]:
            path.write_text(text)
            self.refused(path, "1_results.json", words)


@needs_shared
class RealFiles(ImportTest):
    """The expected values are cells of the files, or sums that their own statistics files give."""

    def test_rocprof_v1(self):
        folder = SHARED / "amd/raw/rocprofv1-laplacian"
        top = self.analyze(path=folder)["kernels"][0]
        self.assertEqual((top["name"], top["dispatches"], top["total_ns"]), ("laplacian_kernel", 1001, 2646378558))
        self.assertEqual(self.dispatch(1, folder), {"time": 2647539, "fetch_size": 1979347.875})

    def test_rocprofv3(self):
        for name, device, count in [("counters-attention", "MI350X", 241), ("counters-fp6", "MI355X", 1),
                                    ("kernel-trace", "MI325X", 70)]:
            result = self.analyze(path=SHARED / f"amd/raw/rocprofv3-{name}")
            self.assertEqual(result["devices"][0]["name"], f"AMD Instinct {device}")
            self.assertEqual(sum(kernel["dispatches"] for kernel in result["kernels"]), count)

    def test_gzipped_json(self):
        kernel, = self.analyze(path=SHARED / "cases/one_results.json.gz")["kernels"]
        self.assertEqual((kernel["dispatches"], kernel["total_ns"]), (1, 500000))

    def launches_and_processes(self, path):
        self.rafter("analyze", path, "-o", "saved.rafter")
        db = sqlite3.connect(self.scratch / "saved.rafter")
        self.addCleanup(db.close)
        return (sum(kernel["dispatches"] for kernel in self.analyze(path=path)["kernels"]),
                db.execute("SELECT count(*) FROM processes").fetchone()[0])

    def test_times_that_rocprof_compute_copied_to_the_wrong_rows(self):
        folder = SHARED / "cases/mi308x-flash-attention"
        with open(folder / "timestamps.csv") as file:
            rows = list(csv.DictReader(file))
        flash = [int(row["End_Timestamp"]) - int(row["Start_Timestamp"]) for row in rows
                 if "flash_fwd" in row["Kernel_Name"]]
        result = self.analyze(path=folder)
        self.assertEqual(result["devices"][0]["name"], "AMD Instinct MI308X")
        self.assertEqual((result["kernels"][0]["dispatches"], result["kernels"][0]["total_ns"]), (8, sum(flash)))
        self.assertEqual(sum(kernel["total_ns"] for kernel in result["kernels"]),
                         sum(int(row["End_Timestamp"]) - int(row["Start_Timestamp"]) for row in rows))
        self.assertEqual(self.launches_and_processes(folder), (187, 1))

    def test_a_trace_and_a_counter_run_are_one_process(self):
        folder = SHARED / "cases/trace-plus-counters"
        self.assertEqual(self.launches_and_processes(folder), (10, 1))
        self.assertEqual(self.analyze(path=folder)["kernels"][0]["total_ns"], 10 * 100000)

    def test_cases_that_were_misread(self):
        def first(name, *keys):
            result = self.analyze(*keys, path=SHARED / "cases" / name)
            return result["kernels"][0], " ".join(result["warnings"])
        metrics = first("gfx950-half-vgprs", "launch.registers", "occupancy.limit")[0]["metrics"]
        self.assertEqual([metrics[key]["overall"] for key in ("launch.registers", "occupancy.limit")], [248, 25])
        kernel, warnings = first("mi350x-memory-clock", "dram.pin_rate")
        self.assert_close(kernel["metrics"]["dram.pin_rate"]["overall"], 128 * 32 * 1.9)
        self.assertIn("max_mclk is 2200, which is the shader clock", warnings)
        kernel, warnings = first("stats-only")
        self.assertIn("does not say which GPU", warnings)
        self.assertNotIn("is not known", warnings)
        self.assertEqual((kernel["dispatches"], kernel["total_ns"]), (3, 6e6))

    def test_2026_layout(self):
        self.assertEqual(self.dispatch(1, SHARED / "amd/raw/2026-long-format-sample"), {"time": 4678})


if __name__ == "__main__":
    unittest.main()
