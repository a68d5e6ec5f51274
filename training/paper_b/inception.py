"""InceptionV3's 2048 pooled features, run straight from its published ImageNet weights.

The usual implementations come with torchvision, which has to match torch's exact build.
"""

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from gridplan_ros.errors import GridplanError

MODEL = "timm/inception_v3.tv_in1k"
SIDE = 299

# A mixed block's branches. Steps run in turn, "a+b" joins two steps that share their input, and
# a "!" marks a step that halves the picture.
_A = ("1x1", "5x5_1 5x5_2", "3x3dbl_1 3x3dbl_2 3x3dbl_3", "_pool")
_B = ("3x3!", "3x3dbl_1 3x3dbl_2 3x3dbl_3!", "max")
_C = ("1x1", "7x7_1 7x7_2 7x7_3", "7x7dbl_1 7x7dbl_2 7x7dbl_3 7x7dbl_4 7x7dbl_5", "_pool")
_D = ("3x3_1 3x3_2!", "7x7x3_1 7x7x3_2 7x7x3_3 7x7x3_4!", "max")
_E = ("1x1", "3x3_1 3x3_2a+3x3_2b", "3x3dbl_1 3x3dbl_2 3x3dbl_3a+3x3dbl_3b", "_pool")
_BLOCKS = {"5b": _A, "5c": _A, "5d": _A, "6a": _B, "6b": _C, "6c": _C, "6d": _C, "6e": _C}
_BLOCKS |= {"7a": _D, "7b": _E, "7c": _E}


class Inception(nn.Module):
    """Pictures from 0 to 1 in, features out. The weights are downloaded on first use."""

    def __init__(self) -> None:
        super().__init__()
        try:
            self._weights = load_file(hf_hub_download(MODEL, "model.safetensors"))
        except Exception as error:  # the hub's client raises many kinds
            raise GridplanError(f"cannot get {MODEL} from huggingface.co: {error}") from None

    def _conv(self, x: Tensor, name: str, stride: int = 1, padded: bool = True) -> Tensor:
        weight = self._weights[f"{name}.conv.weight"]
        padding = [side // 2 * padded for side in weight.shape[2:]]
        keys = ("running_mean", "running_var", "weight", "bias")
        mean, variance, scale, bias = (self._weights[f"{name}.bn.{key}"] for key in keys)
        x = functional.conv2d(x, weight, None, stride, padding)
        return functional.batch_norm(x, mean, variance, scale, bias, eps=1e-3).relu_()

    def _step(self, x: Tensor, block: str, step: str) -> Tensor:
        if step == "max":
            return functional.max_pool2d(x, 3, 2)
        if step == "_pool":
            x = functional.avg_pool2d(x, 3, 1, 1)
        name = f"Mixed_{block}.branch{step.rstrip('!')}"
        halves = step.endswith("!")
        return self._conv(x, name, 1 + halves, not halves)

    def forward(self, pictures: Tensor) -> Tensor:
        x = functional.interpolate(2 * pictures - 1, (SIDE, SIDE), mode="bilinear")
        x = self._conv(self._conv(x, "Conv2d_1a_3x3", 2, False), "Conv2d_2a_3x3", 1, False)
        x = functional.max_pool2d(self._conv(x, "Conv2d_2b_3x3"), 3, 2)
        x = self._conv(self._conv(x, "Conv2d_3b_1x1"), "Conv2d_4a_3x3", 1, False)
        x = functional.max_pool2d(x, 3, 2)
        for block, branches in _BLOCKS.items():
            outputs = []
            for branch in branches:
                y = x
                for step in branch.split():
                    y = torch.cat([self._step(y, block, part) for part in step.split("+")], 1)
                outputs.append(y)
            x = torch.cat(outputs, 1)
        return x.float().mean((2, 3))
