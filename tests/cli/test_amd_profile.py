"""profile on AMD, from end to end, against a stand-in rocprofv3 that answers from recorded workloads."""
import collections
import math
import re
import shutil
import sqlite3
import subprocess
import unittest
from pathlib import Path

from amd_machine import Machine
from harness import DATA, SHARED, RafterTest, needs_shared
from test_peak import STAND_INS, needs_clang

MI210 = DATA / "amd" / "dense-gfx90a"
SLOTS = {"SQ": 8, "TA": 2, "TD": 2, "TCP": 4, "TCC": 4, "CPC": 2, "CPF": 2, "SPI": 6, "GRBM": 2, "GDS": 4}
ROOFLINE = ["flops", "dram.read", "dram.write", "l2.bytes", "l1.bytes"]
VERDICT = ["clock", "matrix.busy", "vector.busy", "shared.busy", "units.busy", "occupancy", "l2.hit"]


def slots_used(counters):
    events = {re.sub(r"(_sum|_ACCUM|\[\d+\])$", "", name) for name in counters}
    events |= {name for name in counters if name.endswith("_ACCUM")}
    return collections.Counter(event.split("_")[0].replace("SQC", "SQ") for event in events)


class AmdProfileTest(RafterTest):
    def setUp(self):
        super().setUp()
        self.machine = Machine(self.scratch / "machine", MI210)

    def profile(self, *args, status=0, arguments=()):
        done = self.rafter("profile", "--no-roof", "--force", *args, "--", *self.machine.command(), *arguments,
                           status=status, env=self.machine.environment)
        self.assertEqual([path.name for path in (self.machine.root / "tmp").iterdir()], [".keep"])
        return done

    def values(self, path, *args):
        """Each number by kernel, metric and statistic. Measured roofs, which a workload may bring, are left out."""
        return {(kernel["name"], key, statistic): cell[statistic]
                for kernel in self.json("analyze", path, *args)["kernels"] for key, cell in kernel["metrics"].items()
                for statistic in ("overall", "avg", "min", "max", "median") if statistic in cell}

    def direct(self, workload, *args):
        copy = shutil.copytree(workload, self.scratch / "direct", ignore=shutil.ignore_patterns("roofline.csv"),
                               dirs_exist_ok=True, copy_function=shutil.copyfile)
        copy.chmod(0o755)
        return self.values(copy, *args)

    def query(self, sql, path="profile.rafter"):
        db = sqlite3.connect(self.scratch / path)
        self.addCleanup(db.close)
        return db.execute(sql).fetchall()


class SameAsAnalyzing(AmdProfileTest):
    def check_all(self, workload, most_runs, least_values):
        self.profile("-b", "all")
        self.assertLessEqual(len(self.machine.runs()), most_runs)
        expected = self.direct(workload, "-b", "all")
        self.assertGreater(len(expected), least_values)
        self.assertEqual(self.values("profile.rafter", "-b", "all"), expected)

    @needs_clang
    def test_roofs_are_measured_once_and_stored(self):
        with_hip = {**self.machine.environment, "ROCM_PATH": str(STAND_INS), "HIP_STAND_IN": "gfx90a"}
        self.rafter("profile", "--roof-only", env=with_hip)
        stored = "SELECT name, value FROM constants WHERE name LIKE 'roof.%'"
        roofs = dict(self.query(stored))
        self.assert_close(roofs["roof.dram"], 2 * 2**25 / 1e6)  # the stand-in copies 32 MiB in a millisecond
        done = self.rafter("profile", "--force", "--mode", "trace", "--", *self.machine.command(), env=with_hip)
        self.assertNotIn("measuring", done.stderr)
        self.assertEqual(dict(self.query(stored)), roofs)

    def test_roof_only_counts_the_program_s_roofline(self):
        self.rafter("profile", "--roof-only", "--", *self.machine.command(), env=self.machine.environment)
        got, expected = self.values("profile.rafter", "-b", *ROOFLINE, "matrix.busy"), self.direct(MI210, "-b", "all")
        self.assertLessEqual(set(ROOFLINE), {key for _, key, _ in got})
        self.assertNotIn("matrix.busy", {key for _, key, _ in got})
        self.assertEqual(got, {cell: expected[cell] for cell in got})

    def test_doctor_looks_for_rocprofv3_where_profile_does(self):
        tool = self.scratch / "rocm" / "bin" / "rocprofv3"
        tool.parent.mkdir(parents=True)
        tool.touch(0o755)
        checks = self.json("doctor", env={"PATH": str(self.scratch), "ROCM_PATH": str(tool.parents[1])})["checks"]
        self.assertIn({"key": "amd.rocprofv3", "status": "ok", "detail": str(tool)}, checks)

    def test_default(self):
        done = self.profile("--mode", "sample", arguments=["a b", "$HOME", "--", "-k"])
        self.assertIn("no sample mode", done.stderr)
        runs = self.machine.runs()
        self.assertEqual([bool(run["counters"]) for run in runs], [False, True, True, True, True])
        self.assertIn(f"pass {len(runs)} of {len(runs)}", done.stderr)
        self.assertEqual(runs[-1]["arguments"], ["a b", "$HOME", "--", "-k"])
        keys = ["-b", *ROOFLINE, *VERDICT]
        wanted = [{key: value for key, value in values.items() if key[1] in keys}
                  for values in (self.values("profile.rafter", *keys), self.direct(MI210, *keys))]
        self.assertEqual({key[1] for key in wanted[0]}, set(keys[1:]))
        self.assertEqual(*wanted)
        self.assertEqual(*[[kernel["verdict"]["bound"] for kernel in self.json("analyze", path)["kernels"]]
                           for path in ("profile.rafter", "direct")])

    def test_all(self):
        self.check_all(MI210, 12, 5000)

    @needs_shared
    def test_all_on_eight_xcds(self):
        workload = SHARED / "amd/workloads/dense-gfx950"
        self.machine = Machine(self.scratch / "mi350", workload)
        self.check_all(workload, 20, 15000)

    def test_layout_of_rocm_6(self):
        self.machine.scene.update(release="6.4", derived={})
        self.profile("-b", "l2.hit", "18.2")
        blocks = ["-b", "l2.hit", "18.2"]
        self.assertEqual(self.values("profile.rafter", *blocks), self.direct(MI210, *blocks))

    def test_tool_library(self):
        libm = re.search(r"/\S+/libm[.-]\S+", Path("/proc/self/maps").read_text())[0]  # harmless to preload
        (self.machine.rocm / "lib/rocprofiler-sdk").mkdir(parents=True)
        tool = shutil.copy(libm, self.machine.rocm / "lib/rocprofiler-sdk/librocprofiler-sdk-tool.so")
        sdk = shutil.copy(libm, self.machine.rocm / "lib/librocprofiler-sdk.so")
        (self.machine.rocm / "bin/rocprofv3").unlink()
        self.profile("--rocprofiler-sdk-library-path", sdk, "-b", "18.2")
        self.assertEqual(self.machine.runs()[0]["preload"], f"{tool}:{sdk}")
        self.assertEqual(self.values("profile.rafter", "-b", "18.2"), self.direct(MI210, "-b", "18.2"))


class Choices(AmdProfileTest):
    def counted(self):
        return {name: value for (name, key, statistic), value in self.values("profile.rafter", "-b", "l2.hits").items()
                if (key, statistic) == ("l2.hits", "overall")}

    def test_kernels_and_launches(self):
        rows = self.machine.scene["dispatches"]
        name = rows[0]["Kernel_Name"]
        hits = [float(row["TCC_HIT_sum"]) for row in rows if row["Kernel_Name"] == name]
        for pattern in name, name[:12] + "*)", "^" + name[:12] + "[a-z]+":
            self.profile("-b", "l2.hits", "-k", pattern, "-d", "1:3")
            self.assertEqual(self.counted(), {name: (hits[1] + hits[2]) / 2})
        self.profile("-b", "l2.hits", "-x", name)
        self.assertEqual(set(self.counted()), {row["Kernel_Name"] for row in rows} - {name})

    def test_a_filter_that_matches_nothing_costs_one_run(self):
        done = self.profile("-k", "absent)", status=1)
        self.assertRegex(done.stderr, "no launch matches.*synthetic_gemm")
        self.assertEqual(len(self.machine.runs()), 1)
        self.assertFalse((self.scratch / "profile.rafter").exists())

    def test_usage_errors_come_before_any_run(self):
        for args, words in [(["-b", "l2.hti"], "did you mean"), (["-d", ">5"], "a range with an end"),
                            (["--device", "1"], "numbered 0 to 0"), (["--pc-sampling-interval", "5"], "needs")]:
            self.assertIn(words, self.profile(*args, status=2).stderr)
            self.assertEqual(self.machine.runs(), [])

    def test_device_and_partition(self):
        self.machine.add_gpu(gpu_arch="gfx942", gpu_chip_id=29857, cu_per_gpu=38, se_per_gpu=4, max_sclk=2100,
                             compute_partition="CPX", memory_partition="NPS4")
        self.machine.specs["gpu_arch"] = "gfx942"
        for row in self.machine.scene["dispatches"][:5]:
            row["gpu"] = 1
        self.assertIn("choose with --device", self.profile(status=2).stderr)
        self.profile("--device", "1", "-b", "l2.hit")
        result = self.json("analyze", "profile.rafter", "--gpu-id", "1")
        self.assertEqual([device["name"] for device in result["devices"]], ["AMD Instinct MI300X"])
        self.assertEqual(sum(kernel["dispatches"] for kernel in result["kernels"]), 5)
        self.assertEqual(self.query("SELECT value FROM constants WHERE name = 'dram_gb_per_s'"), [(5324.8 / 4,)])

    def test_name_and_path(self):
        self.profile("--mode", "trace", "-n", "vcopy", "-p", "workloads/new")
        self.assertEqual([run["counters"] for run in self.machine.runs()], [[]])
        self.assertEqual(len(self.json("analyze", "workloads/new/vcopy.rafter")["kernels"]), 3)

    def test_rocprof_computes_later_options(self):
        rows = self.machine.scene["dispatches"]
        name = rows[0]["Kernel_Name"]
        conflicts = [float(row["SQ_LDS_BANK_CONFLICT"]) for row in rows if row["Kernel_Name"] == name]
        words = ["profile", "--no-roof", "--experimental", "--output-directory", "out", "--overwrite", "-k", name]
        for more, expected in [("2:3", (conflicts[1] + conflicts[2]) / 2), ("1", conflicts[0])]:
            self.rafter(*words, "--kernel-iteration-range", more, "-b", "SQ_LDS_BANK_CONFLICT", "--",
                        *self.machine.command(), env=self.machine.environment)
            found = self.values("out/profile.rafter", "-b", "SQ_LDS_BANK_CONFLICT")
            self.assertEqual(found[name, "SQ_LDS_BANK_CONFLICT", "overall"], expected)
        self.assertIn("no effect", self.profile("--pc-sampling", "--roofline-data-type", "FP16", "FP32").stderr)
        self.assertIn("pc_samples", self.json("analyze", "profile.rafter"))
        with_hip = {**self.machine.environment, "ROCM_PATH": str(STAND_INS), "HIP_STAND_IN": "gfx90a"}
        self.assertIn("wrote the roofs", self.rafter("profile", "--bench-only", "-n", "roofs", env=with_hip).stderr)

    def test_pc_sampling(self):
        for method in "stochastic", "host_trap":
            self.profile("-b", "l2.hit", "--pc-sampling-method", method)
            self.assertEqual(len(self.machine.runs()), 2)
            result = self.json("analyze", "profile.rafter")
            self.assertEqual([(row["offset"], row["count"]) for row in result["pc_samples"]["instructions"]], [(8, 3)])
            self.assertEqual(sum(kernel["dispatches"] for kernel in result["kernels"]), 12)

    def test_counters_that_rocm_lacks(self):
        self.machine.scene["hardware"].remove("TCC_MISS")
        done = self.profile("-b", "l2.hit", "units.busy")
        self.assertRegex(done.stderr, "cannot be collected here, such as l2.hit: TCC_MISS_sum is not a hardware")
        self.assertNotIn("Unable to find", done.stderr)


class Failures(AmdProfileTest):
    def test_finished_passes_are_kept(self):
        for fault, status, words in [(7, 7, "status 7"), ("cut", 1, "cut short"), ("silent", 1, "recorded no kernel"),
                                     ("interrupt", 143, "interrupted")]:
            self.machine.scene["faults"] = {"3": fault}
            self.assertRegex(self.profile(status=status).stderr, f"pass 3 of 5 failed: .*{words}.*keeping 2 passes")
            runs = self.machine.runs()
            self.assertEqual(len(runs), 3)
            self.assertEqual({name for name, in self.query("SELECT name FROM counters")},
                             set(runs[0]["counters"] + runs[1]["counters"]))
            self.assertIn("partial", " ".join(self.json("analyze", "profile.rafter")["warnings"]))

    def test_a_program_that_always_fails_gives_one_pass(self):
        self.machine.scene["faults"] = {"1": 5}
        self.assertIn("keeping 1 pass", self.profile(status=5).stderr)
        self.assertEqual(len(self.json("analyze", "profile.rafter")["kernels"]), 3)

    def test_no_rocm(self):
        (self.machine.rocm / "bin/rocprofv3").unlink()
        self.assertIn("it takes the path of rocprofv3", self.profile(status=1).stderr)

    def test_the_stand_in_holds_to_the_limits(self):
        counters = [name for name in self.machine.scene["hardware"] if name.startswith("SQ_INSTS")]
        for count, works in (8, True), (9, False):
            path = self.machine.write("in.txt", "pmc: " + " ".join(counters[:count]))
            done = subprocess.run([self.machine.environment["ROCPROF"], "-i", path, "-f", "csv", "--",
                                   *self.machine.command()], cwd=self.scratch, capture_output=True, text=True)
            self.assertEqual((done.returncode == 0, "exceed" in done.stderr), (works, not works))


class DryRun(RafterTest):
    def test_plans_are_within_the_limits_and_the_shortest(self):
        # What the counters of rocprof-compute 3.3's panels take, packed by its rules.
        for arch, peer in ("gfx908", 12), ("gfx90a", 12), ("gfx942", 12), ("gfx950", 20):
            for blocks, most in ([], 4), (["-b", "all"], peer), (["-b", "17"], peer), (["-b", "l2.hit"], 1):
                with self.subTest(arch=arch, blocks=blocks):
                    plan = self.json("profile", "--dry-run", "--arch", arch, *blocks)
                    passes = [each["counters"] for each in plan["passes"]]
                    for counters in passes:
                        self.assertEqual(slots_used(counters) - collections.Counter(SLOTS), {})
                        self.assertIn("GRBM_GUI_ACTIVE", counters)
                    needed = slots_used({name for counters in passes for name in counters} - {"SQ_WAVES"})
                    self.assertLessEqual(len(passes), most)
                    self.assertLessEqual(len(passes), max(math.ceil((used + (block == "SQ")) / SLOTS[block])
                                                          for block, used in needed.items()))
                    if not blocks and arch != "gfx908":
                        self.assertEqual({each["key"] for each in plan["left_out"]} & {*ROOFLINE, *VERDICT}, set())

    def test_text_and_csv(self):
        self.assertRegex(self.rafter("profile", "--dry-run", "--arch", "MI300A", "-b", "18.2").stdout,
                         r"(?s)MI300A \(gfx942\): 1 pass.*TCC_HIT\[0-95\]")
        self.assertIn({"pass": "1", "counter": "TCC_HIT_sum"},
                      self.csv("profile", "--dry-run", "--arch", "gfx942", "-b", "l2.hit"))
        self.assertIn("once, for PC sampling",
                      self.rafter("profile", "--dry-run", "--arch", "gfx942", "-b", "pc").stdout)
        self.assertIn("gfx942", self.rafter("profile", "--dry-run", "--arch", "gfx9000", status=2).stderr)

    def test_list_metrics(self):
        self.assertEqual(self.rafter("profile", "--list-metrics", "gfx942").stdout,
                         self.rafter("metrics", "gfx942").stdout)


if __name__ == "__main__":
    unittest.main()
