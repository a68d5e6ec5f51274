"""A picture of a benchmark's trade-offs."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from .scores import OverallScore

MARKERS = "osD^vP*X"


def trade_off_figure(planners: Sequence[OverallScore]) -> Figure:
    """Expansions and time against cost, with one point for each planner."""
    figure = Figure(figsize=(10, 4.4), layout="constrained")
    panels = {"expansions": "expansions", "median_ms": "median time of a plan (ms)"}
    for axes, (key, label) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        for k, row in enumerate(planners):
            cost = row.score.unsmoothed_mean
            effort = getattr(row.score, key)
            if cost and effort:
                name = row.planner.replace("$", r"\$") if key == "median_ms" else None
                marker = MARKERS[k % len(MARKERS)]
                axes.plot(cost, effort, marker, color=f"C{k}", label=name, ms=8)
        axes.set(xlabel="mean cost before smoothing / optimum", ylabel=label, yscale="log")
        axes.ticklabel_format(axis="x", useOffset=False)
        axes.grid(alpha=0.3, which="both")
    figure.legend(loc="outside right center", frameon=False)
    return figure
