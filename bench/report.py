#!/usr/bin/env python3
"""The size of the report of a GPT-2 run, and how soon it can be used.

usage: report.py RAFTER [RECORDING]

RECORDING is `rafter profile -- python bench/workloads/gpt2_train.py 100`; the default is the one that the tests use. It
needs chromium and chromedriver. The status is 1 when a bound is missed.
"""

import lzma
import os
import statistics
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

PAGE_MB, USABLE_SECONDS, MOVE_SECONDS = 5.0, 1.0, 0.2
LOADS = 5

# The page has been drawn once when a task that was queued from a frame runs.
AFTER_DRAWING = "requestAnimationFrame(() => setTimeout(() => arguments[0]((performance.now() - since) / 1000)))"
MOVES = {
    "opening a kernel": "document.querySelectorAll('#kernels .kernel')[1 + Math.floor(30 * Math.random())].click()",
    "sorting the table": "document.querySelector('#kernels th:nth-child(2) button').click()",
}


def main(rafter: str, recording: str = "") -> None:
    sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "cli"))
    from browser import Browser
    from harness import GPT2

    with tempfile.TemporaryDirectory() as folder, closing(Browser()) as browser:
        page = Path(folder) / "report.html"
        if not recording:
            recording = f"{folder}/gpt2.rafter"
            Path(recording).write_bytes(lzma.decompress(GPT2.read_bytes()))
        subprocess.run([rafter, "report", recording, "-o", page], check=True, timeout=100)

        def timed(script: str) -> float:
            return float(browser.call("/execute/async", {"script": f"{script}; {AFTER_DRAWING}", "args": []}))

        loads = []
        for _ in range(LOADS):
            browser.open(page)
            loads.append(timed("const since = 0"))
        print(f"the machine's load is {os.getloadavg()[0]:.1f}, on {os.cpu_count()} cores")
        results = [("size", page.stat().st_size / 1e6, PAGE_MB, "MB"),
                   ("loaded and drawn", statistics.median(loads), USABLE_SECONDS, "s")]
        for title, move in MOVES.items():
            seconds = [timed(f"const since = performance.now(); {move}") for _ in range(LOADS)]
            results.append((title, statistics.median(seconds), MOVE_SECONDS, "s"))
    for title, value, bound, unit in results:
        print(f"{title}: {value:.2f} {unit}, of at most {bound}{'' if value <= bound else '  MISSED'}")
    sys.exit(any(value > bound for _, value, bound, _ in results))


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
