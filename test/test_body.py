"""The body, not the centre: gaps, unknown space, keep-out zones, and ends where it does not fit."""

import numpy as np
import pytest
from scipy import ndimage

import gridplan_ros as gp
from gridplan_ros import GridMap, Planner
from gridplan_ros.maps.grid import CostGrid
from gridplan_ros.reports.oracle import Oracle
from support import densely, gap_to_box, room
from support.vehicles import CART

ZONE = (4, 0, 6, 3)
UNKNOWN = -1


@pytest.mark.parametrize("resolution", [0.02, 0.05, 0.1, 0.2, 0.25, 0.4])
def test_no_door_narrower_than_the_robot_at_any_resolution(resolution):
    def through(door_cells):
        cells = np.zeros((round(6 / resolution),) * 2, np.int8)
        middle = len(cells) // 2
        cells[:, middle] = 100
        cells[middle : middle + door_cells, middle] = 0
        return Planner(GridMap(cells, resolution)).plan((1, 1), (5, 5))

    too_narrow = int(0.4399 / resolution)
    with pytest.raises(gp.NoPath):
        through(too_narrow)
    assert through(too_narrow + 2).length > 5


@pytest.mark.parametrize("resolution", [0.05, 0.25, 0.5, 1.0])
def test_a_goal_a_millimetre_from_a_wall_does_not_stand(resolution):
    planner = Planner(room(10, 6, (5, 0, 6, 6), resolution=resolution), tolerance=1)
    plan = planner.plan((1, 3.1), (4.999, 3.1))
    assert plan.goal_moved
    assert plan.poses[:, 0].max() <= 5 - 0.22
    assert not planner.is_safe([(1, 3.1), (4.9, 3.1)])


def test_a_free_ray_through_unknown_space_is_no_way():
    grid = room(10, 8, (3, 0, 7, 6, UNKNOWN), (3, 1, 7, 1.05, 0))
    assert gap_to_box(Planner(grid).plan((1, 1), (9, 1)).poses, (3, 0, 7, 6)) > 0.219


def test_specks_of_unknown_close_no_corridor():
    grid = room(10, 1, (0, 0, 10, 0.05), (0, 0.95, 10, 1))
    for k, x in enumerate(range(30, 170, 9)):
        side = 1 + k % 3
        grid.occupancy[5 + k % 8 : 5 + k % 8 + side, x : x + side] = UNKNOWN
    planner = Planner(grid)
    plan = planner.plan((0.5, 0.5), (9.5, 0.5))
    assert plan.length < 9.5
    assert Oracle(grid, planner.parameters).cost_of(plan.poses) < np.inf


def nav2_costmap(walls, *zones, band=0.22, raw=False):
    """Walls with their inscribed band, and then a filter's zones with none."""
    metres = ndimage.distance_transform_edt(walls.occupancy == 0) * walls.resolution
    values = np.select([metres == 0, metres <= band], [100, 99])
    values[room(*np.array(values.shape[::-1]) * walls.resolution, *zones).occupancy > 0] = 100
    if raw:
        return CostGrid(np.where(values, values + 154, 0).astype(np.uint8), walls.resolution)
    return GridMap(values, walls.resolution)


PILLAR = (7, 0, 7.5, 2)
LANE = (3, 0, 5, 6), (3, 1, 5, 1.1, 0)


def test_the_body_stays_out_of_a_keep_out_zone_however_far_the_way_round():
    plan = Planner(nav2_costmap(room(10, 6, PILLAR), ZONE), inflate=False).plan((1, 1), (9, 1))
    assert gap_to_box(plan.poses, ZONE) > 0.219
    assert not plan.overhangs
    slit = nav2_costmap(room(10, 60, PILLAR), (5, 0, 5.05, 58), (5, 0.9, 5.05, 1.1, 0))
    assert Planner(slit, inflate=False).plan((1, 1), (9, 1)).length > 110


@pytest.mark.parametrize("raw", [False, True])
def test_a_lane_drawn_for_the_centre_alone_still_works_and_the_plan_says_so(raw):
    planner = Planner(nav2_costmap(room(10, 6, PILLAR), *LANE, raw=raw), inflate=False)
    plan = planner.plan((1, 1), (9, 1))
    assert plan.overhangs and planner.is_safe(plan.poses)
    assert gap_to_box(plan.poses, PILLAR) > 0.19
    assert not planner.plan((1, 1), (4, 1.05)).goal_moved


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("band", [0, 0.05, 0.1, 0.5])
def test_a_costmap_with_too_little_inflation_lets_no_body_through_a_narrower_gap(band, raw):
    def wall_with_gap(width):
        return nav2_costmap(
            room(10, 6, (5, 0, 5.1, 6), (5, 2, 5.1, 2 + width, 0)), band=band, raw=raw
        )

    for width in (0.2, 1.15):
        planner = Planner(wall_with_gap(width), inflate=False, robot_radius=0.6)
        with pytest.raises(gp.NoPath):
            planner.plan((1, 3), (9, 3))
        assert not planner.is_safe([(1, 2 + width / 2), (9, 2 + width / 2)])
    planner.update(wall_with_gap(1.3))
    assert not planner.plan((1, 3), (9, 3)).overhangs


def test_a_costmap_that_loses_its_inflation_is_no_longer_trusted():
    planner = Planner(nav2_costmap(room(10, 6, PILLAR), *LANE), inflate=False)
    planner.update(room(10, 6, PILLAR, *LANE))
    with pytest.raises(gp.NoPath):
        planner.plan((1, 1), (9, 1))
    planner.update(nav2_costmap(room(10, 6, PILLAR), *LANE))
    assert planner.plan((1, 1), (9, 1)).overhangs


def test_a_door_that_the_costmap_leaves_open_is_passed():
    door = nav2_costmap(room(10, 6, (5, 0, 5.1, 6), (5, 2, 5.1, 2.5, 0)), band=0.24)
    assert not Planner(door, inflate=False, robot_radius=0.24).plan((1, 3), (9, 3)).overhangs


@pytest.mark.parametrize("on_a_costmap", [False, True])
def test_a_start_in_a_zone_never_leaves_through_the_wall_beside_it(on_a_costmap):
    walls, zone = room(10, 6, (4, 0, 4.05, 4)), (4.05, 0, 6, 4)
    if on_a_costmap:
        planner = Planner(nav2_costmap(walls, zone), inflate=False)
    else:
        planner = Planner(walls, keepout=room(10, 6, zone))
    with pytest.raises(gp.StartOccupied):
        planner.plan((4.28, 2), (2, 2))
    assert not planner.is_safe([(4.28, 2), (2, 2)])
    assert planner.plan((5.9, 2), (2, 2)).poses[:, 1].max() > 4


@pytest.mark.parametrize("robot", [{"robot_radius": 0.3}, CART], ids=["disc", "cart"])
@pytest.mark.parametrize("on_a_costmap", [False, True])
@pytest.mark.parametrize("left", [4.05, 4.0], ids=["against", "over"])
def test_a_goal_in_a_zone_is_never_moved_through_the_wall_beside_it(robot, on_a_costmap, left):
    walls, zone = room(10, 6, (4, 0, 4.05, 4)), (left, 1, 5, 3)
    if on_a_costmap:
        planner = Planner(nav2_costmap(walls, zone, band=0.3), inflate=False, **robot)
    else:
        planner = Planner(walls, keepout=room(10, 6, zone), **robot)
    start, goal = (2, 2, 0), (4.1, 2, np.pi / 2)
    with pytest.raises(gp.GoalOccupied):
        planner.plan(start, goal)
    assert planner.plan(start, goal, tolerance=1.5).poses[-1, 0] > 4.05


@pytest.mark.parametrize("inflate", [True, False])
@pytest.mark.parametrize("value", [100, UNKNOWN])
@pytest.mark.parametrize("depth", [0.02, 0.2])
def test_a_start_just_inside_a_zone_takes_the_shortest_way_out(inflate, value, depth):
    planner = Planner(room(10, 6, (*ZONE, value)), inflate=inflate)
    plan = planner.plan((4 + depth, 1.01), (9, 1))
    x, y = densely(plan.poses, 0.005).T
    assert ((x > 4) & (x < 6) & (y < 3)).sum() * 0.005 < depth + 0.01
    assert all(planner.is_safe(plan.poses[k:]) for k in range(20))
    assert not planner.is_safe([(4 + depth, 1.01), (9, 1)])


@pytest.mark.parametrize("value", [100, UNKNOWN])
def test_a_start_on_one_stray_cell_leaves_it(value):
    plan = Planner(room(10, 6, (2, 2, 2.05, 2.05, value))).plan((2.02, 2.03), (9, 1))
    assert plan.length < 9


def test_a_way_out_never_leads_on_through_a_wall():
    wall = (5, 0, 5.1, 6)
    with pytest.raises(gp.NoPath):
        Planner(room(10, 6, wall)).plan((5.02, 1), (9, 1))
    assert Planner(room(10, 6, wall)).plan((5.08, 1), (9, 1)).length < 4.1
    with pytest.raises(gp.StartOccupied):  # behind the wall, in what was never seen
        Planner(room(10, 6, (0, 0, 5, 6, UNKNOWN), wall)).plan((4.95, 1), (9, 1))
    with pytest.raises(gp.StartOccupied):  # the near side is a slot too narrow to stand in
        Planner(room(10, 6, (0, 0, 4.9, 6), wall)).plan((5.01, 1), (9, 1))


def test_the_tolerance_applies_to_a_goal_just_inside_unknown_space():
    plan = Planner(room(10, 6, (5, 0, 10, 6, UNKNOWN))).plan((1, 1), (5.02, 1.025))
    assert plan.goal_moved
    np.testing.assert_allclose(plan.poses[-1, :2], (4.775, 1.025))
    with pytest.raises(gp.GoalOccupied):
        Planner(room(10, 6, (5, 0, 10, 6, UNKNOWN), (4.95, 0, 5, 6))).plan((1, 1), (5.02, 1))


@pytest.mark.parametrize("radius", [0, 0.22])
def test_ends_exactly_on_a_cells_edge_of_a_rotated_map(radius):
    rng = np.random.default_rng(0)
    for _ in range(200):
        origin = (*rng.uniform(-9, 9, 2), rng.uniform(-3, 3))
        grid = room(4, 4, (0, 0, 4, 2, UNKNOWN), resolution=0.25, origin=origin)
        along = rng.uniform(2, 14) + np.array([0, rng.choice([0.5, 1.5])])
        ends = grid.to_metres(np.column_stack([along, [8, 8]]))
        planner = Planner(grid, guide="none", robot_radius=radius)
        assert planner.is_safe(planner.plan(*ends).poses)


def test_a_start_outside_a_rotated_map_is_told_its_true_corners():
    with pytest.raises(gp.StartOutsideMap, match=r"\(1, 2\), \(1, 12\), \(-5, 12\), \(-5, 2\)"):
        Planner(room(10, 6, origin=(1, 2, np.pi / 2))).plan((5, 5), (0, 5))


def test_a_live_costmap_is_read_at_all_its_levels():
    for level in (1, 2, 100, 250, 252):
        planner = Planner(CostGrid(np.full((20, 200), level, np.uint8), 0.05), inflate=False)
        assert planner.plan((1, 0.5), (9, 0.5)).cost == pytest.approx(8 * (1 + 2 * level / 252))
    with pytest.raises(gp.ParameterError, match="inflate=False"):
        Planner(CostGrid(np.zeros((5, 5), np.uint8), 0.05))


def test_corners_are_rounded_and_doors_taken_near_their_middle():
    plan = Planner(room(10, 6, (5, 0, 5.1, 4), (5, 5, 5.1, 6))).plan((4, 1), (6, 1))
    steps = np.diff(plan.poses[:, :2], axis=0)
    assert np.hypot(*steps.T).max() <= 0.05 + 1e-9
    assert np.degrees(np.abs(np.diff(np.unwrap(np.arctan2(*steps.T[::-1]))))).max() < 12
    assert plan.poses[np.argmax(plan.poses[:, 0] > 5.05), 1] == pytest.approx(4.5, abs=0.06)
