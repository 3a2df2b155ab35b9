"""Pretrained image networks, and running images through them."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

# name: timm's model, its options, and the side of its input in pixels
PRETRAINED: dict[str, tuple[str, dict[str, Any], int]] = {
    "dinov2": ("vit_small_patch14_dinov2.lvd142m", {"img_size": 112}, 112),
    "densenet121": ("densenet121.tv_in1k", {}, 224),
}
IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class ImageNetInput(nn.Module):
    """Pixels in 0-255, grey or colour, resized and scaled as pretrained networks expect."""

    def __init__(self, side: int) -> None:
        super().__init__()
        self.side = side

    def forward(self, pixels: Tensor) -> Tensor:
        x = nn.functional.interpolate(pixels.float() / 255, self.side, mode="bicubic")
        mean, std = x.new_tensor([IMAGENET_MEAN, IMAGENET_STD])[..., None, None]
        return (x - mean) / std


def pretrained(name: str, n_outputs: int = 0) -> nn.Sequential:
    """With no outputs, the network returns its features."""
    import timm

    model, options, side = PRETRAINED[name]
    network = timm.create_model(model, pretrained=True, num_classes=n_outputs, **options)
    return nn.Sequential(ImageNetInput(side), network)


@torch.inference_mode()
def encode(network: nn.Module, pixels: np.ndarray) -> np.ndarray:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    network.to(device).eval()
    batches = torch.tensor(pixels).split(24)
    return torch.cat([network(batch.to(device)).cpu() for batch in batches]).numpy()
