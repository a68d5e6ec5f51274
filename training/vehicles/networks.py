"""The two networks. Each gives the logarithm of a factor on the formula's rate, by edge."""

import torch
from torch import Tensor, nn

from gridplan_ros.search.lattice.channels import CHANNELS, LANES, PRIMITIVES
from gridplan_ros.search.lattice.edges import EDGES
from gridplan_ros.search.lattice.rates import RATE_TILE

from ..pix2pix import Generator
from ..unet import UNet

MOST_LOG = 5.0
LEAK = 0.1  # the slope beyond that; with none, edges that get there never come back
MARGIN = 1e-3  # keeps a logarithm finite
LANELESS_GAIN = 2.0  # as the formula is much further out for an edge with no lane


class ByLanes(nn.Module):
    """From a body with two outputs for each edge, the one for whether or not it has a lane."""

    def __init__(self, body: nn.Module) -> None:
        super().__init__()
        self.body = body
        self.slope = nn.Parameter(torch.zeros(EDGES, 1, 1))

    def forward(self, x: Tensor) -> Tensor:
        lanes = x[:, int(LANES) :]
        with_lanes, without = self.body(x).float().split(EDGES, 1)
        with_lanes = with_lanes + self.slope * (1 - lanes)
        logs = torch.where(lanes > 0, with_lanes, LANELESS_GAIN * without)
        return MOST_LOG - nn.functional.leaky_relu(MOST_LOG - logs, LEAK)


class ByTile(nn.Module):
    """Rates a world of 2 x 2 tiles as the planner does: each from the square round it."""

    def __init__(self, network: nn.Module, size: int) -> None:
        super().__init__()
        self.network = network
        self.size = size

    def forward(self, x: Tensor) -> Tensor:
        margin = (self.size - RATE_TILE) // 2
        padded = nn.functional.pad(x, (margin,) * 4)
        halves = slice(self.size), slice(RATE_TILE, None)
        squares = torch.cat([padded[..., rows, columns] for rows in halves for columns in halves])
        tiles = self.network(squares)[..., margin:-margin, margin:-margin].chunk(4)
        return torch.cat([torch.cat(tiles[:2], 3), torch.cat(tiles[2:], 3)], 2)


class _Unsquashed(nn.Module):
    """Undoes the tanh at a generator's end."""

    def forward(self, x: Tensor) -> Tensor:
        return torch.log((x + MARGIN) / (1 + MARGIN - x)) / 2


def attention_unet(widths: tuple[int, ...] = (32, 48, 64)) -> ByLanes:
    """It starts as the formula."""
    stem = nn.Conv2d(CHANNELS, widths[0], 1, bias=False), nn.BatchNorm2d(widths[0]), nn.ReLU()
    depths = [1] * len(widths)
    unet = UNet(widths[0], widths, depths, outputs=2 * EDGES, gates=True, residual=True, light=True)
    _zero(unet.head)
    return ByLanes(nn.Sequential(*stem, unet))


def pix2pix(width: int = 24) -> ByLanes:
    """Its two inputs are the states' channels and the moves'. It starts as the formula."""
    inputs = int(PRIMITIVES), CHANNELS - int(PRIMITIVES)
    generator = Generator(inputs, 2 * EDGES, bottleneck=4, width=width)
    _zero(generator.head)
    return ByLanes(nn.Sequential(generator, _Unsquashed()))


def _zero(layer: nn.Module) -> None:
    for weights in layer.parameters():
        nn.init.zeros_(weights)
