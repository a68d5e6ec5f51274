"""A map that changes: each update makes a new SearchMap, redoing only the chunks that differ."""

import threading
import weakref
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridplan_ros.costmap.band import is_inflated_for
from gridplan_ros.costmap.chunks import chunk_flags, copy_chunks, flag_changes
from gridplan_ros.costmap.costs import OVERHANG, Costmap, penalty_table, published_values
from gridplan_ros.costmap.inflation import inflate
from gridplan_ros.costmap.keepout import placed_mask
from gridplan_ros.costmap.region_update import updated_regions
from gridplan_ros.costmap.regions import no_regions
from gridplan_ros.costmap.rules import CostRules, check_sizes, cost_rules, cost_settings
from gridplan_ros.costmap.search_map import SearchMap, next_version
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.parameters import Parameters


class _Retired(NamedTuple):
    """The costs of the version before the current one. Reusing them saves a copy of the map."""

    memory: NDArray[np.uint8]
    readers: "weakref.ref[NDArray[np.uint8]]"  # the view that plans hold; dead once all are done
    version: int


class _State(NamedTuple):
    current: SearchMap
    rules: CostRules


class LiveMap:
    """Holds the current SearchMap. An update replaces it whole or not at all, in one assignment."""

    def __init__(
        self, grid: GridMap, parameters: Parameters, keepout: GridMap | None = None
    ) -> None:
        self._parameters = parameters
        self.keepout = keepout
        self._one_update_at_a_time = threading.Lock()
        self._retired: _Retired | None = None
        self._torn = False  # whether the kept cells may not be those of the current version
        self._state = self._built(grid)

    @property
    def current(self) -> SearchMap:
        """The newest version. Read this once for each query."""
        return self._state.current

    def under(self, parameters: Parameters, keepout: GridMap | None) -> "LiveMap":
        """The same map with other parameters or another mask. It is this one if no cost changes."""
        with self._one_update_at_a_time:
            grid = self.current.grid
            check_sizes(parameters, grid.resolution)
            is_same = cost_settings(parameters) == cost_settings(self._parameters)
            if not (is_same and keepout is self.keepout):
                return LiveMap(grid, parameters, keepout)
            self._parameters = parameters
            return self

    def published(self) -> GridMap:
        """The costmap, with the values that Nav2 publishes one in."""
        current, rules = self._state
        values = published_values(rules.levels)[current.costmap.cost]
        return GridMap(values, current.grid.resolution, current.grid.origin)

    def update(self, grid: GridMap) -> None:
        """Move to a new map of any size and origin."""
        with self._one_update_at_a_time:
            if self._torn or not self._can_patch(grid):
                self._retired = None
                self._state = self._built(grid)
                self._torn = False
            else:
                self._patch(grid)

    def _can_patch(self, grid: GridMap) -> bool:
        old = self.current.grid
        same_cells = type(grid) is type(old) and grid.occupancy.shape == old.occupancy.shape
        mask_stays = self.keepout is None or grid.origin == old.origin
        same_band = is_inflated_for(self._parameters, grid) == self.current.is_inflated_elsewhere
        return same_cells and mask_stays and same_band and grid.resolution == old.resolution

    def _built(self, grid: GridMap) -> _State:
        rules = cost_rules(self._parameters, grid)
        grid = type(grid)(grid.occupancy.copy(), grid.resolution, grid.origin)
        shape = grid.occupancy.shape
        everywhere = chunk_flags(shape, True)
        penalty = penalty_table(rules.levels, self._parameters.cost_travel_multiplier)
        costmap = Costmap(np.empty(shape, np.uint8).view(), penalty, OVERHANG)
        keepout = placed_mask(self.keepout, grid)
        inflate(costmap.cost, grid.as_bytes(), keepout, rules, everywhere)
        regions = updated_regions(no_regions(shape), costmap, everywhere)
        version = next_version()
        changed_in = np.full(everywhere.shape, version)
        body_costs = rules.body_cost, rules.keepout_body_cost if self.keepout else None
        has_overhang = OVERHANG in body_costs and len(rules.body_rows) > 1
        search_map = SearchMap(
            grid,
            costmap,
            regions,
            version,
            changed_in,
            keepout,
            rules.is_inflated_elsewhere,
            has_overhang,
        )
        return _State(search_map, rules)

    def _patch(self, grid: GridMap) -> None:
        old, rules = self._state
        values = grid.as_bytes()
        kept = old.grid.occupancy.view(np.uint8)
        dirty = chunk_flags(values.shape, False)
        flag_changes(kept, values, rules.reach, dirty)
        costmap, regions = old.costmap, old.regions
        if dirty.any():
            costmap = costmap._replace(cost=self._copy_of_costs(old).view())
            inflate(costmap.cost, values, old.keepout, rules, dirty)
            regions = updated_regions(regions, costmap, dirty)
        elif grid.origin == old.grid.origin:
            return
        version = next_version()
        changed_in = np.where(dirty, version, old.changed_in)
        placed = type(grid)(old.grid.occupancy, grid.resolution, grid.origin)
        new = replace(
            old,
            grid=placed,
            costmap=costmap,
            regions=regions,
            version=version,
            changed_in=changed_in,
        )

        self._torn = True
        copy_chunks(values, kept, dirty)
        self._state = _State(new, rules)
        self._torn = False
        if costmap is not old.costmap:
            cost = old.costmap.cost
            self._retired = _Retired(np.asarray(cost.base), weakref.ref(cost), old.version)

    def _copy_of_costs(self, current: SearchMap) -> NDArray[np.uint8]:
        retired = self._retired
        self._retired = None
        if retired is None or retired.readers() is not None:
            return current.costmap.cost.copy()
        copy_chunks(current.costmap.cost, retired.memory, current.changed_in > retired.version)
        return retired.memory
