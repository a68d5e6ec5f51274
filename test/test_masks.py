"""Keep-out masks, and the price of unknown space."""

import numpy as np
import pytest
from PIL import Image

import gridplan_ros as gp
from gridplan_ros import GridMap, Planner
from gridplan_ros.reports.oracle import Oracle
from support import densely, gap_to_box, room

ZONE = (4, 0, 6, 3)


@pytest.mark.parametrize("inflate", [True, False])
@pytest.mark.parametrize(
    "mask",
    [
        room(10, 6, ZONE),
        room(10, 6, ZONE, resolution=0.5),
        room(3, 4, (0.5, 0, 2.5, 3), resolution=0.01, origin=(3.5, 0, 0)),
    ],
)
def test_the_body_stays_out_of_a_zone_at_any_resolution_and_origin(mask, inflate):
    planner = Planner(room(), keepout=mask, inflate=inflate)
    assert 0.219 < gap_to_box(planner.plan((1, 1), (9, 1)).poses, ZONE) < 0.3
    assert not planner.is_safe([(1, 1), (9, 1)])


@pytest.mark.parametrize("origin", [(0, 0, 0), (6, 1, np.pi / 2)])
def test_a_mask_with_a_yaw_is_refused_since_nav2_would_ignore_the_yaw(origin):
    with pytest.raises(gp.MapError, match=r"yaw of 1\.5708, which Nav2's filter ignores"):
        Planner(room(origin=origin), keepout=room(3, 2, (0, 0, 3, 2), origin=(6, 0, np.pi / 2)))


def test_a_mask_with_its_maps_own_origin_covers_the_same_cells_as_in_nav2():
    costmaps = [
        Planner(room(origin=origin), keepout=room(10, 6, ZONE, origin=origin)).costmap().occupancy
        for origin in ((0, 0, 0), (3, -2, 0.7))
    ]
    assert costmaps[0].any() and (costmaps[0] == costmaps[1]).all()


def test_an_end_in_a_zone_is_said_to_be_there():
    with pytest.raises(gp.GoalOccupied, match="is in a keep-out zone"):
        Planner(room(), keepout=room(10, 6, ZONE)).plan((1, 1), (5, 1))


def test_a_line_thinner_than_the_maps_cells_still_blocks():
    with pytest.raises(gp.NoPath):
        Planner(room(), keepout=room(10, 6, (5, 0, 5.01, 6), resolution=0.01)).plan((1, 1), (9, 1))


def test_a_mask_stays_in_place_while_the_window_rolls_and_the_map_changes():
    planner = Planner(room(), keepout=room(10, 6, ZONE))
    for grid in (room(origin=(-0.5, 0, 0)), room(10, 6, (5, 5, 6, 6), origin=(-0.5, 0, 0))):
        planner.update(grid)
        assert 0.219 < gap_to_box(planner.plan((1, 1), (9, 1)).poses, ZONE) < 0.3


def test_a_start_inside_a_zone_leaves_it_and_a_narrow_lane_works():
    assert Planner(room(), keepout=room(10, 6, ZONE)).plan((4.1, 1), (9, 1)).poses[:, 1].max() > 3
    lane = room(10, 6, (3, 0, 7, 6), (3, 1, 7, 1.1, 0))
    plan = Planner(room(), keepout=lane).plan((1, 1.05), (9, 1.05))
    assert plan.overhangs and plan.length == pytest.approx(8, 0.01)


def test_a_graded_mask_from_a_file_makes_a_preferred_lane(tmp_path):
    lanes = room(10, 6, (0, 0, 10, 6, 60), (0, 2.5, 10, 3, 0), (0, 5, 10, 6, -1))
    Image.fromarray(lanes.occupancy.view(np.uint8)[::-1]).save(tmp_path / "lanes.png")
    file = tmp_path / "lanes.yaml"
    file.write_text("image: lanes.png\nmode: raw\nresolution: 0.05\norigin: [0, 0, 0]\n")
    planner = Planner(room(), keepout=file)
    plan = planner.plan((0.5, 1.5), (9.5, 1.5))
    assert 2.5 <= densely(plan.poses, 0.1)[50, 1] <= 3
    assert planner.cost_of([(1, 1), (9, 1)]) == pytest.approx(8 * (1 + 2 * 152 / 252))
    assert planner.cost_of([(1, 5.5), (9, 5.5)]) == pytest.approx(8)
    assert plan.cost == pytest.approx(Oracle(room(), planner.parameters).cost_of(plan.poses))


def test_a_bad_mask_is_named():
    with pytest.raises(gp.MapError, match=r"nowhere\.yaml"):
        Planner(room(), keepout="nowhere.yaml")
    with pytest.raises(gp.ParameterError, match="keepout"):
        Planner(room(), keepout=3)


def test_unknown_cells_cost_more_near_seen_walls():
    grid = room(20, 10, (0, 0, 20, 10, -1), (0, 0, 20, 0.05))
    planner = Planner(grid, allow_unknown=True)
    for metres in (0.8, 1.5, 3.0, 8.0):
        line = [(5, metres + 0.025), (6, metres + 0.025)]
        assert planner.cost_of(line) == pytest.approx(1.5 * (1 + 4 * np.exp(-metres)), abs=0.04)
    grid.occupancy[100, 200] = 100
    planner.update(grid)
    fresh = Planner(GridMap(grid.occupancy, 0.05), allow_unknown=True)
    assert (planner.search_map.costmap.cost == fresh.search_map.costmap.cost).all()
