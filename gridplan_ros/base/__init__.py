"""What everything else builds on: geometry, kernels and their cache, limits, and files."""
