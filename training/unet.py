"""U-Net, with optional attention gates and residual blocks, and the graph network baseline."""

from collections.abc import Sequence
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional


def _conv_norm(inputs: int, outputs: int, size: int) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs))


class Block(nn.Module):
    """`depth` times convolution, batch norm and ReLU. A residual block adds its input to that."""

    def __init__(self, inputs: int, outputs: int, depth: int, residual: bool, dropout: float):
        super().__init__()
        layers: list[nn.Module] = []
        for width in [inputs] + [outputs] * (depth - 1):
            layers += [_conv_norm(width, outputs, 3), nn.ReLU(inplace=True)]
        self.body = nn.Sequential(*layers, nn.Dropout2d(dropout))
        self.shortcut: nn.Module | None = None
        if residual:
            self.shortcut = nn.Identity() if inputs == outputs else nn.Conv2d(inputs, outputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        out: Tensor = self.body(x)
        return out if self.shortcut is None else out + self.shortcut(x)


class Gate(nn.Module):
    """Scales a skip connection, cell by cell, by how much the decoder wants it."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.of_decoder = _conv_norm(width, width // 2, 1)
        self.of_skip = _conv_norm(width, width // 2, 1)
        self.score = nn.Conv2d(width // 2, 1, 1)

    def forward(self, decoder: Tensor, skip: Tensor) -> Tensor:
        joint = torch.relu(self.of_decoder(decoder) + self.of_skip(skip))
        return skip * torch.sigmoid(self._scored(joint))

    def _scored(self, joint: Tensor) -> Tensor:
        scores: Tensor = self.score(joint)
        return scores


class LightGate(Gate):
    """The same gate, but quicker in ONNX Runtime, which pads a convolution to 16 outputs."""

    def _scored(self, joint: Tensor) -> Tensor:
        if self.training:
            return super()._scored(joint)
        scores = self.score.weight.flatten(1) @ joint.flatten(2) + cast(Tensor, self.score.bias)
        return scores.view(-1, 1, *joint.shape[2:])


class UNet(nn.Module):
    """Gives logits for each cell. The last of `widths` and `depths` is the bottleneck's.

    A `light` one adds its skips instead of concatenating them, and upsamples by repetition.
    """

    def __init__(
        self,
        inputs: int,
        widths: Sequence[int] = (32, 64, 128, 256),
        depths: Sequence[int] = (2, 2, 2, 2),
        *,
        outputs: int = 1,
        gates: bool,
        residual: bool,
        dropout: float = 0.0,
        light: bool = False,
    ) -> None:
        super().__init__()
        self.light = light
        self.down = nn.ModuleList(
            Block(before, width, depth, residual, dropout)
            for before, width, depth in zip([inputs, *widths], widths, depths, strict=False)
        )
        self.enlarge = nn.ModuleList()
        self.gates = nn.ModuleList()
        self.up = nn.ModuleList()
        for level in reversed(range(len(widths) - 1)):
            below = widths[level + 1]
            width = widths[level]
            self.enlarge.append(
                nn.Sequential(nn.Conv2d(below, width, 1), nn.Upsample(scale_factor=2))
                if light
                else nn.ConvTranspose2d(below, width, 2, stride=2)
            )
            self.gates.extend([(LightGate if light else Gate)(width)] if gates else [])
            joined = width if light else 2 * width
            self.up.append(Block(joined, width, depths[level], residual, dropout))
        self.head = nn.Conv2d(widths[0], outputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        skips = []
        for block in self.down[:-1]:
            skips.append(block(x))
            x = functional.max_pool2d(skips[-1], 2)
        x = self.down[-1](x)
        for k, skip in enumerate(reversed(skips)):
            x = self.enlarge[k](x)
            if self.gates:
                skip = self.gates[k](x, skip)
            x = self.up[k](x + skip if self.light else torch.cat([x, skip], 1))
        logits: Tensor = self.head(x)
        return logits


class GridGNN(nn.Module):
    """Mean-aggregation layers over the graph of free cells, which input channel 0 marks."""

    cross: Tensor

    def __init__(self, inputs: int, width: int = 64, layers: int = 4) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            nn.Conv2d(2 * before, width, 1) for before in [inputs] + [width] * (layers - 1)
        )
        self.head = nn.Conv2d(width, 1, 1)
        self.register_buffer("cross", torch.tensor([[0.0, 1, 0], [1, 0, 1], [0, 1, 0]]))

    def _sum_of_neighbours(self, x: Tensor) -> Tensor:
        width = x.shape[1]
        return functional.conv2d(x, self.cross.repeat(width, 1, 1, 1), padding=1, groups=width)

    def forward(self, x: Tensor) -> Tensor:
        free = x[:, :1]
        share = 1 / self._sum_of_neighbours(free).clamp(min=1)
        for layer in self.layers:
            mean = self._sum_of_neighbours(x * free.to(x.dtype)) * share.to(x.dtype)
            x = torch.relu(layer(torch.cat([x, mean.to(x.dtype)], 1)))
        logits: Tensor = self.head(x)
        return logits
