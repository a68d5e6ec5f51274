# Parameters of planner_node. All of them are in docs/parameters.md, and can change at run time.
/**:
  ros__parameters:
    guide: attention_unet
    robot_radius: 0.22
    inflation_radius: 0.7
    allow_unknown: false
    tolerance: 0.5
    arrival_radius: 0.25
    robot_base_frame: base_link
