"""A planner that keeps up with the map."""

from dataclasses import asdict
from typing import Any

from gridplan_ros.maps.grid import GridMap
from gridplan_ros.parameters import Parameters
from gridplan_ros.planner import Planner
from gridplan_ros.world.world_state import WorldState


class PlannerCache:
    """A Planner that is brought up to date with a WorldState when it is asked for."""

    def __init__(self, world: WorldState, parameters: Parameters) -> None:
        self.world = world
        self.parameters = parameters
        self.latest: Planner | None = None
        self._built_with: tuple[Parameters, GridMap | None] | None = None
        self._version = 0

    def current(self) -> Planner:
        """The planner on the newest map and keep-out mask, with the newest `parameters`."""
        grid = self.world.require_grid()
        mask = self.world.keepout()
        is_same_map = self._version == self.world.version
        if self.latest is None or self._built_with != (self.parameters, mask):
            keywords = _keywords(self.parameters, mask)
            if self.latest and self._built_with and is_same_map:
                changes = dict(keywords.items() - _keywords(*self._built_with).items())
                self.latest = self.latest.with_parameters(**changes)
            else:
                self.latest = Planner(grid, **keywords)
            self._built_with = (self.parameters, mask)
        elif not is_same_map:
            self.latest.update(grid)
        self._version = self.world.version
        return self.latest


def _keywords(parameters: Parameters, mask: GridMap | None) -> dict[str, Any]:
    """A published mask replaces the parameter's file."""
    return asdict(parameters) | {"keepout": mask or parameters.keepout}
