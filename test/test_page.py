"""The HTML report, used in a real browser."""

import base64
import io
import shutil

import numpy as np
import pytest
from PIL import Image

from gridplan_ros import GridMap, Planner
from gridplan_ros.cli import main
from gridplan_ros.guide.model import SHIPPED
from gridplan_ros.replay import ReplayOptions, replay
from gridplan_ros.reports import gallery
from gridplan_ros.reports.batch import plan_batch
from gridplan_ros.reports.csv_files import NamedQuery
from gridplan_ros.reports.page import write_page
from support import OFFICE, room
from support.bags import drive, write
from support.browser import chromium, opened

MARKUP = "<img src=x onerror=alert(1)><b>%{x}"
LONG_NAME = MARKUP + "site_" * 30 + ".onnx"


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """Two guides on three queries. The second fails, since a new wall cuts the room in two."""
    folder = tmp_path_factory.mktemp("page")
    bag = write(folder / "run", drive("/</script>", wall_cells=120))
    guide = shutil.copy(SHIPPED["attention_unet"], folder / LONG_NAME)
    flags = ["--guide", str(guide), "--guide", "none", "--robot-radius", "0.3"]
    assert main(["replay", str(bag), *flags, "--html", str(folder / "report.html")]) == 0
    return folder / "report.html"


def traces(page, plot="map"):
    return {
        trace["name"]: trace for trace in page.evaluate(f"document.getElementById('{plot}').data")
    }


def view(page):
    return np.array(page.evaluate("[map.layout.xaxis.range, map.layout.yaxis.range]"))


def on_screen(page, x, y):
    area = page.locator("#map .nsewdrag").bounding_box()
    (left, right), (bottom, top) = view(page)
    across = (x - left) / (right - left)
    down = (top - y) / (top - bottom)
    return area["x"] + across * area["width"], area["y"] + down * area["height"]


def colour_at(page, x, y):
    column, row = on_screen(page, x, y)
    return Image.open(io.BytesIO(page.screenshot())).convert("RGB").getpixel((column, row))


def test_a_failure_comes_first_with_its_cause_and_its_ends(browser, report):
    with opened(browser, report) as page:
        assert page.locator("#queries button").all_inner_texts() == [
            "Query 2, at 3.0 s: NoPath",
            "Query 1, at 1.0 s",
            "Query 3, at 4.0 s",
        ]
        assert page.inner_text("#caption") == "Query 2, at 3.0 s"
        assert "NoPath" in page.inner_text("#paths")
        drawn = traces(page)
        assert [(drawn[end]["x"], drawn[end]["y"]) for end in ("start", "goal")] == [
            ([1], [1]),
            ([9], [1]),
        ]
        assert drawn["blockage"]["x"] == [pytest.approx(5.05, abs=0.1)]
        assert 4.5 < drawn["nearest"]["x"][0] < 5
        assert "NoPath" in page.locator("table").last.locator("tbody tr").first.inner_text()


def test_the_timeline_shows_each_query_on_the_map_of_its_moment(browser, report):
    with opened(browser, report) as page:
        assert max(colour_at(page, 5.05, 2.5)) < 50
        page.locator("#timeline").press("ArrowLeft")
        assert page.inner_text("#caption") == "Query 1, at 1.0 s"
        page.wait_for_timeout(300)
        assert min(colour_at(page, 5.05, 2.5)) > 200


def test_the_map_pans_and_zooms_on_true_axes(browser, report):
    with opened(browser, report) as page:
        assert page.locator("#map .xtitle").text_content() == "x (m)"
        whole = view(page)
        page.mouse.move(*on_screen(page, 5, 3))
        page.mouse.down()
        page.mouse.move(*on_screen(page, 3, 3), steps=5)
        page.mouse.up()
        np.testing.assert_allclose(view(page) - whole, [[2, 2], [0, 0]], atol=0.05)
        page.mouse.wheel(0, -300)
        page.wait_for_function(
            "width => map.layout.xaxis.range[1] - map.layout.xaxis.range[0] < width",
            arg=0.99 * np.ptp(whole[0]),
        )
        page.click("#fit-map")
        np.testing.assert_allclose(view(page), whole, atol=0.01)


def test_every_path_shows_even_where_they_agree_and_can_be_switched_off(browser, report):
    with opened(browser, report) as page:
        page.get_by_role("button", name="Query 1").click()
        page.uncheck("#body")
        column, row = map(round, on_screen(page, 3, 1))
        across_the_path = np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("RGB"))[
            row - 6 : row + 7, column
        ].astype(int)
        for guide_colour in ((0, 114, 178), (230, 159, 0)):
            assert np.abs(across_the_path - guide_colour).sum(1).min() < 120
        assert traces(page)["recorded"]["y"] == [1, 4, 1]
        page.get_by_role("checkbox", name="none").uncheck()
        assert "none" not in traces(page) | traces(page, "plots")
        assert "body" not in traces(page)
        page.check("#body")
        outline = np.array([traces(page)["body"][axis][:32] for axis in "xy"])
        np.testing.assert_allclose(np.hypot(*(outline - 1)), 0.3, atol=0.002)


def test_the_plots_hold_the_figures_and_lead_to_their_queries(browser, report):
    with opened(browser, report) as page:
        series = page.evaluate("plots.data.filter(trace => trace.name === 'none')")
        time, cost, clearance = (trace["y"] for trace in series)
        assert series[0]["x"] == pytest.approx([1, 3, 4])
        assert min(time) > 0
        assert (cost[:2], clearance[:2]) == ([pytest.approx(8), None], [2, None])
        mark = page.locator("#plots .subplot.xy2 .point").nth(1)
        mark.scroll_into_view_if_needed()
        mark.hover(force=True)
        page.wait_for_selector("#plots .hovertext")
        mark.click(force=True)
        assert page.inner_text("#caption") == "Query 3, at 4.0 s"


@pytest.mark.parametrize("width", [1280, 420])
def test_long_names_stay_text_and_never_widen_the_page(browser, report, width):
    with opened(browser, report, width) as page:
        assert LONG_NAME in page.inner_text("#paths")
        assert "/</script>/map" in page.inner_text(".remarks")
        assert page.locator("img, b").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_turned_map_is_drawn_where_it_lies(browser, tmp_path, monkeypatch):
    monkeypatch.setattr(gallery, "PICTURE_PIXELS", 70)  # so that a pixel holds several cells
    grid = room(10, 6, (7, 1, 8, 2), origin=(3, -2, 0.6))
    start, goal, box, mirrored, outside = grid.to_metres(
        np.array([(1, 3), (9, 3), (7.5, 1.5), (7.5, 4.5), (5, -1)]) / grid.resolution
    ).tolist()
    queries = [NamedQuery(MARKUP, tuple(start), tuple(goal))]
    write_page(plan_batch(Planner(grid), queries, MARKUP, draw=True), tmp_path / "page.html")
    with opened(browser, tmp_path / "page.html") as page:
        assert (page.inner_text("h1"), page.inner_text("#caption")) == (MARKUP, MARKUP)
        assert max(colour_at(page, *box)) < 50
        assert min(colour_at(page, *mirrored)) > 235
        assert 200 < min(colour_at(page, *outside)) < 235


def test_a_costmaps_inflation_does_not_look_like_a_wall():
    planner = Planner(GridMap([[0, 99, 100, -1]], 1.0), inflate=False)
    drawn = gallery.Gallery()
    drawn.backdrop(planner, "a map", failed=False)
    png = base64.b64decode(drawn.pictures[0].uri.partition(",")[2])
    assert np.asarray(Image.open(io.BytesIO(png))).tolist() == [[255, 128, 0, 205]]


def test_a_benchmark_has_the_same_page(browser, tmp_path):
    assert main(["bench", str(OFFICE), "--queries", "3", "--html", str(tmp_path / "b.html")]) == 0
    with opened(browser, tmp_path / "b.html") as page:
        assert page.inner_text("#counts") == "0 of 3 queries failed."
        assert {"attention_unet", "unguided", "weighted 1.5"} <= set(traces(page))


def test_a_full_page_still_has_room_for_failures(tmp_path, monkeypatch):
    monkeypatch.setattr(gallery, "MOST_DRAWINGS", 2)
    queries = [NamedQuery(None, (1, 1), (x, 1)) for x in (2, 3, 4, 5, 99)]
    drawn = plan_batch(Planner(room()), queries, "", draw=True).gallery
    assert ([d.label for d in drawn.drawings], drawn.left_out) == (
        ["Query 1", "Query 2", "Query 5"],
        2,
    )
    monkeypatch.setattr(gallery, "MOST_PICTURE_BYTES", 1)
    drawn = replay(write(tmp_path / "run", drive()), ReplayOptions(draw=True)).gallery
    assert [drawing.backdrop.is_current for drawing in drawn.drawings] == [True, False]
