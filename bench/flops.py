#!/usr/bin/env python3
"""Holds sampled FLOPs against exact mode's, type by type, on the kernels with 1 % of the time.

Matrix work must be within 5 % and vector work within 10 %. Vector FP16 is left out, because its exact counters also
count the HFMA2 and HADD2 that only move and convert values. Recording needs an H100 or H200 and PyTorch. Exits with 1
when a bound is missed.
"""

import argparse
import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

WORKLOAD = Path(__file__).resolve().parent / "workloads" / "flop_types.py"
BOUNDS = {"matrix": 5, "vector": 10}
# Vector work of a type is left out where it would fill under this share of the kernel's cycles, as an epilogue does.
LEAST_VECTOR_SHARE = 0.005
VECTOR_FLOPS_PER_CYCLE = 132 * 256


def kernels_of(rafter: str, recording: Path, laps: int, *flags: str) -> dict[str, Any]:
    if not recording.exists():
        workload = [sys.executable, str(WORKLOAD), str(laps)]
        subprocess.run([rafter, "profile", "--no-roof", *flags, "-o", recording, "--", *workload], check=True)
    analysis = subprocess.check_output([rafter, "analyze", recording, "--format", "json"])
    return {kernel["name"]: kernel for kernel in reversed(json.loads(analysis)["kernels"])}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rafter")
    parser.add_argument("sampled", type=Path, help="a recording, which is made first unless it exists")
    parser.add_argument("exact", type=Path, help="likewise")
    args = parser.parse_args()
    sampled = kernels_of(args.rafter, args.sampled, 800)
    blocks = ("flops", "ops.matrix", "cycles")
    exact = kernels_of(args.rafter, args.exact, 40, "--mode", "exact", "-b", *blocks)
    compared = missed = 0
    for name, kernel in sorted(sampled.items(), key=lambda item: item[1]["rank"]):
        if kernel["time_share"] < 1:
            continue
        counted = exact[name]["metrics"]
        for key, metric in counted.items():
            typed = re.fullmatch(r"flops\.(vector)\.f(?:32|64)|\w+\.(matrix)\.[a-z]+\d+", key)
            least = LEAST_VECTOR_SHARE * VECTOR_FLOPS_PER_CYCLE * counted["cycles"]["overall"]
            if not typed or metric["overall"] <= (least if typed[1] else 0):
                continue
            error = 100 * (kernel["metrics"][key].get("overall", float("nan")) / metric["overall"] - 1)
            holds = abs(error) <= BOUNDS[typed[1] or typed[2]]
            compared += 1
            missed += not holds
            print(f"{kernel['short_name']:60.60} {key:18} {error:+6.1f} %{'' if holds else ' MISSED'}")
    print(f"{compared - missed} of {compared} are within their bounds")
    return int(missed > 0 or compared == 0)


if __name__ == "__main__":
    sys.exit(main())
