"""Sample actions for a fleet of simulated robots from a flow-matching policy, with Euler steps."""
import sys
import time

import torch
import torch.nn.functional as F
from torch import nn

ROBOTS, OBS, ACTION, WIDTH, DEPTH, EULER, WARMUP, STEPS = 512, 128, 64, 1024, 6, 12, 3, 40


class Policy(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.observe, self.lift, self.head = nn.Linear(OBS, WIDTH), nn.Linear(ACTION, WIDTH), nn.Linear(WIDTH, ACTION)
        self.clock = nn.Parameter(torch.randn(EULER, WIDTH))
        self.norms = nn.ModuleList(nn.LayerNorm(WIDTH) for _ in range(DEPTH))
        self.ups = nn.ModuleList(nn.Linear(WIDTH, WIDTH) for _ in range(DEPTH))
        self.downs = nn.ModuleList(nn.Linear(WIDTH, WIDTH) for _ in range(DEPTH))

    def forward(self, obs: torch.Tensor, action: torch.Tensor) -> torch.Tensor:
        context = self.observe(obs)
        for t in range(EULER):
            x = self.lift(action) + context + self.clock[t]  # planted: launch
            for norm, up, down in zip(self.norms, self.ups, self.downs):
                x = x + down(F.silu(up(norm(x))))  # planted: launch
            action = torch.add(action, self.head(x), alpha=1 / EULER)  # planted: launch
        return action


@torch.no_grad()
def main() -> None:
    fixed = "--fixed" in sys.argv
    with torch.device("cuda"):
        policy = Policy().bfloat16().eval()
        episode = torch.randn(WARMUP + STEPS, ROBOTS, OBS, dtype=torch.bfloat16)
        actions = torch.empty(WARMUP + STEPS, ROBOTS, ACTION, dtype=torch.bfloat16)
    obs, noise = episode[0].clone(), torch.randn_like(actions[0])
    if fixed:
        side, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            policy(obs, noise)
        torch.cuda.current_stream().wait_stream(side)
        with torch.cuda.graph(graph, stream=side):
            action = policy(obs, noise)
    for step in range(WARMUP + STEPS):
        if step == WARMUP:
            torch.cuda.synchronize()
            start = time.perf_counter_ns()
        obs.copy_(episode[step])
        noise.normal_()
        if fixed:
            graph.replay()
        else:
            action = policy(obs, noise)  # planted: launch
        actions[step] = action
    torch.cuda.synchronize()
    print(f"step_ns={(time.perf_counter_ns() - start) // STEPS}")


if __name__ == "__main__":
    main()
