#!/usr/bin/env python3
"""200 turns of PC sampling in a program with four launching threads, graphs and module loads must end with no hang.

Needs an H100 or H200 and nvcc. Exits with 1 when a target is missed.
"""

import argparse
import os
import re
import sqlite3
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from sample import SAMPLED_KERNELS, WORKLOADS, Bench, report

TURNS, TURN_MS = 200, 10
LONGEST_SILENCE_S = 10  # with no new turn in the recording; any longer counts as a hang
ENDED_TURNS = "SELECT count(*) FROM pauses WHERE reason = 'ending PC sampling'"
KERNELS = {"direct", "in_first_graph", "in_later_graphs", "in_module"}


def build(folder: Path) -> list[str]:
    """What is in the folder already is used again."""
    program, module = folder / "many_turns", folder / "many_turns.cubin"
    for path, options in (program, ["-lineinfo", "-lcuda"]), (module, ["-cubin", "-DEXTRA"]):
        if not path.exists():
            subprocess.run(["nvcc", "-arch=sm_90", str(WORKLOADS / "many_turns.cu"), "-o", str(path), *options],
                           check=True)
    return [str(program.resolve()), str(module)]


def wait_for_turns(bench: Bench, process: "subprocess.Popen[str]") -> None:
    turns, changed = 0, time.monotonic()
    while turns < TURNS and process.poll() is None and time.monotonic() - changed < LONGEST_SILENCE_S:
        time.sleep(0.5)
        with suppress(sqlite3.Error):
            found = bench.query("turns", ENDED_TURNS)[0][0] if Path(bench.path("turns")).exists() else 0
            if found // 20 > turns // 20:
                print(f"       {found} turns", flush=True)
            turns, changed = found, time.monotonic() if found > turns else changed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the program and its recording are kept")
    parser.add_argument("--rafter", default="build/rafter")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    bench, program = Bench(options.rafter, options.folder, 1), build(options.folder)
    Path(bench.path("turns")).unlink(missing_ok=True)
    began = time.monotonic()
    with subprocess.Popen([options.rafter, "profile", "--no-roof", "-o", bench.path("turns"), "--", *program],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
                          env={**os.environ, "RAFTER_TEST_TURN_MS": str(TURN_MS)}) as process:
        wait_for_turns(bench, process)
        print("       letting the program end", flush=True)
        try:
            output = process.communicate("", timeout=LONGEST_SILENCE_S)[0]
        except subprocess.TimeoutExpired:
            process.terminate()
            return int(not report(False, "the program hangs"))
    made = re.search(r"launches=(\d+)", output)
    turns, recorded = (bench.query("turns", sql)[0][0] for sql in (ENDED_TURNS, "SELECT count(*) FROM dispatches"))
    sampled = {name for name, in bench.query("turns", SAMPLED_KERNELS)}
    returns = bench.query("turns", "SELECT count(*) FROM pauses WHERE reason LIKE 'restoring%'")[0][0]
    return 0 if all([
        report(process.returncode == 0 and turns >= TURNS,
               f"{turns} turns and status {process.returncode} in {time.monotonic() - began:.0f} s; the basic counters "
               f"came back for a new kernel {returns} times"),
        report(made is not None and int(made[1]) == recorded, f"{recorded} launches recorded; {output.strip()}"),
        report(sampled == KERNELS, f"PC samples of {sorted(sampled)}"),
        report(not (warnings := bench.query("turns", "SELECT * FROM warnings WHERE text LIKE '%PC sampl%' "
                                                     "OR text LIKE '%stopped early%'")), f"failures: {warnings}"),
    ]) else 1


if __name__ == "__main__":
    sys.exit(main())
