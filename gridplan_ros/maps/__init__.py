"""Occupancy grids and the files they come from."""
