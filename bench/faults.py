#!/usr/bin/env python3
"""Scores the findings on the planted faults of examples/faults, from one run of 8 s.

A faulty kernel scores when its first finding is the planted one, on a line marked "fault:". The target is 90 %, with no
finding in any sound twin. Recording needs an NVIDIA GPU, PyTorch, Triton and `make -C examples/faults`. Exits with 1
when the target is missed.

With --independent NAME it scores the 12 kernels of examples/faults/independent/NAME.cu instead, whose target is 10.
"""

import argparse
import json
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

EXAMPLES = Path(__file__).resolve().parents[1] / "examples" / "faults"
INDEPENDENT = EXAMPLES / "independent"
SECONDS, TARGET, INDEPENDENT_TARGET = 8, 0.9, 10


@dataclass
class Fault:
    finding: str
    places: set[tuple[str, int]] = field(default_factory=set)


def planted_faults() -> dict[str, Fault]:
    """A mark names the kernel, and the finding too where the file is not named after it."""
    faults: dict[str, Fault] = {}
    for path in sorted([*EXAMPLES.glob("*.cu"), EXAMPLES / "suite.py"]):
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if mark := re.search(r"(?:/\*|#) fault: (\w+) ?(\w*)", line):
                faults.setdefault(mark[1], Fault(mark[2] or path.stem)).places.add((path.name, number))
    return faults


def independent_faults(path: Path) -> dict[str, Fault]:
    faults: dict[str, Fault] = {}
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if mark := re.search(r"// FAULT (\w+) (\w+)", line):
            faults.setdefault(mark[1], Fault(mark[2])).places.add((path.name, number))
    return faults


def plain_name(kernel: dict[str, Any]) -> str:
    """NAME for a faulty kernel and sound_NAME for its twin, however the suite spells them."""
    name = kernel["name"].split("(")[0].replace("::", "_").removesuffix("_faulty")
    return re.sub(r"(.*)_sound$", r"sound_\1", name)


def place_of(finding: dict[str, Any]) -> tuple[str, int]:
    where = finding.get("where", {})
    return Path(where.get("file", "")).name, where.get("line", 0)


def score(rafter: str, recording: Path, faults: dict[str, Fault], least: float) -> bool:
    analysis = subprocess.check_output([rafter, "analyze", recording, "-b", "time", "--format", "json"])
    kernels = {plain_name(each): each for each in json.loads(analysis)["kernels"]}
    right = accused = 0
    print(f"{'Kernel':16} {'Planted':18} {'First finding':18} {'Place':26} {'Bound':>6} {'Real':>6}")
    for name, fault in faults.items():
        faulty, twin = kernels[name], kernels[f"sound_{name}"]
        first = (faulty["verdict"]["findings"] or [{"id": "-", "gain": 1}])[0]
        is_right = first["id"] == fault.finding and place_of(first) in fault.places
        in_twin = [finding["id"] for finding in twin["verdict"]["findings"]]
        real = faulty["metrics"]["time"]["overall"] / twin["metrics"]["time"]["overall"]
        right += is_right
        accused += bool(in_twin)
        place = "{}:{}".format(*place_of(first))
        remarks = ("" if is_right else " MISSED") + "".join(f" TWIN ACCUSED OF {each}" for each in in_twin)
        print(f"{name:16} {fault.finding:18} {first['id']:18} {place:26} {first['gain']:6.1f} {real:6.1f}{remarks}")
    print(f"{right} of {len(faults)} lead with the planted fault on its line; {accused} twins are accused")
    return right >= least and accused == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rafter")
    parser.add_argument("recording", type=Path, help="made first, unless it exists")
    parser.add_argument("--independent", choices=sorted(path.stem for path in INDEPENDENT.glob("*.cu")))
    args = parser.parse_args()
    if args.independent:
        faults = independent_faults(INDEPENDENT / f"{args.independent}.cu")
        least, program = float(INDEPENDENT_TARGET), [str(EXAMPLES.parents[1] / "build" / "faults" / args.independent)]
    else:
        faults = planted_faults()
        least, program = TARGET * len(faults), [sys.executable, str(EXAMPLES / "suite.py")]
    if not args.recording.exists():
        profile = [args.rafter, "profile", "-o", args.recording]
        subprocess.run([*profile, "--", *program, str(SECONDS)], check=True)
    return 0 if score(args.rafter, args.recording, faults, least) else 1


if __name__ == "__main__":
    sys.exit(main())
