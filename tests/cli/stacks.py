"""Checks of Python stacks, for any interpreter, with the mock driver. The program itself writes what `traceback` says
at each launch, and rafter must agree with all of it."""
import json
import textwrap

from test_profile import StandInTest

SAMPLE = 6
PRELUDE = """import atexit, json, sys, threading, time, traceback, gpu
gpu.start(0)
expected = {}
atexit.register(lambda: json.dump(expected, open("expected.json", "w")))
def launch():
    name = str(next(numbers))
    expected[name] = [[f.filename, f.lineno, f.name] for f in traceback.extract_stack()[::-1]]; gpu.queue(name, 1)
numbers = iter(range(10 ** 6))
"""


class StackTest(StandInTest):
    python = None

    def record_script(self, source, *options, env=None):
        return self.rafter("profile", "--no-roof", "--force", "--mode", "trace", *options, "--", self.python,
                           "train.py", env={**self.write_script(source), **(env or {})})

    def stacks(self):
        """By location: the file, line and function of each frame, from the innermost."""
        stacks = {None: []}
        for index, *frame, caller in self.query("""SELECT locations.id, path, line, function, caller FROM locations
                JOIN source_files ON source_files.id = file ORDER BY 1"""):
            stacks[index] = [frame] + stacks[caller]
        return stacks

    def launches(self):
        stacks = self.stacks()
        return [{"name": name, "stack": stacks[stack], "operator": operator, "inputs": inputs, "module": module,
                 "flags": flags} for name, stack, operator, inputs, module, flags in self.query("""
            SELECT kernels.name, stack, operators.text, inputs.text, modules.text, callers.flags FROM dispatches
            JOIN shapes ON shapes.id = shape JOIN kernels ON kernels.id = kernel JOIN callers ON callers.id = caller
            JOIN labels AS operators ON operators.id = operator JOIN labels AS inputs ON inputs.id = callers.inputs
            JOIN labels AS modules ON modules.id = module ORDER BY correlation""")]


class PythonStacks:
    def check(self, text, count):
        done = self.record_script(PRELUDE + textwrap.dedent(text))
        self.assertNotIn("warning", done.stderr)
        expected = json.loads((self.scratch / "expected.json").read_text())
        self.assertEqual(len(expected), count)
        found = {launch["name"]: launch["stack"] for launch in self.launches()}
        for name, stack in expected.items():
            self.assertEqual(found[name][0][2], "queue")
            self.assertEqual(found[name][1:], stack[:255])

    def test_every_kind_of_frame(self):
        """Often enough for the interpreter to specialise its calls."""
        self.check("""
            import asyncio, contextlib, functools
            class Thing:
                def __init__(self): launch()
                def __getitem__(self, index): launch()
                @property
                def size(self): launch()
            def steps():
                launch()
                yield launch()
            def outer():
                yield from steps()
            async def task():
                await asyncio.sleep(0)
                launch()
            @contextlib.contextmanager
            def scope():
                try:
                    yield launch()
                finally:
                    launch()
            def größe(): 大小()
            def 大小(): 𠀀()
            def 𠀀(): launch()
            def body():
                thing = Thing()
                thing[0], thing.size
                list(outer())
                [launch()
                 for _ in range(1)]
                sorted([1], key=lambda _: launch())
                functools.partial(größe)()
                max(1,
                    launch() or 2,
                    3)
                with scope():
                    try:
                        raise KeyError
                    except KeyError:
                        launch()
            for _ in range(30):
                body()
            asyncio.run(task())""", 30 * 12 + 1)

    def test_lines_that_are_far_apart(self):
        self.check("""
            import random
            random.seed(1)
            gaps = ("\\n" * random.choice([1, 2, 3, 130, 300, 5000]) for _ in range(60))
            forms = "launch()", "x = [%s]; launch()" % ("len(''), " * 100), "while launch(\\n\\n): pass"
            exec(compile("".join(gap + random.choice(forms) for gap in gaps), "/far/apart.py", "exec"))""", 60)

    def test_code_whose_address_is_used_again(self):
        self.check("""
            addresses = set()
            for i in range(120):
                text = "\\n" * (i % 3) + f"def f{i % 5}():" + "\\n" * (i % 2) + " launch()"
                code = compile(text, f"/{i % 4}.py", "exec")
                space = {"launch": launch}
                exec(code, space)
                function = space.pop(f"f{i % 5}")
                function()
                addresses.add(id(function.__code__))
                del code, function
            assert len(addresses) < 60""", 120)

    def test_threads_and_deep_recursion(self):
        self.check("""
            def down(depth):
                return down(depth - 1) if depth else launch()
            for depths in (0, 5, 40), (100, 253, 700):
                threads = [threading.Thread(target=down, args=[depth]) for depth in depths]
                for thread in threads: thread.start()
                for thread in threads: thread.join()""", 6)

    def test_a_gap_is_sampled_where_it_is_spent(self):
        self.record_script(PRELUDE + textwrap.dedent("""
            def prepare():
                time.sleep(0.3)  # slow
            for _ in range(3):
                gpu.queue("kernel", 1)
                prepare()  # call
            gpu.queue("kernel", 1)"""))
        stacks = self.stacks()
        ((stack, total_ns),) = self.query(f"""SELECT stack, sum(duration_ns) FROM host_calls
            JOIN callers ON callers.id = caller WHERE kind = {SAMPLE} GROUP BY 1 ORDER BY 2 DESC LIMIT 1""")
        self.assertEqual([frame[1:] for frame in stacks[stack]],
                         [[self.line("slow"), "prepare"], [self.line("call"), "<module>"]])
        self.assertGreater(total_ns, 0.3e9)

    def test_samples_of_a_busy_thread_are_stacks_that_it_had(self):
        """Each function calls only those with its own letter. The frames change many times while one stack is read."""
        chains = "".join(f"def {letter}{i}(): {f'{letter}{i + 1}()' if i < 5 else 'sum(range(20))'}\n"
                         for letter in "abcd" for i in range(6))
        self.record_script(PRELUDE + chains + textwrap.dedent("""
            for _ in range(60):
                gpu.queue("kernel", 1)
                for _ in range(4000):
                    a0()  # a
                    b0()  # b
                    c0()  # c
                    d0()  # d
            gpu.queue("kernel", 1)"""))
        stacks, spliced, total = self.stacks(), 0, 0
        for stack, count in self.query(f"""SELECT stack, count(*) FROM host_calls JOIN callers ON callers.id = caller
                                           WHERE kind = {SAMPLE} GROUP BY 1"""):
            (_, line, _), *inside = stacks[stack][::-1]
            names = [name for *_, name in inside if len(name) == 2]
            letter = self.source.splitlines()[line - 1][-1]
            spliced += count * (names != [f"{letter}{i}" for i in range(len(names))])
            total += count
        self.assertGreater(total, 0)
        self.assertLessEqual(spliced, 5 + total // 20)  # readings may agree by chance

    def test_samples_take_only_a_share_of_the_tables(self):
        """Each thread sleeps under 240 frames that no other has, since one around them is its own."""
        self.record_script(PRELUDE + textwrap.dedent("""
            def down(depth):
                return down(depth - 1) if depth else time.sleep(2)
            def work(i):
                gpu.queue("kernel", 1)
                exec(f"def f{i}(): down(240)\\nf{i}()", {"down": down})
            threads = [threading.Thread(target=work, args=[i]) for i in range(320)]
            for thread in threads: thread.start()
            for thread in threads: thread.join()
            launch()  # last"""))
        self.assertLess(self.query("SELECT count(*) FROM locations")[0][0], 66000)
        self.assertEqual(self.launches()[-1]["stack"][-1][1], self.line("last"))

    def test_sampling_survives_threads_and_code_that_come_and_go(self):
        self.record_script(PRELUDE + textwrap.dedent("""
            def churn():
                gpu.queue("kernel", 1)
                for i in range(150):
                    space = {}
                    exec(f"def f(n): return sum(f(n - 1) for _ in [0]) if n else {i}\\nf(150)", space)
                    space.clear()
            for _ in range(5):
                threads = [threading.Thread(target=churn) for _ in range(3)]
                for thread in threads: thread.start()
                for thread in threads: thread.join()
            def forever():
                while True: gpu.queue("late", 1); time.sleep(0.001)
            threading.Thread(target=forever, daemon=True).start()"""))
        self.assertGreater(self.query(f"SELECT count(*) FROM host_calls WHERE kind = {SAMPLE}")[0][0], 0)
