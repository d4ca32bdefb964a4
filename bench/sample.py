#!/usr/bin/env python3
"""Holds `rafter profile` to its targets on an H100 or H200. Needs PyTorch and ncu; exits with 1 when one is missed."""

import argparse
import csv
import json
import re
import sqlite3
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterable

Json = dict[str, Any]

WORKLOADS = Path(__file__).resolve().parent / "workloads"
# Of gpt2_train.py with PyTorch 2.11: the launches of one step, and all others.
STEP_LAUNCHES, OTHER_LAUNCHES = {"H100": 468, "H200": 492}, 741
NCU_METRICS = (
    "sm__cycles_elapsed.avg",
    "dram__bytes_read.sum",
    "dram__bytes_write.sum",
    "sm__pipe_tensor_cycles_active.avg",
)
TENSOR_CORES = 4
# ncu's name for a key, and the points by which a percentage may differ. A count may differ by 7 %.
COMPARED = {
    "units.busy": ("sm__cycles_active.avg.pct_of_peak_sustained_elapsed", 3),
    "occupancy": ("sm__warps_active.avg.pct_of_peak_sustained_active", 3),
    "pipe.fma": ("sm__pipe_fma_cycles_active.avg.pct_of_peak_sustained_elapsed", 3),
    "pipe.alu": ("sm__pipe_alu_cycles_active.avg.pct_of_peak_sustained_elapsed", 3),
    "l2.hit": ("lts__t_sector_hit_rate.pct", 8),  # an estimate, and ncu's replays find L2 warm
    "l2.bytes": ("lts__t_bytes.sum", 0),
    "issue.busy": ("sm__inst_executed.avg.pct_of_peak_sustained_elapsed", 3),
}
LENGTH_BANDS_US = ((1000, 1e9), (100, 1000), (50, 100), (20, 50), (10, 20), (0, 10))
SAMPLED_KERNELS = "SELECT DISTINCT name FROM pc_samples JOIN kernels ON kernels.id = kernel"
KNOWN_BOUNDS = ("launch", "matrix", "matrix", "dram", "vector", "matrix", "dram")


def report(holds: bool, text: str) -> bool:
    print("ok    " if holds else "MISSED", text, flush=True)
    return holds


@dataclass
class Run:
    wall_s: float
    loop_s: float
    peak_mb: float  # of the process started, without its children


def run(command: list[str]) -> Run:
    began, peak_kb = time.perf_counter(), 0
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        while process.poll() is None:
            found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            peak_kb = int(found[1]) if found else peak_kb
            time.sleep(0.02)
        wall_s = time.perf_counter() - began
        loop = re.search(r"loop_s=([\d.]+)", process.communicate()[0])
    if process.returncode:
        sys.exit(f"{' '.join(command)} ended with status {process.returncode}")
    return Run(wall_s, float(loop[1]) if loop else 0, peak_kb / 1000)


class Bench:
    def __init__(self, rafter: str, folder: Path, repeats: int) -> None:
        self.rafter, self.folder, self.repeats = rafter, folder, repeats
        self.short_runs: list[Run] = []
        self.long: Run | None = None

    def workload(self, script: str, *args: str) -> list[str]:
        return [sys.executable, str(WORKLOADS / script), *args]

    def path(self, name: str) -> str:
        return str(self.folder / f"{name}.rafter")

    def profile(self, name: str, script: str, *args: str, options: Iterable[str] = ()) -> Run:
        command = [self.rafter, "profile", "--force", *options, "-o", self.path(name)]
        return run([*command, "--", *self.workload(script, *args)])

    def query(self, name: str, sql: str) -> list[Any]:
        with closing(sqlite3.connect(self.path(name))) as database:
            return database.execute(sql).fetchall()

    def kernels(self, name: str, first: int = 0) -> dict[str, Json]:
        """By mangled name, over the launches from `first` on. `analyze` demangles, so total times join the two."""
        command = [self.rafter, "analyze", self.path(name), "-d", f">={first}", "-b", "all", "--format", "json"]
        kernels = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)["kernels"]
        names = self.query(
            name,
            "SELECT sum(duration_ns), kernels.name FROM dispatches JOIN shapes ON shapes.id = shape JOIN kernels "
            f"ON kernels.id = kernel WHERE dispatches.id >= {first} GROUP BY kernel",
        )
        by_total = {kernel["total_ns"]: kernel for kernel in kernels}
        return {mangled: by_total[total_ns] for total_ns, mangled in names}

    def step_launches(self) -> int:
        gpu = self.query("gpt2", "SELECT name FROM devices")[0][0]
        return next(count for model, count in STEP_LAUNCHES.items() if model in gpu)

    def has_every_launch(self, name: str, steps: int) -> bool:
        count = self.query(name, "SELECT count(*) FROM dispatches")[0][0]
        expected = steps * self.step_launches() + OTHER_LAUNCHES
        return report(count == expected, f"{steps} steps: {count} launches recorded")

    def known(self) -> list[bool]:
        """Comes first, because it also warms Python's cache and rafter's cache of roofs."""
        self.profile("known", "known_kernels.py")
        kernels = self.kernels("known")
        last = self.query(
            "known",
            "SELECT kernels.name FROM dispatches JOIN shapes ON shapes.id = shape JOIN kernels "
            "ON kernels.id = kernel ORDER BY start_ns",
        )[-len(KNOWN_BOUNDS):]
        return [
            report(
                kernels[name]["verdict"]["bound"] == bound,
                f"{kernels[name]['short_name']}: {kernels[name]['verdict']['bound']}, expected {bound}",
            )
            for (name,), bound in zip(last, KNOWN_BOUNDS)
        ]

    def paused_s(self, name: str, condition: str = "1") -> float:
        return float(self.query(name, f"SELECT total(duration_ns) / 1e9 FROM pauses WHERE {condition}")[0][0])

    def cost(self) -> list[bool]:
        """PC sampling is prepared before the loop, and all other pauses are in it."""
        run(self.workload("gpt2_train.py", "1"))
        rounds = []
        for _ in range(self.repeats):
            plain = run(self.workload("gpt2_train.py", "100"))
            no_lines = self.profile("no-lines", "gpt2_train.py", "100", options=["--no-lines"])
            ours = self.profile("gpt2", "gpt2_train.py", "100")
            self.short_runs.append(ours)
            rounds.append((plain.loop_s, no_lines.loop_s, ours.loop_s, ours.wall_s - plain.wall_s,
                           self.paused_s("gpt2"), ours.loop_s - self.paused_s("gpt2", "reason NOT LIKE 'preparing%'")))
            print("       plain", plain, "--no-lines", no_lines, "default", ours, f"{rounds[-1][4]:.3f} s", flush=True)
        plain_s, no_lines_s, loop_s, added_s, paused_s, outside_s = (
            float(statistics.median(column)) for column in zip(*rounds))
        analyses = [subprocess_seconds([self.rafter, "analyze", self.path("gpt2")]) for _ in range(5)]
        sampled = {name for name, in self.query("gpt2", SAMPLED_KERNELS)}
        large = {name for name, kernel in self.kernels("gpt2").items() if kernel["time_share"] >= 1}
        return [
            report(no_lines_s <= 1.05 * plain_s, f"--no-lines: loop {no_lines_s / plain_s:.3f} x {plain_s:.2f} s"),
            report(0 < paused_s <= 0.5, f"loop {loop_s / plain_s:.3f} x, with pauses of {paused_s:.3f} s"),
            report(outside_s <= 1.05 * plain_s, f"outside them {outside_s / plain_s:.3f} x"),
            report(added_s <= 2, f"the command takes {added_s:.2f} s more than plain"),
            self.has_every_launch("gpt2", 100),
            report(large <= sampled, f"{len(large & sampled)} of {len(large)} kernels with 1 % have PC samples"),
            report(statistics.median(analyses) < 0.2, f"analyze takes {statistics.median(analyses):.3f} s"),
        ]

    def long_run(self) -> Run:
        self.long = self.long or self.profile("long", "gpt2_train.py", "1000")
        return self.long

    def memory(self) -> list[bool]:
        short_mb = max(one.peak_mb for one in self.short_runs or [self.profile("gpt2", "gpt2_train.py", "100")])
        long_mb = self.long_run().peak_mb
        print("      ", self.long, f"{Path(self.path('long')).stat().st_size / 1e6:.0f} MB", flush=True)
        return [
            report(long_mb < min(1000, 1.1 * short_mb), f"memory {short_mb:.0f} MB, {long_mb:.0f} MB at 10 x"),
            self.has_every_launch("long", 1000),
            report(not self.query("long", "SELECT * FROM warnings"), "the long run has no warning"),
        ]

    def long_cost(self) -> list[bool]:
        ours_s, plain_s = self.long_run().loop_s, run(self.workload("gpt2_train.py", "1000")).loop_s
        ratio = ours_s / plain_s
        return [report(ratio <= 1.05, f"1,000 steps: {ours_s:.2f} s, {ratio:.3f} x {plain_s:.2f} s")]

    def ncu(self, name: str, metrics: Iterable[str], options: str, command: list[str]) -> list[dict[str, str]]:
        """A row for each launch. A measurement that is in the folder is used again."""
        path = self.folder / f"{name}.csv"
        if not path.exists():
            subprocess.run(
                [
                    "ncu",
                    "--cache-control",
                    "none",
                    "--clock-control",
                    "none",
                    *options.split(),
                    "--metrics",
                    ",".join(metrics),
                    "--csv",
                    "--page",
                    "raw",
                    "--print-units",
                    "base",
                    "--print-kernel-base",
                    "mangled",
                    "--log-file",
                    str(path),
                    *command,
                ],
                check=False,
            )
        return list(csv.DictReader(line for line in path.read_text().splitlines() if line.startswith('"')))[1:]

    def counters(self) -> list[bool]:
        """Every other sampled metric, on the known kernels of 100 us or more."""
        kernels, results = self.kernels("known"), []
        for row in self.ncu(
            "known-ncu",
            [name for name, _ in COMPARED.values()],
            "--profile-from-start off",
            self.workload("known_kernels.py"),
        ):
            kernel = kernels[row["Kernel Name"]]
            for key, (name, points) in COMPARED.items() if kernel["total_ns"] > 1e5 * kernel["dispatches"] else []:
                ours, theirs = kernel["metrics"][key]["overall"], float(row[name].replace(",", ""))
                results.append(
                    report(
                        abs(ours - theirs) <= (points or 0.07 * theirs),
                        f"{kernel['short_name'][:40]}: {key} {ours:.4g}, ncu {theirs:.4g}",
                    )
                )
        return results

    def ncu_step(self) -> dict[str, list[float]]:
        """For each kernel, its launches in one step and the sums of NCU_METRICS."""
        rows = self.ncu(
            "ncu", NCU_METRICS, f"-s 1700 -c {self.step_launches()} --kill yes", self.workload("gpt2_train.py", "6")
        )
        sums: dict[str, list[float]] = defaultdict(lambda: [0.0] * (1 + len(NCU_METRICS)))
        for row in rows[:self.step_launches()]:
            values = [1.0] + [float(row[metric].replace(",", "")) for metric in NCU_METRICS]
            sums[row["Kernel Name"]] = [a + b for a, b in zip(sums[row["Kernel Name"]], values)]
        return sums

    def accuracy(self) -> list[bool]:
        if not Path(self.path("gpt2")).exists():
            self.profile("gpt2", "gpt2_train.py", "100")
        reference, results, errors = self.ncu_step(), [], []
        print("           us  share  ncu MB  error %  read %  ncu busy  error  kernel")
        steady = self.kernels("gpt2", OTHER_LAUNCHES + self.step_launches())  # set-up has other sizes
        for name, kernel in sorted(steady.items(), key=lambda k: -k[1]["total_ns"] / k[1]["dispatches"]):
            if kernel["time_share"] < 0.25 or name not in reference:
                continue
            launches, cycles, read, written, tensor = reference[name]
            ours = {key: kernel["metrics"][key].get("overall") for key in ("dram.read", "dram.write", "matrix.busy")}
            if None in ours.values():
                results.append(report(kernel["time_share"] < 1, f"{kernel['short_name']} has no counters"))
                continue
            us, busy = kernel["total_ns"] / kernel["dispatches"] / 1e3, 100 * tensor / TENSOR_CORES / cycles
            traffic, read = (read + written) / launches, read / launches
            traffic_off, read_off = ours["dram.read"] + ours["dram.write"] - traffic, ours["dram.read"] - read
            busy_off = ours["matrix.busy"] - busy
            holds = abs(traffic_off) <= max(0.05 * traffic, 2e6) and abs(read_off) <= max(0.05 * read, 2e6)
            mark = "~" if "estimate" in kernel["metrics"]["dram.read"] else " "
            results.append(
                report(
                    us < 100 or kernel["time_share"] < 1 or (holds and abs(busy_off) <= 2),
                    f"{us:6.0f} {kernel['time_share']:6.1f} {traffic / 1e6:7.1f} "
                    f"{100 * traffic_off / traffic:+8.1f} {100 * read_off / max(read, 2e6):+7.1f} "
                    f"{busy:9.1f} {busy_off:+6.1f} {mark}{kernel['short_name'][:48]}",
                )
            )
            errors.append((us, abs(traffic_off), 100 * abs(traffic_off) / traffic, abs(busy_off)))
        for least, most in LENGTH_BANDS_US:
            band = [error for error in errors if least <= error[0] < most]
            if band:
                print(
                    f"       from {least} us: {len(band)} kernels; DRAM error median "
                    f"{statistics.median(e[2] for e in band):.1f} %, worst {max(e[2] for e in band):.1f} % "
                    f"({max(e[1] for e in band) / 1e6:.1f} MB); matrix busy worst {max(e[3] for e in band):.1f}"
                )
        return results

    def is_whole(self, name: str, expected: list[tuple[str, int]]) -> bool:
        counts = self.query(
            name,
            "SELECT ranges.name, count(*) FROM dispatches JOIN ranges ON ranges.id = range "
            "WHERE range > 0 GROUP BY process, range ORDER BY ranges.name",
        )
        partial = self.query(name, "SELECT value FROM properties WHERE key = 'partial'")
        return report(counts == expected and not partial, f"{name}: launches by process and range {counts} {partial}")

    def programs(self) -> list[bool]:
        self.profile("graph", "graph_replay.py")
        self.profile("workers", "four_workers.py")
        return [
            self.is_whole("graph", [("graph", 600), ("streams", 100)]),
            self.is_whole("workers", [("work", 100)] * 4),
        ]


def subprocess_seconds(command: list[str]) -> float:
    began = time.perf_counter()
    subprocess.run(command, capture_output=True, check=True)
    return time.perf_counter() - began


def main() -> int:
    parts = ["known", "cost", "programs", "counters", "accuracy", "memory", "long_cost"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the recordings and ncu's measurement are kept")
    parser.add_argument("--rafter", default="build/rafter")
    parser.add_argument("--repeats", type=int, default=3, help="rounds of plain and profiled runs")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    bench = Bench(options.rafter, options.folder, options.repeats)
    return 0 if all([holds for part in options.only for holds in getattr(bench, part)()]) else 1


if __name__ == "__main__":
    sys.exit(main())
