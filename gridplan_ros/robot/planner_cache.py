"""A planner that keeps up with the map."""

from dataclasses import asdict

from gridplan_ros.parameters import Parameters
from gridplan_ros.planner import Planner
from gridplan_ros.robot.world_state import WorldState


class PlannerCache:
    """A Planner that is brought up to date with a WorldState when it is asked for."""

    def __init__(self, world: WorldState, parameters: Parameters) -> None:
        self.world = world
        self.parameters = parameters
        self.latest: Planner | None = None
        self._version = 0

    def current(self) -> Planner:
        """The planner on the newest map, with the newest `parameters`."""
        grid = self.world.require_grid()
        if self.latest is None or self.latest.parameters != self.parameters:
            self.latest = Planner(grid, **asdict(self.parameters))
        elif self._version != self.world.version:
            self.latest.update(grid)
        self._version = self.world.version
        return self.latest
