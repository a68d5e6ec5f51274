"""One robot's lattice on a map of one size, with the tiles that it has worked out so far."""

import copy
import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.base.recent import Recent
from gridplan_ros.costmap.regions import Index
from gridplan_ros.costmap.search_map import SearchMap
from gridplan_ros.robots.clear_cells import free_cells
from gridplan_ros.robots.polygon import Space
from gridplan_ros.robots.shape import Shape, disc_shape
from gridplan_ros.robots.vehicle_way_out import WayOut
from gridplan_ros.search.lattice.channels import Robot, Square, levels_of
from gridplan_ros.search.lattice.edges import COARSE, EDGES, coarse_graph
from gridplan_ros.search.lattice.fit import FIT_TILE, Dilation, dilation_of, make_fit_tile
from gridplan_ros.search.lattice.joins import Joiner, join_offsets
from gridplan_ros.search.lattice.masks import swept_runs
from gridplan_ros.search.lattice.moves import HEADINGS, NO_PIECE, YAWS, move_table, primitives_of
from gridplan_ros.search.lattice.rater import MoveRater, correct, square_around
from gridplan_ros.search.lattice.rates import CLOSED, RATE_TILE, RateFormula, make_rate_tile
from gridplan_ros.search.lattice.steering import Steering
from gridplan_ros.search.lattice.tiles import TileCache, Tiles
from gridplan_ros.search.lattice.tracks import traced

# The body's and the axle's, on both lattices, for two footprints such as laden and empty.
_dilations: Recent[Dilation] = Recent(8)


class Lattice:
    """Threads may share it."""

    def __init__(
        self,
        space: Space,
        steering: Steering,
        pitch: int,
        formula: RateFormula,
        rater: MoveRater | None = None,
    ) -> None:
        self.steering = steering
        self.pitch = pitch
        self.formula = formula
        self.rater = rater
        self.primitives = primitives_of(steering, pitch)
        self.moves = move_table(self.primitives, steering, pitch)
        self.pieces = np.array([primitive.pieces for primitive in self.primitives])
        self.coarse = coarse_graph(self.primitives, steering, pitch)
        self.join_offsets = join_offsets(steering, pitch)
        self.body = self._dilation(space.shape, space.outlined)
        self.axle = self._dilation(disc_shape(0.0), False)
        self._fit_to(space.costmap.cost.shape)

    def resized(self, shape: tuple[int, ...]) -> "Lattice":
        """The same lattice on a map of another size, with no tiles yet."""
        lattice = copy.copy(self)
        lattice._fit_to(shape)
        return lattice

    def rated_by(self, formula: RateFormula) -> "Lattice":
        """The same lattice with the same fit tiles, whose moves another formula alone rates."""
        lattice = copy.copy(self)
        lattice.formula = formula
        lattice.rater = None
        lattice._fit_to(self.map_shape)
        lattice.fit_cache = self.fit_cache
        return lattice

    def _fit_to(self, shape: tuple[int, ...]) -> None:
        pitch, rater = self.pitch, self.rater
        self.map_shape = shape
        self.nodes = -(-shape[1] // pitch), -(-shape[0] // pitch)  # columns and rows
        self.rate_margin = (self.coarse.reach + 1) * COARSE  # nodes
        fit_tile = np.empty((HEADINGS + len(self.primitives), FIT_TILE), np.uint64)
        fit_margin = self.body.margin * pitch
        self.fit_cache = TileCache(shape, FIT_TILE * pitch, fit_margin, fit_tile)
        rate_tile = np.empty((EDGES, RATE_TILE, RATE_TILE), np.uint16)
        rate_side = RATE_TILE * COARSE * pitch
        rate_margin = fit_margin + self.rate_margin * pitch
        seen = 0 if rater is None else (rater.size - RATE_TILE) // 2 * COARSE * pitch
        self.rate_cache = TileCache(shape, rate_side, rate_margin + seen, rate_tile)

    def _dilation(self, shape: Shape, outlined: bool) -> Dilation:
        """It takes most of a lattice's making, and no cost or guide bears on it."""
        body = shape.corners.tobytes(), shape.radius, outlined
        key = body, tuple(self.primitives), self.steering.spacing, self.pitch
        dilation = _dilations.get(key) or self._new_dilation(shape, outlined)
        _dilations.put(key, dilation)
        return dilation

    def _new_dilation(self, shape: Shape, outlined: bool) -> Dilation:
        standing = [(heading, (NO_PIECE,) * 3) for heading in range(HEADINGS)]
        moving = [(primitive.heading, primitive.pieces) for primitive in self.primitives]
        tracks = [
            traced((0.5, 0.5, float(YAWS[heading])), pieces, self.steering.spacing)
            for heading, pieces in standing + moving
        ]
        return dilation_of([swept_runs(shape, track, outlined) for track in tracks], self.pitch)


class LatticeMap:
    """A lattice on one version of the map. It makes each tile when that is first asked for."""

    def __init__(self, lattice: Lattice, search_map: SearchMap, space: Space) -> None:
        self.lattice = lattice
        self.space = space
        self._free = free_cells(search_map)
        self._fit = lattice.fit_cache.shelf(search_map)
        self._rates = lattice.rate_cache.shelf(search_map)

    def fit(self, wanted: Iterable[Index] = ()) -> Tiles:
        """The fit tiles, with these among them."""
        return self._fit.fill(wanted, self._make_fit_tile)

    def rates(self, wanted: Iterable[Index] = ()) -> Tiles:
        """The rate tiles, with these among them. A rater has corrected them, if there is one."""
        return self._rates.fill(wanted, self._make_rate_tile)

    def joiner(self, direction: int, way_out: WayOut) -> Joiner:
        """For a start (1) or a goal (-1)."""
        lattice = self.lattice
        offsets = lattice.join_offsets
        return Joiner(self.space, lattice.steering, lattice.pitch, offsets, direction, way_out)

    def levels(self, square: Square) -> NDArray[np.uint8]:
        """What a rater is shown of a square."""
        lattice = self.lattice
        robot = Robot(lattice.moves, lattice.coarse.chains, lattice.pitch, lattice.steering)
        return levels_of(self._fit_around(square), self.space.costmap, robot, square)

    def _make_fit_tile(self, tile: Index, planes: NDArray[Any]) -> None:
        lattice = self.lattice
        make_fit_tile(planes, tile, (lattice.body, self.space.clear), (lattice.axle, self._free))

    def _make_rate_tile(self, tile: Index, rates: NDArray[Any]) -> None:
        lattice = self.lattice
        fit = self._fit_around(square_around(tile, RATE_TILE))
        graph = lattice.coarse, lattice.pitch
        make_rate_tile(rates, tile, fit, graph, self.space.costmap, lattice.formula)
        rater = lattice.rater
        if rater is not None and (rates != CLOSED).any():
            correct(rates, rater.factors(self.levels(square_around(tile, rater.size))))

    def _fit_around(self, square: Square) -> Tiles:
        margin = self.lattice.rate_margin
        columns, rows = (
            range(
                max(first * COARSE - margin, 0) // FIT_TILE,
                (min((first + square.size) * COARSE + margin, count) - 1) // FIT_TILE + 1,
            )
            for first, count in zip(square.corner, self.lattice.nodes, strict=True)
        )
        return self.fit(itertools.product(columns, rows))
