"""`gridplan costs`"""

import io
import json
import math
import sys
from argparse import Namespace

from gridplan_ros.base.outputs import check_outputs, replacing
from gridplan_ros.commands.common import given, parameter_files, tell
from gridplan_ros.compiling.warm_up import warm_up
from gridplan_ros.errors import CsvError, PlanningError
from gridplan_ros.maps.grid import GridMap
from gridplan_ros.maps.map_server import files_of
from gridplan_ros.parameters import Parameters
from gridplan_ros.paths.query import place_goal
from gridplan_ros.planner import Planner, validate
from gridplan_ros.reports.csv_files import Station, read_stations, write_rows

MOST_STATIONS = 2000
DECIMALS = 3


def run(arguments: Namespace) -> None:
    """Write the cost from each station to each other one."""
    values = given(arguments)
    grid = GridMap.load(arguments.map)
    stations = read_stations(arguments.stations)
    inputs = [arguments.stations, *files_of(arguments.map), *parameter_files(arguments)]
    check_outputs([arguments.csv], inputs)
    _check_stations(stations, grid)
    parameters = Parameters(**values)
    validate(parameters, grid)
    warm_up(tell, vehicles=parameters.is_vehicle)
    names = [station.name for station in stations]
    poses = [station.pose for station in stations]
    result = Planner(grid, **values).cost_matrix(poses, poses)
    matrix = result.costs.tolist()
    farthest = result.moved.max(0, initial=0).tolist()
    moved = {name: metres for name, metres in zip(names, farthest, strict=True) if metres}

    # No path is written as inf. An empty cell would count as zero in a spreadsheet.
    rows = [
        [name, *(round(cost, DECIMALS) for cost in row)]
        for name, row in zip(names, matrix, strict=True)
    ]
    table = io.StringIO()
    write_rows(table, [["station", *names], *rows])
    if arguments.csv:
        with replacing(arguments.csv) as partial:
            partial.write_text(table.getvalue(), "utf-8", newline="")
    if arguments.json:
        costs = [[cost if math.isfinite(cost) else None for cost in row] for row in matrix]
        print(json.dumps({"stations": names, "costs": costs, "moved": moved}))
    elif not arguments.csv:
        sys.stdout.buffer.write(table.getvalue().encode())  # UTF-8 in any locale, as in a file
    for name, metres in moved.items():
        tell(f"Station {name!r} is blocked, so it was moved by up to {metres:.2f} m.")
    if cut_off := sum(math.isinf(cost) for row in matrix for cost in row):
        tell(f"{cut_off} of {len(names) ** 2} pairs have no path, so their cost is infinite.")


def _check_stations(stations: list[Station], grid: GridMap) -> None:
    if len(stations) > MOST_STATIONS:
        raise CsvError(f"there are {len(stations):,} stations, and the limit is {MOST_STATIONS:,}")
    for name, pose in stations:
        try:
            place_goal(grid, pose)
        except PlanningError as error:
            raise type(error)(f"station {name!r}: {error}") from None
