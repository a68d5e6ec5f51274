"""The heading-aware wavefront as a layer, so that a network learns from the cost-to-go it causes.

A node's cost is the sum of the edges on its way to the goal, so an edge's gradient is the sum of
those of all the nodes whose ways pass along it.
"""

import math
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from gridplan_ros.base.frontier import pop, push
from gridplan_ros.base.jit import kernel
from gridplan_ros.search.lattice.channels import CHANNELS, FULL
from gridplan_ros.search.lattice.edges import COARSE, COARSE_HEADINGS, EDGES
from gridplan_ros.search.lattice.lattice import Lattice
from gridplan_ros.search.lattice.rates import CLOSED, RATE_UNIT
from gridplan_ros.search.lattice.states import MOST_MOVES

GOALS = 3  # of each world
NEAR_GOAL = 4.0  # coarse cells of cost, within which the exact search gives the cost-to-go
NEAR = 10.0  # added to a cost-to-go before its logarithm is taken
FAR = 600.0  # what a greater cost-to-go, or none, counts as

# The columns of a graph's table. DX, DY and HEADING say where a move leads.
DX, DY, HEADING, EDGE, IS_ALONG, SENSE, COST, CUSP = range(8)
COLUMNS = 8
MOVES = 10  # out of a heading, at most


def graph_table(lattice: Lattice) -> NDArray[np.float32]:
    """By heading, the moves of a search from the goal. Costs are in coarse cells."""
    moves = lattice.coarse.moves
    side = COARSE * lattice.pitch
    sense = np.where(moves["length"] > 0, moves["sense"], 0)
    gear = np.where(sense > 0, lattice.steering.reverse_factor, 1)
    cost = (moves["length"] * gear + moves["extra"]) / side
    cusp = np.full(moves.shape, lattice.steering.cusp_cost / side)
    ends = [moves[field] for field in ("dx", "dy", "heading", "primitive")]
    table = np.zeros((COARSE_HEADINGS, MOVES, COLUMNS), np.float32)
    table[..., COST] = np.inf
    table[:, : moves.shape[1]] = np.stack([*ends, moves["sense"] > 0, sense, cost, cusp], -1)
    return table


@kernel
def _spread(
    rates: NDArray[np.float32], graph: NDArray[np.float32], to_go: NDArray[np.float32]
) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """Complete `to_go`, by [row, column, heading]. Return the tree, in the order that it grew.

    That is each node with its parent and its place in `rates`, and its edge's cost.
    """
    side = len(to_go)
    costs = to_go.reshape(-1)
    flat_rates = rates.reshape(-1)
    moves = graph[:, :, :COST].astype(np.int64)
    links = np.full((len(costs), 3), -1, np.int32)  # the parent, the place, and the sense
    paid = np.zeros(len(costs), np.float32)
    done = np.zeros(len(costs), np.bool_)
    tree = np.empty((len(costs), 3), np.int32)
    heap = np.empty(len(costs) * MOST_MOVES, np.int64)
    queued = grown = 0
    for node in range(len(costs)):
        if costs[node] < np.inf:
            links[node, 2] = 0
            queued = push(heap, queued, float(costs[node]), np.int64(node))
    while queued:
        node, queued = pop(heap, queued)
        if done[node]:
            continue
        done[node] = True
        tree[grown, 0], tree[grown, 1], tree[grown, 2] = node, links[node, 0], links[node, 1]
        grown += 1
        cell, heading = divmod(node, COARSE_HEADINGS)
        y, x = divmod(cell, side)
        for k in range(MOVES):
            to_x, to_y = x + moves[heading, k, DX], y + moves[heading, k, DY]
            if graph[heading, k, COST] == np.inf or not (0 <= to_x < side and 0 <= to_y < side):
                continue
            to_cell = to_y * side + to_x
            to = to_cell * COARSE_HEADINGS + moves[heading, k, HEADING]
            if done[to]:
                continue
            rated_at = cell if moves[heading, k, IS_ALONG] else to_cell
            place = rated_at * EDGES + moves[heading, k, EDGE]
            sense = moves[heading, k, SENSE] or links[node, 2]
            step = graph[heading, k, COST] * flat_rates[place]
            cost = costs[node] + step + graph[heading, k, CUSP] * (sense * links[node, 2] < 0)
            if np.float32(cost) < costs[to]:
                costs[to] = cost
                paid[to] = step
                links[to, 0], links[to, 1], links[to, 2] = node, place, sense
                queued = push(heap, queued, float(cost), np.int64(to))
    return tree[:grown], paid


@kernel
def _gather(
    tree: NDArray[np.int32],
    paid: NDArray[np.float32],
    by_node: NDArray[np.float32],
    by_log_rate: NDArray[np.float32],
) -> None:
    """Pass the nodes' gradients down the tree, and add them to their edges'."""
    for k in range(len(tree) - 1, -1, -1):
        node, parent, place = tree[k, 0], tree[k, 1], tree[k, 2]
        if parent >= 0:
            by_node[parent] += by_node[node]
            by_log_rate[place] += by_node[node] * paid[node]


class _Wavefront(torch.autograd.Function):
    """From log factors by [world, row, column, edge], the cost-to-go by goal."""

    @staticmethod
    def forward(context: Any, logs: Tensor, formula: Tensor, graph: Tensor, near: Tensor) -> Tensor:
        rates = (formula * logs.exp()).contiguous().cpu().numpy()
        graphs = graph.contiguous().cpu().numpy()
        to_go = near.contiguous().cpu().numpy().copy()  # by [world, goal, row, column, heading]
        context.trees = [
            [_spread(rates[world], graphs[world], costs) for costs in to_go[world]]
            for world in range(len(rates))
        ]
        context.shape = rates.shape
        return torch.from_numpy(to_go).to(logs.device)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None, None]:
        by_node = gradients[0].flatten(2).cpu().numpy().copy()
        by_log_rate = np.zeros(context.shape, np.float32)
        for world, trees in enumerate(context.trees):
            for goal, (tree, paid) in enumerate(trees):
                _gather(tree, paid, by_node[world, goal], by_log_rate[world].reshape(-1))
        return torch.from_numpy(by_log_rate).to(gradients[0].device), None, None, None


def picture(to_go: Tensor) -> Tensor:
    """A cost-to-go from 0 to 1 on a logarithmic scale. One beyond FAR still has a gradient."""
    finite = torch.where(to_go < math.inf, to_go, FAR)
    scaled = torch.log1p(finite / NEAR) / math.log1p(FAR / NEAR)
    return scaled.detach().clamp(max=1) + (scaled - scaled.detach())


def pair(batch: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
    """The channels with all else that `Spreading` needs, and the true cost-to-go's picture."""
    to_go = batch["to_go"].float()
    rates = batch["rates"].float()
    graph = batch["graph"].flatten(1)
    count, side, _, _ = rates.shape
    parts = (
        batch["levels"].float().div_(FULL),
        rates.masked_fill_(rates == CLOSED, math.inf).div_(RATE_UNIT),
        torch.where(to_go < NEAR_GOAL, to_go, math.inf),
        nn.functional.pad(graph, (0, side * side - graph.shape[1])).view(count, side, side, 1),
    )
    return torch.cat(parts, -1).permute(0, 3, 1, 2), picture(to_go).permute(0, 3, 1, 2)


class Spreading(nn.Module):
    """A network that gives log factors for a whole world, followed by the wavefront."""

    def __init__(self, rater: nn.Module) -> None:
        super().__init__()
        self.rater = rater

    def forward(self, x: Tensor) -> Tensor:
        logs = self.rater(x[:, :CHANNELS]).float().permute(0, 2, 3, 1)
        rest = x[:, CHANNELS:].permute(0, 2, 3, 1)
        formula, near, graph = rest.split([EDGES, GOALS * COARSE_HEADINGS, 1], -1)
        graph = graph.flatten(1)[:, : COARSE_HEADINGS * MOVES * COLUMNS]
        graph = graph.unflatten(1, (COARSE_HEADINGS, MOVES, COLUMNS))
        near = near.unflatten(-1, (GOALS, COARSE_HEADINGS)).permute(0, 3, 1, 2, 4)
        to_go = _Wavefront.apply(logs, formula, graph, near)
        return picture(to_go).permute(0, 2, 3, 1, 4).flatten(3).permute(0, 3, 1, 2)
