<library path="gridplan_planner">
  <class type="gridplan_ros::Planner" base_class_type="nav2_core::GlobalPlanner">
    <description>A fast global planner that runs in a Python worker process.</description>
  </class>
</library>
