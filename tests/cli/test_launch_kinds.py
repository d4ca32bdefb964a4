"""Builds, graphs, partitions, kernels that launch kernels, and programs with a profiler of their own."""
import tarfile

from harness import DATA
from test_profile import GPU_SHARED, ONE_KERNEL, STANDINS, StandInTest, needs_standins

CUBIN = (DATA / "nvidia" / "child_launch.cubin").read_bytes()
ORDINARY = CUBIN.replace(b"LaunchDevice", b"SomethingNew")
PLAIN, CHILD = b"_Z5plainv", b"_Z5childPi"


def section_offset(cubin, name):
    word = lambda at, size=8: int.from_bytes(cubin[at:at + size], "little")  # noqa: E731
    headers = [word(40) + 64 * index for index in range(word(60, 2))]
    names = word(headers[word(62, 2)] + 24)
    return next(word(at + 24) for at in headers if cubin[names + word(at, 4):].startswith(name + b"\0"))


def rebuilt(kernel, mark):
    """The cubin with one byte of one kernel's code changed."""
    at = section_offset(ORDINARY, b".text." + kernel) + 20
    return ORDINARY[:at] + bytes([ORDINARY[at] ^ mark]) + ORDINARY[at + 1:]


@needs_standins
class LaunchKinds(StandInTest):
    def run_modules(self, cubins, text, **settings):
        """Each launch is given its own number of blocks, by which the tests find it."""
        for number, cubin in enumerate(cubins):
            (self.scratch / f"{number}.cubin").write_bytes(cubin)
        return self.profile(f"""start(0); PLAIN, CHILD = {PLAIN!r}, {CHILD!r}
cubins = [open(f'{{number}}.cubin', 'rb').read() for number in range({len(cubins)})]
for cubin in cubins: gpu.driver.standin_load(cubin, len(cubin))
run = lambda module, name, blocks, captured=0: gpu.driver.standin_launch_from(module, name, blocks, captured)
{text}""", "--force", "--mode", "trace", **settings)

    def by_blocks(self, column):
        return dict(self.query(f"SELECT grid_x, {column} FROM dispatches JOIN shapes ON shapes.id = shape"))

    def test_a_build_is_a_kernels_own_code(self):
        self.run_modules([rebuilt(PLAIN, mark) for mark in range(6)], """
for m in (3, 0, 5, 1, 4, 2): run(m, PLAIN, 1 + m); run(m, CHILD, 11 + m); run(m, PLAIN, 21 + m)""")
        builds = self.by_blocks("build")
        self.assertEqual(len({builds[1 + m] for m in range(6)} - {None}), 6)
        self.assertEqual([builds[21 + m] for m in range(6)], [builds[1 + m] for m in range(6)])
        self.assertEqual(len({builds[11 + m] for m in range(6)} - {None}), 1)
        self.run_modules([rebuilt(PLAIN, 4)], "run(0, PLAIN, 1)")
        self.assertEqual(self.by_blocks("build"), {1: builds[5]})

    def test_only_a_kernels_first_launch_pays_for_naming_its_module(self):
        done = self.run_modules([rebuilt(PLAIN, mark) for mark in range(2)], """
for lap in range(5): run(0, PLAIN, 1); run(1, PLAIN, 2); run(1, CHILD, 3); run(0, b'has_no_code', 4)
print(gpu.driver.standin_count_named_launches(), gpu.driver.standin_names_modules())""")
        self.assertEqual(done.stdout, "4 0\n")
        self.assertEqual(self.query("SELECT count(DISTINCT build), count(build) FROM dispatches "
                                    "JOIN shapes ON shapes.id = shape"), [(3, 15)])

    def test_kernels_of_a_graph_keep_their_builds(self):
        self.run_modules([rebuilt(PLAIN, mark) for mark in range(3)], """
run(0, PLAIN, 1); run(1, PLAIN, 2); run(2, CHILD, 3)
run(0, PLAIN, 11, 1); run(1, PLAIN, 12, 1); run(0, CHILD, 13, 1); run(2, PLAIN, 14, 1)
gpu.driver.standin_run_captured()""")
        builds = self.by_blocks("build")
        self.assertEqual([builds[blocks] for blocks in (11, 12, 13, 14)], [builds[1], builds[2], builds[3], None])
        self.assertEqual(self.by_blocks("graph"), {1: 0, 2: 0, 3: 0, 11: 2, 12: 2, 13: 2, 14: 2})
        self.assertEqual(self.by_blocks("correlation"), {1: 1, 2: 2, 3: 3, 11: 8, 12: 8, 13: 8, 14: 8})

    def test_a_copy_has_the_correlation_of_its_call(self):
        self.profile(ONE_KERNEL + "; gpu.driver.standin_copy(0, 64)", "--mode", "trace")
        self.assertEqual(self.query("SELECT correlation FROM copies"), [(2,)])

    def test_copies_between_gpus_are_traced_only_where_there_can_be_any(self):
        copy = ONE_KERNEL + "; gpu.driver.standin_peer_copy(64)"
        hidden = ("os.environ['STANDIN_GPUS'] = '2'; start(1)\n"
                  "while not gpu.driver.standin_traces_peer_copies(): time.sleep(0.01)\n")
        rank = {"OMPI_COMM_WORLD_RANK": "1", "OMPI_COMM_WORLD_SIZE": "2"}
        for text, settings, expected in ((copy, {}, []), (copy, {"STANDIN_GPUS": "2"}, [(3, 64)]),
                                         (copy, rank, [(3, 64)]), (hidden + copy, {}, [(3, 64)])):
            self.profile(text, "--force", "--mode", "trace", "-o", "profile.rafter", env=settings)
            self.assertEqual(self.query("SELECT kind, bytes FROM copies"), expected)

    def test_a_green_context_gives_its_sms(self):
        self.run_modules([ORDINARY], "run(0, PLAIN, 1); gpu.driver.standin_enter_green_context(16); run(0, PLAIN, 2)")
        self.assertEqual(self.by_blocks("sm_count"), {1: None, 2: 16})

    def test_mps_is_named_and_its_share_of_the_sms_is_kept(self):
        done = self.profile("os.environ.update(STANDIN_MPS='1', STANDIN_SMS='66'); " + ONE_KERNEL)
        self.assertRegex(done.stderr, "through MPS.*other clients")
        self.assertEqual(self.query("SELECT flags, sm_count FROM dispatches JOIN shapes ON shapes.id = shape"),
                         [(GPU_SHARED, 66)])

    def test_kernels_that_kernels_launch_are_said_to_be_missing(self):
        cubins = [CUBIN, (DATA / "isa" / "tile.cubin").read_bytes()]
        self.assertRegex(self.run_modules(cubins, "run(0, b'_Z6parentPi', 1)").stderr, "dynamic parallelism.*missing")
        self.assertIn("dynamic parallelism", self.rafter("analyze", "profile.rafter").stderr)
        self.assertNotIn("dynamic parallelism", self.run_modules(cubins, "run(1, b'other', 1)").stderr)
        self.assertNotIn("dynamic parallelism", self.run_modules([ORDINARY], "run(0, PLAIN, 1)").stderr)

    def test_a_profiler_in_the_program_is_told_why_it_sees_nothing(self):
        done = self.rafter("profile", "--no-roof", "--", STANDINS / "rival")
        self.assertEqual(done.stdout, "refused=1\n")
        self.assertRegex(done.stderr, "torch.profiler.*will see no kernels")
        self.assertEqual(list(self.kernels()), ["after"])


class RecordedOnAGpu(StandInTest):
    def replay(self, name):
        with tarfile.open(DATA / "nvidia" / "launch-kinds.tar.xz") as archive:
            archive.extractall(self.scratch)
        self.rafter("profile", "--", "unused", env={"RAFTER_REPLAY": name})

    def test_each_cubin_keeps_one_build_in_graphs_and_after_reloading(self):
        self.replay("builds")
        rows = self.query("SELECT grid_x, build, count(*), sum(graph > 0) FROM dispatches "
                          "JOIN shapes ON shapes.id = shape GROUP BY 1, 2")
        self.assertEqual([(blocks, *counts) for blocks, _, *counts in rows],
                         [(1, 4, 2), (2, 4, 2), (3, 4, 2), (4, 5, 2)])
        self.assertEqual(len({row[1] for row in rows} - {None}), 4)

    def test_an_autotuners_builds_are_kernels_of_their_own(self):
        self.replay("triton")
        builds = [kernel for kernel in self.json("analyze", "profile.rafter")["kernels"] if kernel["name"] == "mm"]
        self.assertEqual(len(builds), 6)
        self.assertEqual(self.query("SELECT count(*) FROM dispatches JOIN shapes ON shapes.id = shape "
                                    "WHERE range > 0 GROUP BY build"), [(1000,)])

    def test_a_green_context_is_judged_by_its_own_sms(self):
        self.replay("green")
        (kernel,) = self.kernels().values()
        self.assertEqual(kernel["verdict"]["bound"], "vector")
        self.assertIn("16 of the 132 SMs", kernel["verdict"]["text"])
        self.assertNotIn("more blocks", kernel["verdict"]["text"])
        self.assert_close(kernel["metrics"]["flops"]["overall"], 4295196672, 0.02)
