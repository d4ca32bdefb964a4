"""Runs a step on demand, so that one process can be timed in several states.

usage: on_demand.py host_bound|gpt2|tiny_kernels|tiny_training
The first two are the steps of host_bound.py and gpt2_train.py. The GPU waits for the launches of all but gpt2.
It prints its id when it is ready. After the line "go" it takes steps until the next line. After "range" it takes 20
between cudaProfilerStart and Stop. Each time it then prints the median and the longest time, as JSON.
"""
import contextlib
import json
import os
import runpy
import select
import statistics
import sys
import time
from pathlib import Path
from typing import Any, Callable

import torch
from torch import nn
from torch.nn import functional


def load(script: str) -> dict[str, Any]:
    sys.argv[1:] = ["3"]
    with contextlib.redirect_stdout(sys.stderr):
        return runpy.run_path(str(Path(__file__).with_name(script)))


def decode() -> None:
    made["model"](made["token"])
    torch.cuda.synchronize()


def train() -> None:
    tokens = made["tokens"]
    functional.cross_entropy(made["model"](tokens[:, :-1]).flatten(0, 1), tokens[:, 1:].flatten()).backward()
    made["optimizer"].step()
    made["optimizer"].zero_grad()
    torch.cuda.synchronize()


def tiny_kernels() -> Callable[[], None]:
    values = torch.ones(256, device="cuda")

    def take_step() -> None:
        for _ in range(700):
            values.add_(1.0)
        torch.cuda.synchronize()
    return take_step


def tiny_training() -> Callable[[], None]:
    with torch.device("cuda"):
        model = nn.Sequential(*[nn.Sequential(nn.Linear(64, 64), nn.LayerNorm(64), nn.GELU()) for _ in range(24)])
        batch = torch.randn(16, 64)
    optimizer = torch.optim.SGD(model.parameters(), 1e-4)

    def take_step() -> None:
        model(batch).square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()
        torch.cuda.synchronize()
    return take_step


def timed(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


if sys.argv[1].startswith("tiny_"):
    step = {"tiny_kernels": tiny_kernels, "tiny_training": tiny_training}[sys.argv[1]]()
    step()
else:
    step, script = {"host_bound": (decode, "host_bound.py"), "gpt2": (train, "gpt2_train.py")}[sys.argv[1]]
    made = load(script)
print(json.dumps({"pid": os.getpid()}), flush=True)
for line in sys.stdin:
    if line == "range\n":
        times = [timed(action) for action in (torch.cuda.profiler.start, *[step] * 20, torch.cuda.profiler.stop, step)]
    else:
        print("{}", flush=True)
        times = [timed(step)]
        while not select.select([sys.stdin], [], [], 0)[0]:
            times.append(timed(step))
        sys.stdin.readline()
    print(json.dumps({"median_s": statistics.median(times), "longest_s": max(times)}), flush=True)
