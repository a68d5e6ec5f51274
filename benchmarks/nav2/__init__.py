"""The plugin beside the stock planners, on real Nav2 with a simulated robot."""
