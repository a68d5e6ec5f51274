"""What ends a query early: its time limit, and a flag that another thread or process may set."""

import math
import time
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from gridplan_ros.base.jit import inlined
from gridplan_ros.errors import PlanningCancelled, PlanningTimeout

POLL_EVERY = 2**10  # expansions between two looks at the limit, which is well under a millisecond


class CancelFlag:
    """Once set, it ends the plans that it was given to with PlanningCancelled.

    `buffer` is a writable byte to use as the flag, such as one in shared memory.
    """

    def __init__(self, buffer: Any = None) -> None:
        self.byte = np.frombuffer(bytearray(1) if buffer is None else buffer, np.uint8, count=1)

    def set(self) -> None:
        """Cancel. Any thread may call this."""
        self.byte[0] = 1

    def clear(self) -> None:
        """Make the flag fit for another plan."""
        self.byte[0] = 0

    def is_set(self) -> bool:
        """Whether it has been set."""
        return bool(self.byte[0])


class Limit(NamedTuple):
    """What kernels poll. One that finds it expired returns at once, with a result of no use."""

    deadline: float  # seconds on the monotonic clock
    cancelled: NDArray[np.uint8]  # one element


NO_LIMIT = Limit(math.inf, CancelFlag().byte)


class Stopwatch:
    """Times the steps of one plan.

    A lap raises if the limit has expired, so take one before using a search's result.
    """

    def __init__(self, seconds: float, cancel: CancelFlag | None) -> None:
        self._seconds = seconds
        self._began = self._last = time.clock_gettime(time.CLOCK_MONOTONIC)
        self._cancel = cancel
        cancelled = NO_LIMIT.cancelled if cancel is None else cancel.byte
        self.limit = Limit(self._began + (seconds or math.inf), cancelled)

    def lap_ms(self) -> float:
        """The time since the last lap."""
        last = self._last
        self._last = self.check()
        return (self._last - last) * 1e3

    def check(self) -> float:
        """Raise if the limit has expired, or else return the clock's seconds."""
        now = time.clock_gettime(time.CLOCK_MONOTONIC)
        if self.limit.cancelled[0]:
            raise PlanningCancelled("planning was cancelled")
        if now > self.limit.deadline:
            raise PlanningTimeout(f"planning took over max_planning_time ({self._seconds:g} s)")
        return now

    @property
    def has_expired(self) -> bool:
        """Whether a lap would raise."""
        now = time.clock_gettime(time.CLOCK_MONOTONIC)
        return bool(self.limit.cancelled[0]) or now > self.limit.deadline

    def resumed(self) -> "Stopwatch":
        """A new one with the same flag, and the time that was left at the last lap."""
        return self._with(self.limit.deadline - self._last)

    def within(self, seconds: float) -> "Stopwatch":
        """A new one that expires with this one, or sooner."""
        now = time.clock_gettime(time.CLOCK_MONOTONIC)
        return self._with(min(self.limit.deadline - now, seconds))

    def _with(self, seconds: float) -> "Stopwatch":
        return Stopwatch(seconds or -1.0, self._cancel)  # 0 would mean no limit

    def total_ms(self) -> float:
        """The time up to the last lap."""
        return (self._last - self._began) * 1e3


@intrinsic
def _monotonic_seconds(typing_context: Any) -> Any:
    """C's clock_gettime. Numba has no clock of its own, and cannot cache a call through ctypes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        c_int, c_long, double = ir.IntType(32), ir.IntType(64), ir.DoubleType()
        with builder.goto_entry_block():
            timespec = builder.alloca(ir.LiteralStructType([c_long, c_long]))
        clock = builder.module.globals.get("clock_gettime") or ir.Function(
            builder.module, ir.FunctionType(c_int, [c_int, timespec.type]), "clock_gettime"
        )
        builder.call(clock, [c_int(time.CLOCK_MONOTONIC), timespec])
        now = builder.load(timespec)
        seconds = builder.sitofp(builder.extract_value(now, 0), double)
        nanoseconds = builder.sitofp(builder.extract_value(now, 1), double)
        return builder.fadd(seconds, builder.fmul(nanoseconds, double(1e-9)))

    return types.float64(), generate


@inlined
def expired(limit: Limit) -> bool:
    """Whether the query is out of time, or cancelled."""
    now: float = _monotonic_seconds()  # type: ignore[call-arg]
    return bool(now > limit.deadline + 1e-6 or limit.cancelled[0] != 0)


@inlined
def expired_at(limit: Limit, expansions: int) -> bool:
    """The same, cheap enough to ask at every expansion."""
    return (expansions + 1) & (POLL_EVERY - 1) == 0 and expired(limit)
