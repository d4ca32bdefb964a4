"""rafter against each real release of CUPTI, with no GPU. `run` in this folder installs and builds what this needs."""
import json
import os
import re
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
FOLDER = Path(os.environ["RAFTER_VERSIONS"])
RELEASES = ("12.6", "12.8", "12.9", "13.1", "13.2")
SYSTEM = "the system's"
OLDEST_HEADERS, NEWEST_HEADERS = "12.6", "13.2"
ARCHS = ("sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_100", "sm_120")
BLACKWELL = ("sm_100", "sm_120")  # came with CUDA 12.8
RECORDED_CALLS = ("cuLaunchKernel cuLaunchKernelEx_ptsz cuLaunchCooperativeKernel cuGraphLaunch_ptsz cuMemsetD8Async",
                  "cuMemcpyAsync cuMemcpyDtoHAsync_v2_ptsz cuMemcpyHtoD_v2_ptds cuMemcpyPeerAsync",
                  "cuCtxSynchronize cuStreamSynchronize_ptsz cuEventSynchronize",
                  "cuMemAlloc_v2 cuMemFreeAsync_ptsz cuMemHostAlloc cuMemCreate cuMemMap",
                  "cuModuleLoadData cuLibraryLoadData cuGraphInstantiateWithFlags")
LIST_CALLS = r"""
#include <dlfcn.h>
#include <stdio.h>
#include "collect/inject/call_kinds.h"
int main(int count, char **words) {
    int (*name_of)(int, unsigned, const char **) = dlsym(dlopen(words[1], RTLD_NOW), "cuptiGetCallbackName");
    const char *name;
    for (unsigned id = 1; id < 1280; id++)
        if (name_of(1, id, &name) == 0 && call_kind_of_name(name) != HOST_KIND_COUNT)
            printf("%d %s\n", call_kind_of_name(name), name);
}"""


def files_of(package):
    return FOLDER / package / "targets" / "x86_64-linux"


def library_of(release):
    return files_of(f"cupti-{release}") / "lib" / f"libcupti.so.{release[:2]}"


def compile_c(text, output, *options):
    subprocess.run(["cc", "-w", "-x", "c", "-", "-o", output, *options], input=text, text=True, check=True)


def sampled_keys(release, arch):
    """What docs/profiling.md and docs/turns.md promise."""
    keys = {"clock", "dram.read", "dram.write", "issue.busy", "units.busy", "vector.busy"}
    keys |= {"matrix.busy"} if arch != "sm_75" else set()
    keys |= {"occupancy"} if arch != "sm_120" else set()
    keys |= {"l2.bytes"} if arch == "sm_90" or release not in ("12.6", "12.8") else set()
    keys |= {"l2.hit"} if arch == "sm_90" else set()
    keys |= {"lanes.enabled", "shared.wavefronts"}
    keys |= {"l1.bytes"} if arch == "sm_90" or release not in ("12.6", "12.8") else set()
    keys |= {"shared.conflicts", "spill.bytes"} if release not in ("12.6", "12.8") else set()
    return keys


class Releases(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        """CUPTI 13.2 answers nothing without a driver. This one has the functions that it asks for, and no GPU."""
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.scratch = Path(folder.name)
        names = {name.decode() for name in re.findall(rb"(?<=\0)cu[A-Z]\w+(?=\0)", library_of("13.2").read_bytes())}
        compile_c("".join(f"int {name}(void) {{ return 100; }}\n" for name in names - {"cuGetExportTable"})
                  + "int cuGetExportTable(const void **table) { static long empty[512]; *table = empty; return 0; }",
                  cls.scratch / "libcuda.so.1", "-shared", "-fPIC")

    def rafter(self, headers, release, *args, has_driver=True):
        settings = {"RAFTER_CUPTI": "" if release == SYSTEM else str(library_of(release)),
                    "LD_LIBRARY_PATH": str(self.scratch) if release == "13.2" and has_driver else ""}
        return subprocess.run([FOLDER / f"built-with-{headers}" / "rafter", *args], capture_output=True, text=True,
                              env={**os.environ, **settings}, timeout=300)

    def plan(self, headers, release, arch, *options, **settings):
        return self.rafter(headers, release, "profile", "--dry-run", "--arch", arch, "--format", "json", *options,
                           "--", "unused", **settings)

    def each_plan(self, *options):
        """Every release and architecture from the build whose headers are further from it; Hopper from both builds."""
        cases = [(headers, release, arch) for release in (*RELEASES, SYSTEM) for arch in ARCHS
                 for headers in (OLDEST_HEADERS, NEWEST_HEADERS)
                 if arch == "sm_90" or release.startswith("12") == (headers == NEWEST_HEADERS)]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(zip(cases, pool.map(lambda case: self.plan(*case, *options), cases)))

    def read_plan(self, done, release, arch):
        """The passes and the keys left out, or None where the release is older than the GPU."""
        if release == "12.6" and arch in BLACKWELL:
            self.assertEqual(done.returncode, 1)
            self.assertIn("does not know", done.stderr)
            return None
        self.assertEqual(done.returncode, 0, done.stderr)
        plan = json.loads(done.stdout)
        if release != SYSTEM:
            self.assertIn(str(library_of(release)), plan["note"])
        return plan, {metric["key"] for metric in plan["left_out"]}

    def test_each_release_has_its_own_tables_and_each_build_its_own_headers(self):
        for release in RELEASES:
            self.assertTrue(library_of(release).with_name("libnvperf_host.so").exists(), release)
        for headers in OLDEST_HEADERS, NEWEST_HEADERS:
            cache = (FOLDER / f"built-with-{headers}" / "CMakeCache.txt").read_text()
            self.assertEqual(set(re.findall(r"^folder_of_\w+:PATH=(.*)", cache, re.M)),
                             {str(files_of(package) / "include") for package in (f"headers-{headers}", "nvtx")})

    def test_each_release_names_the_calls_that_are_recorded(self):
        """The injected library finds their callbacks by these names."""
        compile_c(LIST_CALLS, self.scratch / "list-calls", f"-I{SOURCE / 'src'}", "-ldl")
        for release in RELEASES:
            listed = subprocess.run([self.scratch / "list-calls", library_of(release)], capture_output=True, text=True,
                                    env={"LD_LIBRARY_PATH": str(self.scratch)}, check=True).stdout
            kinds = {name: int(kind) for kind, name in map(str.split, listed.splitlines())}
            for kind, names in enumerate(RECORDED_CALLS):
                self.assertEqual({name: kinds.get(name) for name in names.split()}, dict.fromkeys(names.split(), kind))
            self.assertEqual([name for name in kinds if re.search("Query|etAttribute|Node|HostFunc|cu64", name)], [])
            self.assertEqual("cuCtxSynchronize_v2" in kinds, release >= "13", release)

    def test_sampled_plans(self):
        for (headers, release, arch), done in self.each_plan("--mode", "sample"):
            with self.subTest(headers=headers, release=release, arch=arch):
                if found := self.read_plan(done, release, arch):
                    self.assertEqual(found[1] & sampled_keys(release, arch), set())

    def test_exact_plans(self):
        blocks = ("roofline", "stall.long_scoreboard", "shared.conflicts", "spill.bytes", "occupancy", "l2.hit")
        for (headers, release, arch), done in self.each_plan("-b", *blocks):
            with self.subTest(headers=headers, release=release, arch=arch):
                if found := self.read_plan(done, release, arch):
                    plan, left_out = found
                    self.assertEqual(left_out & {"flops", "flops.matrix", "dram.bytes", "l2.bytes", *blocks}, set())
                    if arch not in BLACKWELL:  # there some of the FLOP counters need replay with any release
                        self.assertNotIn("fits no single pass", plan["note"])

    def test_only_two_structures_differ_between_the_releases(self):
        """rafter gives those two the size of the library that it loaded, and all others the size in its headers."""
        headers = ("pmsampling", "profiler_host", "profiler_target", "range_profiler", "target")
        text = "".join(path.read_text() for path in (SOURCE / "src").rglob("*.[ch]"))
        names = set(re.findall(r"\bCUpti_\w+_Params\b", text))
        names |= {f"CUpti_RangeProfiler_{name}_Params" for name in re.findall(r"\bCALL\([A-Z]\w+, (\w+),", text)}
        program = ("#include <stdbool.h>\n#include <stdio.h>\n" + "".join(f"#include <cupti_{h}.h>\n" for h in headers)
                   + "int main(void) {" + "".join(f'printf("{n} %zu\\n", {n}_STRUCT_SIZE);' for n in names) + "}")
        sizes = {name: [] for name in names}
        for release in RELEASES:
            folders = (files_of(f"cupti-{release}") / "include", files_of(f"headers-{NEWEST_HEADERS}") / "include",
                       SOURCE / "src" / "collect" / "nvidia" / "compat")
            compile_c(program, self.scratch / "sizes", *(f"-I{folder}" for folder in folders))
            for line in subprocess.check_output(self.scratch / "sizes", text=True).splitlines():
                sizes[line.split()[0]].append(int(line.split()[1]))
        self.assertGreater(len(sizes), 25)
        self.assertEqual({name: found for name, found in sizes.items() if len(set(found)) > 1},
                         {"CUpti_PmSampling_SetConfig_Params": [60, 64, 64, 64, 64],
                          "CUpti_Profiler_Host_Initialize_Params": [48, 48, 48, 48, 56]})

    def test_an_older_release_says_why_it_has_no_counters(self):
        for mode in "sample", "exact":
            done = self.plan(NEWEST_HEADERS, "12.4", "sm_90", "--mode", mode)
            self.assertEqual(done.returncode, 1)
            self.assertRegex(done.stderr, "counters need CUPTI from CUDA 12.6 or later, and .* is from CUDA 12.4")

    def test_doctor_names_each_release(self):
        for release in "12.4", *RELEASES:
            checks = json.loads(self.rafter(OLDEST_HEADERS, release, "doctor", "--format", "json").stdout)["checks"]
            self.assertIn(f"from CUDA {release}", {check["key"]: check["detail"] for check in checks}["nvidia.cupti"])

    def test_a_release_that_crashes_without_a_driver_is_reported(self):
        doctor = self.rafter(OLDEST_HEADERS, "13.2", "doctor", has_driver=False)
        plan = self.plan(OLDEST_HEADERS, "13.2", "sm_90", has_driver=False)
        has_real_driver = re.search(r"nvidia.driver +ok", doctor.stdout)
        self.assertEqual((doctor.returncode, plan.returncode), (0, 0 if has_real_driver else 1))
        for text in () if has_real_driver else (doctor.stdout, plan.stderr):
            self.assertIn("cannot be used without NVIDIA's driver", text)
