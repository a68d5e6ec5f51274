"""The Python side of the Nav2 plugin. It imports no ROS."""
