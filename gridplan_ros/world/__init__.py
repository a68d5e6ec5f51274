"""What a robot reports through messages, whether live or from a bag. It imports no ROS."""
