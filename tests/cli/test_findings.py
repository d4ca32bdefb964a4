"""Findings, places and FLOPs by type, on real recordings with PC samples (tests/data/faults/README.md)."""

import importlib.util
import sqlite3
from contextlib import closing

import test_profile
from harness import DATA, SOURCE, RafterTest
from isa_tools import ISA

spec = importlib.util.spec_from_file_location("faults", SOURCE / "bench" / "faults.py")
benchmark = importlib.util.module_from_spec(spec)
spec.loader.exec_module(benchmark)
PLANTED = benchmark.planted_faults()
# Its twin is only 1.1 times faster: other blocks keep memory busy while one thread sums.
HARMLESS = "normalize_rows"


class Suite(RafterTest):
    def recording(self, script="", name="suite"):
        folder = SOURCE / "examples" if name == "suite" else DATA
        path = self.unpack(folder / "faults" / f"{name}.rafter.xz")
        with closing(sqlite3.connect(path)) as database:
            database.executescript(script)
        return path

    def kernels(self, *flags, script="", name="suite"):
        found = self.json("analyze", self.recording(script, name), "-b", "time", *flags)["kernels"]
        return {benchmark.plain_name(kernel): kernel for kernel in found}

    def test_each_fault_leads_on_its_line_and_no_twin_is_accused(self):
        kernels = self.kernels()
        self.assertEqual(len(PLANTED), 35)
        for name, fault in PLANTED.items():
            with self.subTest(name):
                findings = kernels[name]["verdict"]["findings"]
                self.assertEqual([each["id"] for each in findings], [] if name == HARMLESS else [fault.finding])
                self.assertTrue(name == HARMLESS or benchmark.place_of(findings[0]) in fault.places)
                self.assertEqual(kernels[f"sound_{name}"]["verdict"]["findings"], [])

    def test_lanes_that_may_be_a_neighbours_are_no_evidence_of_divergence(self):
        kernels = self.kernels(script=f"UPDATE dispatches SET flags = flags | {test_profile.BLURRED}")
        found = {each["id"] for kernel in kernels.values() for each in kernel["verdict"]["findings"]}
        self.assertEqual(found & {"divergence", "double_precision"}, {"double_precision"})

    def test_the_kernels_that_were_written_without_the_rules(self):
        for suite, remainder_line in ("unseen", 419), ("second", 416):  # where the compiler's line table puts it
            kernels = self.kernels(name=suite)
            faults = benchmark.independent_faults(benchmark.INDEPENDENT / f"{suite}.cu")
            faults["minhash"].places.add((f"{suite}.cu", remainder_line))
            self.assertEqual(len(faults), 12)
            for name, fault in faults.items():
                with self.subTest(suite=suite, kernel=name):
                    finding, *others = kernels[name]["verdict"]["findings"]
                    self.assertEqual((finding["id"], others), (fault.finding, []))
                    self.assertIn(benchmark.place_of(finding), fault.places)
                    self.assertEqual(kernels[f"sound_{name}"]["verdict"]["findings"], [])

    def test_a_run_that_missed_its_turns_names_nothing_wrongly(self):
        further = "name LIKE 'l1tex%' OR name LIKE '%thread_inst%'"
        without_further = f"DELETE FROM counter_chunks WHERE counter IN (SELECT id FROM counters WHERE {further});"
        without_samples = "DELETE FROM pc_samples;"
        for script, least in [
            (without_further, 28),
            (without_samples, 10),
            (without_further + without_samples, 4),
            ("DELETE FROM counter_chunks;", 8),
        ]:
            found = {
                (name, finding["id"])
                for name, kernel in self.kernels(script=script).items()
                for finding in kernel["verdict"]["findings"]
            }
            with self.subTest(script):
                self.assertEqual(found - {(name, fault.finding) for name, fault in PLANTED.items()}, set())
                self.assertGreaterEqual(len(found), least)

    def test_with_no_finding_the_verdict_gives_the_leading_stall(self):
        verdict = self.kernels("-k", "sound::sum_columns")["sound_sum_columns"]["verdict"]
        (place,) = PLANTED["sum_columns"].places
        self.assertEqual((benchmark.place_of(verdict), verdict["instruction"]["text"]), (place, "LDG.U16"))
        self.assertRegex(verdict["text"], r'leading stall is "global or local memory", with \d\d\.\d %.* LDG.U16 at')
        self.assertNotIn("loads in flight", verdict["text"])

    def test_text_shows_the_line_and_without_samples_how_to_get_it(self):
        keep = "UPDATE source_files SET text = '" + 14 * "\n" + "  out[i] = <it>;'"
        text = self.rafter("analyze", self.recording(keep), "-k", "^scale_matrix").stdout
        self.assertRegex(text, r"uncoalesced.cu:15(.|\n)*\n +15 \| out\[i\] = <it>;\n")
        self.assertNotIn("Without PC samples", text)
        text = self.rafter("analyze", self.recording("DELETE FROM pc_samples")).stdout
        self.assertEqual(text.count("Without PC samples"), 1)

    def test_flops_have_their_types(self):
        kernels = self.kernels("-b", "flops")
        for name, key, expected, bound in [
            ("sound_small_tiles", "flops.matrix.f16", 2 * 4096**3, 0.05),  # wgmma
            ("small_tiles", "flops.matrix.f16", 2 * 4096**3, 0.05),  # mma.sync
            ("sound_multiply", "flops.matrix.f16", 2 * 2048**3, 0.05),
            ("multiply", "flops.vector.f16", 2 * 2048**3, 0.1),
            ("damp", "flops.vector.f64", 2 * 32 * 2**25, 0.1),
            ("sound_damp", "flops.vector.f32", 2 * 32 * 2**25, 0.1),
            ("distances", "flops.vector.f32", 2 * 512 * 2048**2, 0.1),  # only additions
            ("refine", "flops.vector.f32", 3 * (7 * 16 + 1024) * 2**19, 0.1),  # an eighth of the lanes
        ]:
            with self.subTest(name):
                self.assert_close(kernels[name]["metrics"][key]["overall"], expected, bound)
                self.assert_close(kernels[name]["metrics"]["flops"]["overall"], expected, bound)
        self.assertIn("of f16 matrix work", kernels["sound_small_tiles"]["verdict"]["text"])

    def test_a_vector_rate_is_given_only_when_the_lanes_are_known_to_be_full(self):
        kernels = self.kernels()
        self.assertIn("of f32 vector work", kernels["sound_advance"]["verdict"]["text"])
        self.assertNotIn("FLOP/s", str(kernels["advance"]["verdict"]))
        lanes = "DELETE FROM counter_chunks WHERE counter IN (SELECT id FROM counters WHERE name LIKE '%thread_inst%')"
        self.assertNotIn("FLOP/s", str(self.kernels(script=lanes)["sound_advance"]["verdict"]))

    def test_diff_names_the_finding_and_its_line(self):
        path = self.recording()
        kernels = self.kernels()
        pair = ":".join(str(kernels[name]["rank"]) for name in ("sound_bucket_sum", "bucket_sum"))
        changed = self.json("diff", path, path, "--match", pair)["kernels"]
        (slower,) = [kernel for kernel in changed if kernel["status"] == "slower"]
        cause = slower["causes"][0]
        self.assertEqual(cause["finding"], "integer_division")
        self.assertIn(benchmark.place_of(cause), PLANTED["bucket_sum"].places)


@test_profile.needs_standins
class WithoutSamples(test_profile.StandInTest):
    def test_the_code_gives_the_type_of_matrix_work(self):
        """`tile` has FP16 mma.sync. The stand-in's H100 runs at 1.5 GHz, with its tensor cores 60 % busy here."""
        self.profile(f"""
            start(0)
            code = open({str(ISA / 'tile.cubin')!r}, 'rb').read()
            gpu.driver.activity_load_module(code, len(code))
            for name in 'tile', 'unseen':
                launch(name, 50000, matrix=60)
            wait()
            """)
        kernels = self.kernels()
        typed, untyped = kernels["tile"], kernels["unseen"]
        self.assert_close(typed["metrics"]["flops.matrix.f16"]["overall"], 2 / 3 * 0.6 * 75e6 * 132 * 4096, 0.02)
        self.assertEqual(typed["metrics"]["flops.matrix.tf32"]["overall"], 0)
        self.assertIn("of f16 matrix work", typed["verdict"]["text"])
        self.assertIn("missing", untyped["metrics"]["flops.matrix.f16"])
        self.assertIn("16 bits", untyped["metrics"]["flops.matrix"]["estimate"])
        self.assertNotIn("FLOP", str(untyped["verdict"]))

    def test_each_type_of_warpgroup_work_has_its_own_rate(self):
        """NVIDIA's H100 white paper gives TF32 half the rate of 16 bits, and FP8 and INT8 twice."""
        rates = {"bf16": 4096, "tf32": 2048, "f8": 8192, "i8": 8192}
        self.profile(f"""
            start(0)
            code = open({str(DATA / 'lines' / 'one_type.cubin')!r}, 'rb').read()
            gpu.driver.activity_load_module(code, len(code))
            for name in {list(rates)}:
                launch(name, 50000, matrix=90)
            wait()
            """)
        for name, kernel in self.kernels().items():
            total = kernel["metrics"]["ops.matrix.i8" if name == "i8" else "flops.matrix"]["overall"]
            self.assert_close(total, 0.9 * 75e6 * 132 * rates.pop(name), 0.02)
            self.assertIn(f"of {name} matrix work", kernel["verdict"]["text"])
        self.assertEqual(rates, {})
