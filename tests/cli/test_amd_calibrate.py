"""calibrate and doctor --self-test on AMD. The stand-in's counts come from the kernels' real machine code."""
import collections
import re
import platform
import subprocess
import tarfile
import unittest

from amd_files import MI300X, write_csv
from harness import RAFTER, RafterTest
from hip_compiler import HIP_KERNELS, compile_hip, known_archs, needs_compiler
from test_amd_profile import AmdProfileTest
from test_peak import STAND_INS

WAVE = 64


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def loops_of(arch, folder):
    """By kernel: the instructions from its first label to its last branch, and those outside."""
    source = folder / f"{arch}.hip"
    source.write_text(output_of(HIP_KERNELS, arch))
    listing = output_of("llvm-objdump-22", "-d", "--symbolize-operands", "--no-leading-addr", compile_hip(arch, source))
    loops = {}
    for name, code in re.findall(r"^<(calibrate_\w+)>:\n(.*?)s_endpgm", listing, re.M | re.S):
        before, loop, after = re.fullmatch(r"(.*?)(<L\d+>:.*branch)(.*)", code, re.S).groups()
        loops[name] = [re.findall(r"^\t(\w+)", part, re.M) for part in (loop, before + after)]
    return loops


def counts_of_wave(instruction):
    """What one instruction adds to the counters, by AMD's descriptions of them."""
    counts = collections.Counter()
    if found := re.match(r"v_(fma|add|mul)_(f\d\d)", instruction):
        counts[f"SQ_INSTS_VALU_{found[1]}_{found[2]}".upper()] = 1
    elif found := re.match(r"v_mfma_\w\d\d_(\d+)x(\d+)x(\d+)_?([a-z]+\d+)", instruction):
        kind = found[4].upper().replace("FP8", "F8")
        counts[f"SQ_INSTS_VALU_MFMA_MOPS_{kind}"] = 2 * int(found[1]) * int(found[2]) * int(found[3]) / 512
    elif instruction == "global_load_dwordx4":
        counts["read_bytes"] = 16 * WAVE
    elif instruction == "global_store_dwordx4":
        counts["written_bytes"] = 16 * WAVE
    return counts


def counts_of_launch(loop, outside, waves, rounds, arch):
    counts = collections.Counter()
    is_halved = "s_and_saveexec_b64" in loop
    for instructions, times, lanes in (loop, rounds, WAVE // (1 + is_halved)), (outside, 1, WAVE):
        for instruction in instructions:
            counts.update({name: value * times * waves for name, value in counts_of_wave(instruction).items()})
            if instruction.startswith("v_"):
                counts.update(SQ_ACTIVE_INST_VALU=times * waves, SQ_THREAD_CYCLES_VALU=times * waves * lanes)
    line = 64 if arch in ("gfx908", "gfx90a") else 128
    reads, writes = counts.pop("read_bytes", 0) / line, counts.pop("written_bytes", 0) / 64
    whole_lines = {"TCC_BUBBLE_sum": reads, "TCC_EA0_RDREQ_128B_sum": reads} if line == 128 else {}
    return {**counts, **whole_lines, "TCC_EA0_RDREQ_sum": reads, "TCC_EA0_WRREQ_sum": writes,
            "TCC_EA0_WRREQ_64B_sum": writes, "SQ_WAVES": waves, "GRBM_GUI_ACTIVE": 10**6}


ZEROS = dict.fromkeys(
    [f"SQ_INSTS_VALU_{op}_F{bits}" for op in ("ADD", "MUL", "FMA", "TRANS") for bits in (16, 32, 64)]
    + [f"SQ_INSTS_VALU_MFMA_MOPS_{kind}" for kind in ("F16", "BF16", "F32", "F64", "I8", "F8", "XF32", "F6F4")]
    + ["TCC_EA0_RDREQ_32B_sum", "TCC_EA0_RDREQ_64B_sum", "TCC_EA0_RDREQ_128B_sum", "TCC_BUBBLE_sum"], 0)


class CalibrateTest(RafterTest):
    def dispatches(self, arch):
        """A row for each launch that rafter gives the stand-in HIP, as a workload has them."""
        log = self.scratch / f"{arch}.log"
        self.rafter("calibrate", "--launch", 1, env={"ROCM_PATH": str(STAND_INS), "CUDA_VISIBLE_DEVICES": "",
                                                     "HIP_STAND_IN": arch, "HIP_STAND_IN_LOG": str(log)})
        loops, rows = loops_of(arch, self.scratch), []
        for number, line in enumerate(log.read_text().splitlines()):
            _, name, _, *sizes = line.split()
            blocks, threads, rounds = map(int, sizes)
            rows.append({"Dispatch_ID": number, "Kernel_Name": name, "Grid_Size": blocks * threads,
                         "Workgroup_Size": threads, "LDS_Per_Workgroup": 0, "Scratch_Per_Workitem": 0, "Arch_VGPR": 8,
                         "Accum_VGPR": 8, "SGPR": 16, "Start_Timestamp": 10**9, "End_Timestamp": 10**9 + 10**6,
                         **ZEROS, **counts_of_launch(*loops[name], blocks * threads // WAVE, rounds, arch)})
        self.assertEqual({row["Kernel_Name"] for row in rows}, set(loops))
        return rows


@needs_compiler
class MachineCode(CalibrateTest):
    def test_each_kernel_does_the_work_that_is_expected_of_it(self):
        least_checks = {"gfx908": 3, "gfx90a": 15, "gfx942": 16, "gfx950": 16}
        for arch in known_archs(least_checks):
            with self.subTest(arch):
                write_csv(self.scratch / arch / "pmc_perf.csv", self.dispatches(arch))
                write_csv(self.scratch / arch / "sysinfo.csv", [{**MI300X, "gpu_arch": arch, "gpu_chip_id": 1}])
                checks = self.json("calibrate", arch)["checks"]
                self.assertEqual([check["passes"] for check in checks], [True] * least_checks[arch])


@needs_compiler
class OnTheStandIns(CalibrateTest, AmdProfileTest):
    def install(self, **changes):
        """An MI210 whose rocprofv3 runs the program, and then answers with the counts of 31 laps of its kernels."""
        rows = [{**row, **changes} for row in self.dispatches("gfx90a")]
        names = [name for name in rows[0] if re.match("SQ_|TCC_|GRBM_", name)]
        self.machine.scene.update(dispatches=rows * 31, hardware=[name.removesuffix("_sum") for name in names],
                                  derived={name: f"reduce({name[:-4]},sum)" for name in names if "_sum" in name})
        return {**self.machine.environment, "ROCM_PATH": str(STAND_INS), "HIP_STAND_IN": "gfx90a",
                "STAND_IN_ANSWERS": "\n".join(map(str, self.machine.command()))}

    def test_both_methods_and_on_rocm_6_only_replay(self):
        for release, methods in ("7.0", {"spread", "replay"}), ("6.3", {"replay"}):
            self.machine.scene["release"] = release
            (self.scratch / "gfx90a.log").unlink(missing_ok=True)
            checks = self.json("calibrate", env=self.install())["checks"]
            self.assertEqual({check["method"] for check in checks}, methods)
            self.assertEqual([check["passes"] for check in checks], [True] * 15 * len(methods))

    def test_a_counter_that_is_wrong_fails(self):
        self.machine.scene["release"] = "6.4"
        checks = self.json("calibrate", env=self.install(SQ_INSTS_VALU_FMA_F64=0), status=3)["checks"]
        self.assertEqual([(check["key"], check["error_percent"]) for check in checks if not check["passes"]],
                         [("flops.vector.f64", -50)])

    def test_the_self_test_keeps_every_step_also_one_that_fails(self):
        """The stand-in HIP cannot run the kernels of mma verify."""
        checks = self.json("doctor", "--self-test", env=self.install(), status=3)["checks"]
        self.assertEqual({check["key"].removeprefix("self_test."): check["status"] for check in checks},
                         {**dict.fromkeys(["doctor", "gpu", "profile", "analyze", "peak", "calibrate"], "ok"),
                          "mma_verify": "problem"})
        with tarfile.open(self.scratch / "rafter-self-test.tar.gz") as archive:
            files = {member.name.split("/")[1]: archive.extractfile(member).read() for member in archive}
        for name, words in [("calibrate.txt", b"30 of 30 counts are right"), ("peak.txt", b"matrix.f16"),
                            ("mma_verify.txt", b"$ rafter mma verify"), ("summary.txt", b"mma_verify: it ended"),
                            ("analyze.txt", b"calibrate_mfma_f64"), ("profile.rafter", b"SQLite format 3")]:
            self.assertIn(words, files[name])
        self.assertFalse((self.scratch / "cache").exists())

    def test_an_interrupted_self_test_keeps_what_it_has(self):
        environment = self.environment(self.install())
        self.machine.write("rocm/bin/rocprofv3", "#!/bin/sh\nexec sleep 600\n")
        with subprocess.Popen([RAFTER, "doctor", "--self-test"], cwd=self.scratch, env=environment, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE) as test:
            while "self-test: profile" not in (line := test.stderr.readline()):
                self.assertTrue(line)
            test.terminate()
            self.assertRegex(test.communicate()[0], "self_test.peak +problem +it was not run, since the self-test was")
        self.assertEqual(test.returncode, 3)
        with tarfile.open(self.scratch / "rafter-self-test.tar.gz") as archive:
            self.assertIn("rafter-self-test/profile.txt", archive.getnames())


class WithoutGpu(RafterTest):
    def test_the_self_test_still_leaves_its_archive_and_replaces_none(self):
        no_gpu = {"CUDA_VISIBLE_DEVICES": "", "ROCM_PATH": str(STAND_INS), "HIP_STAND_IN": ""}
        self.assertRegex(self.rafter("doctor", "--self-test", "-o", "a.tgz", env=no_gpu, status=3).stdout,
                         "self_test.gpu +problem")
        with tarfile.open(self.scratch / "a.tgz") as archive:
            self.assertEqual(archive.getnames(), ["rafter-self-test/doctor.txt", "rafter-self-test/summary.txt"])
            summary = archive.extractfile("rafter-self-test/summary.txt").read().decode()
        for fact in platform.release(), platform.machine(), " ".join(platform.libc_ver()):
            self.assertIn(fact, summary)
        self.assertIn("--force", self.rafter("doctor", "--self-test", "-o", "a.tgz", env=no_gpu, status=1).stderr)
        self.assertIn("--self-test", self.rafter("doctor", "-o", "b.tgz", status=2).stderr)


if __name__ == "__main__":
    unittest.main()
