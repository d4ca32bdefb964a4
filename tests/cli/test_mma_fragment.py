"""rafter mma fragment."""
import unittest

from harness import DATA, RafterTest

# Lane 17's elements, as rocWMMA 1.6's own loader gives them when it is run on the CPU.
LOADED = [
    ("gfx942", "matrix_a,16,16,64,f16,row_major",
     "1,8 1,9 1,10 1,11 1,12 1,13 1,14 1,15 1,40 1,41 1,42 1,43 1,44 1,45 1,46 1,47"),
    ("gfx942", "matrix_b,32,32,16,f32,col_major",
     "0,17 1,17 2,17 3,17 8,17 9,17 10,17 11,17"),
    ("gfx942", "accumulator,32,32,16,f32,row_major",
     "0,17 1,17 2,17 3,17 8,17 9,17 10,17 11,17 16,17 17,17 18,17 19,17 24,17 25,17 26,17 27,17"),
    ("gfx942", "matrix_a,16,16,16,f64,col_major",
     "1,2 1,3 1,10 1,11"),
    ("gfx942", "accumulator,16,16,16,f64,col_major",
     "1,1 5,1 9,1 13,1"),
    ("gfx1100", "matrix_a,16,16,16,f16,row_major",
     "1,8 1,9 1,10 1,11 1,12 1,13 1,14 1,15"),
    ("gfx1100", "matrix_b,16,16,32,f16,row_major",
     "8,1 9,1 10,1 11,1 12,1 13,1 14,1 15,1 24,1 25,1 26,1 27,1 28,1 29,1 30,1 31,1"),
    ("gfx1100", "accumulator,16,16,16,f16,col_major",
     "1,1 3,1 5,1 7,1 9,1 11,1 13,1 15,1"),
    ("gfx1201", "matrix_b,16,16,16,i8,col_major",
     "8,1 9,1 10,1 11,1 12,1 13,1 14,1 15,1"),
    ("gfx1201", "accumulator,16,16,16,f32,row_major",
     "8,1 9,1 10,1 11,1 12,1 13,1 14,1 15,1"),
]
# From rocWMMA 2.2.1's load_matrix_sync, run on the CPU: what each bit of the slot, and of the lane, adds to the row and
# the column.
LOADED_BY_2 = [
    ("gfx942", "matrix_a,256,16,16,float16_t,col_major", "1,0 2,0 4,0 8,0 0,1 0,2", "16,0 32,0 64,0 128,0 0,4 0,8"),
    ("gfx942", "matrix_b,16,128,4,float,row_major", "0,1 0,2 0,4", "0,8 0,16 0,32 0,64 1,0 2,0"),
    ("gfx942", "matrix_b,64,32,32,int8_t,col_major", "1,0 2,0 4,0 0,1", "0,2 0,4 0,8 0,16 8,0 16,0"),
    ("gfx942", "matrix_a,16,16,64,float16_t,row_major", "0,1 0,2 0,4 0,8", "1,0 2,0 4,0 8,0 0,16 0,32"),
    ("gfx942", "accumulator,32,64,16,double,col_major", "8,0 16,0 0,1 0,2 1,0", "0,4 0,8 0,16 0,32 2,0 4,0"),
    ("gfx942", "accumulator,256,32,16,float,row_major", "16,0 32,0 0,1 1,0 2,0 4,0 8,0", "0,2 0,4 0,8 0,16 64,0 128,0"),
    ("gfx942", "accumulator,128,128,16,float", "8,0 16,0 0,1 0,2 0,4 1,0 2,0 4,0", "0,8 0,16 0,32 0,64 32,0 64,0"),
    ("gfx1100", "accumulator,32,64,16,float16_t,row_major", "4,0 8,0 16,0 0,1 0,2 1,0", "0,4 0,8 0,16 0,32 2,0"),
    ("gfx1100", "accumulator,16,256,16,float,col_major", "2,0 4,0 8,0 0,1 0,2 0,4 0,8", "0,16 0,32 0,64 0,128 1,0"),
    ("gfx1100", "matrix_a,64,32,32,float16_t,row_major", "0,1 0,2 0,4 0,8 1,0 2,0", "4,0 8,0 16,0 32,0 0,16"),
    ("gfx1201", "accumulator,64,32,16,int32_t,col_major", "4,0 8,0 16,0 0,1 1,0 2,0", "0,2 0,4 0,8 0,16 32,0"),
    ("gfx1201", "matrix_b,16,256,16,int8_t,row_major", "0,1 0,2 0,4 0,8 1,0 2,0 4,0", "0,16 0,32 0,64 0,128 8,0"),
]


def layout_of(by_slot, by_lane):
    def places(steps):
        found = [(0, 0)]
        for down, across in (map(int, step.split(",")) for step in steps.split()):
            found += [(row + down, column + across) for row, column in found]
        return list(enumerate(found))
    return {(lane, slot): (first[0] + at[0], first[1] + at[1])
            for lane, first in places(by_lane) for slot, at in places(by_slot)}


class FragmentTest(RafterTest):
    def elements(self, arch, name, *flags):
        return {(int(row["lane"]), int(row["slot"])): (int(row["row"]), int(row["column"]))
                for row in self.csv("mma", "fragment", "--arch", arch, name, *flags)}

    def operand(self, arch, instruction, matrix):
        return {(int(row["lane"]), (32 * int(row["reg"]) + int(row["bit_lo"])) // int(row["bits"])):
                (int(row["row"]), int(row["col"]))
                for row in self.csv("mma", "layout", "--arch", arch, instruction, "--matrix", matrix)}

    def test_what_rocwmmas_loader_gives(self):
        for arch, name, expected in LOADED:
            found = self.elements(arch, name, "--rocwmma", "1.6", "--lane", "17")
            self.assertEqual(" ".join(f"{row},{column}" for row, column in found.values()), expected, name)

    def test_what_the_loader_of_rocwmma_2_gives(self):
        for arch, name, by_slot, by_lane in LOADED_BY_2:
            self.assertEqual(self.elements(arch, name, "--rocwmma", "2"), layout_of(by_slot, by_lane), (arch, name))

    def test_a_fragment_of_one_mfma_is_its_operand(self):
        for use, matrix, element in [("matrix_a", "A", "half"), ("matrix_b", "B", "half"),
                                     ("accumulator", "D", "float")]:
            self.assertEqual(self.elements("gfx90a", f"{use},16,16,16,{element}"),
                             self.operand("gfx90a", "v_mfma_f32_16x16x16f16", matrix))

    def test_formulas_give_the_table(self):
        for arch, name in [("gfx942", "matrix_a,32,32,64,bfloat16_t"), ("gfx1151", "accumulator,16,16,16,half"),
                           ("sm_80", "ldmatrix.x4.trans"), ("sm_90", "matrix_b,32,8,16,half")]:
            found = self.json("mma", "fragment", "--arch", arch, name, "--rocwmma", "1.6")
            self.assertEqual(len(found["elements"]), found["lanes"] * found["elements_per_lane"])
            for axis, formula in found["formulas"].items():
                self.assertEqual([eval(formula.replace("/", "//"), dict(place)) for place in found["elements"]],
                                 [place[axis] for place in found["elements"]])

    def test_ldmatrix_loads_the_operands_of_mma_sync(self):
        # A is four 8 x 8 matrices, down and then across. B, stored with k as its rows, is two, and needs .trans.
        a = self.elements("sm_80", "ldmatrix.sync.aligned.m8n8.x4.shared.b16")
        self.assertEqual({at: (row + at[1] // 2 % 2 * 8, column + at[1] // 4 * 8) for at, (row, column) in a.items()},
                         self.operand("sm_80", "m16n8k16.f32.f16", "A"))
        b = self.elements("sm_80", "ldmatrix.x2.trans")
        self.assertEqual({at: (row + at[1] // 2 * 8, column) for at, (row, column) in b.items()},
                         self.operand("sm_80", "m16n8k16.f32.f16", "B"))
        self.assertEqual(self.elements("sm_75", "ldmatrix.x1", "--lane", "5"), {(5, 0): (1, 2), (5, 1): (1, 3)})

    def test_wmma_lies_as_in_the_machine_code_of_nvcc(self):
        for line in (DATA / "mma/wmma.txt").read_text().splitlines()[2:]:
            name, *parts, archs = line.split(" | ")
            by_slot, by_lane = ([tuple(map(int, pair.split(","))) for pair in part.split()] for part in parts)
            expected = {(lane, slot): tuple(at[axis] + sum(by_lane[bit][axis] for bit in range(5) if lane >> bit & 1)
                                            for axis in (0, 1))
                        for lane in range(32) for slot, at in enumerate(by_slot)}
            for arch in {archs.split()[0], archs.split()[-1]}:
                self.assertEqual(self.elements(arch, name), expected, (arch, name))
        pasted = "nvcuda::wmma::fragment<wmma::matrix_b, 16, 16, 16, unsigned char, wmma::col_major>"
        self.assertEqual(self.elements("hopper", pasted), self.elements("sm_90", "matrix_b,16,16,16,u8"))

    def test_only_a_gpu_verifies_fragments(self):
        done = self.rafter("mma", "verify", "fragments", "--arch", "sm_90", "--emulate", status=1)
        self.assertIn("only on an NVIDIA GPU", done.stderr)

    def test_a_pasted_type_and_the_way_back(self):
        name = "rocwmma::fragment<rocwmma::matrix_a, 16, 16, 32, rocwmma::float16_t, rocwmma::row_major>"
        self.assertEqual(self.elements("cdna3", name, "--element", "3,10"), {(19, 2): (3, 10)})
        text = self.rafter("mma", "fragment", "--arch", "cdna3", name).stdout
        self.assertRegex(text, r"\n +19 +\[3\]\[8\] +\[3\]\[9\]")

    def test_what_is_not_known_is_refused(self):
        for arch, words, reason in [
                ("gfx942", "matrix_a,16,16,64,half", "give --rocwmma"),
                ("gfx942", "accumulator,32,32,8,float", "give --rocwmma"),
                ("gfx942", "matrix_a,32,32,16,half --rocwmma 2", "needs row_major or col_major"),
                ("gfx942", "accumulator,512,16,16,float --rocwmma 2", "from 16 to 256"),
                ("gfx942", "matrix_a,16,16,8,half", "at least 16"),
                ("gfx942", "matrix_a,16,16,24,half", "powers of two"),
                ("gfx942", "matrix_c,16,16,16,half", "matrix_a, matrix_b or"), ("gfx942", "<>", "a fragment is"),
                ("gfx942", "matrix_a,16,16,16,char", "no type"),
                ("gfx942", "matrix_a,16,16,16,half --slot 4", "0 to 3"),
                ("gfx1100", "matrix_a,32,32,8,half --rocwmma 1.6", "no 32 x 32"),
                ("sm_70", "matrix_a,16,16,16,half", "from sm_75 on"),
                ("sm_75", "matrix_a,16,16,16,nv_bfloat16", "has no matrix_a of bf16"),
                ("sm_90", "accumulator,16,16,32,float", "Its shapes are"),
                ("sm_70", "ldmatrix.x4", "has no ldmatrix"), ("gfx942", "ldmatrix.x4", "has no ldmatrix"),
                ("sm_90", "ldmatrix", "how many"), ("sm_90", "ldmatrix.m16n16.x1.b8", "not .m16n16")]:
            self.assertIn(reason, self.rafter("mma", "fragment", "--arch", arch, *words.split(), status=2).stderr)


if __name__ == "__main__":
    unittest.main()
