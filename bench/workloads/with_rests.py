"""Runs a training script, and lets the GPU rest after each step.

usage: with_rests.py SCRIPT ARGS...
A GPU that is busy all the time reaches its power limit and lowers its clock, while one that waits for a slow profiler
does not. With rests, kernels run at the same clock under any profiler.
"""
import runpy
import sys
import time

import torch
from torch.optim.optimizer import register_optimizer_step_post_hook


def rest(*_: object) -> None:
    torch.cuda.synchronize()
    time.sleep(0.04)


register_optimizer_step_post_hook(rest)
sys.argv = sys.argv[1:]
runpy.run_path(sys.argv[0], run_name="__main__")
