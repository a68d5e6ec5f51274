"""Judging paths, and showing the results as tables, plots and pages."""
