"""The names and options of rocprof-compute up to 3.11, and its metrics for RDNA 3.5."""
import collections
import json
import statistics
import unittest

from amd_errors import Workload, read_csv
from harness import DATA, SHARED, SOURCE, RafterTest, needs_shared

DENSE = DATA / "amd" / "dense-gfx90a"
# A table as a later release might have it: a row dropped, one renamed, one added, one that rafter lacks.
PANEL = """Panel Config:
  id: 200
  data source:
  - raw_csv_table: {id: 200}
  - metric_table:
      id: 201
      metric:
        VALU FLOPs: {value: x}
        Something New: {value: x}
        MFMA IOPs (INT8): {value: x}
        LDS Bank Conflicts per Access: {value: x}
        CU Utilization: {value: x}
        L2 Cache Hit Rate: {value: x}
"""


class Names(RafterTest):
    def metrics(self, *words):
        return self.json("analyze", DENSE, "--combined", "-b", *words)["kernels"][0]["metrics"]

    def plan(self, *words):
        return json.loads(self.rafter("profile", "--dry-run", "--arch", "gfx942", "--format=json", *words, "--").stdout)

    def counters(self, *words):
        return {counter for each in self.plan(*words)["passes"] for counter in each["counters"]} - {"GRBM_GUI_ACTIVE"}

    def test_raw_and_derived_counters(self):
        rows = read_csv(DENSE / "pmc_perf.csv")

        def mean(name):
            return statistics.fmean(float(row[name]) for row in rows)
        found = self.metrics("SQ_LDS_BANK_CONFLICT", "L2CacheHit", "TCC_MISS_sum", "LDSBankConflict", "VALUInsts")
        self.assertEqual(len(found), 5)
        self.assert_close(found["SQ_LDS_BANK_CONFLICT"]["overall"], mean("SQ_LDS_BANK_CONFLICT"))
        self.assert_close(found["L2CacheHit"]["overall"],
                          100 * mean("TCC_HIT_sum") / (mean("TCC_HIT_sum") + mean("TCC_MISS_sum")))
        units = int(read_csv(DENSE / "sysinfo.csv")[0]["cu_per_gpu"])
        self.assert_close(found["LDSBankConflict"]["overall"],
                          100 * mean("SQ_LDS_BANK_CONFLICT") / mean("GRBM_GUI_ACTIVE") / units)
        self.assert_close(found["VALUInsts"]["overall"], mean("SQ_INSTS_VALU") / mean("SQ_WAVES"))
        self.assertEqual(set(self.metrics("TD")), {name for name in rows[0] if name.startswith("TD_")})
        self.assertIn("l2.hits", self.rafter("explain", DENSE, "L2CacheHit").stdout)
        self.assertIn("names no counter", self.rafter("analyze", DENSE, "-b", "SQ_NOTHING", status=2).stderr)

    def test_every_derived_counter_has_a_formula_that_a_plan_can_serve(self):
        text = (SOURCE / "data" / "aliases" / "names.yaml").read_text()
        names = [line.split(":")[0].strip() for line in text.splitlines() if "{unit:" in line]
        plan = self.plan("-b", *names)
        self.assertEqual((len(names) > 20, plan["left_out"]), (True, []))

    def test_profile_collects_counters_and_hardware_blocks(self):
        self.assertEqual(self.counters("-b", "SQ_LDS_BANK_CONFLICT", "L2CacheHit") - {"SQ_WAVES"},
                         {"SQ_LDS_BANK_CONFLICT", "TCC_HIT_sum", "TCC_MISS_sum"})
        found = self.counters("-b", "SQ", "TCC")
        self.assertEqual({name.split("_")[0] for name in found}, {"SQ", "TCC"})
        self.assertLess({"SQ_INSTS_VALU", "SQ_LDS_IDX_ACTIVE", "TCC_EA0_RDREQ_sum"}, found)
        self.rafter("profile", "--dry-run", "--arch", "gfx942", "-b", "XY_NOTHING", status=2)

    def test_a_panels_name_is_its_id(self):
        for block in self.json("analyze", "--list-blocks", "gfx90a")["blocks"]:
            if block["name"] not in ("l2", "roof", "pc_sampling"):
                self.assertEqual(*[self.rafter("analyze", DENSE, "-k", "0", "-b", word, "--format", "csv").stdout
                                   for word in (block["name"], block["id"])], block["name"])
        self.assertIn("rafter roofline", self.rafter("analyze", DENSE, "-b", "roof", status=2).stderr)
        self.assertEqual(self.counters("-b", "lds"), self.counters("-b", "12"))

    def test_a_users_key_goes_first(self):
        (self.scratch / "m.yaml").write_text("metrics:\n  lds.mine: {value: 2 * time}\n")
        self.assertEqual(list(self.metrics("lds", "--metrics-file", "m.yaml")), ["lds.mine"])

    def test_sets(self):
        self.assertEqual(self.counters("--set", "compute_thruput_util") - {"SQ_WAVES"},
                         {"SQ_ACTIVE_INST_" + unit for unit in ("SCA", "VALU", "FLAT", "VMEM", "MISC")})
        for row in self.csv("profile", "--list-sets"):
            self.assertTrue(self.counters("--set", row["name"]))
        self.assertIn("--list-sets", self.rafter("profile", "--set", "lds", "--", "true", status=2).stderr)

    def test_ids_of_a_named_release(self):
        """From a database that 3.5.0 wrote for an MI350, and from 3.11's tables, sets and chart layouts."""
        for release, arch, expected in [
                ("3.5", "gfx950", {"2.1.9": "units.active", "2.1.33": "units.busy", "11.2.3": "vector.busy",
                                   "11.2.4": "vector.dual_issue.busy", "11.2.5": "vector.dual_issue",
                                   "11.2.12": "scalar.memory_latency"}),
                ("latest", "gfx942", {"2.1.1": "flops.matrix.f8.rate", "2.1.15": "shared.theoretical.rate",
                                      "11.2.4": "issue.memory_busy", "17.1.0": "l2.busy",
                                      "11.1.1": "flops.matrix.f8.rate", "11.1.6": "ops.matrix.i8.rate", "11.1.7": None,
                                      "11.3.1": "ops", "3.1.1": "launch.registers", "3.1.6": "address.flat.reads",
                                      "3.1.16": "l1.l2.reads.rate", "3.1.25": "l2.hit", "3.1.27": "dram.write.rate",
                                      "3.1.28": None, "17.6.4": "fabric.reads.local"}),
                ("latest", "gfx950", {"2.1.1": "flops.matrix.f8.rate", "2.1.2": "flops.matrix.f8.rate",
                                      "2.1.3": "flops.matrix.bf16.rate", "2.1.8": "ops.matrix.i8.rate",
                                      "2.1.17": "shared.theoretical.rate", "11.1.3": "flops.matrix.bf16.rate",
                                      "11.1.8": "ops.matrix.i8.rate", "11.2.6": "issue.memory_busy",
                                      "11.3.7": "flops.matrix.f4", "3.1.14": "shared.read.instructions",
                                      "3.1.17": "l1.hit", "3.1.28": "l2.hit", "3.1.31": "fabric.reads.local.rate",
                                      "3.1.35": "fabric.reads.peer.rate", "3.1.40": "fabric.atomics.pcie.rate",
                                      "17.6.4": "fabric.reads.pcie.rate", "17.6.13": "fabric.atomics",
                                      "17.6.17": None}),
                ("latest", "gfx908", {"2.1.14": "shared.theoretical.rate", "3.1.9": "address.buffer.reads",
                                      "3.1.23": "icache.hits.share", "3.1.26": "dram.read.rate", "3.1.28": None}),
                ("3.11", "gfx90a", {"2.1.1": "flops.matrix.bf16.rate", "2.1.15": "shared.conflicts.per_access",
                                    "3.1.13": "shared.busy", "3.1.19": "scache.requests", "3.1.25": "l2.hit"})]:
            keys = {id: row["key"] for row in self.csv("metrics", arch, "--ids", release) for id in row["ids"].split()}
            self.assertEqual({id: keys.get(id) for id in expected}, expected)
        self.assertEqual(self.csv("metrics", "gfx942", "--ids", "3.3"), self.csv("metrics", "gfx942"))
        done = self.rafter("analyze", DENSE, "-b", "2.1.1", "--ids", "latest", "--format", "csv")
        self.assertIn(",flops.matrix.bf16.rate,2.1.1,", done.stdout)
        self.assertNotIn("3.11", done.stderr)
        self.assertIn("disagree on table 2.1", self.rafter("metrics", "gfx908", "--ids", "latest").stderr)
        self.assertIn("3.5, 3.11, latest", self.rafter("metrics", "gfx942", "--ids", "3.7", status=1).stderr)

    def test_latest_numbers_every_table_without_gaps(self):
        for arch in ["gfx908", "gfx90a", "gfx942", "gfx950"]:
            old, new = ({id for row in self.csv("metrics", arch, "--ids", release) for id in row["ids"].split()
                         if not id.startswith("18.")} for release in ("3.3", "latest"))
            sizes = collections.Counter(id.rpartition(".")[0] for id in new)
            self.assertEqual(set(sizes), {id.rpartition(".")[0] for id in old}, arch)
            self.assertEqual(new, {f"{table}.{row}" for table, size in sizes.items() for row in range(size)}, arch)

    @needs_shared
    def test_rows_that_later_releases_added(self):
        """By the formulas in their tables."""
        folder = SHARED / "amd/workloads/dense-gfx950"
        work = Workload(folder)

        def total(*names):
            return sum(dispatch(name) for dispatch in work.dispatches for name in names)
        ns = sum(dispatch.ns for dispatch in work.dispatches)
        expected = {
            "3.1.19": 128 * total("TCP_TCC_READ_REQ_sum") / ns,
            "3.1.20": 64 * total("TCP_TCC_WRITE_REQ_sum") / ns,
            "3.1.21": 64 * total("TCP_TCC_ATOMIC_WITH_RET_REQ_sum", "TCP_TCC_ATOMIC_WITHOUT_RET_REQ_sum") / ns,
            "3.1.24": 64 * total("SQC_TC_DATA_READ_REQ") / ns,
            "3.1.34": 32 * total("TCC_EA0_WRREQ_WRITE_DRAM_32B_sum", "TCC_EA0_WRREQ_ATOMIC_DRAM_32B_sum") / ns,
            "11.2.4": 100 * total("SQ_ACTIVE_INST_VALU2") / (total("GRBM_GUI_ACTIVE") / work.xcds * work.units)}
        rows = self.csv("analyze", folder, "--combined", "--ids", "latest", "-b", *expected)
        found = {row["id"]: float(row["value"]) for row in rows if row["column"] == "overall"}
        for id, value in expected.items():
            self.assert_close(found[id], value)

    def test_ids_of_another_release(self):
        folder = self.scratch / "rocm/libexec/rocprofiler-compute/rocprof_compute_soc/analysis_configs"
        (folder / "gfx90a").mkdir(parents=True)
        (folder / "gfx90a/0200_speed.yaml").write_text(PANEL)
        for place in (folder, "rocm"):
            rows = self.csv("analyze", DENSE, "-b", "2", "--ids", place)
            self.assertEqual({row["id"]: row["key"] for row in rows if row["id"]},
                             {"2.1.0": "flops.vector.rate", "2.1.2": "ops.matrix.i8.rate", "2.1.4": "units.busy",
                              "2.1.3": "shared.conflicts.per_access", "2.1.5": "l2.hit"})
        self.assertEqual(list(self.metrics("2.1.5")), ["flops.matrix.f64.rate"])
        self.assertIn("l2.hit = ", self.rafter("explain", DENSE, "2.1.5", "--ids", "rocm").stdout)
        plan = self.rafter("profile", "--dry-run", "--arch", "gfx90a", "-b", "2.1.5", "--ids", "rocm").stdout
        self.assertIn("TCC_HIT_sum", plan)
        done = self.rafter("analyze", DENSE, "-b", "2.1.1", "--ids", "rocm", status=2)
        self.assertIn("no metric with the id", done.stderr)
        self.assertIn("cannot read", self.rafter("metrics", "gfx942", "--ids", "rocm", status=1).stderr)
        for text, words in [(PANEL.replace("201", "x"), "0200_speed.yaml: line"), ("", "no table"), ("[", "line")]:
            (folder / "gfx90a/0200_speed.yaml").write_text(text)
            self.assertIn(words, self.rafter("metrics", "gfx90a", "--ids", "rocm", status=1).stderr)


class Options(RafterTest):
    def test_output_format(self):
        words = ["analyze", DENSE, "-b", "12"]
        for kind, flags in [("txt", []), ("csv", ["--format", "csv"])]:
            done = self.rafter(*words, "--output-format", kind, "--output-name", "out", "--experimental")
            self.assertEqual((done.stdout, "no effect" in done.stderr), ("", False))
            self.assertEqual((self.scratch / f"out.{kind}").read_text(), self.rafter(*words, *flags).stdout)
        self.rafter(*words, "--output-format", "txt", "--output-name", "out", status=1)
        self.assertNotIn("no effect", self.rafter(*words, "--output-format=txt", "--output-name=out", "--force").stderr)
        self.rafter("analyze", DENSE, "-b", "nothing", "--output-format", "txt", status=2)
        self.assertEqual(sorted(path.name for path in self.scratch.glob("*") if path.is_file()), ["out.csv", "out.txt"])
        self.assertIn("is an input", self.rafter(*words, "--output-format", "csv", "--output-name", DENSE / "pmc_perf",
                                                 "--force", status=2).stderr)

    def test_refusals_say_what_to_do(self):
        for words, advice in [("analyze x --tui", "rafter report"), ("analyze x --output-format db", "-o NAME.rafter"),
                              ("profile --iteration-multiplexing=kernel -- true", "--replay never"),
                              ("profile --output-directory %rank% -- true", ".rankN"),
                              ("profile --kernel-iteration-range 0 -- true", "counts from 1"),
                              ("profile --bench-only -- true", "takes no program")]:
            self.assertIn(advice, self.rafter(*words.split(), status=2).stderr)


class Rdna(RafterTest):
    def test_a_copy_on_strix_halo(self):
        size, waves, cycles = 8 << 20, 32768, 125000
        specs = {"gpu_model": "RDNA35_HALO", "gpu_arch": "gfx1151", "cu_per_gpu": 32, "simd_per_cu": 2, "se_per_gpu": 2,
                 "wave_size": 32, "max_waves_per_cu": 32, "max_sclk": 2800, "max_mclk": 0.0, "num_xcd": 1}
        counts = {"GRBM_GUI_ACTIVE": cycles, "SQ_WAVES": waves, "SQ_WAVE_CYCLES_sum": 768 * cycles,
                  "SQ_INSTS_VALU_sum": 8 * waves, "GL2C_EA_RDREQ_128B_sum": size // 128, "GL2C_EA_RDREQ_96B_sum": 0,
                  "GL2C_EA_RDREQ_64B_sum": 0, "GL2C_EA_RDREQ_32B_sum": 0, "GL2C_EA_WRREQ_64B_sum": size // 128,
                  "GL2C_MC_WRREQ_sum": size // 128 + size // 64, "GL2C_HIT_sum": 1000, "GL2C_MISS_sum": 3000,
                  "GL1C_REQ_sum": 500, "GL1C_REQ_MISS_sum": 400, "TCP_REQ_sum": 0, "TCP_REQ_MISS_sum": 0}
        launch = {"Dispatch_ID": 0, "GPU_ID": 0, "Grid_Size": 32 * waves, "Workgroup_Size": 256, "LDS_Per_Workgroup": 0,
                  "Scratch_Per_Workitem": 0, "Arch_VGPR": 8, "SGPR": 128, "Kernel_Name": "copy",
                  "Start_Timestamp": 1000, "End_Timestamp": 51000, **counts}
        for name, fields in (("sysinfo.csv", specs), ("pmc_perf.csv", launch)):
            (self.scratch / name).write_text(",".join(fields) + "\n" + ",".join(map(str, fields.values())) + "\n")
        metrics = self.json("analyze", self.scratch)["kernels"][0]["metrics"]
        expected = {"dram.read": size, "dram.write": size, "l2.hit": 25, "gl1.hit": 20, "occupancy": 75, "clock": 2500,
                    "issue.vector": 8 * waves, "occupancy.limit": 100}
        self.assertEqual({key: metrics[key].get("overall") for key in expected}, expected)
        self.assertIn("STABLE_STD", metrics["l1.requests"]["estimate"])
        self.assertEqual([key for key in ("l1.hit", "flops", "vector.busy") if "overall" in metrics.get(key, {})], [])

    def test_every_metric_is_described(self):
        for metric in self.json("metrics", "gfx1153")["metrics"]:
            self.assertTrue(all(metric[field] for field in ("section", "name", "unit", "about")), metric["key"])


if __name__ == "__main__":
    unittest.main()
