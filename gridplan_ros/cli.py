"""The `gridplan` command's arguments. It imports nothing heavy until a command runs."""

import argparse
import io
import math
import re
import signal
import sys
import warnings
from collections.abc import Sequence
from dataclasses import fields
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from gridplan_ros.base.signals import Stopped, stoppable
from gridplan_ros.errors import GridplanError
from gridplan_ros.parameters import Checked, Parameters
from gridplan_ros.world.parameters import FrameParameters

TRAINING_MODULES = ("torch", "onnx", "huggingface_hub", "safetensors")
WRONG_USAGE = 2
KILLED_BY_SIGNAL = 128  # plus the signal's number


class _Once(argparse.Action):
    """Stores a flag's value, and refuses a second one, which would silently replace it."""

    given = False

    def __call__(self, parser: Any, namespace: Any, values: Any, flag: str | None = None) -> None:
        if self.given and getattr(namespace, self.dest) != values:
            raise argparse.ArgumentError(self, "given twice, with different values")
        self.given = True
        setattr(namespace, self.dest, values)


class _Switch(_Once, argparse.BooleanOptionalAction):
    """--name or --no-name, but not both."""

    def __call__(self, parser: Any, namespace: Any, values: Any, flag: str | None = None) -> None:
        super().__call__(parser, namespace, flag == self.option_strings[0])


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.register("action", None, _Once)

    def error(self, message: str) -> NoReturn:
        self.exit(WRONG_USAGE, f"{self.prog}: error: {message}\n")


def _count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 1_000_000:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to 1000000")
    return int(text)


def _path(text: str) -> Path:
    return Path(text).expanduser()


def _query_source(text: str) -> str | int | Path:
    if text.lower() in ("auto", "recorded", "track"):
        return text.lower()
    return _count(text) if text.isdecimal() else _path(text)


def _as_value(word: str) -> str:
    """argparse takes -1e-3 and -inf for flags, unless they start with a space."""
    is_exotic_number = re.fullmatch(r"-([\d.]+e[-+]?\d+|\d+\.|inf|infinity|nan)", word.lower())
    return f" {word}" if is_exotic_number else word


def _add_declared(parser: argparse.ArgumentParser, kind: type[Checked], *skipped: str) -> None:
    group = parser.add_argument_group("planner" if kind is Parameters else "frames")
    for declared in fields(kind):
        if declared.name in skipped:
            continue
        default = declared.default
        options: dict[str, Any] = {"metavar": "V"}  # text, such as a footprint, is passed on as is
        if isinstance(default, bool):
            options = {"action": _Switch}
        elif isinstance(default, int | float):
            options["type"] = type(default)
        shown = "none" if default in (None, "", ()) else default
        group.add_argument(
            "--" + declared.name.replace("_", "-"),
            default=argparse.SUPPRESS,
            help=f"{declared.metadata['doc']} Default: {shown}.".replace("%", "%%"),
            **options,
        )


def _add_outputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object, not text")
    parser.add_argument("--csv", type=_path, metavar="FILE", help="write a line for each query")
    parser.add_argument("--html", type=_path, metavar="FILE", help="write a report to explore")


def _add_report(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--guide", dest="guides", action="append", metavar="G", help="may be given several times"
    )
    _add_outputs(parser)
    _add_declared(parser, Parameters, "guide")


def _add_plan(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("map", type=_path, help="a map_server YAML file")
    pose: dict[str, Any] = {"type": float, "nargs": "+", "metavar": "N"}
    parser.add_argument("--start", **pose, help="X Y [YAW], in metres and radians")
    parser.add_argument(
        "--goal", **pose, dest="goals", action="append", help="the same; repeat it to pass several"
    )
    parser.add_argument(
        "--queries",
        type=_path,
        metavar="FILE",
        help="a CSV file of many starts and goals",
    )
    _add_outputs(parser)
    parser.add_argument(
        "--plot", type=_path, metavar="FILE", help="draw the map, heat map and path"
    )
    _add_declared(parser, Parameters)


def _check_plan(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> None:
    if arguments.queries:
        if arguments.start or arguments.goals or arguments.plot:
            parser.error("--queries excludes --start, --goal and --plot; --html draws its paths")
    elif not (arguments.start and arguments.goals):
        parser.error("give --start and --goal, or --queries")
    elif arguments.csv or arguments.html:
        parser.error("--csv and --html go with --queries")


def _add_costs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("map", type=_path, help="a map_server YAML file")
    parser.add_argument("stations", type=_path, help="a CSV file with the columns name, x and y")
    parser.add_argument("--json", action="store_true", help="print one JSON object, not CSV")
    parser.add_argument("-o", "--csv", type=_path, metavar="FILE", help="write the matrix here")
    _add_declared(parser, Parameters, "allow_partial")


def _add_bench(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("maps", type=_path, nargs="+", help=".yaml, .map and .scen files, or folders of them")
    add("--queries", type=_count, metavar="N", help="per map; for plans, 100 or all of a .scen")
    suites = {
        "plans": "beside the baselines",
        "changes": "new and updated maps",
        "ros": "the node over DDS",
        "costs": "a matrix beside a loop of plans",
        "unseen": "drives through maps that the robot discovers",
    }
    about = "; ".join(f"{name}: {what}" for name, what in suites.items())
    add("--suite", choices=list(suites), default="plans", help=about)
    add("--seed", type=_count, default=1, help="of the random queries")
    add("--any-length", action="store_true", help="join any two free cells, not only distant ones")
    add(
        "--weight",
        dest="weights",
        type=float,
        action="append",
        metavar="W",
        help="of weighted A*; may be repeated; default 1.5",
    )
    add("--plot", type=_path, metavar="FILE", help="draw expansions and time against cost")
    _add_report(parser)


def _add_replay(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("bag", type=_path, help="a rosbag2 folder, or an .mcap, .db3 or .bag file")
    for role in ("map", "goal", "plan", "pose", "tf"):
        add(f"--{role}-topic", metavar="TOPIC", help="where the choice is not clear")
    add("--map", type=_path, metavar="YAML", help="a map to use in place of the bag's")
    sources = "recorded (goals and plans), track (as driven), a number of random ones, or a CSV"
    add(
        "--queries",
        type=_query_source,
        default="auto",
        metavar="SOURCE",
        help=f"{sources} file; by default the first of these that the bag allows",
    )
    add("--seed", type=_count, default=1, help="of the random queries")
    add("--start-offset", type=float, default=0.0, metavar="S", help="skip earlier queries")
    add("--duration", type=float, default=math.inf, metavar="S", help="skip later queries")
    add("--bag-out", type=_path, metavar="FOLDER", help="write our plans as a new bag")
    add = parser.add_argument_group("thresholds, which end with exit code 3 if missed").add_argument
    add("--min-success", type=float, metavar="SHARE", help="of queries solved, from 0 to 1")
    add("--max-cost-ratio", type=float, metavar="R", help="of any plan to the recorded one")
    add("--min-clearance", type=float, metavar="M", help="of any plan, in metres")
    add("--max-time-ms", type=float, metavar="MS", help="of any plan")
    _add_report(parser)
    _add_declared(parser, FrameParameters)


def _add_tune(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "maps", type=_path, nargs="+", metavar="MAP", help="map_server YAML files, or bags"
    )
    parser.add_argument(
        "-o", "--output", type=_path, required=True, metavar="FILE", help="the ONNX file to write"
    )
    parser.add_argument("--steps", type=_count, default=2500, help="batches to learn from")
    parser.add_argument("--workers", type=_count, default=2, help="cores that label the maps")
    _add_declared(parser, Parameters, "guide")


def _add_runs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--runs",
        type=_path,
        default=Path("runs"),
        metavar="FOLDER",
        help="for datasets, checkpoints and results; default runs",
    )
    parser.add_argument("--workers", type=_count, default=1, help="cores to use")
    parser.add_argument("--quick", action="store_true", help="a few maps, only to see that it runs")


def _add_train(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("experiment", help="such as attention_unet; a wrong name lists them all")
    _add_runs(parser)


def _add_reproduce(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paper", choices=("a", "b"), type=str.lower, help="a: Attention U-Net; b: pix2pix"
    )
    _add_runs(parser)


COMMANDS = {
    "plan": (_add_plan, "Plan a path on a map, or each query of a CSV file."),
    "costs": (_add_costs, "Write the matrix of costs between the stations of a CSV file."),
    "bench": (_add_bench, "Compare the planner with its baselines."),
    "replay": (_add_replay, "Replan the queries of a rosbag, and compare with what was recorded."),
    "tune": (_add_tune, "Fine-tune the guide on your own maps."),
    "train": (_add_train, "Train one network, or resume its training."),
    "reproduce": (_add_reproduce, "Train what a paper needs, and write its tables and figures."),
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. A failure is one line on stderr."""
    # Matplotlib says this when a virtual environment also sees the system's. We draw nothing in 3D.
    warnings.filterwarnings("ignore", "Unable to import Axes3D")
    parser = _Parser(prog="gridplan", description="A guided global planner for occupancy grids.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, (add_arguments, summary) in COMMANDS.items():
        add_arguments(commands.add_parser(name, help=summary, description=summary))
    arguments = parser.parse_args(list(map(_as_value, sys.argv[1:] if argv is None else argv)))
    if arguments.command == "plan":
        _check_plan(commands.choices["plan"], arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a user's names may not suit the locale
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with stoppable():
            return import_module(f"gridplan_ros.commands.{arguments.command}").run(arguments) or 0
    except Stopped as stopped:
        return KILLED_BY_SIGNAL + int(stopped.args[0])
    except BrokenPipeError:
        sys.stderr.close()  # the reader has all that it wanted, and Python would complain at exit
        return KILLED_BY_SIGNAL + signal.SIGPIPE
    except ModuleNotFoundError as error:
        if error.name not in TRAINING_MODULES:
            raise
        reason = f"this needs {error.name}: run pip install '.[train]' in the gridplan_ros folder"
    except GridplanError as error:
        reason = f"{type(error).__name__}: {error}"
    except (OSError, MemoryError) as error:
        reason = str(error) or "out of memory"
    print(f"gridplan {arguments.command}: error: {reason}", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main())
