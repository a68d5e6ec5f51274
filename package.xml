<?xml version="1.0"?>
<package format="3">
  <name>gridplan_ros</name>
  <version>0.5.0</version>
  <description>A fast global planner for occupancy grids, with a learned guide on the CPU.</description>
  <maintainer email="maintainers@example.com">The gridplan_ros maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>ament_cmake_python</buildtool_depend>
  <buildtool_depend>python3-venv</buildtool_depend>

  <depend>geometry_msgs</depend>
  <depend>lifecycle_msgs</depend>
  <depend>nav2_core</depend>
  <depend>nav2_costmap_2d</depend>
  <depend>nav2_msgs</depend>
  <depend>nav_msgs</depend>
  <depend>pluginlib</depend>
  <depend>rclcpp</depend>
  <depend>rclcpp_action</depend>
  <depend>rclcpp_lifecycle</depend>

  <exec_depend>action_msgs</exec_depend>
  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>map_msgs</exec_depend>
  <exec_depend>nav2_bringup</exec_depend>
  <exec_depend>nav2_common</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclcpp_components</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>rviz2</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>

  <!-- requirements/runtime.txt has the least versions. The build compiles the planner's kernels. -->
  <depend>python3-numba</depend>
  <depend>python3-numpy</depend>
  <depend>python3-onnxruntime-pip</depend>
  <depend>python3-pil</depend>
  <depend>python3-platformdirs</depend>
  <depend>python3-yaml</depend>
  <exec_depend>mcap-ros2-support</exec_depend>  <!-- for mcap, lz4 and zstandard, which have no keys -->
  <exec_depend>python3-jinja2</exec_depend>
  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-psutil</exec_depend>
  <exec_depend>python3-rosbags-pip</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-tabulate</exec_depend>
  <exec_depend>python3-tqdm</exec_depend>
  <!-- plotly and pypng come from pip. -->

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
