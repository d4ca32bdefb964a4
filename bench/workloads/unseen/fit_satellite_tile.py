"""Compress an eight-band satellite tile by fitting a coordinate network to it with gradient descent."""
import sys
import time

import torch
import torch.nn.functional as F
from torch import nn

SIDE, FEATURES, WIDTH, DEPTH, BANDS, RATE, WARMUP, STEPS = 512, 64, 256, 10, 8, 0.05, 3, 20


def make_field() -> nn.Sequential:
    layers: list[nn.Module] = [nn.Linear(FEATURES, WIDTH), nn.SiLU()]
    for _ in range(DEPTH):
        layers += [nn.Linear(WIDTH, WIDTH), nn.SiLU()]
    return nn.Sequential(*layers, nn.Linear(WIDTH, BANDS))


def descend(field: nn.Module, features: torch.Tensor, tile: torch.Tensor) -> torch.Tensor:
    weights = list(field.parameters())
    loss = F.mse_loss(field(features).float(), tile)  # planted: allocation
    gradients = torch.autograd.grad(loss, weights)  # planted: allocation
    with torch.no_grad():
        for weight, gradient in zip(weights, gradients):
            weight.sub_(gradient, alpha=RATE)
    return loss.detach()


def main() -> None:
    fixed = "--fixed" in sys.argv
    with torch.device("cuda"):
        field = make_field().bfloat16()
        axis = torch.linspace(-1, 1, SIDE)
        phases = axis[:, None, None] * torch.randn(FEATURES) + axis[None, :, None] * torch.randn(FEATURES)
        features = (10 * phases).sin().flatten(0, 1).bfloat16()
        tile = phases[..., :BANDS].sin().flatten(0, 1).contiguous()
        curve = torch.empty(WARMUP + STEPS)
    for step in range(WARMUP + STEPS):
        if step == WARMUP:
            torch.cuda.synchronize()
            start = time.perf_counter_ns()
        curve[step] = descend(field, features, tile)
        if not fixed:
            torch.cuda.empty_cache()  # planted: allocation
    torch.cuda.synchronize()
    elapsed = time.perf_counter_ns() - start
    print(f"final loss={curve[-1].item():.4f}")
    print(f"step_ns={elapsed // STEPS}")


if __name__ == "__main__":
    main()
