import random

from harness import DATA, SHARED, RafterTest, needs_shared
from recordings import counted, launch, write

GATE = ("--fail-if", "time > +5%")


class DiffTest(RafterTest):
    def run_of(self, name, *kernels):
        """Each kernel is (name, mean ns, further counts), launched 50 times with 3 % of jitter."""
        chance = random.Random(name)
        return write(
            self.scratch / name,
            [
                counted(kernel, mean * chance.gauss(1, 0.03), **more)
                for kernel, mean, more in kernels
                for _ in range(50)
            ],
        )

    def test_noise_is_no_change(self):
        kernels = [("a", 1e6, {}), ("b", 2e5, {})]
        result = self.json("diff", self.run_of("1", *kernels), self.run_of("2", *kernels), *GATE)
        self.assertEqual(
            [(kernel["status"], kernel["causes"]) for kernel in result["kernels"]], [("unchanged", [])] * 2
        )
        self.assertFalse(result["rules"][0]["failed"])

    def test_a_slowdown_leads_fails_the_gate_and_has_its_cause(self):
        before = self.run_of("1", ("big", 1e7, {}), ("copy", 2e5, {"read": 8e8}), ("old", 1e4, {}))
        after = self.run_of("2", ("big", 1e7, {}), ("copy", 3e5, {"read": 12e8}), ("new", 1e4, {}))
        result = self.json("diff", before, after, *GATE, status=3)
        self.assertEqual(
            {kernel["name"]: kernel["status"] for kernel in result["kernels"]},
            {"copy": "slower", "big": "unchanged", "old": "vanished", "new": "appeared"},
        )
        self.assertEqual([cause["key"] for cause in result["kernels"][0]["causes"]], ["dram.bytes"])
        self.assertIn("(dram.bytes) 800 MB -> 1.20 GB", self.rafter("diff", before, after).stdout)
        self.rafter("diff", after, before, *GATE)
        self.assertEqual(
            self.rafter("analyze", "-p", before, "-p", after).stdout, self.rafter("diff", before, after).stdout
        )
        (row,) = [row for row in self.csv("diff", before, after, "-b", "dram.read") if row["kernel"] == "copy"]
        self.assertEqual(float(row["change"]), 50)

    def test_a_blurred_count_must_move_far_to_be_a_cause(self):
        before = self.run_of("1", ("copy", 2e5, {"read": 6e8, "flags": 1}))
        for factor, causes in (1.2, []), (2, ["dram.bytes"]):
            after = self.run_of(str(factor), ("copy", 2e5 * factor, {"read": 6e8 * factor, "flags": 1}))
            (kernel,) = self.json("diff", before, after)["kernels"]
            self.assertEqual((kernel["status"], [cause["key"] for cause in kernel["causes"]]), ("slower", causes))

    def test_the_gate_sees_a_new_kernel_in_the_total(self):
        before, after = self.run_of("1", ("a", 1e6, {})), self.run_of("2", ("a", 1e6, {}), ("extra", 2e5, {}))
        self.assertIn("all kernels together", self.rafter("diff", before, after, *GATE, status=3).stdout)

    def test_a_rank_follows_its_kernel_into_the_baseline(self):
        before = self.run_of("1", ("a", 1e6, {}), ("b", 8e5, {}))
        after = self.run_of("2", ("a", 1e6, {}), ("b", 16e5, {}), ("extra", 9e5, {}))

        def statuses(*flags):
            return {k["name"]: k["status"] for k in self.json("diff", before, after, *flags)["kernels"]}

        self.assertEqual(statuses("-k", "0"), {"b": "slower"})
        self.assertEqual(statuses("-k", "0", "--combined"), {"b": "slower"})
        self.assertEqual(statuses("-x", "0", "extra"), {"a": "unchanged"})
        self.assertEqual(statuses("-k", "1", "2"), {"a": "unchanged", "extra": "appeared"})
        self.assertIn("baseline has no kernel", self.rafter("diff", before, after, "-k", "extra", status=2).stderr)
        self.assertIn("new run has no kernel", self.rafter("diff", after, before, "-k", "extra", status=2).stderr)
        self.assertIn("did you mean", self.rafter("diff", before, after, "-k", "exrta", status=2).stderr)
        self.rafter("analyze", "-p", before, "-p", after, "-b", "0", "dram")

    def test_the_total_is_no_surer_than_its_kernels(self):
        before, after = (write(self.scratch / str(ns), [launch("k", ns)]) for ns in (1e6, 1.04e6))
        result = self.json("diff", before, after, "--fail-if", "time > +3%")
        self.assertEqual((result["total"]["noise_ns"], result["total"]["significant"]), (5e4, False))

    def test_causes_need_a_busy_resource_and_own_up_to_estimates(self):
        before = self.run_of("1", ("k", 2e5, {"read": 8e8, "bf16": 1e6, "flags": 1}))
        after = self.run_of("2", ("k", 4e5, {"read": 16e8, "bf16": 2e6, "flags": 1}))
        for flags in [], ["-n", "per_second"]:
            (cause,) = self.json("diff", before, after, *flags)["kernels"][0]["causes"]
            self.assertEqual((cause["key"], cause["new"], cause["unit"]), ("dram.bytes", 16e8, "B"))
            self.assertIn("before and after it", cause["estimate"])
        self.assertIn("~800 MB -> ~1.60 GB", self.rafter("diff", before, after).stdout)

    def test_sizes_that_share_a_shape_hide_no_slowdown(self):
        def steps(name, factor):
            chance = random.Random(name)
            sizes = ([85e3] * 48 + [15e5]) * 20
            return write(self.scratch / name, [launch("gemm", ns * factor * chance.gauss(1, 0.03)) for ns in sizes])

        self.rafter("diff", steps("1", 1), steps("2", 1), "--fail-if", "time > +0%")
        (kernel,) = self.json("diff", "1", steps("3", 1.08), *GATE, status=3)["kernels"]
        self.assertEqual(kernel["status"], "slower")

    def test_an_approximation_is_not_held_against_a_count(self):
        (self.scratch / "m.yaml").write_text(
            "metrics:\n  flops: {unit: FLOP, value: 'first(Counted, guess)'}\n"
            "terms:\n  guess: {value: Guessed, estimate: a guess}\n"
        )
        before = write(self.scratch / "1", [launch("k", 1e6, {"Guessed": 1e9})])
        after = write(self.scratch / "2", [launch("k", 2e6, {"Counted": 2e9})])
        (kernel,) = self.json("diff", before, after, "-b", "flops", "--metrics-file", "m.yaml")["kernels"]
        self.assertEqual(
            ["estimate" in kernel["metrics"]["flops"][side] for side in ("baseline", "new")], [True, False]
        )
        self.assertEqual((kernel["status"], kernel["causes"]), ("slower", []))

    def test_warnings_say_which_run_they_are_about(self):
        partial = write(self.scratch / "1", [launch("a", 1e6)], properties={"partial": "killed"})
        whole = write(self.scratch / "2", [launch("a", 1e6)])
        self.assertIn("the baseline: the recording is partial", self.rafter("diff", partial, whole).stderr)

    def test_rules(self):
        before, after = self.run_of("1", ("a", 1e6, {"matrix": 0.9})), self.run_of("2", ("a", 1e6, {"matrix": 0.7}))
        for rule, status in [
            ("matrix.busy < 80", 3),
            ("matrix.busy < 60%", 0),
            ("matrix.busy < -10", 3),
            ("matrix.busy<=-30%", 0),
            ("time > 5%", 2),
            ("time >> 5", 2),
            ("tiem > +5%", 2),
        ]:
            self.rafter("diff", before, after, "--fail-if", rule, status=status)
        self.assertRegex(
            self.rafter("diff", before, after, "--fail-if", "l2.hit < -1", status=3).stdout,
            r"l2.hit is missing in the new run: \S+ was not collected",
        )

    def test_kernels_match_across_vendors(self):
        amd = write(
            self.scratch / "amd",
            [launch("void ns::scale<float>(float*, int) [clone .kd]", 2e5), launch("Cijk", 1e6)],
            arch="gfx942",
            name="MI300X",
            constants={},
        )
        nvidia = write(self.scratch / "nvidia", [launch("_Z5scaleIfEvPT_l", 1e5), launch("nvjet", 1e6)])
        self.assertEqual(
            [k["status"] for k in self.json("diff", amd, nvidia)["kernels"]], ["faster", "vanished", "appeared"]
        )
        self.assertEqual(
            [k["status"] for k in self.json("diff", amd, nvidia, "--match", "0:0")["kernels"]], ["faster", "unchanged"]
        )
        self.assertIn("no kernel in common", self.rafter("diff", amd, nvidia, "-k", "0", *GATE, status=3).stdout)

    def test_each_planted_fault_is_the_cause_of_its_slowdown(self):
        faults, fixed = DATA / "faults" / "faults-ncu.csv", DATA / "faults" / "fixed-ncu.csv"
        planted = {
            kernel["name"]: {finding["id"] for finding in kernel["verdict"]["findings"]}
            for kernel in self.json("analyze", faults)["kernels"]
            if kernel["verdict"]["findings"]
        }
        changes = {kernel["name"]: kernel for kernel in self.json("diff", fixed, faults, *GATE, status=3)["kernels"]}
        self.assertGreaterEqual(len(planted), 6)
        for name, findings in planted.items():
            self.assertEqual(changes[name]["status"], "slower", name)
            self.assertIn(changes[name]["causes"][0]["finding"], findings)

    @needs_shared
    def test_no_cause_is_invented_for_the_swizzle_pair(self):
        pair = [SHARED / "amd" / "workloads" / f"mi325x-gemm4096-{name}" for name in ("noswizzle", "swizzle")]
        kernels = self.json("diff", *pair, *GATE)["kernels"]
        self.assertEqual([(k["status"], k["causes"]) for k in kernels if k["status"] != "unchanged" or k["causes"]], [])
