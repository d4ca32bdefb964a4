#!/usr/bin/env python3
"""Checks capture windows on an H100 or H200. Needs PyTorch; exits with 1 when a target is missed.

Each case is meant to take under two minutes, and every step has a time limit.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from interleaved import STEP_LIMIT_S, Program, step_times
from sample import SAMPLED_KERNELS, Bench, Json, report

ASLEEP, AFTERWARDS, LONGEST_HOLD_S = 1.01, 1.03, 1.0
WINDOWS, SETTLED = 20, 5  # memory is compared from that window on
HOST_GROWTH_MB, GPU_GROWTH_MB = 16, 2
TOP, SHARE_POINTS = 10, 2
CASES = "host_bound", "gpt2", "server", "server_keeping_graphs", "same", "eager_lines", "graph_lines"


def ratio(plain: list[Program], others: list[Program], rounds: int, seconds: float) -> float:
    times = step_times([program for pair in zip(plain, others) for program in pair], rounds, seconds)
    return statistics.median(row[i + 1] / row[i] for row in times for i in range(0, len(row), 2))


def memory_mb(workers: list[int]) -> tuple[float, float]:
    host_kb = sum(int(re.findall(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) for pid in workers)
    used = subprocess.run(["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"],
                          stdout=subprocess.PIPE, check=True, timeout=STEP_LIMIT_S).stdout
    return host_kb / 1000, sum(map(float, used.split()))


class Windows(Bench):
    def start(self, stack: ExitStack, options: list[str], *workload: str) -> Program:
        wrapper = [self.rafter, "profile", *options, "--"] if options else []
        return Program([*wrapper, *self.workload(*workload)], stack)

    def attach_command(self, program: Program, name: str, *options: str) -> list[str]:
        return [self.rafter, "attach", str(program.process.pid), "--force", "--no-roof", "-o", self.path(name),
                *options]

    def attach(self, program: Program, name: str, *options: str) -> None:
        subprocess.run(self.attach_command(program, name, *options), check=True, timeout=STEP_LIMIT_S)

    def window(self, program: Program, name: str, *options: str) -> bool:
        """The steps go on for a second more, so that the end of the window and the detach are timed too."""
        program.ask("go")
        self.attach(program, name, *options)
        time.sleep(1)
        return self.hold(program.ask("stop"), " ".join(options))

    def hold(self, times: Json, what: str) -> bool:
        held_s = times["longest_s"] - times["median_s"]
        return report(held_s < LONGEST_HOLD_S, f"{what}: held up for {held_s:.2f} s at most")

    def analysis(self, name: str, *options: str) -> Json:
        done = subprocess.run([self.rafter, "analyze", self.path(name), *options, "--format", "json"],
                              stdout=subprocess.PIPE, check=True, timeout=STEP_LIMIT_S)
        return dict(json.loads(done.stdout))

    def shares(self, name: str, *options: str) -> dict[str, float]:
        """Of the time, in per cent, the largest first."""
        result, shares = self.analysis(name, *options), dict[str, float]()
        rows = result["groups" if "--by" in options else "kernels"]
        for row in rows:
            shares[row["name"]] = shares.get(row["name"], 0) + 100 * row["total_ns"] / sum(r["total_ns"] for r in rows)
        return dict(sorted(shares.items(), key=lambda item: -item[1]))

    def costs(self, stack: ExitStack, workload: str, pairs: int, rounds: int, seconds: float) -> list[bool]:
        plain, asleep = ([self.start(stack, options, "on_demand.py", workload) for _ in range(pairs)]
                         for options in (list[str](), ["--wait"]))
        for program in plain + asleep:
            program.wait_until_ready()
        before = ratio(plain, asleep, rounds, seconds)
        results = [report(before <= ASLEEP, f"{workload} asleep: {before:.3f} times")]
        results += [self.window(program, workload, "--duration", "1") for program in asleep]
        after = ratio(plain, asleep, rounds, seconds)
        results.append(report(after <= AFTERWARDS, f"{workload} after a window: {after:.3f} times"))
        with subprocess.Popen(self.attach_command(asleep[0], "range", "--capture-range", "api")) as waiting:
            stack.callback(waiting.kill)
            asleep[0].median_s(5)
            results.append(self.hold(asleep[0].ask("range"), "--capture-range api"))
            try:
                waiting.wait(30)
            finally:
                waiting.kill()
        launches = self.query("range", "SELECT count(*) FROM dispatches")[0][0]
        return [*results, report(launches > 0 and launches % 20 == 0, f"{launches} launches in a range of 20 steps")]

    def host_bound(self, stack: ExitStack) -> list[bool]:
        return self.costs(stack, "host_bound", 5, 20, 0.05)

    def gpt2(self, stack: ExitStack) -> list[bool]:
        return self.costs(stack, "gpt2", 1, 8, 0.5)

    def quality(self, name: str) -> tuple[Json, int]:
        """What has to be the same in each window, and the number of launches."""
        kernels = self.analysis(name)["kernels"]
        return {"processes": self.query(name, "SELECT count(*) FROM processes")[0][0],
                "kernels": sorted(kernel["name"] for kernel in kernels),
                "counted": all(kernel["metrics"].get("dram.read", {}).get("overall") is not None
                               for kernel in kernels[:3]),
                "operators": sorted(self.shares(name, "--by", "operator")),
                "lines": sorted(self.shares(name, "--by", "line")),
                "partial": self.query(name, "SELECT value FROM properties WHERE key = 'partial'"),
                }, self.query(name, "SELECT count(*) FROM dispatches")[0][0]

    def server(self, stack: ExitStack, *options: str) -> list[bool]:
        plain = self.start(stack, [], "graph_server.py")
        served = self.start(stack, ["--wait", *options], "graph_server.py")
        plain.read()
        expected = {digest for worker in plain.ask("stop") for digest in worker["hashes"]}
        workers, memory = served.read(), []
        for number in range(WINDOWS):
            self.attach(served, "last" if number else "first", "--duration", "1")
            time.sleep(0.2)
            memory.append(memory_mb(workers))
        ends = served.ask("stop")
        hashes, held_s = {digest for end in ends for digest in end["hashes"]}, max(end["longest_s"] for end in ends)
        host_mb, gpu_mb = (last - settled for last, settled in zip(memory[-1], memory[SETTLED - 1]))
        (first, first_count), (last, last_count) = self.quality("first"), self.quality("last")
        results = [
            report(len(expected) == 1 and hashes == expected, f"{len(hashes | expected)} distinct outputs"),
            report(held_s < LONGEST_HOLD_S, f"the slowest token took {held_s:.2f} s"),
            report(host_mb <= HOST_GROWTH_MB and gpu_mb <= GPU_GROWTH_MB,
                   f"from window {SETTLED} to {WINDOWS}, memory grew by {host_mb:.1f} MB; on the GPU, {gpu_mb:.0f}"),
            report(first == last and last["processes"] == 2 and last["counted"] and not last["partial"]
                   and last_count >= 0.8 * first_count,
                   f"{first_count} launches in the first window and {last_count} in the last; they differ in "
                   f"{[key for key in first if first[key] != last[key]]}; counted: {last['counted']}")]
        if options:
            results.append(report("aten::addmm" in last["operators"] and len(last["lines"]) > 2,
                                  f"in the graph: {last['operators']} at {last['lines']}"))
        return results

    def server_keeping_graphs(self, stack: ExitStack) -> list[bool]:
        return self.server(stack, "--keep-graphs")

    def same(self, stack: ExitStack) -> list[bool]:
        whole = self.start(stack, ["--force", "--no-roof", "-o", self.path("whole")], "on_demand.py", "gpt2")
        whole.read()
        whole.median_s(10)
        whole.process.communicate(timeout=STEP_LIMIT_S)
        asleep = self.start(stack, ["--wait"], "on_demand.py", "gpt2")  # only now, or the GPU would count as shared
        asleep.read()
        results = [self.window(asleep, "window", "--duration", "5")]
        for options in list[str](), ["--by", "operator"]:
            expected, found = self.shares("whole", *options), self.shares("window", *options)
            worst = max(abs(expected.get(name, 0) - found.get(name, 0))
                        for name in list(expected)[:TOP] + list(found)[:TOP])
            results.append(report(worst <= SHARE_POINTS and all(name in found for name in list(expected)[:TOP]),
                                  f"the top {'operators' if options else 'kernels'} differ by {worst:.2f} points"))
        in_window = {kernel["name"]: kernel["verdict"]["bound"] for kernel in self.analysis("window")["kernels"]}
        in_whole = [(kernel["name"], kernel["verdict"]["bound"]) for kernel in self.analysis("whole")["kernels"][:TOP]]
        differing = [(name[:40], bound, in_window.get(name)) for name, bound in in_whole
                     if bound != in_window.get(name) or bound == "unknown"]
        steps = self.analysis("window")["run"].get("steps", {}).get("count", 0)
        return [*results, report(not differing, f"bounds that differ or are unknown: {differing}"),
                report(steps >= 50, f"{steps} steps in the window")]

    def source_lines(self, name: str, least_kernels: int) -> bool:
        done = subprocess.run([self.rafter, "annotate", self.path(name), "-k", "0", "--format", "json"],
                              stdout=subprocess.PIPE, check=True, timeout=STEP_LIMIT_S)
        kernels, sampled = json.loads(done.stdout)["kernels"], len(self.query(name, SAMPLED_KERNELS))
        has_code = any(row.get("text") for kernel in kernels for row in kernel["instructions"])
        return report(sampled >= least_kernels and has_code, f"PC samples of {sampled} kernels; code: {has_code}")

    def eager_lines(self, stack: ExitStack) -> list[bool]:
        """Twice, since the second window comes after a detach."""
        asleep, results = self.start(stack, ["--wait"], "on_demand.py", "gpt2"), []
        asleep.read()
        for name in "lines", "lines_again":
            results += [self.window(asleep, name, "--until-enough", "--duration", "30"),
                        self.source_lines(name, TOP)]
        return results

    def graph_lines(self, stack: ExitStack) -> list[bool]:
        served, results = self.start(stack, ["--wait", "--keep-graphs", "--lines"], "graph_server.py"), []
        served.read()
        for name in "graph_lines", "graph_lines_again":
            self.attach(served, name, "--duration", "5")
            results.append(self.source_lines(name, 3))
        return results


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the recordings are kept")
    parser.add_argument("--rafter", default="build/rafter")
    parser.add_argument("--only", nargs="+", choices=CASES, default=CASES)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    bench, results = Windows(options.rafter, options.folder, 1), []
    for case in options.only:
        try:
            with ExitStack() as stack:
                results += getattr(bench, case)(stack)
        except (OSError, ValueError, IndexError, subprocess.SubprocessError) as failure:
            results.append(report(False, f"{case}: {failure!r}"))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
