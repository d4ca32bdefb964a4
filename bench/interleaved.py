"""Compares the steps of several live processes, which take turns so that a drift of the machine falls on all alike."""

import json
import os
import select
import signal
import subprocess
import time
from contextlib import ExitStack, suppress
from typing import Any

STEP_LIMIT_S = 90


class Program:
    """One that answers each line of its input with a line of JSON."""

    def __init__(self, command: list[str], stack: ExitStack) -> None:
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
                                        start_new_session=True)
        self.pid = 0  # of the process that takes the steps
        stack.callback(self.kill)

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def read(self) -> Any:
        assert self.process.stdout
        if not select.select([self.process.stdout], [], [], STEP_LIMIT_S)[0]:
            raise TimeoutError("the program hangs")
        return json.loads(self.process.stdout.readline())

    def wait_until_ready(self) -> None:
        self.pid = self.read()["pid"]

    def ask(self, line: str) -> Any:
        print(line, file=self.process.stdin, flush=True)
        return self.read()

    def median_s(self, seconds: float) -> float:
        self.ask("go")
        time.sleep(seconds)
        return float(self.ask("stop")["median_s"])


def step_times(programs: list[Program], rounds: int, seconds: float) -> list[list[float]]:
    """For each round, each program's median step. They run on one core meanwhile, since cores differ in speed."""
    cores = os.sched_getaffinity(0)
    for program in programs:
        os.sched_setaffinity(program.pid, {max(cores)})
    times = [[program.median_s(seconds) for program in programs] for _ in range(rounds)]
    for program in programs:
        os.sched_setaffinity(program.pid, cores)
    return times
