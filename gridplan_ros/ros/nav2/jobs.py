"""Goals on their way from the executor to the planning thread, with Nav2's pre-emption."""

import threading
from collections.abc import Callable
from typing import Any

from rclpy.task import Future


class Job:
    """One accepted goal. `outcome` becomes its poses, an error, or None if it was dropped."""

    def __init__(self, action: Any, request: Any, executor: Any) -> None:
        self.action, self.request = action, request
        self.outcome, self._executor = Future(executor=executor), executor
        self._lock = threading.Lock()

    def finish(self, outcome: Any) -> None:
        """From any thread. Only the first call counts."""
        with self._lock:
            if not self.outcome.done():
                self.outcome.set_result(outcome)
                self._executor.wake()


class Worker:
    """The planning thread. Each action has one place to wait in, and a newer goal takes it."""

    def __init__(self, work: Callable[[Job], Any], between_goals: Callable[[], object]) -> None:
        self._work, self._between_goals = work, between_goals
        self._waiting: dict[Any, Job] = {}
        self._current: Job | None = None
        self._changed = threading.Condition()
        self._nudged = self._closed = False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def submit(self, job: Job) -> None:
        """Queue a goal, and drop the one that was waiting in its place."""
        with self._changed:
            if older := self._waiting.pop(job.action, None):
                older.finish(None)
            self._waiting[job.action] = job
            self._changed.notify_all()

    def nudge(self) -> None:
        """Say that the costmap or the parameters have changed."""
        with self._changed:
            self._nudged = True
            self._changed.notify_all()

    def wait_until(self, ready: Callable[[], bool], job: Job, seconds: float) -> bool:
        """Hold a job until it is ready or its time is up. False if it was dropped meanwhile."""
        with self._changed:
            self._changed.wait_for(
                lambda: ready() or job.outcome.done() or job.action in self._waiting, seconds
            )
            return not job.outcome.done() and job.action not in self._waiting

    def drop(self, job: Job | None = None) -> None:
        """End one job, or all of them, at once. A search in progress runs out unheard."""
        with self._changed:
            for each in [job] if job else [self._current, *self._waiting.values()]:
                if each is not None:
                    each.finish(None)
            self._changed.notify_all()

    def close(self) -> None:
        """Drop all jobs and end the thread."""
        self._closed = True
        self.drop()
        self._thread.join()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._nudged or self._closed)
                if self._closed:
                    return
                job = self._current = next(iter(self._waiting.values()), None)
                if job is None:
                    self._nudged = False
                else:
                    del self._waiting[job.action]
            if job is None:
                self._between_goals()
            elif not job.outcome.done():
                try:
                    job.finish(self._work(job))
                except Exception as error:  # whatever it was, the goal is answered
                    job.finish(error)
