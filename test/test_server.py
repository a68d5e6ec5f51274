"""The Nav2 server, driven over DDS as Nav2 drives it."""

import math
import time

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from bond.msg import Status
from geometry_msgs.msg import Point32, PolygonStamped
from lifecycle_msgs.srv import ChangeState
from nav2_msgs.srv import ClearEntireCostmap
from nav_msgs.msg import Path
from rclpy.lifecycle import LifecycleNode

from gridplan_ros import GridMap, Planner
from gridplan_ros.parameters import ON_A_COSTMAP
from gridplan_ros.robot.messages import moved, seconds
from support import constant_guide, length_of, room
from support.ros import COSTMAP, Nav2, poses_in, running

WALL = (5, 0, 5.1, 4)
LINE = [(x, 1, 0) for x in np.arange(1, 9, 0.1)]


@pytest.fixture
def nav2():
    with running(Nav2) as peer:
        yield peer


def test_up_plan_down_and_up_again_with_the_bond_and_the_costmap_following(nav2):
    beats, plans = nav2.listen(Status, "bond"), nav2.listen(Path, "plan")
    costmap = LifecycleNode("global_costmap", namespace=f"{nav2.namespace}/global_costmap")
    nav2.executor.add_node(costmap)

    def costmap_is(label):
        nav2.until(lambda: nav2.state("global_costmap/global_costmap") == label)

    nav2.start("planner_server", {"costmap_max_age": 1000.0})
    grid, instances = room(10, 6, WALL), set()
    for _ in range(2):
        assert not nav2.change("activate")
        assert nav2.state() == "unconfigured"
        nav2.configure()
        costmap_is("inactive")
        assert not nav2.result(nav2.ask((9, 1))).accepted
        beats.clear()
        assert nav2.change("activate")
        costmap_is("active")
        nav2.until(lambda: len(beats) > 3)
        assert {(b.id, b.active) for b in beats} == {("planner_server", True)}
        instances.add(beats[0].instance_id)
        assert not nav2.change("configure")

        nav2.costmap(grid)
        outcome = nav2.outcome(nav2.result(nav2.ask((9, 1, 2.0))))
        result = outcome.result
        assert (outcome.status, result.error_code) == (GoalStatus.STATUS_SUCCEEDED, 0)
        wanted = Planner(grid, **ON_A_COSTMAP).plan((1, 1, 0), (9, 1, 2.0)).poses
        np.testing.assert_allclose(poses_in(result.path), wanted, atol=1e-9)
        assert seconds(result.planning_time) > 0
        assert nav2.until(lambda: plans).pop() == result.path
        assert nav2.is_valid(result.path)

        assert nav2.change("deactivate")
        nav2.until(lambda: not beats[-1].active)
        assert nav2.change("cleanup")
        costmap_is("unconfigured")
    assert len(instances) == 2
    odd = ChangeState.Request().transition
    odd.id = 200
    assert not nav2.call(ChangeState, "planner_server/change_state", transition=odd).success
    assert nav2.change("unconfigured_shutdown")
    costmap.destroy_node()


def test_every_error_code(nav2):
    nav2.bring_up({"costmap_update_timeout": 0.1})

    def codes(goal, **options):
        results = [nav2.plan(each, **options) for each in (goal, [goal])]
        assert all(r.error_msg and not r.path.poses for r in results)
        assert results[1].error_code == results[0].error_code + 100
        return results[0].error_code

    assert codes((2, 1)) == 207  # no costmap yet
    nav2.costmap(room(10, 6, (5, 0, 7, 6)))
    assert codes((2, 1), planner_id="Other") == 201
    assert codes((2, 1), frame="moon") == 202
    assert codes((2, 1), start=None) == 202
    assert codes((2, 1), start=(-1, 1)) == 203
    assert codes((20, 1)) == codes((math.nan, 1)) == 204
    assert codes((2, 1), start=(6, 1)) == 205
    assert codes((6, 1)) == 206
    assert codes((9, 1)) == 208
    assert nav2.plan([]).error_code == 309
    assert nav2.set("GridBased.max_planning_time", 1e-9).successful
    assert codes((2, 1)) == 207
    assert nav2.set("GridBased.max_planning_time", 0).successful
    assert nav2.plan((2, 1), planner_id="").error_code == 0


def test_a_guide_file_that_vanishes_is_an_unknown_error(nav2, tmp_path):
    nav2.bring_up({"guide": constant_guide(tmp_path / "g.onnx", np.ones((1, 8, 40, 40)))})
    (tmp_path / "g.onnx").unlink()
    nav2.costmap(room())
    assert [nav2.plan(goal).error_code for goal in ((2, 1), [(2, 1)])] == [200, 300]


def test_an_old_costmap_is_never_used(nav2):
    nav2.bring_up({"costmap_max_age": 30.0, "costmap_update_timeout": 0.1})
    assert not nav2.is_valid(LINE)
    nav2.costmap(room(), at=time.time() - 60)
    assert "s old" in nav2.plan((9, 1)).error_msg
    assert not nav2.is_valid(LINE)
    nav2.costmap(room())
    assert nav2.is_valid(LINE)
    assert nav2.set("costmap_max_age", 0.01).successful
    assert nav2.plan((9, 1)).error_code == 207
    assert not nav2.is_valid(LINE)


def test_a_clear_is_forwarded_and_the_next_plan_waits_for_a_newer_costmap(nav2):
    cleared = []
    name = "global_costmap/clear_entirely_costmap"
    nav2.node.create_service(
        ClearEntireCostmap, name, lambda _, answer: cleared.append(1) or answer
    )
    nav2.bring_up()
    nav2.costmap(room(10, 6, (5, 0, 5.1, 6)))
    before = time.time()
    nav2.call(ClearEntireCostmap, "global_costmap/clear_entirely_global_costmap")
    nav2.until(lambda: cleared)
    answer = nav2.result(nav2.ask((9, 1))).get_result_async()
    nav2.costmap(room(10, 6, (5, 0, 5.1, 6)), at=before)  # was on its way already
    nav2.idle(1.2)
    assert not answer.done()
    nav2.costmap(room(10, 6, WALL))
    assert poses_in(nav2.result(answer).result.path)[:, 1].max() > 4


def test_cancel_pre_emption_and_deactivation_while_a_goal_waits(nav2):
    nav2.bring_up({"costmap_update_timeout": 1000.0})
    handle = nav2.result(nav2.ask((9, 1)))
    assert nav2.result(handle.cancel_goal_async()).goals_canceling
    assert nav2.outcome(handle).status == GoalStatus.STATUS_CANCELED
    first, second = nav2.result(nav2.ask((9, 1))), nav2.result(nav2.ask((8, 1)))
    assert nav2.outcome(first).status == GoalStatus.STATUS_ABORTED
    assert nav2.change("deactivate")
    assert nav2.outcome(second).status == GoalStatus.STATUS_ABORTED


def test_a_long_plan_holds_up_neither_requests_nor_a_cancel(nav2):
    cells = np.zeros((1201, 1200), np.int8)
    cells[1::4, :-1] = cells[3::4, 1:] = 100
    nav2.bring_up()
    nav2.costmap(GridMap(cells, 1))
    far, near = [(0.5, 1200.5), (0.5, 0.5)] * 5, (3.5, 0.5)
    long = nav2.result(nav2.ask(far, start=(0.5, 0.5)))
    answer = long.get_result_async()
    short = nav2.result(nav2.ask(near, start=(0.5, 0.5)))
    assert short.accepted
    assert nav2.is_valid([(0.5, 0.5), near])
    assert not answer.done()
    nav2.result(long.cancel_goal_async())
    assert nav2.result(answer).status == GoalStatus.STATUS_CANCELED
    assert nav2.outcome(short).status == GoalStatus.STATUS_SUCCEEDED


def test_a_flood_of_goals_is_answered_and_the_last_succeeds(nav2):
    nav2.bring_up()
    nav2.costmap(room(10, 6, WALL))
    handles = []
    for _ in range(12):  # in bursts that fit the action's queue of ten
        handles += [nav2.result(future) for future in [nav2.ask((9, 1)) for _ in range(8)]]
    statuses = [nav2.outcome(handle).status for handle in reversed(handles)]
    assert statuses[0] == GoalStatus.STATUS_SUCCEEDED
    assert set(statuses) <= {GoalStatus.STATUS_SUCCEEDED, GoalStatus.STATUS_ABORTED}


def test_validity_judges_what_is_ahead_with_updates_and_the_footprint(nav2):
    nav2.bring_up({"transform_tolerance": 1000.0})
    nav2.costmap(room(10, 6, (7, 1.3, 7.1, 1.4)))
    assert nav2.is_valid(LINE)
    assert not nav2.is_valid([])
    assert not nav2.is_valid([(1, 1), (math.nan, 1)])
    assert not nav2.is_valid([(1, 1), (11, 1)])
    assert not nav2.is_valid(LINE, frame="moon")
    nav2.send_patch(f"{COSTMAP}_updates", 60, 10, np.full((20, 1), 99))
    nav2.idle(0.05)
    assert not nav2.is_valid(LINE)
    assert not nav2.is_valid([(1, 1), (6, 1)])  # between the poses too
    robot = (4, 1, math.pi / 2)
    nav2.send_tf("map", "base_link", robot)
    nav2.idle(0.05)
    assert nav2.is_valid(LINE)
    for half_length, half_width, valid in ((0.5, 0.2, True), (0.2, 0.4, False)):
        corners = np.array([(1, 1, 0), (1, -1, 0), (-1, -1, 0), (-1, 1, 0)]) * (
            half_length,
            half_width,
            0,
        )
        footprint = PolygonStamped(header=nav2.header())
        footprint.polygon.points = [Point32(x=x, y=y) for x, y, _ in moved(corners, robot).tolist()]
        nav2.send("global_costmap/published_footprint", footprint)
        nav2.idle(0.05)
        assert nav2.is_valid(LINE) == valid


def test_a_way_out_of_the_band_is_valid(nav2):
    nav2.bring_up()
    nav2.costmap(room(10, 6, (0, 0, 10, 1.2, 99), (0, 0, 10, 0.9)))
    assert nav2.is_valid(nav2.plan((9, 3)).path)


def test_routes_through_poses_and_steady_replanning(nav2):
    nav2.bring_up()
    nav2.costmap(room(20, 6, (9, 2, 11, 4)))
    poses = poses_in(nav2.plan([(3, 1, 2.0), (3, 1, 1.0), (6, 1, 0.5)]).path)
    assert length_of(poses) == pytest.approx(5)
    assert np.diff(poses[:, 0]).min() > 0.05
    np.testing.assert_allclose(poses[:, 2], [0] * (len(poses) - 1) + [0.5], atol=1e-9)
    for goal in ((19, 3), [(15, 3), (19, 3)]):
        paths = [poses_in(nav2.plan(goal, start=(1, 3 + 0.3 * (-1) ** k)).path) for k in range(4)]
        assert len({path[np.argmax(path[:, 0] > 10), 1] > 3 for path in paths}) == 1


def test_the_users_blocks_are_honoured(nav2):
    strict = {
        "plugin": "nav2_smac_planner/SmacPlanner2D",
        "allow_unknown": False,
        "use_final_approach_orientation": True,
        "max_iterations": 10,
    }
    nav2.bring_up(
        {
            "planner_plugins": ["GridBased", "Strict"],
            "GridBased": {"tolerance": 1},
            "Strict": strict,
        }
    )
    nav2.costmap(room(10, 6, (4, 0, 6, 3), (8, 4, 10, 6, -1)))
    assert nav2.plan((2, 1), planner_id="").error_code == 201
    for goal in ((4.7, 1), (9, 5)):
        assert [nav2.plan(goal, planner_id=p).error_code for p in ("GridBased", "Strict")] == [
            0,
            206,
        ]
    assert poses_in(nav2.plan((3, 1, 2.0), planner_id="Strict").path)[-1, 2] == pytest.approx(0)
    assert "tolerance" in nav2.set("Strict.tolerance", -1.0).reason
    assert nav2.set("Strict.tolerance", 1.0).successful
    assert nav2.plan((4.7, 1), planner_id="Strict").error_code == 0


@pytest.mark.parametrize(
    "plugin", ["nav2_smac_planner::SmacPlannerHybrid", "nav2_smac_planner/SmacPlannerLattice"]
)
def test_a_planner_with_a_turning_radius_fails_at_configure(nav2, plugin):
    nav2.start("planner_server", {"GridBased": {"plugin": plugin}})
    assert not nav2.change("configure")
    assert nav2.state() == "unconfigured"
    assert "turning radius" in nav2.log


def test_a_shutdown_while_a_goal_waits(nav2):
    nav2.bring_up({"costmap_update_timeout": 1000.0})
    answer = nav2.result(nav2.ask((9, 1))).get_result_async()
    nav2.idle(0.2)
    assert nav2.change("active_shutdown")
    assert nav2.result(answer).status == GoalStatus.STATUS_ABORTED
    assert nav2.state() == "finalized"
