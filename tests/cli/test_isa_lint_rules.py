"""rafter isa --lint: the wait states apart from CDNA's matrix unit, and which findings are certain."""
import itertools
import random
import re
import unittest

from harness import RafterTest
from isa_tools import CLANG, ISA, llc, needs_llvm, random_kernels, run

MFMA = "v_mfma_f32_16x16x16_f16 v[0:3], v[8:9], v[10:11], v[0:3]"
OTHER_MFMA = "v_mfma_f32_16x16x16_f16 v[4:7], v[8:9], v[10:11], v[4:7]"
STORE = "global_store_dword v20, v1, s[0:1]"
V = ", implicit $mode, implicit $exec"
DATA, RESOURCE = "$vgpr4_vgpr5_vgpr6_vgpr7", "$sgpr8_sgpr9_sgpr10_sgpr11"
# LLVM's machine IR. Each is tried before each, and they share v4, s4, VCC, EXEC and M0.
INSTRUCTIONS = [
    "$vgpr4 = V_MOV_B32_e32 0" + V,
    "$vgpr9 = V_ADD_F32_e32 $sgpr4, $vgpr4" + V,
    "$vgpr4 = V_RSQ_F32_e32 $vgpr4" + V,
    "$sgpr4 = V_READFIRSTLANE_B32 $vgpr4" + V,
    "$sgpr20 = V_READLANE_B32 $vgpr9, $sgpr4",
    "$vgpr9 = V_WRITELANE_B32 $sgpr20, 0, $vgpr9",
    "V_CMP_EQ_I32_e32 0, $vgpr9, implicit-def $vcc" + V,
    "$sgpr30_sgpr31 = V_CMPX_EQ_I32_e64 0, $vgpr9, implicit-def $exec" + V,
    "$vgpr10, $sgpr4_sgpr5 = V_ADD_CO_U32_e64 $vgpr1, $vgpr2, 0" + V,
    "$vgpr11 = V_CNDMASK_B32_e64 0, $vgpr1, 0, $vgpr2, $sgpr4_sgpr5" + V,
    "$vgpr11 = V_ADDC_U32_e32 $vgpr1, $vgpr2, implicit-def $vcc, implicit $vcc" + V,
    "$vgpr12 = V_DIV_FMAS_F32_e64 0, $vgpr1, 0, $vgpr2, 0, $vgpr3, 0, 0, implicit $vcc" + V,
    "$vgpr9 = V_MOV_B32_dpp $vgpr9, $vgpr4, 0, 15, 15, 0" + V,
    "$vgpr4 = V_MOV_B32_sdwa 0, $vgpr1, 0, 5, 0, 6" + V,
    "$vgpr4 = V_MOV_B32_sdwa 0, $vgpr1, 0, 6, 0, 5" + V,
    "$vgpr4 = V_ADD_I16_e64 8, $vgpr1, 0, $vgpr2, 0, 0" + V,
    "$vgpr4 = V_ADD_I16_e64 4, $vgpr1, 4, $vgpr2, 0, 0" + V,
    f"GLOBAL_STORE_DWORDX4_SADDR $vgpr1, {DATA}, $sgpr4_sgpr5, 0, 0" + V,
    "GLOBAL_STORE_DWORDX2 $vgpr0_vgpr1, $vgpr4_vgpr5, 0, 0" + V,
    f"BUFFER_STORE_DWORDX4_OFFSET {DATA}, {RESOURCE}, 0, 0, 0, 0" + V,
    f"BUFFER_STORE_DWORDX4_OFFSET {DATA}, {RESOURCE}, $sgpr4, 0, 0, 0" + V,
    f"BUFFER_LOAD_DWORD_LDS_OFFSET {RESOURCE}, 0, 0, 0, 0, implicit $m0" + V,
    "$m0 = S_MOV_B32 0",
    "S_SENDMSG 1, implicit $m0" + V,
    "$sgpr21 = S_MOVRELS_B32 $sgpr22, implicit $m0",
    "DS_WRITE_ADDTID_B32 $vgpr1, 0, 0, implicit $m0" + V,
    "S_SETREG_B32 $sgpr22, 1, implicit-def $mode, implicit $mode",
    "$sgpr23 = S_GETREG_B32 1, implicit $mode",
    "$sgpr23 = S_GETREG_B32 2, implicit $mode",
    "S_SETREG_B32 $sgpr22, 3, implicit-def $mode, implicit $mode",
    "S_RFE_B64 $sgpr2_sgpr3",
    "$vgpr4 = V_PK_ADD_U16 8, $vgpr1, 0, $vgpr2, 0, 0, 0, 0, 0" + V,
    "$vgpr4 = V_PK_ADD_U16 0, $vgpr4, 8, $vgpr2, 0, 0, 0, 0, 0" + V,
    "$vgpr4 = V_FMA_MIX_F32 8, $vgpr1, 0, $vgpr2, 0, $vgpr3, 0, 0, 0" + V,
    "$vgpr4 = V_FMA_MIX_F32 0, $vgpr1, 8, $vgpr2, 0, $vgpr3, 0, 0, 0" + V,
    "$vgpr4 = DS_READ_B32_gfx9 $vgpr1, 0, 0" + V,
    "$vgpr4 = DS_READ_U16_D16 $vgpr1, 0, 0, $vgpr4" + V,
    "$vgpr4 = GLOBAL_LOAD_SHORT_D16_HI $vgpr0_vgpr1, 0, 0, $vgpr4" + V,
    "$vgpr4 = V_FMA_MIXHI_F16 0, $vgpr1, 0, $vgpr2, 0, $vgpr3, 0, $vgpr4, 0, 0" + V,
    "$vgpr4 = V_WRITELANE_B32 $sgpr20, 0, $vgpr4",
    "$vgpr4 = V_DOT2_F32_F16 8, $vgpr1, 8, $vgpr2, 8, $vgpr4, 0, 0, 0, 0, 0" + V,
    "S_SET_GPR_IDX_IDX $sgpr22, implicit-def $m0, implicit-def $mode, implicit $m0, implicit $mode",
]
BEFORE_GFX942 = ["$flat_scr_lo = V_READFIRSTLANE_B32 $vgpr1" + V,
                 "$vgpr9 = FLAT_LOAD_DWORD $vgpr0_vgpr1, 0, 0, implicit $flat_scr" + V]
FROM_GFX942 = ["GLOBAL_LOAD_LDS_DWORD $vgpr4_vgpr5, 0, 0, implicit $m0" + V,
               f"BUFFER_LOAD_DWORD_LDS_OFFEN $vgpr4, {RESOURCE}, 0, 0, 0, 0, implicit $m0" + V,
               "$vgpr9 = V_PK_FMAC_F16_e32 $vgpr1, $vgpr2" + V,
               "$vgpr4 = V_CVT_PK_FP8_F32_e64 0, $vgpr1, 0, $vgpr2, $vgpr4, 0" + V]
# With each byte or half of the result in turn.
CONVERSIONS = [f"$vgpr4 = V_CVT_SCALEF32_{name}_e64 {high}, {source}, 0, $vgpr2, {low}, $vgpr3, $vgpr4, 0" + V
               for name, source in [("PK_FP8_F32", "$vgpr1"), ("PK_FP4_F32", "$vgpr1"), ("SR_FP8_BF16", "$vgpr1"),
                                    ("SR_PK_FP4_F32", "$vgpr0_vgpr1")]
               for high, low in [(0, 0), (0, 4), (8, 0)]]
ONLY_GFX908 = ["$vgpr9 = V_MOV_B32_e32 $lds_direct, implicit $m0" + V,
               "$vgpr9 = V_INTERP_MOV_F32 0, 0, 0, implicit $m0" + V,
               "$vgpr4 = DS_ORDERED_COUNT $vgpr1, 0, implicit $m0" + V]
AGPR_MOVES = ["$vgpr30 = V_ACCVGPR_READ_B32_e64 $agpr0" + V, "$agpr0 = V_ACCVGPR_WRITE_B32_e64 0" + V]
# To fill clauses with. The fields are registers.
VECTOR_MEMORY = ["$vgpr{0} = GLOBAL_LOAD_DWORD_SADDR $sgpr0_sgpr1, $vgpr{1}, 0, 0" + V,
                 "$vgpr{0} = FLAT_LOAD_DWORD $vgpr2_vgpr3, 0, 0, implicit $flat_scr" + V,
                 f"$vgpr0_vgpr1 = BUFFER_LOAD_DWORDX2_OFFEN $vgpr{{1}}, {RESOURCE}, 0, 0, 0, 0" + V,
                 f"BUFFER_LOAD_DWORD_LDS_OFFEN $vgpr{{1}}, {RESOURCE}, 0, 0, 0, 0, implicit $m0" + V,
                 "GLOBAL_STORE_DWORD_SADDR $vgpr{0}, $vgpr{1}, $sgpr0_sgpr1, 0, 0" + V,
                 "$vgpr{0} = GLOBAL_ATOMIC_ADD_SADDR_RTN $vgpr{1}, $vgpr4, $sgpr0_sgpr1, 0, 1" + V,
                 "$vgpr{0} = GLOBAL_LOAD_SHORT_D16_SADDR $sgpr0_sgpr1, $vgpr{1}, 0, 0, $vgpr{0}" + V,
                 f"$vgpr{{0}} = BUFFER_LOAD_UBYTE_D16_HI_OFFSET {RESOURCE}, 0, 0, 0, 0, $vgpr{{0}}" + V,
                 f"$vgpr{{0}} = BUFFER_LOAD_FORMAT_D16_X_OFFSET {RESOURCE}, 0, 0, 0, 0" + V]
SCALAR_MEMORY = ["$sgpr{0} = S_LOAD_DWORD_IMM $sgpr2_sgpr3, 0, 0",
                 "$sgpr{0} = S_LOAD_DWORD_SGPR $sgpr20_sgpr21, $sgpr{1}, 0",
                 f"$sgpr{{0}} = S_BUFFER_LOAD_DWORD_IMM {RESOURCE}, 0, 0", "$sgpr0_sgpr1 = S_MEMTIME",
                 "S_STORE_DWORD_IMM $sgpr{0}, $sgpr20_sgpr21, 0, 0", "S_DCACHE_INV"]
LOADS = ["global_load_dword v2, v[0:1], off", "global_load_dword v0, v[4:5], off"]
F64_MFMA = "$vgpr20_vgpr21 = V_MFMA_F64_4X4X4F64_vgprcd_e64 $vgpr22_vgpr23, $vgpr22_vgpr23, 0, 0, 0, 0" + V
F64_RESULT = F64_MFMA.replace("$vgpr20_vgpr21", "$vgpr4_vgpr5")
AGPR_READ = AGPR_MOVES[0].replace("$vgpr30", "$vgpr4")
PERMLANE = "$vgpr4, $vgpr9 = V_PERMLANE32_SWAP_B32_e32 $vgpr4, $vgpr9" + V
# gfx1250: the builtin, the types of A, B and D
WMMAS = [("wmma_f32_16x16x32_f16(0, A, 0, B, 0, D, 0, 0)", "h16", "h16", "f8"),
         ("wmma_f32_16x16x4_f32(0, A, 0, B, 0, D, 0, 0)", "f2", "f2", "f8"),
         ("wmma_i32_16x16x64_iu8(0, A, 0, B, D, 0, 0)", "i8", "i8", "i8"),
         ("wmma_f32_16x16x128_fp8_fp8(A, B, 0, D, 0, 0)", "i16", "i16", "f8"),
         ("wmma_f32_16x16x128_f8f6f4(4, A, 0, B, 0, D)", "i16", "i16", "f8"),
         ("wmma_f32_16x16x128_f8f6f4(4, A, 2, B, 0, D)", "i16", "i16", "f8"),
         ("wmma_scale_f32_16x16x128_f8f6f4(0, A, 0, B, 0, D, 0, 0, 1, 0, 0, 1, 0, 0)", "i16", "i16", "f8"),
         ("swmmac_f32_16x16x64_f16(0, A, 0, B, D, n, 0, 0)", "h16", "h32", "f8"),
         ("swmmac_i32_16x16x128_iu8(0, A, 0, B, D, n, 0, 0)", "i8", "i16", "i8")]


class RulesTest(RafterTest):
    def lint(self, *lines, arch="gfx942", status=3, flags=()):
        (self.scratch / "k.s").write_text("\n".join(lines) + "\n")
        return self.csv("isa", "k.s", "--arch", arch, "--lint", *flags, status=status)

    def compile(self, arch, bodies, xnack):
        (self.scratch / "k.mir").write_text("".join(
            f"---\nname: k{i}\nbody: |\n  bb.0:\n    " + "\n    ".join([*body, "S_ENDPGM 0\n...\n"])
            for i, body in enumerate(bodies)))
        return llc(arch, self.scratch / "k.mir", f"-mattr={xnack}xnack")

    def assert_inserts_the_nops_of(self, listing, arch, nop):
        lines, inserted = [], {}
        for line in listing.splitlines():
            if line.strip() == nop:
                inserted[len(lines) + 1] = inserted.get(len(lines) + 1, 0) + 1
            else:
                lines.append(line)
        found = self.lint(*lines, arch=arch, flags=["--strict"])
        self.assertEqual({int(row["consumer_line"]): int(row["inserts"]) for row in found if row["inserts"] != "0"},
                         inserted, arch)

    @needs_llvm
    def test_clauses_need_the_breaks_that_llc_inserts(self):
        for arch in ["gfx908", "gfx90a", "gfx942", "gfx950"]:
            rng = random.Random(arch)
            bodies = [[rng.choice(choices).format(rng.randrange(12), rng.randrange(12))
                       for _ in range(rng.randint(2, 6))]
                      for choices in [VECTOR_MEMORY, SCALAR_MEMORY, VECTOR_MEMORY + SCALAR_MEMORY] * 150]
            listing = self.compile(arch, bodies, "+")
            self.assertEqual(self.lint(listing, arch=arch, status=0, flags=["--strict"]), [])
            self.assert_inserts_the_nops_of(listing, arch, "s_nop 0")

    @needs_llvm
    def test_a_conflict_that_llc_cannot_see_is_only_possible(self):
        load = "$vgpr%d = GLOBAL_LOAD_DWORD_SADDR $sgpr0_sgpr1, $vgpr%d, 0, 0" + V
        near, far = (self.compile("gfx942", [[load % (1, 0), *[load % (10 + i, 2) for i in range(between)],
                                              load % (0, 2)]], "+") for between in (4, 5))
        self.assertEqual([row["certainty"] for row in self.lint(near.replace("s_nop 0", ""))], ["certain"])
        self.assertNotIn("s_nop", far)
        self.assertEqual([row["certainty"] for row in self.lint(far, status=0)], ["possible"])

    @needs_llvm
    def test_clauses_are_checked_as_the_target_says(self):
        for feature, plain, strict in [(":sramecc+:xnack+", ["certain"], ["certain"]), ("", [], ["possible"]),
                                       (":xnack-", [], [])]:
            (self.scratch / "k.s").write_text("\n".join([f'.amdgcn_target "amdgcn-amd-amdhsa--gfx90a{feature}"',
                                                        ".type k,@function", "k:", *LOADS, "s_endpgm\n"]))
            run(*CLANG, f"-mcpu=gfx90a{feature}", "-c", self.scratch / "k.s", "-o", self.scratch / "k.o")
            for name, (flags, expected) in itertools.product(["k.s", "k.o"], [([], plain), (["--strict"], strict)]):
                found = self.csv("isa", name, "--lint", *flags, status=3 if expected else 0)
                self.assertEqual([(row["rule"], row["fix"], row["certainty"]) for row in found],
                                 [("clause_overwrite", "s_nop 0", certainty) for certainty in expected])

    @needs_llvm
    def test_code_compiled_for_xnack_has_no_certain_hazard(self):
        gather = " + ".join(f"p[p[t * 7 + {i * 999}] * 3L] + p[n * {i * 77}]" for i in range(70))
        (self.scratch / "k.c").write_text(
            random_kernels("gfx942", 2, 4, branches=False) +
            f"KERNEL gather(GLOBAL int *p, int n) {{ int t = __builtin_amdgcn_workitem_id_x(); p[t] = {gather}; }}\n")
        listing = run(*CLANG, "-mcpu=gfx942:xnack+", "-S", self.scratch / "k.c", "-o", "-")
        self.lint(listing, status=0)
        self.assertIn(("clause_overwrite", "certain"),
                      {(row["rule"], row["certainty"]) for row in self.lint(listing.replace("s_nop 0", ""))})

    @needs_llvm
    def test_every_pair_needs_what_llc_inserts(self):
        for arch in ["gfx908", "gfx90a", "gfx942", "gfx950"]:
            own = {"gfx908": ONLY_GFX908 + BEFORE_GFX942, "gfx90a": BEFORE_GFX942, "gfx942": FROM_GFX942,
                   "gfx950": [*FROM_GFX942, *CONVERSIONS, PERMLANE]}[arch]
            pairs = list(itertools.product(INSTRUCTIONS + own, repeat=2))
            pairs += itertools.product(INSTRUCTIONS[:1], AGPR_MOVES if arch == "gfx908" else [F64_MFMA],
                                       [*INSTRUCTIONS, "DS_WRITE_B32_gfx9 $vgpr4, $vgpr1, 0, 0" + V])
            pairs += itertools.product([AGPR_READ if arch == "gfx908" else F64_RESULT], INSTRUCTIONS)
            listing = self.compile(arch, pairs, "-")
            padding = {name: sum(int(n) + 1 for n in re.findall(r"s_nop (\d+)", body))
                       for name, body in re.findall(r"^(k\d+):(.*?)s_endpgm", listing, re.S | re.M)}
            later = self.lint(listing, arch=arch, status=3 if arch in ("gfx942", "gfx950") else 0, flags=["--strict"])
            self.assertLessEqual({row["rule"] for row in later}, {"buffer_store_overwrite"})
            padding.update((row["kernel"], padding[row["kernel"]] + 1) for row in later)
            found = {row["kernel"]: int(row["inserts"])
                     for row in self.lint(re.sub(r"s_nop \d+", "", listing), arch=arch, flags=["--strict"])}
            self.assertEqual([(pairs[int(name[1:])], waits, found.get(name, 0)) for name, waits in padding.items()
                              if waits != found.get(name, 0)], [], arch)

    @needs_llvm
    def test_gfx1250_needs_the_nops_that_clang_inserts(self):
        source = "".join(f"typedef {element} {letter}{n} __attribute__((ext_vector_type({n})));\n"
                         for letter, element in [("h", "_Float16"), ("f", "float"), ("i", "int")]
                         for n in (2, 8, 16, 32))
        uses = ["D += D", "D = __builtin_amdgcn_%s; D[0] = D[0] * n", "h16 r = 0; __builtin_memcpy(&r, &D, 32); "
                "*(f8 *)p = __builtin_amdgcn_wmma_f32_16x16x32_f16(0, r, 0, r, 0, (f8)0, 0, 0)"]
        for number, ((call, a, b, d), use) in enumerate(itertools.product(WMMAS, uses)):
            source += (f"__attribute__((amdgpu_kernel)) void k{number}("
                       "__attribute__((address_space(1))) i32 *q, int n) {"
                       f"void *p = (void *)(q + __builtin_amdgcn_workitem_id_x() * 4); {a} A = *({a} *)p; "
                       f"{b} B = (({b} *)p)[2]; {d} D = (({d} *)p)[12]; D = __builtin_amdgcn_{call}; "
                       f"{use.replace('%s', call)}; (({d} *)p)[12] = D; }}\n")
        (self.scratch / "k.c").write_text(source)
        listing = run(*CLANG, "-mcpu=gfx1250", "-S", self.scratch / "k.c", "-o", "-")
        self.assertEqual(self.lint(listing, arch="gfx1250", status=0), [])
        self.assert_inserts_the_nops_of(re.sub(".*s_delay_alu.*\n", "", listing), "gfx1250", "v_nop")

    def test_gfx1250(self):
        [row] = self.csv("isa", ISA / "gfx1250-wmma.s", "--lint", status=3)
        self.assertEqual((row["rule"], row["consumer_line"], row["fix"]), ("wmma_valu", "5", "; ".join(["v_nop"] * 4)))
        wmma = "v_wmma_f32_16x16x32_bf16 v[16:23], v[0:7], v[8:15], v[16:23]"
        [row] = self.lint(wmma, "v_dual_mov_b32 v30, v31 :: v_dual_mov_b32 v9, v32", arch="gfx1250")
        self.assertEqual(row["rule"], "wmma_input_overwrite")
        # After this, v16 is another register.
        self.assertEqual(self.lint(wmma, "s_set_vgpr_msb 1", "v_mov_b32 v30, v16", arch="gfx1250", status=1), [])

    def test_a_transcendental_result_needs_one_wait(self):
        [row] = self.csv("isa", ISA / "trans-forwarding.s", "--lint", status=3)
        self.assertEqual((row["rule"], row["consumer_line"], row["fix"]), ("trans_result", "5", "s_nop 0"))

    def test_a_mixed_accumulator_is_possible_while_llvm_does_not_pad_it(self):
        [row] = self.csv("isa", ISA / "mixed-mfma-accumulator.s", "--lint")
        # The CDNA 4 guide's figure for an overlapping C after four passes, which llc writes as s_nop 5.
        self.assertEqual((row["rule"], row["certainty"], row["required"]), ("mfma_c_mixed", "possible", "6"))

    def test_only_a_certain_hazard_fails_unless_strict(self):
        for doubt, lines in [
                ("", [MFMA, "s_waitcnt lgkmcnt(0)", "s_barrier", STORE]),
                ("", [MFMA, "s_cbranch_scc1 done", "v_mov_b32 v30, 0", "done:", STORE]),
                ("", ["top:", STORE, MFMA, "s_cbranch_scc1 top", "s_endpgm"]),
                ("", ["top:", MFMA, "s_cbranch_scc1 top", STORE]),
                ("", ["v_cmp_eq_u32 vcc, 0, v1", "v_add_u32 v2, vcc_lo, v2"]),
                ("", ["v_mov_b32 v1, 0", "v_add_f32 v2, v1, v3 row_shr:1"]),
                ("an MFMA in between", [MFMA, OTHER_MFMA, STORE]),
                ("a branch", [MFMA, "s_cbranch_scc1 done", STORE, "done: s_endpgm"]),
                ("a branch", [MFMA, "s_cbranch_scc1 done", "s_nop 5", "done:", STORE]),
                ("a branch", [MFMA, *[f"s_cbranch_scc1 L{i}\nL{i}:" for i in range(5)], STORE]),
                ("a scalar instruction", ["v_readlane_b32 s4, v1, 0", "s_and_b32 s4, s4, 15", "v_add_u32 v2, s4, v2"])]:
            with self.subTest(lines):
                [row] = self.lint(*lines, status=0 if doubt else 3)
                self.assertEqual(row["certainty"], "possible" if doubt else "certain")
                self.assertEqual(bool(row["doubt"]), bool(doubt))
                self.assertIn(doubt, row["doubt"])
                self.assertEqual(self.lint(*lines, flags=["--strict"]), [row])

    def test_what_only_llvm_pads_is_left_to_strict(self):
        for lines in [["v_rcp_f32 v1, v2", "buffer_load_dword v1, s[0:3], 0 offen lds"],
                      ["v_rcp_f32 v1, v2", "v_cvt_pk_fp8_f32 v1, v3, v4"],
                      ["v_fma_mixhi_f16 v1, v2, v3, v4 op_sel_hi:[1,0,0]", "v_mov_b32 v5, v1"],
                      ['.amdgcn_target "amdgcn-amd-amdhsa--gfx942:xnack+"', LOADS[0],
                       "global_load_short_d16 v3, v[0:1], off"],
                      ["v_cmp_eq_u32 vcc, 0, v1", "v_addc_co_u32 v2, vcc, 0, v2, vcc"],
                      ["v_mov_b32 v3, 0", "v_add_f32 v2, v1, v3 row_shr:1"],
                      ["v_pk_add_f16 v1, v2, v3", "v_mov_b32 v4, v1"],
                      ["buffer_store_dwordx4 v[4:7], off, s[0:3], s8", "v_mov_b32 v7, 0"],
                      ["s_mov_b32 m0, s4", "buffer_load_dword v1, s[0:3], 0 offen lds"]]:
            self.assertEqual(self.lint(*lines, status=0), [])
            self.assertEqual([row["certainty"] for row in self.lint(*lines, flags=["--strict"])], ["possible"])

    def test_a_certain_hazard_stays_so_where_llvm_sees_a_second(self):
        lines = ["v_mfma_f64_4x4x4_4b_f64 v[4:5], v[0:1], v[0:1], 0", "global_load_short_d16 v4, v[0:1], off"]
        for flags in ([], ["--strict"]):
            [row] = self.lint(*lines, flags=flags)
            self.assertEqual((row["rule"], row["certainty"]), ("load_write", "certain"))

    def test_repeats_are_shown_once_and_all_listed_in_csv(self):
        lines = [MFMA, STORE, STORE, "s_nop 7", MFMA, "s_nop 1", STORE, "v_exp_f32 v30, v31", "v_mov_b32 v32, v30"]
        self.assertEqual([row["group"] for row in self.lint(*lines)], ["0", "0", "0", "3"])
        text = self.rafter("isa", "k.s", "--arch", "gfx942", "--lint", status=3).stdout
        self.assertEqual(text.count("[mem_read]"), 1)
        self.assertIn("2 more; wait states to add: 5 before line 7\n", text)
        self.assertIn("4 certain, 0 possible", text)

    def test_scalar_registers_named_by_symbols_are_not_called_clean(self):
        self.assertEqual(self.lint("v_readfirstlane_b32 s[sgprBase], v0", STORE, status=1), [])
        [row] = self.lint("v_readfirstlane_b32 s[0+1], v0", "s_mov_b32 s[sgprSize], 0", STORE)
        self.assertEqual((row["rule"], row["fix"]), ("sgpr_then_memory", "s_nop 3"))


if __name__ == "__main__":
    unittest.main()
