"""The pipeline from a grid and two poses to a checked path."""
