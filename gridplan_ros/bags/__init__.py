"""Reading rosbags, with no ROS install."""
