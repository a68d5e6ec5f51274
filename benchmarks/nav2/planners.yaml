# The benchmark's planners, with Nav2's defaults. The second is the baseline.
Gridplan:
  plugin: gridplan_ros::Planner
NavFn:
  plugin: nav2_navfn_planner::NavfnPlanner
NavFnAStar:
  plugin: nav2_navfn_planner::NavfnPlanner
  use_astar: true
Smac2D:
  plugin: nav2_smac_planner::SmacPlanner2D
ThetaStar:
  plugin: nav2_theta_star_planner::ThetaStarPlanner
SmacHybrid:
  plugin: nav2_smac_planner::SmacPlannerHybrid
GridplanGuided:
  plugin: gridplan_ros::Planner
  guide: attention_unet
