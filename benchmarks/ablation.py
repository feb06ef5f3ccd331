"""Fills a manifest's masks with one half of the built-in inpainter, to show what each adds.

python benchmarks/ablation.py MANIFEST OUT    # writes OUT/gan_alone and OUT/patches_alone
"""

import sys
from pathlib import Path

import numpy as np

from app.ground.writing import Outputs
from app.media.photos import Mask, Pixels
from workers.arrays import resized, size_of
from workers.catalogue import SHIPPED
from workers.choosing import Chosen
from workers.erase.eraser import Eraser
from workers.erase.files import erase_file
from workers.erase.orders import Batch, in_manifest
from workers.inpaint.builtin import BuiltinInpainter


class GanAlone(BuiltinInpainter):
    def paint(self, crop: Pixels, hole: Mask) -> Pixels:
        return resized(self.guide(crop, hole).colour, size_of(crop)).astype(np.uint8)


class PatchesAlone(BuiltinInpainter):
    """With its last layer at zero, the generator passes on the smooth fill that it is given."""

    def __init__(self, weights: Path) -> None:
        super().__init__(weights)
        for parameter in self.generator.finish[1].parameters():
            parameter.detach().zero_()


if __name__ == "__main__":
    orders = in_manifest(Path(sys.argv[1]), None)
    for name, half in (("gan_alone", GanAlone), ("patches_alone", PatchesAlone)):
        outputs = Outputs.of("ablation", Path(sys.argv[2]) / name)
        eraser, batch = Eraser(), Batch(orders, outputs, "png")
        eraser.inpainter = Chosen(name, name, name, half(SHIPPED / "inpainter.safetensors"))
        for order in orders:
            erase_file(eraser, order, batch.place_for(order), exact_mask=True)
