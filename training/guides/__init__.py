"""The guides that the planner runs, trained on generated worlds."""
