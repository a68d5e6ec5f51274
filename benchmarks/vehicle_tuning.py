"""Whether a vehicle's tuned guide beats the formula and the generic guide on its site."""

from pathlib import Path

from gridplan_ros.parameters import Parameters
from gridplan_ros.reports.records import text_table

from .guide_scores import Site
from .tuning import FRESH_QUERIES, WORTHWHILE
from .vehicle_scores import VehicleTrial, gains, score_of

FORMULA_WEIGHTS = (0.95, 1.0, 1.05, 1.1, 1.2)
FEWEST_QUERIES = 10
COLUMNS = (
    *("planner", "guide_weight", "lost", "cost_mean"),
    *("expansions", "p95_expansions", "median_ms", "p95_ms"),
)
EXPLANATION = (
    "Expansions are a geometric mean. Each cost is divided by the formula's at the usual weight."
    " The times are on an unchanged map."
)


def compared(site: Site, guide: Path | str) -> str:
    """A table of the guide beside the others on queries that tuning has not seen, and advice."""
    trial = VehicleTrial(site, FRESH_QUERIES, seed=1)
    if len(trial.queries) < FEWEST_QUERIES:
        return f"{site.name}\nToo few trips on this map need a guide to tell whether tuning helped."
    weight = Parameters(**site.values).guide_weight
    tuned = score_of("tuned", weight, [trial.run(guide=guide)])
    generic = score_of("generic", weight, [trial.run(guide="vehicle_attention_unet")])
    formula = [
        score_of("formula", other, [trial.run(guide="formula", guide_weight=other)])
        for other in FORMULA_WEIGHTS
    ]
    gain = gains(tuned, formula)
    best_other = max(gains(generic, formula)["expansions"], 1)
    helped = gain["expansions"] >= WORTHWHILE * best_other and not tuned.lost
    return "\n".join(
        [
            site.name,
            text_table([tuned, generic, *formula], COLUMNS),
            f"{len(trial.queries)} queries. {EXPLANATION}\n",
            "Tuning helped."
            if helped
            else "Tuning did not help on this map: keep the guide that you have.",
            f"At the same mean cost, the formula expands {gain['expansions']:.2f} times as many"
            f" poses as the tuned guide, and {gain['p95_expansions']:.2f} times as many at the 95th"
            f" percentile. It takes {gain['median_ms']:.2f} times as long at the median, and"
            f" {gain['p95_ms']:.2f} times at the 95th percentile.",
        ]
    )
