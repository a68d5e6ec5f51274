"""The stand-in for Nav2's `planner_server`."""
