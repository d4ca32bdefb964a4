"""Embed a collection of JPEG photos with a ViT-L sized encoder, for a similarity index."""
import io
import sys
import time

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.data import DataLoader, Dataset

BATCH, WIDTH, DEPTH, WARMUP, STEPS = 32, 1024, 24, 3, 24


class Photos(Dataset[torch.Tensor]):
    def __init__(self) -> None:
        self.files = [io.BytesIO() for _ in range(8)]
        for seed, file in enumerate(self.files):
            pixels = np.random.default_rng(seed).integers(0, 256, (36, 48, 3), dtype=np.uint8)
            Image.fromarray(pixels).resize((384, 288)).save(file, "JPEG", quality=85)

    def __len__(self) -> int:
        return 20_000

    def __getitem__(self, index: int) -> torch.Tensor:
        photo = Image.open(io.BytesIO(self.files[index % 8].getvalue())).convert("RGB")  # planted: input
        return torch.from_numpy(np.array(photo.resize((224, 224), Image.Resampling.BILINEAR)))  # planted: input


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.qkv = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.out = nn.Linear(WIDTH, WIDTH)
        self.mlp = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(),
                                 nn.Linear(4 * WIDTH, WIDTH))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        q, k, v = self.qkv(x).unflatten(2, (3, -1, 64)).permute(2, 0, 3, 1, 4).unbind(0)
        x = x + self.out(F.scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2))
        return x + self.mlp(x)


def main() -> None:
    workers = 10 if "--fixed" in sys.argv else 0
    batches = iter(DataLoader(Photos(), batch_size=BATCH, num_workers=workers, pin_memory=True))
    with torch.device("cuda"):
        model = nn.Sequential(nn.Linear(768, WIDTH), *(Block() for _ in range(DEPTH))).bfloat16().eval()
        index = torch.empty(WARMUP + STEPS, BATCH, WIDTH)
    with torch.no_grad(), sdpa_kernel(SDPBackend.FLASH_ATTENTION):
        for step in range(WARMUP + STEPS):
            if step == WARMUP:
                torch.cuda.synchronize()
                start = time.perf_counter_ns()
            photos = next(batches)  # planted: input
            x = photos.to("cuda", non_blocking=True).bfloat16() / 255
            patches = x.view(BATCH, 14, 16, 14, 48).transpose(2, 3).reshape(BATCH, 196, 768)
            index[step] = model(patches).mean(1)
    torch.cuda.synchronize()
    print(f"step_ns={(time.perf_counter_ns() - start) // STEPS}")


if __name__ == "__main__":
    main()
