"""rafter isa --lint, against recorded wait states and against LLVM's own hazard recognizer."""
import csv
import itertools
import json
import os
import re
import subprocess
import unittest

from harness import RAFTER, RafterTest
from isa_tools import CALLS, CLANG, ISA, llc, needs_llvm, random_kernels, run

HAZARDS = ISA / "hazards"
MFMA = "v_mfma_f32_16x16x16_f16 v[0:3], v[8:9], v[10:11], v[0:3]"
STORE = "global_store_dword v20, v1, s[0:1]"
LATER_THAN_LLVM_22 = ("mfma_c_mixed", "buffer_store_overwrite")
PAIR = ("producer_line", "consumer_line", "required", "present")
FORMATS = {"f8": 0, "f6": 2, "f4": 4}
# A longer search: RAFTER_TEST_KERNELS=400 python3 -m unittest test_isa_lint
KERNELS = int(os.environ.get("RAFTER_TEST_KERNELS", 8))


def table(name):
    with open(HAZARDS / name) as file:
        return list(csv.DictReader(file))


def registers(file, first, count):
    return f"{file}[{first}:{first + int(count) - 1}]"


def recorded_pairs(row):
    """For each column of waits.csv, the two instructions that it is about."""
    file = "a" if row["arch"] == "gfx908" else "v"

    def mfma(d=0, a="v", a_first=100, c=64):
        last = "v120" if "smfmac" in row["name"] else registers(file, c, row["d_regs"])
        formats = " cbsz:%d blgp:%d" % tuple(FORMATS[f] for f in row["fmt"].split("x")) if row["fmt"] else ""
        return (f"{row['name']} {registers(file, d, row['d_regs'])}, {registers(a, a_first, row['a_regs'])}, "
                f"{registers('v', 110, row['b_regs'])}, {last}{formats}")

    def write(number):
        return f"v_accvgpr_write_b32 a{number}, 0" if file == "a" else f"v_mov_b32 v{number}, 0"

    read = "v_accvgpr_read_b32 v130, a1" if file == "a" else "v_mov_b32 v130, v1"
    sparse = "smfmac" in row["name"]
    return {"valu_read": (mfma(), read), "valu_write": (mfma(), write(1)), "mem_read": (mfma(), STORE),
            "load_write": (mfma(), "global_load_dword v1, v130, s[0:1]"),
            "mfma_ab": (mfma(), mfma(160, file, 0, 200)), "mfma_c_same": (mfma(), mfma(c=0)),
            "mfma_c_overlap": (mfma(), mfma(2) if sparse else mfma(160, c=2)), "srcc_overwrite": (mfma(), write(65)),
            "valu_then_mfma": ("v_mov_b32 v100, 0", mfma())}


def mir_pairs(arch):
    """Pairs of unlike instructions as LLVM's machine IR."""
    file, suffix = ("agpr", "_e64") if arch == "gfx908" else ("vgpr", "_vgprcd_e64")
    opcodes = [("F32_4X4X1F32", 1, 4), ("F32_16X16X4F32", 1, 4), ("F32_32X32X2F32", 1, 16), ("F32_4X4X4F16", 2, 4),
               ("F32_16X16X16F16", 2, 4), ("F32_16X16X4F16", 2, 16)]
    opcodes += [] if arch == "gfx908" else [("F64_4X4X4F64", 2, 2), ("F64_16X16X4F64", 2, 8)]

    def span(first, count, kind=file):
        return "$" + "_".join(f"{kind}{first + i}" for i in range(count))

    def mfma(opcode, d=0, a=None, c=64):
        name, inputs, results = opcode
        left = span(100, inputs, "vgpr") if a is None else span(a, inputs)
        return (f"{span(d, results)} = V_MFMA_{name}{suffix} {left}, {span(110, inputs, 'vgpr')}, {span(c, results)}, "
                "0, 0, 0, implicit $mode, implicit $exec")

    for first, second in itertools.product(opcodes, repeat=2):
        yield from ((mfma(first), mfma(second, 160, a, c)) for a, c in [(0, 200), (None, 0), (None, 2)])
    some = mfma(opcodes[4])
    yield "V_CMPX_EQ_I32_e32 0, $vgpr5, implicit-def $exec, implicit-def $vcc, implicit $exec", some
    if arch == "gfx908":
        read, write = ("$vgpr%d = V_ACCVGPR_READ_B32_e64 $agpr64, implicit $exec",
                       "$agpr64 = V_ACCVGPR_WRITE_B32_e64 $vgpr5, implicit $exec")
        yield from [(write, some), (write, mfma(opcodes[4], a=64, c=200)), (write, read % 5), (read % 100, some),
                    ("$vgpr5 = V_MOV_B32_e32 0, implicit $exec", write),
                    (read % 5, "FLAT_STORE_DWORD $vgpr0_vgpr1, $vgpr5, 0, 0, implicit $exec, implicit $flat_scr")]
        return
    dot = "$vgpr5 = V_DOT4_I32_I8 8, $vgpr%d, 8, $vgpr2, 8, $vgpr%d, 0, 0, 0, implicit $exec"
    yield from ((dot % (1, 3), second) for second in [
        dot % (5, 3), dot % (1, 5), "$vgpr6 = V_MOV_B32_e32 $vgpr5, implicit $exec",
        "$vgpr5 = V_MOV_B32_e32 0, implicit $exec"])
    x = span(22, 2)
    yield mfma(opcodes[6]), f"{x} = V_FMA_F64_e64 0, {x}, 0, {x}, 0, {x}, 0, 0, implicit $mode, implicit $exec"


def fewest_waits(lines, producer, consumer):
    """By trying every path forwards; a path ends after 20 waits."""
    labels = {line.split(":")[0]: number for number, line in enumerate(lines, 1) if line.startswith(".L")}

    def walk(number, waits):
        if number == consumer or waits > 20:
            return waits
        name, argument = (lines[number - 1].split() + ["", ""])[:2]
        if name == "s_endpgm":
            return 99
        waits += int(argument) + 1 if name == "s_nop" else bool(re.fullmatch(r"[a-z]\w+", name))
        following = [labels[argument]] if "branch" in name else []
        return min(walk(after, waits) for after in following + [number + 1] * (name != "s_branch"))
    return walk(producer + 1, 0)


class LintTest(RafterTest):
    def lint(self, *lines, arch="gfx942", status=3):
        (self.scratch / "k.s").write_text("\n".join(lines) + "\n")
        return self.csv("isa", "k.s", "--arch", arch, "--lint", "--strict", status=status)

    def findings_that_llvm_knows(self, *argv):
        done = subprocess.run([RAFTER, "isa", *argv, "--lint", "--strict", "--format", "json"], cwd=self.scratch,
                              capture_output=True, env=self.environment())
        self.assertIn(done.returncode, (0, 3), done.stderr)
        return [row for row in json.loads(done.stdout)["findings"] if row["rule"] not in LATER_THAN_LLVM_22]

    def llvm_findings_in(self, listing):
        (self.scratch / "k.s").write_text(listing)
        return self.findings_that_llvm_knows("k.s")

    def pairs(self, *lines, **options):
        return [tuple(int(row[key]) for key in PAIR) for row in self.lint(*lines, **options)]

    def test_recorded_hazards(self):
        keys = ["arch", "rule", "producer_line", "consumer_line", "required", "present"]
        for name, rows in itertools.groupby(table("expected.csv"), lambda row: row["file"]):
            with self.subTest(name):
                bad = [row for row in rows if row["verdict"] == "bad"]
                found = self.csv("isa", HAZARDS / name, "--lint", status=3 if bad else 0)
                self.assertEqual([[row[key] for key in keys + ["inserts"]] for row in found],
                                 [[row[key] for key in keys + ["llc_inserts"]] for row in bad])
                lines = (HAZARDS / name).read_text().splitlines()
                for row in reversed(found):
                    lines.insert(int(row["consumer_line"]) - 1, row["fix"] if row["inserts"] != "0" else "")
                self.assertEqual(self.lint(*lines, arch=found[0]["arch"] if found else "gfx942", status=0), [])

    def test_recorded_waits_of_every_opcode(self):
        for arch, rows in itertools.groupby(table("waits.csv"), lambda row: row["arch"]):
            lines, expected = [], {}
            for number, row in enumerate(rows):
                for rule, pair in recorded_pairs(row).items():
                    if row[rule]:
                        lines += [f"k{number}_{rule}:", *pair, "s_endpgm"]
                    if row[rule] not in ("", "0"):
                        expected[f"k{number}_{rule}"] = (rule, row[rule], "0")
            found = {row["kernel"]: (row["rule"], row["required"], row["present"])
                     for row in self.lint(*lines, arch=arch)}
            self.assertEqual(found, expected, arch)

    @needs_llvm
    def test_unlike_pairs_need_what_llc_inserts(self):
        for arch in ["gfx908", "gfx90a", "gfx942", "gfx950"]:
            (self.scratch / "k.mir").write_text("".join(
                f"---\nname: k{i}\nbody: |\n  bb.0:\n    {first}\n    {second}\n    S_ENDPGM 0\n...\n"
                for i, (first, second) in enumerate(mir_pairs(arch))))
            listing = llc(arch, self.scratch / "k.mir")
            padding = {name: sum(int(n) + 1 for n in re.findall(r"s_nop (\d+)", body))
                       for name, body in re.findall(r"^(k\d+):(.*?)s_endpgm", listing, re.S | re.M)}
            self.assertEqual(self.llvm_findings_in(listing), [])
            found = self.llvm_findings_in(re.sub(r"s_nop \d+", "", listing))
            self.assertEqual({row["kernel"]: int(row["required"]) for row in found},
                             {name: waits for name, waits in padding.items() if waits}, arch)

    @needs_llvm
    def test_straight_compiler_output_is_clean_until_its_padding_is_removed(self):
        for arch in CALLS:
            with self.subTest(arch):
                (self.scratch / "k.c").write_text(random_kernels(arch, 1, KERNELS, branches=False))
                listing = run(*CLANG, f"-mcpu={arch}", "-S", self.scratch / "k.c", "-o", "-")
                self.assertEqual(self.llvm_findings_in(listing), [])
                run(*CLANG, f"-mcpu={arch}", self.scratch / "k.s", "-o", self.scratch / "k.hsaco")
                self.assertEqual(self.findings_that_llvm_knows("k.hsaco"), [])
                if "s_nop" not in listing or "v_wmma" in listing:
                    continue
                from_text = self.lint(re.sub(r"s_nop \d+", "", listing), arch=arch)
                run(*CLANG, f"-mcpu={arch}", self.scratch / "k.s", "-o", self.scratch / "k.hsaco")
                from_binary = self.csv("isa", "k.hsaco", "--lint", "--strict", status=3)
                keys = ["kernel", "rule", "required", "present", "inserts", "may_be_impossible", "certainty", "group"]
                self.assertEqual(*[[[row[key] for key in keys] for row in rows] for rows in (from_text, from_binary)])

    @needs_llvm
    def test_compiler_output_with_branches_has_findings_only_where_llvm_missed_a_path(self):
        for arch in CALLS:
            (self.scratch / "k.c").write_text(random_kernels(arch, 1, KERNELS))
            lines = run(*CLANG, f"-mcpu={arch}", "-S", self.scratch / "k.c", "-o", "-").splitlines()
            found = [[row[key] for key in PAIR] for row in self.llvm_findings_in("\n".join(lines))]
            for producer, consumer, _, present in found:
                self.assertEqual(fewest_waits(lines, producer, consumer), present, (arch, consumer))
                self.assertTrue(consumer <= producer or any(line.startswith(".L") for line in lines[producer:consumer]))

    @needs_llvm
    def test_llc_pads_a_pair_in_a_row_but_misses_it_when_there_is_also_a_detour(self):
        mfma = ("$vgpr0_vgpr1_vgpr2_vgpr3 = V_MFMA_F32_16X16X16F16_vgprcd_e64 $vgpr8_vgpr9, $vgpr8_vgpr9, 0, 0, 0, 0, "
                "implicit $mode, implicit $exec")
        read, skip = "$vgpr9 = V_MOV_B32_e32 $vgpr0, implicit $exec", "S_CBRANCH_SCC1 %bb.1, implicit $scc"
        listings = []
        # LLVM visits each block once, so it sees the MFMA only by way of the detour.
        for blocks in [[[mfma, read]], [["S_BRANCH %bb.2"], ["S_NOP 7", "S_BRANCH %bb.3"], [mfma, skip], [read]]]:
            body = "".join("\n    ".join([f"  bb.{i}:", *block]) + "\n" for i, block in enumerate(blocks))
            (self.scratch / "k.mir").write_text(f"---\nname: k\nbody: |\n{body}    S_ENDPGM 0\n...\n")
            listings.append(llc("gfx942", self.scratch / "k.mir"))
        self.assertIn("s_nop 6", listings[0])
        self.assertEqual([pair[2:] for pair in self.pairs(listings[1])], [(7, 1)])

    @needs_llvm
    def test_a_binary_gives_offsets(self):
        run(*CLANG, "-mcpu=gfx942", "-c", HAZARDS / "bad_loop_edge.s", "-o", self.scratch / "k.o")
        [row] = self.csv("isa", "k.o", "--lint", status=3)
        self.assertEqual([row[key] for key in ("producer_offset", "consumer_offset", "producer_line", "present")],
                         ["8", "4", "", "3"])

    def test_the_shortest_path_counts_and_is_named(self):
        [row] = self.lint(MFMA, "s_cbranch_scc1 done", "s_nop 7", "done:", STORE)
        self.assertEqual((row["present"], row["may_be_impossible"], row["path"]),
                         ("1", "true", "s_cbranch_scc1 at line 2 taken"))
        done = self.rafter("isa", "k.s", "--arch", "cdna3", "--lint")
        self.assertIn("this path may be impossible", done.stdout)
        [row] = self.lint(MFMA, "s_branch done", "s_nop 7", "done: " + STORE)
        self.assertEqual((row["present"], row["may_be_impossible"]), ("1", "false"))
        self.assertEqual(self.pairs(MFMA, "s_endpgm", STORE, status=0), [])

    def test_numbered_labels(self):
        self.assertEqual(self.pairs("1: s_nop 0", "1:", STORE, MFMA, "s_cbranch_vccz 1b", "s_nop 7", "1: s_endpgm"),
                         [(4, 3, 7, 1)])
        self.assertEqual(self.pairs("1:", MFMA, "s_branch 1f", "s_nop 7", "1:", STORE, "1: s_endpgm"), [(2, 6, 7, 1)])

    def test_what_instructions_read_and_write(self):
        for line, rule in [("ds_write_b32 v20, v1", "mem_read"), ("ds_read_b32 v1, v20", "load_write"),
                           ("buffer_load_dword v1, s[0:3], 0 offen lds", "mem_read"),
                           ("global_atomic_add v1, v20, v21, s[0:1] sc0", "load_write"),
                           ("global_atomic_add v1, v20, s[0:1]", "mem_read"), ("v_add_f32 v9, -|v1|, v9", "valu_read"),
                           ("v_fmac_f32 v1, v20, v21", "valu_read"), ("v_readlane_b32 s0, v[0+1], 0", "valu_read"),
                           ("V_MOV_B32 v3, 0 ; v_mov_b32 v9, v1", "valu_write")]:
            self.assertEqual([row["rule"] for row in self.lint(MFMA, line)], [rule], line)
        self.assertEqual(self.pairs(MFMA, "v_mov_b32 v4, a1 /* v1 */", "v_cmp_eq_u32 vcc, 0, v10", status=0), [])

    def test_a_long_gap_takes_two_nops_and_an_old_spelling_is_known(self):
        [row] = self.lint("v_mfma_f32_32x32x4f16 v[0:31], v[40:41], v[42:43], 0", STORE)
        self.assertEqual((row["required"], row["fix"]), ("19", "s_nop 15; s_nop 2"))

    def test_wmma_needs_a_vector_instruction_between(self):
        first, second = ["v_wmma_f32_16x16x16_f16 v[%d:%d], v[%d:%d], v[16:19], 0" % n
                         for n in [(0, 7, 8, 11), (24, 31, 0, 3)]]
        self.assertEqual([row["fix"] for row in self.lint(first, "s_nop 7", second, arch="gfx1201")], ["v_nop"])
        self.assertEqual(self.lint(first, "v_nop", second, arch="gfx1201", status=0), [])

    def test_what_cannot_be_checked_is_never_called_clean(self):
        for line, words in [("v_mov_b32 v9, v[vgprC]", "by symbols"), ("MY_MACRO 1", "no instruction"),
                            (".long 0xbf800000", "no instruction"), (".rept 4", "assemble the listing"),
                            ("s_branch nowhere", "goes to no instruction"), ("s_nop WAITS", "not a plain number"),
                            ("v_mfma_f32_16x16x32_f16 v[8:11], v[12:15], v[12:15], 0", "not in the table")]:
            (self.scratch / "k.s").write_text(f"{MFMA}\n{line}\n")
            done = self.rafter("isa", "k.s", "--arch", "gfx942", "--lint", status=1)
            self.assertRegex(done.stderr, f"line 2.*{words}")
            self.assertIn("could not be checked", done.stdout)
        self.assertIn("no AMD kernel", self.rafter("isa", ISA / "tile.cubin", "--lint", status=1).stderr)

    def test_a_listing_as_editors_save_it(self):
        path = HAZARDS / "bad_asm_barrier.s"
        for text in ["\ufeff" + path.read_text().replace("\n", "\r\n"), path.read_text().replace("\n", "\r").rstrip(),
                     re.sub("[ \t]", "\xa0", path.read_text())]:
            (self.scratch / "k.s").write_bytes(text.encode())
            found = self.csv("isa", "k.s", "--lint", status=3)
            self.assertEqual([(row["consumer_line"], row["present"]) for row in found],
                             [("18", "3"), ("19", "4"), ("20", "5"), ("21", "6")])
        (self.scratch / "k.s").write_text(path.read_text(), encoding="utf-16")
        self.assertIn("UTF-16", self.rafter("isa", "k.s", "--lint", status=1).stderr)


if __name__ == "__main__":
    unittest.main()
