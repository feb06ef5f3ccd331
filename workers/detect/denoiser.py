"""A small DnCNN, and the spectra of the noise that it finds."""

from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from app.media.photos import Pixels
from workers import compute
from workers.arrays import Floats
from workers.layers import conv

WIDTH, DEPTH = 32, 8
TILE, TILES_A_SIDE = 128, 2
# Tiles start on this grid, so that a generator's periodic traces fall in step.
GRID = 16


class DnCnn(nn.Sequential):
    """Predicts the noise in a picture, both in −1 to 1."""

    def __init__(self) -> None:
        super().__init__(
            nn.Conv2d(3, WIDTH, 3, padding=1),
            nn.ReLU(inplace=True),
            *(conv(WIDTH, WIDTH) for _ in range(DEPTH - 2)),
            nn.Conv2d(WIDTH, 3, 3, padding=1),
        )


class Denoiser:
    def __init__(self, weights: Path) -> None:
        self.network = DnCnn().eval()
        self.network.load_state_dict(load_file(weights))
        compute.fold_batch_norms(self.network)
        compute.placed(self.network)

    @torch.no_grad()
    def spectrum(self, picture: Pixels) -> Floats | None:
        """The residual's power by frequency, zero at the centre and with a mean of one.

        None for a picture that is smaller than a tile.
        """
        if min(picture.shape[:2]) < TILE:
            return None
        tops, lefts = (_starts(side) for side in picture.shape[:2])
        tiles = np.stack([picture[y : y + TILE, x : x + TILE] for y in tops for x in lefts])
        with compute.autocast():
            residual: Tensor = self.network(compute.as_tensor(tiles) / 127.5 - 1).float()
        residual = residual - residual.mean((2, 3), keepdim=True)
        window = torch.hann_window(TILE, device=residual.device).sqrt()
        power = torch.fft.fft2(residual * window * window[:, None]).abs().square().mean((0, 1))
        power = torch.fft.fftshift(power) + 1e-12
        return np.asarray((power / power.mean()).cpu(), np.float32)


def _starts(side: int) -> list[int]:
    count = min(TILES_A_SIDE, side // TILE)
    centres = (np.arange(count) + 0.5) * side / count
    return [int(centre - TILE / 2) // GRID * GRID for centre in centres]
