#!/usr/bin/env python3
"""Holds `rafter profile --mode exact` to its targets on an H100 or H200. Needs PyTorch, nvcc and ncu; exits with 1
when one is missed."""
import argparse
import csv
import json
import re
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import Any

Json = dict[str, Any]

# The launches of known_kernels.py, in order, with the FLOPs that cuBLAS runs for them on the tensor cores.
KNOWN = {"bf16 8x8x8": 65_536, "fp16 8192^3": 1_116_691_496_960, "bf16 8192^3": 1_116_691_496_960,
         "bf16 16x8192x8192": 2_147_483_648, "fp32 2048^3": 0, "fp64 2048^3": 17_179_869_184, "add 2^28": 0}
PERCENT_FROM_NCU = {"instructions": 0.1, "flops.matrix": 0.1, "flops.vector": 0.1, "dram.read": 3, "dram.write": 3}
LARGE_BYTES = 100e6
GUARD = "sm__inst_executed_pipe_tensor_op_imma.sum"  # only saves rafter passes, so ncu is spared it

# gpt2_train.py. A product costs twice as much backward as forward, and causal attention does half of its square.
STEPS, VOCAB, WIDTH, LAYERS, BATCH, LENGTH = 100, 50304, 768, 12, 16, 1024
STEP_FLOPS = 6 * BATCH * LENGTH * (LAYERS * (12 * WIDTH**2 + LENGTH * WIDTH) + VOCAB * WIDTH)
DETERMINISTIC = """import hashlib, os, runpy, sys, torch
os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"
torch.use_deterministic_algorithms(True)
sys.argv.pop(0)
weights = torch.cat([p.detach().flatten() for p in runpy.run_path(sys.argv[0])["model"].parameters()])
print(hashlib.sha256(weights.view(torch.int16).cpu().numpy()).hexdigest())"""

# awkward.cu: the mean blocks of each chain<N> that can be counted. A block has 256 threads.
CHAIN_BLOCKS = {1: 1024, 2: 1024, 3: 1024, 4: 64, 5: 20.5, 6: 1024, 7: 1024}
LAUNCHES = """SELECT kernels.name, grid_x, grid_y, grid_z, block_x, block_y, block_z, registers, shared_bytes, stream,
    ranges.name, count(*) FROM dispatches JOIN shapes ON shapes.id = shape JOIN kernels ON kernels.id = kernel
    LEFT JOIN ranges ON ranges.id = range GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11"""
COPIES = "SELECT kind, bytes, count(*) FROM copies GROUP BY 1, 2"


def query(recording: Path, statement: str) -> list[Any]:
    with closing(sqlite3.connect(recording)) as database:
        return database.execute(statement).fetchall()


def loss_of(output: str) -> float:
    return float(re.findall(r"loss=(\S+)", output)[0])


class Bench:
    def __init__(self, rafter: str, workloads: Path, folder: Path, repeats: int) -> None:
        self.rafter, self.workloads, self.folder, self.repeats = rafter, workloads, folder, repeats
        self.missed = 0

    def check(self, is_met: bool, text: str) -> None:
        self.missed += not is_met
        print(f"{'ok    ' if is_met else 'MISSED'} {text}", flush=True)

    def run(self, *command: object) -> tuple[float, str]:
        start = time.perf_counter()
        output = subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout
        return time.perf_counter() - start, output

    def exact(self, recording: Path, *options: str) -> list[object]:
        return [self.rafter, "profile", "--mode", "exact", "--no-roof", "--force", "-o", recording, *options, "--"]

    def ncu(self, recording: Path, export: Path, *options: str) -> list[object]:
        """For the same counters as the recording has."""
        counters = [name for name, in query(recording, "SELECT name FROM counters")
                    if "nvml__" not in name and name != GUARD]
        return ["ncu", "--clock-control", "none", "--cache-control", "none", "--metrics", ",".join(counters), "--csv",
                "--page", "raw", "--print-units", "base", "--log-file", export, *options]

    def metrics(self, path: Path, *options: object) -> list[Json]:
        command = [self.rafter, "analyze", str(path), "--format", "json", *map(str, options)]
        kernels: list[Json] = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["kernels"]
        return kernels

    def compare_with_trace(self, recording: Path, *program: object) -> None:
        traced = recording.with_suffix(".trace.rafter")
        self.run(self.rafter, "profile", "--mode", "trace", "--no-roof", "--force", "-o", traced, "--", *program)
        for name, statement in (("launches", LAUNCHES), ("copies", COPIES)):
            ours, theirs = set(query(recording, statement)), set(query(traced, statement))
            self.check(ours == theirs, f"{recording.stem}: {sum(row[-1] for row in ours):,} {name} as in a trace, "
                                       f"with {len(ours ^ theirs)} kinds differing")

    def check_coverage(self, recording: Path) -> None:
        kernels = self.metrics(recording)
        counted_ns = sum(kernel["total_ns"] / kernel["dispatches"] * min(kernel["metrics"][key].get("dispatches", 0)
                         for key in ("flops.matrix", "flops.vector", "dram.read")) for kernel in kernels)
        share = counted_ns / sum(kernel["total_ns"] for kernel in kernels)
        self.check(share >= 0.99, f"launches with {100 * share:.2f} % of the GPU time have FLOPs and bytes")

    def known(self) -> None:
        program = [sys.executable, self.workloads / "known_kernels.py"]
        ours, theirs = self.folder / "known.rafter", self.folder / "known-ncu.csv"
        self.run(*self.exact(ours, "-b", "roofline"), *program)
        self.run(*self.ncu(ours, theirs, "--profile-from-start", "off"), *program)
        first = sum(kernel["dispatches"] for kernel in self.metrics(ours)) - len(KNOWN)
        for number, (name, flops) in enumerate(KNOWN.items()):
            (counted,), (reference,) = self.metrics(ours, "-d", first + number), self.metrics(theirs, "-d", number)
            value = counted["metrics"]["flops.matrix"].get("overall")
            self.check(value == flops, f"{name}: {value} matrix FLOPs, of {flops}")
            for key, tolerance in PERCENT_FROM_NCU.items():
                value, expected = counted["metrics"][key]["overall"], reference["metrics"][key]["overall"]
                if expected >= LARGE_BYTES or not key.startswith("dram"):
                    error = 100 * (value - expected) / max(expected, 1)
                    self.check(abs(error) <= tolerance, f"{name}: {key} {value:,.0f}, {error:+.3f} % from ncu")

    def overhead(self) -> None:
        program = [sys.executable, self.workloads / "gpt2_train.py", STEPS]
        ours, theirs = self.folder / "gpt2.rafter", self.folder / "gpt2-ncu.csv"
        self.run(*program[:-1], 1)  # so that no timed run fills Python's caches
        pairs = [(self.run(*self.exact(ours, "-b", "roofline"), *program), self.run(*program))
                 for _ in range(self.repeats)]
        for (exact_s, exact_output), (plain_s, plain_output) in pairs:
            print(f"plain {plain_s:.1f} s: {plain_output}exact {exact_s:.1f} s: {exact_output}", end="", flush=True)
        added_s = median(exact[0] for exact, _ in pairs) - median(plain[0] for _, plain in pairs)
        plain_s, losses = median(plain[0] for _, plain in pairs), [loss_of(exact[1]) for exact, _ in pairs]
        self.check(max(losses) < 1, f"the loss falls from 11 to {losses}")
        flops = sum(kernel["dispatches"] * kernel["metrics"]["flops.matrix"].get("overall", 0)
                    for kernel in self.metrics(ours)) / STEPS
        self.check(abs(flops / STEP_FLOPS - 1) <= 0.1,
                   f"{flops:.4e} matrix FLOPs a step, {100 * (flops / STEP_FLOPS - 1):+.1f} % from {STEP_FLOPS:.4e}")
        self.check_coverage(ours)
        self.compare_with_trace(ours, *program)

        ncu_s, ncu_output = self.run(*self.ncu(ours, theirs, "--filter-mode", "per-launch-config", "-c", "1"), *program)
        launches = sum(row[0].isdigit() for row in csv.reader(theirs.read_text().splitlines()) if row)
        print(f"ncu {ncu_s:.1f} s, {launches} launches: {ncu_output}", end="")
        share = added_s / (ncu_s - plain_s)
        self.check(share <= 0.3, f"exact adds {added_s:.1f} s and ncu {ncu_s - plain_s:.1f} s: {share:.3f}")

    def harmless(self) -> None:
        """The loss varies by a tenth from run to run, unless PyTorch is held to deterministic kernels."""
        program: list[object] = [sys.executable, "-c", DETERMINISTIC, self.workloads / "gpt2_train.py", 40]
        profiler = self.exact(self.folder / "deterministic.rafter", "-b", "roofline")
        plain, exact = (self.run(*command)[1].splitlines()[-1] for command in (program, profiler + program))
        self.check(plain == exact, f"the trained weights hash to {exact[:16]}, and to {plain[:16]} plain")

    def chain_flops(self, recording: Path) -> dict[int, float]:
        """Of those that have a count, as a multiple of the closed form."""
        found = {}
        for kernel in self.metrics(recording):
            name, flops = re.search(r"chain<(\d+)>", kernel["name"]), kernel["metrics"]["flops.vector.f32"]
            if name and "overall" in flops:
                length = int(name[1])
                found[length] = flops["overall"] / (2 * length * 256 * CHAIN_BLOCKS[length])
        return found

    def awkward(self) -> None:
        program, ours = self.folder / "awkward", self.folder / "awkward.rafter"
        self.run("nvcc", "-arch=native", "-o", program, self.workloads / "awkward.cu")
        for options, chains in (("-x *chain<[25]>* -b roofline", [1, 3, 4, 6, 7]),
                                ("-k *chain<2>* -d 5 300 --device 0 -b flops", [2]), ("", list(CHAIN_BLOCKS))):
            self.run(*self.exact(ours, *options.split()), program)
            flops = self.chain_flops(ours)
            self.check(flops == dict.fromkeys(chains, 1.0), f"awkward {options}: FLOPs of expected {flops}")
        self.compare_with_trace(ours, program)

    def calibrate(self) -> None:
        self.check(subprocess.run([self.rafter, "calibrate"]).returncode == 0, "calibrate")


def main() -> int:
    parts = ["known", "overhead", "harmless", "awkward", "calibrate"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", type=Path, help="the folder of known_kernels.py, gpt2_train.py and awkward.cu")
    parser.add_argument("--rafter", default="build/rafter")
    parser.add_argument("--folder", type=Path, default=Path("build/bench-exact"), help="where the recordings go")
    parser.add_argument("--repeats", type=int, default=3, help="pairs of plain and profiled runs")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    bench = Bench(options.rafter, options.workloads, options.folder, options.repeats)
    for part in options.only:
        getattr(bench, part)()
    return 1 if bench.missed else 0


if __name__ == "__main__":
    sys.exit(main())
