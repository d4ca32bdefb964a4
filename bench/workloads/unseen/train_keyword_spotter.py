"""Train a keyword spotter on audio features, keeping each clip's loss so that bad labels can be found later."""
import sys
import time

import torch
import torch.nn.functional as F
from torch import nn

BATCH, FRAMES, MELS, WIDTH, DEPTH, WORDS, WARMUP, STEPS = 1024, 16, 80, 1024, 4, 40, 3, 20


class Spotter(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem, self.head = nn.Linear(MELS, WIDTH), nn.Linear(WIDTH, WORDS)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH))
            for _ in range(DEPTH))

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        x = self.stem(clips)
        for block in self.blocks:
            x = x + block(x)
        return self.head(x.mean(1))


def main() -> None:
    fixed = "--fixed" in sys.argv
    with torch.device("cuda"):
        model = Spotter().bfloat16()
        clips = torch.randn(WARMUP + STEPS, BATCH, FRAMES, MELS, dtype=torch.bfloat16)
        labels = torch.randint(WORDS, (WARMUP + STEPS, BATCH))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    clip_losses: list[float] = []
    pending: list[torch.Tensor] = []
    for step in range(WARMUP + STEPS):
        if step == WARMUP:
            torch.cuda.synchronize()
            start = time.perf_counter_ns()
        optimizer.zero_grad()
        losses = F.cross_entropy(model(clips[step]).float(), labels[step], reduction="none")
        losses.mean().backward()
        optimizer.step()
        if fixed:
            pending.append(losses.detach())
        else:
            clip_losses.extend(loss.item() for loss in losses.detach())  # planted: sync
    torch.cuda.synchronize()
    for batch_losses in pending:
        clip_losses.extend(batch_losses.tolist())
    elapsed = time.perf_counter_ns() - start
    print(f"most suspect clip: {clip_losses.index(max(clip_losses))}")
    print(f"step_ns={elapsed // STEPS}")


if __name__ == "__main__":
    main()
