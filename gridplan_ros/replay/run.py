"""A whole replay: choosing the topics and the source of queries, and making the report."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rosbags import rosbag2

from gridplan_ros.bags.reader import Bag
from gridplan_ros.bags.topics import choose, other_pose_topic
from gridplan_ros.bags.writer import BagWriter
from gridplan_ros.base.outputs import replacing
from gridplan_ros.errors import BagError
from gridplan_ros.parameters import ON_A_COSTMAP, Parameters
from gridplan_ros.replay.options import WHOLE_BAG, ReplayOptions
from gridplan_ros.replay.replanner import Replanner
from gridplan_ros.replay.results import Failure, by_guide, summarise
from gridplan_ros.replay.sources import Sources
from gridplan_ros.reports.csv_files import read_queries
from gridplan_ros.reports.report import Report

RANDOM_QUERIES = 50  # where the bag offers nothing else
MOST_FAILURES_LISTED = 10
ROLES_NEEDED = {"recorded": {"pose", "tf", "goal", "plan"}, "track": {"pose", "tf"}}


class _Candidate(NamedTuple):
    """A source of queries to try."""

    name: str
    ask: Callable[[Sources], str]


def replay(path: Path, options: ReplayOptions) -> Report:
    """Replan a bag's queries with each guide."""
    candidates = _candidates(options)
    with ExitStack() as stack:
        bag = stack.enter_context(Bag(path))
        writer = None
        if options.bag_out is not None:
            folder = stack.enter_context(replacing(options.bag_out))
            storage = rosbag2.Writer(folder, version=8, storage_plugin=rosbag2.StoragePlugin.MCAP)
            writer = BagWriter(stack.enter_context(storage))
        try:
            return _first_that_works(bag, candidates, options, writer)
        except BagError as error:
            raise BagError("; ".join([str(error), *dict.fromkeys(bag.notes)])) from None


def _candidates(options: ReplayOptions) -> list[_Candidate]:
    wanted = options.queries
    if isinstance(wanted, Path):
        queries = read_queries(wanted)
        return [_Candidate("csv", partial(Sources.listed, queries=queries, file_name=wanted.name))]
    count = wanted if isinstance(wanted, int) else RANDOM_QUERIES
    random = _Candidate("random", partial(Sources.random, count=count, seed=options.seed))
    if isinstance(wanted, int):
        return [random]
    from_the_bag = [_Candidate("recorded", Sources.recorded), _Candidate("track", Sources.track)]
    if wanted != "auto":
        return [candidate for candidate in from_the_bag if candidate.name == wanted]
    # Someone who picks a stretch of time means what the robot did then.
    return [*from_the_bag, random] if options.span == WHOLE_BAG else from_the_bag


def _first_that_works(
    bag: Bag, candidates: list[_Candidate], options: ReplayOptions, writer: BagWriter | None
) -> Report:
    reasons: list[str] = []
    for candidate in candidates:
        needed = ROLES_NEEDED.get(candidate.name, set()) | (
            {"map"} if options.grid is None else set()
        )
        topics = choose(bag, options.picks, needed)
        if not topics.pose and (candidate.name == "track" or (topics.plan and not topics.tf)):
            others = {topic: kind for topic, kind in bag.types.items() if topic != topics.goal}
            topics = replace(topics, pose=other_pose_topic(others))
        values = (ON_A_COSTMAP if topics.is_costmap else {}) | options.parameters
        replanner = Replanner(Parameters(**values), options, bag.start_ns, writer)
        sentence = candidate.ask(Sources(bag, topics, options.span, replanner))
        if replanner.results:
            report = _report(bag, replanner)
            report.facts = {
                "query_source": candidate.name,
                "queries_from": f"{sentence}, since {', and '.join(reasons)}"
                if reasons
                else sentence,
                "topics": asdict(topics),
                "parameters": values,
            }
            return report
        if replanner.world.grid is None and (
            topics.goal or topics.plan or candidate.name == "track"
        ):
            raise BagError(f"{bag.path} has no readable map")
        reasons.append(sentence)
    when = "" if options.span == WHOLE_BAG else " in the chosen time"
    raise BagError(f"{bag.path} gives no queries{when}: {', and '.join(reasons)}")


def _report(bag: Bag, replanner: Replanner) -> Report:
    results = replanner.results
    report = Report(
        f"Replay of {bag.path.resolve().name}",
        notes=list(dict.fromkeys(bag.notes)),
        queries=list(results),
        gallery=replanner.gallery,
    )
    report.tables["summary"] = [summarise(*each) for each in by_guide(results).items()]
    failures = [Failure(r.query, r.name, r.at_s, r.guide, r.error) for r in results if r.error]
    if failures:
        report.tables["first_failures"] = list(failures[:MOST_FAILURES_LISTED])
    return report
