#!/usr/bin/env python3
"""Holds each source line's share of PC samples to within 5 points of Nsight Compute's source page.

The cases are all kernels of examples/faults/suite.py, faulty and sound, from a default run of 8 s. Needs an NVIDIA
GPU, ncu, PyTorch, Triton and `make -C examples/faults`. Exits with 1 when a line is off.

The two tools give inlined code and the compiler's subroutines to different lines. So the samples of both are summed
twice, by the instructions that ncu lists under each line and by those that rafter does.
"""

import argparse
import csv
import json
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BOUND_POINTS = 5
STALLS = "group:smsp__pcsamp_warp_stall_reasons"


@dataclass
class Page:
    """One kernel: samples by offset, and offsets by line."""

    name: str = ""
    samples: dict[int, float] = field(default_factory=dict)
    lines: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))

    def share(self, offsets: set[int]) -> float:
        return 100 * sum(self.samples.get(offset, 0) for offset in offsets) / sum(self.samples.values())


def ncu_pages(ncu: str, report: Path) -> dict[str, Page]:
    def rows(view: str) -> list[list[str]]:
        command = [ncu, "--import", str(report), "--csv", "--page", "source", "--print-source", view,
                   "--print-kernel-base", "mangled"]
        return list(csv.reader(subprocess.check_output(command, text=True).split("\n")))

    pages: dict[str, Page] = defaultdict(Page)
    starts: dict[str, int] = {}
    kernel, file, line, column = "", "", "", 0
    for row in filter(None, rows("sass")):
        if row[0] == "Kernel Name":
            kernel = row[1]
        elif row[0] == "Address":
            column = row.index(STALLS)
        elif row[0].startswith("0x"):
            pages[kernel].samples[int(row[0], 16) - starts.setdefault(kernel, int(row[0], 16))] = float(row[column])
    for row in filter(None, rows("cuda,sass")):
        if row[0] in ("File Path", "File Name"):
            file = Path(row[1]).name
        elif row[0] == "Function Name":
            kernel = row[1]
        elif row[0].isdigit():
            line = f"{file}:{row[0]}"
        elif len(row) > 2 and row[2].startswith("0x"):
            pages[kernel].lines[line].add(int(row[2], 16) - starts[kernel])
    return pages


def rafter_pages(rafter: str, recording: Path) -> dict[str, Page]:
    pages: dict[str, Page] = defaultdict(Page)
    for kernel in json.loads(subprocess.check_output([rafter, "annotate", recording, "--format", "json"]))["kernels"]:
        page = pages[kernel["symbol"]]
        page.name = kernel["name"].split("(")[0]
        for instruction in kernel["instructions"]:
            page.samples[instruction["offset"]] = instruction["samples"]
            if instruction["file"]:
                page.lines[f"{Path(instruction['file']).name}:{instruction['line']}"].add(instruction["offset"])
    return pages


def compare(ours: dict[str, Page], theirs: dict[str, Page]) -> list[float]:
    """Prints and gives each kernel's largest difference, in points."""
    worst = []
    print(f"{'Kernel':22} {'Samples':>10} {'ncu':>9}  {'Worst line':28} {'Share':>6} {'ncu':>6} {'Off by':>6}")
    for name, reference in theirs.items():
        page = ours.get(name)
        if not page or not page.lines:
            print(f"{name:22} has no samples or no lines")
            worst.append(100.0)
            continue
        off, line, offsets = max((abs(page.share(offsets) - reference.share(offsets)), line, sorted(offsets))
                                 for line, offsets in [*page.lines.items(), *reference.lines.items()])
        print(f"{page.name:22} {sum(page.samples.values()):10,.0f} {sum(reference.samples.values()):9,.0f}  "
              f"{line:28} {page.share(set(offsets)):6.1f} {reference.share(set(offsets)):6.1f} {off:6.1f}"
              f"{'  MISSED' if off > BOUND_POINTS else ''}")
        worst.append(off)
    return worst


def record(args: argparse.Namespace) -> None:
    suite = [sys.executable, ROOT / "examples/faults/suite.py", "--library", args.library]
    subprocess.run([args.rafter, "profile", "--no-roof", "--force", "-o", args.folder / "suite.rafter",
                    "--", *suite, "8"], check=True)
    # The second launch of each kernel, in as few passes as can be, with no flushing of caches and no locking of
    # clocks. A faulty kernel and its twin differ only in their mangled names.
    subprocess.run([args.ncu, "--force-overwrite", "-o", args.folder / "suite", "--kernel-name-base", "mangled",
                    "--metrics", f"smsp__pcsamp_sample_buffer,{STALLS}",
                    "--cache-control", "none", "--clock-control", "none",
                    "--kernel-id", "::regex:^(?!.*fill_randomly).*:2", *suite, "0.001"],
                   check=True, stdout=subprocess.DEVNULL)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="for suite.rafter and ncu's reports")
    parser.add_argument("--recorded", action="store_true", help="compare the files that are there; needs no GPU")
    parser.add_argument("--rafter", default=str(ROOT / "build/rafter"))
    parser.add_argument("--ncu", default="ncu")
    parser.add_argument("--library", default=ROOT / "build/faults/libsuite.so")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    if not args.recorded:
        record(args)
    theirs = {name: page for report in sorted(args.folder.glob("*.ncu-rep"))
              for name, page in ncu_pages(args.ncu, report).items() if not name.startswith("_ZN2at")}  # PyTorch's own
    worst = compare(rafter_pages(args.rafter, args.folder / "suite.rafter"), theirs)
    within = sum(off <= BOUND_POINTS for off in worst)
    print(f"{within} of {len(worst)} kernels have every line within {BOUND_POINTS} points")
    sys.exit(not worst or within < len(worst))


if __name__ == "__main__":
    main()
