#!/usr/bin/env python3
"""Checks steps, idle time, callers and their cost on an H100 or H200. Exits with 1 when a target is missed.

It needs PyTorch and Triton; `resnet` also torchvision, and `llama` transformers. Each part is meant to take under two
minutes. Recordings, traces and results stay in the folder, and --again judges those with no GPU.

  planted  Each planted problem leads, on its line. The predicted step is within 20 % of the fixed loop's, which is
           timed with no profiler. The sound loop and the fixed ones get no finding of their own kind.
  unseen   Likewise for the programs of workloads/unseen, whose writer did not know rafter's rules.
  resnet   input at the loader's line; sync at the .item() line; then neither. diff's gate on the step fails.
  llama    launch when eager; when compiled, no advice to use a graph.
  gpt2     99 % of the GPU's time has an operator and a line, and a row of the table of modules. Each operator with
           1 % of the time is within 2 % of torch.profiler. Useful FLOPs are within 1 % of the closed form.
  graph    The same on decoding from a graph.
  cost     On host_bound.py, rafter adds at most a quarter of what torch.profiler adds with stacks and shapes.
  discount In three loops that wait for their launches, a step less the idle time that rafter ascribes to itself is
           within 10 % of the step with no profiler.
"""

import argparse
import json
import os
import re
import signal
import sqlite3
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median
from typing import Any, Iterable

from interleaved import Program, step_times
from sample import WORKLOADS, Json, report

CAUSES = "input", "host", "launch", "sync", "copy", "allocation", "compile"
PREDICTION, LEAST_SHARE, OPERATOR_TIME, FLOPS, SHARE_OF_TORCHS_COST, DISCOUNT = 0.2, 0.99, 0.02, 0.01, 0.25, 0.1
GPT2_STEPS, DECODE_STEPS, COST_ROUNDS, COST_ROUND_S, LAST_TURN_S, TIMEOUT_S = 50, 301, 40, 0.06, 1.0, 150


def gpt2_flops() -> float:
    """The backward pass is twice the forward one, and causal attention is half of the full one."""
    vocabulary, width, layers, batch, length = 50304, 768, 12, 16, 1024
    products = 2 * batch * length * (12 * width**2 * layers + width * vocabulary)
    return GPT2_STEPS * 3 * (products + layers * 2 * batch * length**2 * width)


def decode_flops() -> float:
    width, layers, keys = 1024, 24, 512
    return DECODE_STEPS * layers * (2 * 16 * width**2 + 4 * keys * width)


def operator_times(trace: Path) -> dict[str, float]:
    """In ns. The profiler gives a graph's kernels no operator, so they get those of the same kernels run eagerly."""
    events = [event for event in json.loads(trace.read_text())["traceEvents"] if event.get("ph") == "X"]
    operators = {event["args"].get("External id"): event["name"] for event in events if event.get("cat") == "cpu_op"}
    replays: dict[int, list[Json]] = {event["args"]["correlation"]: [] for event in events
                                      if "GraphLaunch" in event["name"] and "correlation" in event.get("args", {})}
    eager, times = [], defaultdict[str, float](float)
    for event in sorted(events, key=lambda event: event["ts"]):
        if event.get("cat") not in ("kernel", "gpu_memcpy", "gpu_memset"):
            continue
        if event["args"]["correlation"] not in replays:
            operator = operators.get(event["args"].get("External id"), "")
            times[operator] += 1000 * event["dur"]
            eager += [(event["name"], operator)] * (event["cat"] == "kernel")
        elif event["cat"] == "kernel":
            replays[event["args"]["correlation"]].append(event)
    eager_names = [name for name, _ in eager]
    for kernels in replays.values():
        names = [kernel["name"] for kernel in kernels]
        first = next((at for at in range(len(eager)) if eager_names[at:at + len(names)] == names), None)
        if first is None:
            raise RuntimeError(f"{trace}: a replay has other kernels than the eager step")
        for kernel, (_, operator) in zip(kernels, eager[first:]):
            times[operator] += 1000 * kernel["dur"]
    return times


def planted_places(script: str, cause: str) -> list[tuple[str, int]]:
    lines = enumerate((WORKLOADS / script).read_text().splitlines(), 1)
    return [(Path(script).name, number) for number, line in lines if line.endswith(f"# planted: {cause}")]


def causes_found(verdict: Json) -> list[str]:
    return [finding["id"] for finding in verdict["findings"]]


def leads(verdict: Json, cause: str, script: str) -> bool:
    where = verdict["findings"][0].get("where", {}) if verdict["findings"] else {}
    place = Path(where.get("file", "")).name, where.get("line")
    return report(verdict["bound"] == cause and place in planted_places(script, cause),
                  f"{verdict['bound']} at {place[0]}:{place[1]}; planted: {cause}; all: {causes_found(verdict)}")


def predicts(verdict: Json, cause: str, fixed_ns: float) -> bool:
    predicted_ns = next((one["predicted_ns"] for one in verdict["findings"] if one["id"] == cause), float("nan"))
    return report(abs(predicted_ns / fixed_ns - 1) <= PREDICTION, f"  {verdict['judged_ns'] / 1e6:.2f} ms, predicted "
                  f"{predicted_ns / 1e6:.2f} ms, really {fixed_ns / 1e6:.2f} ms")


class Bench:
    def __init__(self, rafter: str, folder: Path, is_again: bool) -> None:
        self.rafter, self.folder, self.is_again = rafter, folder, is_again

    def run(self, name: str, script: str, *args: str, prefix: Iterable[str] = ()) -> dict[str, float]:
        """Gives what the script printed as KEY=NUMBER."""
        log = self.folder / f"{name}.txt"
        if not self.is_again:
            with log.open("w") as out, tempfile.TemporaryDirectory() as cache:
                process = subprocess.Popen([*prefix, sys.executable, str(WORKLOADS / script), *args], stdout=out,
                                           env={**os.environ, "TRITON_CACHE_DIR": cache}, start_new_session=True)
                try:
                    process.wait(TIMEOUT_S)
                finally:
                    if process.poll() is None:
                        os.killpg(process.pid, signal.SIGKILL)
            if process.returncode:
                raise RuntimeError(f"{name} ended with status {process.returncode}")
        return {key: float(value) for key, value in re.findall(r"(\w+)=([\d.]+)", log.read_text())}

    def path(self, name: str) -> str:
        return str(self.folder / f"{name}.rafter")

    def profile(self, name: str, script: str, *args: str, options: Iterable[str] = ()) -> dict[str, float]:
        return self.run(name, script, *args,
                        prefix=[self.rafter, "profile", "--no-roof", "--force", *options, "-o", self.path(name), "--"])

    def under_torch(self, name: str, trace: str, script: str, *args: str) -> dict[str, float]:
        return self.run(name, "under_torch_profiler.py", trace, str(WORKLOADS / script), *args)

    def output(self, command: str, name: str, *options: str) -> str:
        return subprocess.run([self.rafter, command, self.path(name), *options], stdout=subprocess.PIPE, text=True,
                              check=True, timeout=TIMEOUT_S).stdout

    def analyze(self, name: str, *options: str) -> Any:
        return json.loads(self.output("analyze", name, "-b", "time", "--format", "json", *options))

    def window(self, name: str, marked: str) -> list[str]:
        """The options that choose the time of an outermost range."""
        with closing(sqlite3.connect(self.path(name))) as database:
            found = database.execute("""SELECT start_ns - (SELECT min(start_ns) FROM dispatches), duration_ns
                FROM timed_ranges JOIN ranges ON ranges.id = range WHERE name = ?""", [marked]).fetchone()
        if not found:
            raise RuntimeError(f"{name} has no range {marked}")
        return ["--from", f"{max(found[0], 0)}ns", "--to", f"{sum(found)}ns"]

    def planted(self) -> list[bool]:
        def verdict(loop: str) -> Any:
            return self.analyze("planted", *self.window("planted", loop))["run"]["verdict"]
        self.profile("planted", "slow_steps.py")
        plain_ns = self.run("planted-plain", "slow_steps.py", "--only-fixed")
        found = causes_found(verdict("sound"))
        results = [report(not found, f"the sound loop's findings: {found}")]
        for cause in CAUSES:
            slow, fixed_ns = verdict(f"{cause}_planted"), plain_ns[f"{cause}_fixed"]
            found = causes_found(verdict(f"{cause}_fixed"))
            results += [leads(slow, cause, "slow_steps.py"),
                        predicts(slow, cause, fixed_ns),
                        report(cause not in found, f"  the fixed loop's findings: {found}")]
        return results

    def resnet(self) -> list[bool]:
        verdicts = {}
        for mode in "starved", "sync", "fixed":
            print("      ", mode, self.profile(f"resnet-{mode}", "resnet_train.py", mode), flush=True)
            verdicts[mode] = self.analyze(f"resnet-{mode}")["run"]["verdict"]
        gate = subprocess.run([self.rafter, "diff", self.path("resnet-sync"), self.path("resnet-starved"), "--fail-if",
                               "step > +5%"], stdout=subprocess.DEVNULL, timeout=TIMEOUT_S)
        found = causes_found(verdicts["fixed"])
        return [leads(verdicts["starved"], "input", "resnet_train.py"),
                leads(verdicts["sync"], "sync", "resnet_train.py"),
                report(not {"input", "sync"} & set(found), f"the fixed loop's findings: {found}"),
                report(gate.returncode == 3, f"diff's gate on the step ends with status {gate.returncode}")]

    def llama(self) -> list[bool]:
        print("       eager", self.profile("llama-eager", "llama_decode.py", "eager"), flush=True)
        bound = self.analyze("llama-eager")["run"]["verdict"]["bound"]
        is_launch = report(bound == "launch", f"eager: {bound}, expected launch")
        print("       compiled", self.profile("llama-compile", "llama_decode.py", "compile"), flush=True)
        advice = re.findall(r"[^.]*\b(?:as|launches\s+in)\s+a\s+graph[^.]*", self.output("analyze", "llama-compile"))
        return [is_launch, report(not advice, f"compiled: advice to use a graph: {advice}")]

    def callers(self, name: str, flops: float) -> list[bool]:
        def times(by: str, *options: str) -> dict[str, float]:
            return {group["name"]: group["total_ns"] for group in self.analyze(name, "--by", by, *options)["groups"]}
        operators, lines, modules = (times(by, "--steps", "steady") for by in ("operator", "line", "module"))
        total_ns = sum(operators.values())
        shares = {"an operator": 1 - operators.get("(no operator)", 0) / total_ns,
                  "a line": 1 - lines.get("(no line of your code)", 0) / total_ns,
                  "a module": 1 - modules.get("(in no module)", 0) / total_ns}
        results = [report(share >= LEAST_SHARE, f"{share:.2%} of the time has {what}")
                   for what, share in shares.items()]
        groups = self.analyze(name, "--by", "operator")["groups"]
        useful = sum(group.get("useful_flops") or 0 for group in groups)
        results.append(report(abs(useful / flops - 1) <= FLOPS, f"useful FLOPs {useful:.5g}, closed form {flops:.5g}"))
        ours = {group["name"]: group["total_ns"] for group in groups}
        theirs = operator_times(self.folder / f"{name}.json")
        for operator, ns in sorted(theirs.items(), key=lambda item: -item[1]):
            if ns >= sum(theirs.values()) / 100:
                ratio = ours.get(operator or "(no operator)", 0) / ns
                results.append(report(abs(ratio - 1) <= OPERATOR_TIME, f"{operator}: {ratio:.3f} x {ns / 1e6:.2f} ms"))
        return [*results, report(sum(theirs.values()) > 0, "torch.profiler saw kernels")]

    def gpt2(self) -> list[bool]:
        program = "with_rests.py", str(WORKLOADS / "gpt2_train.py"), str(GPT2_STEPS)
        self.under_torch("gpt2-torch", str(self.folder / "gpt2.json"), *program)
        self.profile("gpt2", *program)
        return self.callers("gpt2", gpt2_flops())

    def graph(self) -> list[bool]:
        self.profile("graph", "host_bound.py", "--graph")
        self.under_torch("graph-torch", str(self.folder / "graph.json"), "host_bound.py", "--graph")
        return self.callers("graph", decode_flops())

    def cost(self) -> list[bool]:
        program = [sys.executable, str(WORKLOADS / "on_demand.py"), "host_bound"]
        commands = (program, [self.rafter, "profile", "--no-roof", "--force", "-o", self.path("cost"), "--", *program],
                    [sys.executable, str(WORKLOADS / "under_torch_profiler.py"), "--cost", *program[1:]])
        with ExitStack() as stack:
            programs = [Program(command, stack) for command in commands]
            for each in programs:
                each.wait_until_ready()
            rounds = step_times(programs, COST_ROUNDS, COST_ROUND_S)
            programs[1].process.communicate(timeout=TIMEOUT_S)
        plain, ours, theirs = (1e6 * median(times) for times in zip(*rounds))
        share = median((times[1] - times[0]) / (times[2] - times[0]) for times in rounds)
        return [report(share <= SHARE_OF_TORCHS_COST, f"a step takes {plain:.0f} us, {ours:.0f} under rafter and "
                       f"{theirs:.0f} under torch.profiler; round by round, rafter adds {share:.3f} as much")]

    def time_beside_plain(self, loops: tuple[str, ...]) -> dict[str, float]:
        """Records each loop, and gives its step with no profiler as a share of its step under rafter."""
        commands = []
        for loop in loops:
            program = [sys.executable, str(WORKLOADS / "on_demand.py"), loop]
            commands += [program, [self.rafter, "profile", "--mode", "trace", "--no-roof", "--force", "-o",
                                   self.path(f"discount-{loop}"), "--", *program]]
        with ExitStack() as stack:
            programs = [Program(command, stack) for command in commands]
            for each in programs:
                each.wait_until_ready()
            rounds = step_times(programs, COST_ROUNDS, COST_ROUND_S)
            for each in programs[1::2]:
                each.median_s(LAST_TURN_S)
                each.process.communicate(timeout=TIMEOUT_S)
        return {loop: median(times[2 * i] / times[2 * i + 1] for times in rounds) for i, loop in enumerate(loops)}

    def discount(self) -> list[bool]:
        saved, results = self.folder / "discount.json", []
        if not self.is_again:
            saved.write_text(json.dumps(self.time_beside_plain(("host_bound", "tiny_kernels", "tiny_training"))))
        for loop, plain in json.loads(saved.read_text()).items():
            with closing(sqlite3.connect(self.path(f"discount-{loop}"))) as database:
                span_ns, = database.execute("SELECT max(start_ns) - min(start_ns) FROM dispatches").fetchone()
            run = self.analyze(f"discount-{loop}", "--from", f"{span_ns - int(0.9e9 * LAST_TURN_S)}ns")["run"]
            left = 1 - sum(cause["total_ns"] for cause in run["idle"] if cause["id"] == "profiler") / run["span_ns"]
            results.append(report(abs(left / plain - 1) <= DISCOUNT,
                                  f"{loop}: as a multiple of the plain step, {1 / plain:.3f} under rafter, and "
                                  f"{left / plain:.3f} less the profiler's idle time"))
        return results

    def unseen(self) -> list[bool]:
        results = []
        for path in sorted((WORKLOADS / "unseen").glob("*.py")):
            script, cause = f"unseen/{path.name}", re.findall(r"# planted: (\w+)", path.read_text())[0]
            self.profile(path.stem, script)
            fixed_ns = self.run(f"{path.stem}-fixed", script, "--fixed")["step_ns"]
            slow = self.analyze(path.stem)["run"]["verdict"]
            results += [leads(slow, cause, script), predicts(slow, cause, fixed_ns)]
        return results


def main() -> int:
    parts = "planted", "unseen", "resnet", "llama", "gpt2", "graph", "cost", "discount"
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="where the recordings are kept")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--rafter", default="build/rafter")
    parser.add_argument("--again", action="store_true", help="run no program, and judge what is in the folder")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    bench, results = Bench(options.rafter, options.folder, options.again), []
    for part in options.only:
        print(part, flush=True)
        try:
            results += getattr(bench, part)()
        except (OSError, RuntimeError, KeyError, subprocess.SubprocessError) as error:  # the other parts still run
            results.append(report(False, f"{type(error).__name__}: {error}"))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
