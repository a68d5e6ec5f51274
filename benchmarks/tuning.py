"""Whether a tuned guide beats the formula and the generic guide on its site."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gridplan_ros.reports.records import text_table
from gridplan_ros.reports.sampling import LONG

from .guide_scores import GuideScore, Site, Trial, gain_at_equal_cost
from .workloads import site_queries

FRESH_QUERIES = 200
FORMULA_WEIGHTS = (0.95, 0.975, 1.0, 1.025, 1.05, 1.075, 1.1, 1.15, 1.2, 1.4)
WORTHWHILE = 1.05  # times fewer expansions than the generic guide
MOST_COST_RISE = 0.002  # of the mean cost ratio
EXPLANATION = "Each cost is divided by the unguided path's. The times are on an unchanged map."


@dataclass(frozen=True)
class Comparison:
    """Four planners on the same queries."""

    site: str
    tuned: GuideScore
    generic: GuideScore
    formula: list[GuideScore]  # at each of FORMULA_WEIGHTS
    unguided: GuideScore

    @property
    def nearest_formula(self) -> GuideScore:
        """The formula at the weight that brings its mean cost nearest to the tuned guide's."""
        return min(self.formula, key=lambda score: abs(score.cost_mean - self.tuned.cost_mean))

    def verdict(self) -> str:
        """Whether to use the tuned guide."""
        over_formula = gain_at_equal_cost(self.tuned, [*self.formula, self.unguided])
        over_generic = self.generic.expansions / self.tuned.expansions
        costs_no_more = self.tuned.cost_mean <= self.generic.cost_mean + MOST_COST_RISE
        if over_generic >= WORTHWHILE and costs_no_more:
            advice = f"Tuning helped: {over_generic:.2f} times fewer expansions than generic."
        else:
            advice = "Tuning did not help on this map: keep the generic guide."
        return (
            f"{advice}\nAt the same mean cost, the formula expands {over_formula:.2f} times as many"
            " regions as the tuned guide."
        )

    def as_text(self) -> str:
        """The table, and what it means."""
        formula = self.nearest_formula
        scores = [self.tuned, self.generic, formula, self.unguided]
        fastest = min(scores, key=lambda score: score.median_ms)
        clock = (
            f"On the clock, the tuned guide takes {self.tuned.median_ms / formula.median_ms:.2f}"
            f" times the formula's median time. The fastest planner is: {fastest.planner}."
        )
        return "\n".join([self.site, text_table(scores), EXPLANATION, "", self.verdict(), clock])


def compare(site: Site, guide: Path | str) -> Comparison:
    """A guide beside the others, on long queries that tuning has not seen."""
    rng = np.random.default_rng(1)
    trial = Trial(site, site_queries(site.planner(guide="none"), FRESH_QUERIES, rng, LONG))
    return Comparison(
        site=site.name,
        tuned=trial.score("tuned", guide=guide),
        generic=trial.score("generic", guide="attention_unet"),
        formula=[trial.score("formula", guide="formula", guide_weight=w) for w in FORMULA_WEIGHTS],
        unguided=trial.unguided,
    )
