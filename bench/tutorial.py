#!/usr/bin/env python3
"""Records examples/tutorial/train.py as it is and after each of its two fixes, and checks what rafter says of each.

Needs an NVIDIA GPU, PyTorch and Triton, and is meant to take under a minute. FOLDER gets the three recordings as
bundle.py leaves them, for examples/tutorial, and rafter's output for each. Exits with 1 when a check fails.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from bundle import bundle

MODEL = Path(__file__).resolve().parents[1] / "examples" / "tutorial" / "train.py"
# A recording's name, the seconds that it trains for, and the edit that leads to it from the one before.
# It takes 8 s to get all counters, which only the finding in the kernel needs.
STAGES = [
    ("slow", 2, "", ""),
    ("workers", 8, "num_workers=0", "num_workers=8"),
    ("fixed", 2, "element % ROWS, element // ROWS", "element // COLUMNS, element % COLUMNS"),
]
LEAST_GAIN, MOST_BYTES, TIMEOUT_S = 1.3, 3_000_000, 60


def sources() -> dict[str, str]:
    text, result = MODEL.read_text(), {}
    for name, _, old, new in STAGES:
        if old and text.count(old) != 1:
            sys.exit(f"{MODEL} should contain '{old}' once")
        result[name] = text = text.replace(old, new)
    return result


def line_of(words: str) -> int:
    return next(number for number, line in enumerate(MODEL.read_text().splitlines(), 1) if words in line)


def leads_with(verdict: dict[str, Any], finding: str, words: str) -> bool:
    """Whether the first finding is that one, on the model's line that has these words."""
    first = (verdict["findings"] or [{}])[0]
    where = first.get("where", {})
    place = Path(where.get("file", "")).name, where.get("line")
    return first.get("id") == finding and place == (MODEL.name, line_of(words))


def kernel_verdict(analysis: dict[str, Any]) -> dict[str, Any]:
    return next(kernel["verdict"] for kernel in analysis["kernels"] if "multiply_kernel" in kernel["name"])


def checks(slow: dict[str, Any], workers: dict[str, Any], fixed: dict[str, Any]) -> dict[str, bool]:
    steps = [each["run"]["steps"]["mean_ns"] for each in (slow, workers, fixed)]
    least_gain = min(steps[0] / steps[1], steps[1] / steps[2])
    return {
        "slow: the step waits for the loader": leads_with(slow["run"]["verdict"], "input", "for batch in loader"),
        "workers: the GPU is the limit": workers["run"]["verdict"]["bound"] == "gpu",
        "workers: the Triton kernel takes the most time": "multiply_kernel" in workers["kernels"][0]["name"],
        "workers: its accesses are uncoalesced": leads_with(kernel_verdict(workers), "uncoalesced", "tl.store("),
        "fixed: the GPU is the limit": fixed["run"]["verdict"]["bound"] == "gpu",
        "fixed: the Triton kernel has no finding": not kernel_verdict(fixed)["findings"],
        f"each fix makes the step {LEAST_GAIN} times faster": least_gain >= LEAST_GAIN,
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rafter", type=lambda path: Path(shutil.which(path) or path).resolve())
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    texts, analyses, size = sources(), [], 0
    with tempfile.TemporaryDirectory(prefix="tutorial-") as scratch:

        def rafter(*words: str) -> str:
            return subprocess.check_output([args.rafter, *words], cwd=scratch, text=True, timeout=TIMEOUT_S)

        for name, seconds, _, _ in STAGES:
            recording = Path(scratch, f"{name}.rafter")
            Path(scratch, MODEL.name).write_text(texts[name])
            print(rafter("profile", "-o", recording.name, "--", sys.executable, MODEL.name, str(seconds)))
            size += bundle(recording, args.folder / f"{name}.rafter.xz")
            (args.folder / f"{name}.txt").write_text(rafter("analyze", recording.name))
            analyses.append(json.loads(rafter("analyze", recording.name, "-b", "time", "--format", "json")))
    results = {**checks(*analyses), f"{size:,} bytes in all are at most {MOST_BYTES:,}": size <= MOST_BYTES}
    for text, holds in results.items():
        print(f"{'ok    ' if holds else 'MISSED'} {text}")
    return 0 if all(results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
