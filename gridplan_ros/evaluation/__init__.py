"""Benchmarks, bag replay, and the metrics, plots and reports that they share."""
