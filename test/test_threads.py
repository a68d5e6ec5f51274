"""Updates happen whole or not at all, threads share a planner, and limits end every search."""

import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count, cycle

import numpy as np
import pytest

import gridplan_ros as gp
from gridplan_ros import CancelFlag, GridMap, Planner
from gridplan_ros.base.limits import NO_LIMIT, POLL_EVERY, Limit
from gridplan_ros.costmap.keepout import NO_MASK
from gridplan_ros.guide.heuristic import PLAIN
from gridplan_ros.robots.round_robot import Disc
from gridplan_ros.search.endpoints import NOWHERE, exits, stand_in
from gridplan_ros.search.grid.corridor import corridor_of
from gridplan_ros.search.grid.refine import refine
from gridplan_ros.search.grid.route import Stop, find_route
from gridplan_ros.search.grid.smoothing import smooth
from gridplan_ros.search.grid.workspace import workspace_for
from support import OFFICE, room
from support.clock import AMPLE, run_out

ENDS = (1, 1), (19, 1)


def failing_at_line(number, error):
    """A trace function that raises as the package is about to run its nth line."""
    lines = count()

    def trace(frame, event, _):
        if "gridplan_ros" not in frame.f_globals["__name__"]:
            return None
        is_unlocking = event == "line" and frame.f_code.co_name == "update" and frame.f_lasti > 20
        if event == "line" and not is_unlocking and next(lines) == number:
            raise error
        return trace

    return trace


@pytest.mark.parametrize("error", [KeyboardInterrupt, MemoryError])
@pytest.mark.parametrize("new_height", [6, 7])
def test_an_update_that_is_interrupted_at_any_line_happens_whole_or_not_at_all(error, new_height):
    grids = [room(20, 6), room(20, 6, (3, 0, 3.1, 3)), room(20, new_height, (10, 0, 10.1, 4))]
    _, old, new = (Planner(grid, guide="formula").plan(*ENDS).poses.tolist() for grid in grids)
    for line in count():
        planner = Planner(grids[0], guide="formula")
        planner.update(grids[1])
        planner.plan(*ENDS)
        sys.settrace(failing_at_line(line, error))
        try:
            planner.update(grids[2])
            break
        except error:
            pass
        finally:
            sys.settrace(None)
        assert planner.plan(*ENDS).poses.tolist() in (old, new)
        for grid, wanted in [(grids[2], new), (grids[1], old)][:: (-1) ** line]:
            planner.update(grid)
            assert planner.plan(*ENDS).poses.tolist() == wanted
    assert line > 0  # or nothing was ever interrupted


def test_a_reader_sees_the_old_map_or_the_new_one_of_a_rolling_window():
    # The wall stands at x = 10 in both, so the straight way is never safe.
    grids = [room(20, 6, (10 - x, 0, 10.1 - x, 4), origin=(x, 0, 0)) for x in (0, -0.8, 0.8)]
    ends = (1, 1), (19, 1)
    paths = [Planner(grid).plan(*ends).poses.tolist() for grid in grids]
    planner = Planner(grids[0])

    def read():
        for _ in range(300):
            assert not planner.is_safe(ends)
            assert planner.plan(*ends).poses.tolist() in paths

    with ThreadPoolExecutor() as pool:
        readers = [pool.submit(read) for _ in range(3)]
        for grid in cycle(grids):
            planner.update(grid)
            if all(reader.done() for reader in readers):
                break
        for reader in readers:
            reader.result()


def test_a_version_of_the_map_is_left_alone_while_it_is_held():
    planner = Planner(room())
    held = planner.search_map
    for x in range(1, 6):
        planner.update(room(10, 6, (x, 0, x + 0.1, 4)))
    assert not held.costmap.cost.any()


def test_threads_that_plan_at_once_get_the_paths_that_one_would():
    planner = Planner(GridMap.load(OFFICE))
    goals = [(13, y) for y in np.linspace(7.5, 8.5, 100)]
    alone = [planner.plan((-13, -8), goal).poses.tolist() for goal in goals]
    with ThreadPoolExecutor(4) as pool:
        together = pool.map(lambda goal: planner.plan((-13, -8), goal).poses.tolist(), goals)
        assert list(together) == alone


def test_a_cancelled_plan_raises_and_the_planner_goes_on():
    planner, shared = Planner(room(20, 6, (10, 0, 10.1, 4))), bytearray(1)
    cancel = CancelFlag(shared)
    shared[0] = 1
    with pytest.raises(gp.PlanningCancelled):
        planner.plan(*ENDS, cancel=cancel)
    cancel.clear()
    assert planner.plan(*ENDS, cancel=cancel).length > 18


@pytest.mark.parametrize(
    "limit", [Limit(0.0, NO_LIMIT.cancelled), Limit(np.inf, np.ones(1, np.uint8))]
)
def test_every_search_stops_soon_after_its_limit_has_expired(limit):
    planner = Planner(room(40, 40, (20, 0, 22, 38)), guide="none")
    costmap, regions = planner.search_map.costmap, planner.search_map.regions
    visits, slot_of = workspace_for(regions)
    disc, ends = (
        Disc(planner.parameters).in_cells(planner.search_map),
        ((20.5, 20.5), (780.5, 20.5)),
    )
    corridor = corridor_of(regions, slot_of, np.flatnonzero(regions.free))
    zigzag = np.array([(10.5 + k, 10.5 + k % 2 * 700) for k in range(300)])
    wall = np.zeros_like(costmap.cost)
    wall[20:700:2] = 254

    def work(limit):
        return (
            find_route(regions, visits, ends, PLAIN, Stop(limit)).expansions > POLL_EVERY,
            refine(costmap, corridor, ends, limit)[2] > POLL_EVERY,
            len(smooth(costmap._replace(cost=wall), disc, zigzag, limit)) > 1,
            len(exits(costmap, NO_MASK, disc, (398.5, 20.5), limit)) > 0,
            stand_in(costmap, regions, 0, (420.5, 20.5), 2000.0, limit) != NOWHERE,
        )

    assert all(work(NO_LIMIT))
    assert not any(work(limit))


def test_time_that_runs_out_in_the_search_for_a_stand_in_is_no_occupied_goal(monkeypatch):
    def late_stand_in(*given):
        late = [run_out(monkeypatch, one) if isinstance(one, Limit) else one for one in given]
        return stand_in(*late)

    planner = Planner(room(10, 6, (5, 2, 7, 4)), tolerance=100, max_planning_time=AMPLE)
    assert planner.plan((1, 1), (6, 3)).goal_moved
    monkeypatch.setattr("gridplan_ros.search.free_ends.stand_in", late_stand_in)
    with pytest.raises(gp.PlanningTimeout):
        planner.plan((1, 1), (6, 3))
