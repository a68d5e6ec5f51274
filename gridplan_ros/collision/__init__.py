"""Whether the robot's body fits along a path, and what the path costs."""
