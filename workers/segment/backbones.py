"""The frozen public networks under the built-in segmenter: DETR and DINOv2."""

import threading
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F
from torchvision.ops import box_convert
from transformers import DetrForObjectDetection

from app.media.photos import Pixels
from workers import compute, hub
from workers.pretrained import DINO_PATCH, dinov2, frozen

DINO_LAYERS = (6, 12)


@dataclass(frozen=True)
class Detections:
    chances: Tensor  # queries × COCO ids
    boxes: Tensor  # queries × (left, top, right, bottom)
    picture: Tensor
    resnet: list[Tensor]


class Backbones:
    def __init__(self) -> None:
        self.detr = frozen(DetrForObjectDetection, hub.DETR.fetch().parent)
        self.dino = dinov2()
        resnet = self.detr.model.backbone.model
        compute.fold_batch_norms(resnet)
        compute.placed(self.detr)
        # Casting once spares autocast a copy of the weights at every call. The two output heads
        # stay in fp32: in bf16 a box's edge could only fall on every third pixel.
        self.detr.model.to(compute.fast_dtype())
        self._latest = threading.local()  # a worker's two lanes can be in the network at once
        resnet.register_forward_hook(self._keep_resnet_maps)

    def _keep_resnet_maps(self, _module: object, _inputs: object, maps: list[Tensor]) -> None:
        self._latest.resnet_maps = maps[:3]

    @torch.no_grad()
    def detect(self, pixels: Pixels) -> Detections:
        picture = compute.imagenet_normalised(compute.as_tensor(pixels) / 255)
        picture = picture.to(compute.fast_dtype())
        queries = self.detr.model(pixel_values=picture).last_hidden_state[0].float()
        height, width = pixels.shape[:2]
        boxes = box_convert(self.detr.bbox_predictor(queries).sigmoid(), "cxcywh", "xyxy")
        boxes = boxes.clamp(0, 1) * boxes.new_tensor([width, height, width, height])
        chances = self.detr.class_labels_classifier(queries).softmax(-1)[:, :-1]
        return Detections(chances, boxes, picture, self._latest.resnet_maps)

    @torch.no_grad()
    def pyramid(self, detections: Detections) -> list[Tensor]:
        """What the mask head reads: the picture, then feature maps at strides 4, 8 and 16."""
        stride4, stride8, stride16 = detections.resnet
        rows, columns = stride16.shape[2:]
        size = rows * DINO_PATCH, columns * DINO_PATCH
        picture = F.interpolate(detections.picture, size, mode="bilinear")
        states = self.dino(pixel_values=picture, output_hidden_states=True).hidden_states
        tokens = torch.cat([self.dino.layernorm(states[i])[:, 1:] for i in DINO_LAYERS], -1)
        semantic = tokens.reshape(1, rows, columns, -1).permute(0, 3, 1, 2)
        return [detections.picture, stride4, stride8, torch.cat([stride16, semantic], 1)]
