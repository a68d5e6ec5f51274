"""Every error that bad input or an impossible query can raise."""


class GridplanError(Exception):
    """The base of all errors. The message is one line that names the cause."""

    def __init__(self, message: str) -> None:
        super().__init__(" ".join(line.strip() for line in message.splitlines()))


class MapError(GridplanError, ValueError):
    """A map, or the file it came from, cannot be used."""


class GuideError(GridplanError, ValueError):
    """A guide file is missing, broken or of another format."""


class ParameterError(GridplanError, ValueError):
    """A parameter has the wrong type or is out of range."""


class BagError(GridplanError, ValueError):
    """A bag cannot be read, or lacks what replay needs."""


class CsvError(GridplanError, ValueError):
    """A CSV file of queries or stations cannot be read."""


class PlanningError(GridplanError):
    """A query has no answer."""


class StartOutsideMap(PlanningError):
    """The start is off the map, or is not finite."""


class GoalOutsideMap(PlanningError):
    """The goal is off the map, or is not finite."""


class StartOccupied(PlanningError):
    """The start is blocked and has no short way out."""


class GoalOccupied(PlanningError):
    """The goal is blocked and nothing within the tolerance can stand in for it."""


class NoPath(PlanningError):
    """The start and the goal are not connected."""


class TransformError(PlanningError):
    """The robot's pose is unknown, or a pose cannot be brought into the map's frame."""


class PlanningTimeout(PlanningError):
    """Planning took longer than `max_planning_time`."""


class PlanningCancelled(PlanningError):
    """The query's `CancelFlag` was set."""
