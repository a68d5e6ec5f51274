"""Time that runs out when a test says so, however fast or slow the search is."""

import time
from types import SimpleNamespace

from gridplan_ros.base import limits

AMPLE = 3600.0  # seconds, as a max_planning_time


def run_out(monkeypatch, limit):
    """Move the planner's clock on by AMPLE. Kernels read the real one, so pass them the result."""
    later = SimpleNamespace(**vars(time))
    later.clock_gettime = lambda clock: time.clock_gettime(clock) + AMPLE
    monkeypatch.setattr(limits, "time", later)
    return limit._replace(deadline=limit.deadline - AMPLE)
