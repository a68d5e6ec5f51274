"""Every error that bad input or an impossible query can raise."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any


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


@dataclass(frozen=True)
class Explanation:
    """Why there is no path, as far as that is known. Metres, in the map's frame."""

    nearest: tuple[float, float] | None = None  # the reachable point that is nearest to the goal
    blockage: tuple[float, float] | None = None  # where the thinnest barrier is
    gap: float | None = None  # the width of the opening there, or 0 if it has none
    robot_width: float | None = None
    barriers: int = 1  # on that way, of which `blockage` is the worst
    heading: float | None = None  # a yaw that works at the goal, if only the goal's own does not

    def __str__(self) -> str:
        if self.heading is not None:
            return (
                "the goal's heading is the cause, since the robot can reach that place with a yaw "
                f"of {self.heading:.2f}"
            )
        parts = []
        if self.nearest is not None:
            parts.append("the nearest reachable point is ({:.2f}, {:.2f})".format(*self.nearest))
        if self.blockage is not None:
            place = "({:.2f}, {:.2f})".format(*self.blockage)
            if self.gap:
                parts.append(f"the gap at {place} is {self.gap:.2f} m wide")
            elif self.gap is None:
                parts.append(f"the robot cannot steer past {place}")
            else:
                parts.append(f"the thinnest barrier is at {place} and has no gap")
            if self.robot_width is not None:
                parts.append(f"the robot needs {self.robot_width:.2f} m")
            if self.gap and self.robot_width and self.gap >= self.robot_width:
                parts[-1] += ", which the map's cells or costs do not leave it there"
            if self.barriers > 1:
                parts.append(f"that is the worst of {self.barriers} barriers in a row")
        return "; ".join(parts)


class NoPath(PlanningError):
    """The start and the goal are not connected.

    The explanation is worked out when it, one of its fields or the message is first read. It
    ends early if the query's time limit or its cancel flag says so.
    """

    def __init__(
        self,
        message: str,
        explain: Callable[[], Explanation] = Explanation,
        explain_quickly: Callable[[], Explanation] | None = None,
    ) -> None:
        super().__init__(message)
        self._explain = explain
        self._explain_quickly = explain_quickly

    @cached_property
    def explanation(self) -> Explanation:
        """All that is known of the cause."""
        explanation = self._explain()
        self._explain = Explanation  # which lets go of the map
        self._explain_quickly = None
        return explanation

    @property
    def nearest(self) -> tuple[float, float] | None:
        """See `Explanation`."""
        return self.explanation.nearest

    @property
    def blockage(self) -> tuple[float, float] | None:
        """See `Explanation`."""
        return self.explanation.blockage

    @property
    def gap(self) -> float | None:
        """See `Explanation`."""
        return self.explanation.gap

    def quick_message(self) -> str:
        """The message, with what can be found out in a fraction of a second."""
        return self._with(self._explain_quickly() if self._explain_quickly else self.explanation)

    def __str__(self) -> str:
        return self._with(self.explanation)

    def _with(self, explanation: Explanation) -> str:
        return ": ".join(filter(None, [self.args[0], str(explanation)]))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.args, {"explanation": self.explanation}


class TransformError(PlanningError):
    """The robot's pose is unknown, or a pose cannot be brought into the map's frame."""


class PlanningTimeout(PlanningError):
    """Planning took longer than `max_planning_time`."""


class PlanningCancelled(PlanningError):
    """The query's `CancelFlag` was set."""
