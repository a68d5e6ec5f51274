"""The two-input pix2pix generator and its PatchGAN discriminator."""

import torch
from torch import Tensor, nn


def _halve(inputs: int, outputs: int, norm: bool = True, stride: int = 2) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 4, stride, 1, bias=not norm),
        nn.BatchNorm2d(outputs) if norm else nn.Identity(),
        nn.LeakyReLU(0.2, inplace=True),
    )


def _double(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.ConvTranspose2d(inputs, outputs, 4, 2, 1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.LeakyReLU(0.2, inplace=True),
    )


def _initialise(module: nn.Module) -> None:
    if isinstance(module, nn.Conv2d | nn.ConvTranspose2d):
        nn.init.normal_(module.weight, std=0.02)


class Generator(nn.Module):
    """64 x 64 in, and out from 0 to 1. Its two inputs come stacked, with `inputs` channels.

    `bottleneck` is the side of the smallest feature map: 1, 2 or 4. The paper's `width` is 64.
    """

    def __init__(self, inputs: tuple[int, int], outputs: int, bottleneck: int, width: int) -> None:
        super().__init__()
        self.inputs = inputs
        self.stems = nn.ModuleList(_halve(count, width // 2, norm=False) for count in inputs)
        levels = {4: 3, 2: 4, 1: 5}[bottleneck]
        widths = [width * min(2**level, 8) for level in range(levels + 1)]
        self.down = nn.ModuleList(
            _halve(widths[k], widths[k + 1], norm=k + 1 < levels) for k in range(levels)
        )
        self.up = nn.ModuleList(
            _double(widths[k + 1] * (2 if k + 1 < levels else 1), widths[k])
            for k in reversed(range(levels))
        )
        self.head = nn.ConvTranspose2d(2 * width, outputs, 4, 2, 1)
        self.apply(_initialise)

    def forward(self, x: Tensor) -> Tensor:
        parts = x[:, : self.inputs[0]], x[:, self.inputs[0] :]
        x = torch.cat([stem(part) for stem, part in zip(self.stems, parts, strict=True)], 1)
        skips = []
        for layer in self.down:
            skips.append(x)
            x = layer(x)
        for layer, skip in zip(self.up, reversed(skips), strict=True):
            x = torch.cat([layer(x), skip], 1)
        return (torch.tanh(self.head(x).float()) + 1) / 2


def discriminator(inputs: int, width: int) -> nn.Sequential:
    """Gives 6 x 6 logits, each saying whether a patch of a 64 x 64 picture is real."""
    return nn.Sequential(
        _halve(inputs, width, norm=False),
        _halve(width, 2 * width),
        _halve(2 * width, 4 * width),
        _halve(4 * width, 8 * width, stride=1),
        nn.Conv2d(8 * width, 1, 4, 1, 1),
    ).apply(_initialise)
