"""Measure the accuracy of a video tagger on decoded clips that are cached in host memory."""
import sys
import time

import torch
from torch import nn

CLIPS, PATCHES, PIXELS, WIDTH, DEPTH, TAGS, CACHED, WARMUP, STEPS = 16, 2304, 3072, 1024, 5, 400, 2, 4, 30


class Tagger(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem, self.head = nn.Linear(PIXELS, WIDTH), nn.Linear(WIDTH, TAGS)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH))
            for _ in range(DEPTH))

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        x = self.stem(clips.bfloat16() / 255)
        for block in self.blocks:
            x = x + block(x)
        return self.head(x.mean(1))


@torch.no_grad()
def main() -> None:
    fixed = "--fixed" in sys.argv
    with torch.device("cuda"):
        model = Tagger().bfloat16().eval()
        labels, correct = torch.randint(TAGS, (CACHED, CLIPS)), torch.zeros((), dtype=torch.int64)
        slots = [torch.randint(256, (CLIPS, PATCHES, PIXELS), dtype=torch.uint8) for _ in range(CACHED)]
    cache = [torch.empty(slot.shape, dtype=torch.uint8, pin_memory=fixed).copy_(slot) for slot in slots]
    compute, upload = torch.cuda.current_stream(), torch.cuda.Stream()
    consumed = [torch.cuda.Event() for _ in range(CACHED)]
    for event in consumed:
        event.record()
    for step in range(WARMUP + STEPS):
        if step == WARMUP:
            torch.cuda.synchronize()
            start = time.perf_counter_ns()
        turn = step % CACHED
        if fixed:
            upload.wait_event(consumed[turn])
            with torch.cuda.stream(upload):
                slots[turn].copy_(cache[turn], non_blocking=True)
            compute.wait_stream(upload)
        else:
            slots[turn].copy_(cache[turn], non_blocking=True)  # planted: copy
        correct += (model(slots[turn]).argmax(1) == labels[turn]).sum()
        if fixed:
            consumed[turn].record()
    torch.cuda.synchronize()
    elapsed = time.perf_counter_ns() - start
    print(f"accuracy={correct.item() / ((WARMUP + STEPS) * CLIPS):.4f}")
    print(f"step_ns={elapsed // STEPS}")


if __name__ == "__main__":
    main()
