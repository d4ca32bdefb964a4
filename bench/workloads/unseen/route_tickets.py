"""Route batches of support tickets to one of 64 queues with a word-level text classifier."""
import sys
import time

import numpy as np
import torch
from torch import nn

VOCAB, BATCH, LENGTH, WIDTH, DEPTH, WARMUP, STEPS = 150_000, 96, 64, 2048, 10, 3, 25


class Tokenizer:
    def __init__(self, words: list[str]) -> None:
        self.words = words

    def get_vocab(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}  # planted: host


class Router(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Sequential(nn.Embedding(VOCAB, 256), nn.Linear(256, WIDTH))
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH))
            for _ in range(DEPTH))
        self.head = nn.Linear(WIDTH, 64)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        x = self.embed(ids)
        for block in self.blocks:
            x = x + block(x)
        return self.head(x.mean(1))


def main() -> None:
    fixed = "--fixed" in sys.argv
    tokenizer = Tokenizer([f"word{number}" for number in range(VOCAB)])
    draws = np.random.default_rng(0).zipf(1.3, (WARMUP + STEPS, BATCH, LENGTH)) % VOCAB
    inbox = [[" ".join(tokenizer.words[n] for n in ticket) for ticket in batch] for batch in draws.tolist()]
    staging = torch.empty(WARMUP + STEPS, BATCH, LENGTH, dtype=torch.int64, pin_memory=True)
    with torch.device("cuda"):
        model = Router().bfloat16().eval()
        queues = torch.empty(WARMUP + STEPS, BATCH, dtype=torch.int64)
    vocab = tokenizer.get_vocab()
    with torch.no_grad():
        for step, tickets in enumerate(inbox):
            if step == WARMUP:
                torch.cuda.synchronize()
                start = time.perf_counter_ns()
            if not fixed:
                vocab = tokenizer.get_vocab()  # planted: host
            staging[step].numpy()[:] = [[vocab[word] for word in ticket.split()] for ticket in tickets]
            queues[step] = model(staging[step].to("cuda", non_blocking=True)).argmax(1)
    torch.cuda.synchronize()
    print(f"step_ns={(time.perf_counter_ns() - start) // STEPS}")


if __name__ == "__main__":
    main()
