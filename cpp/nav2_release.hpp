// What differs between Nav2's releases. The build sets NAV2_MINOR from nav2_core's version.
#pragma once

#include <memory>

#include "lifecycle_msgs/msg/state.hpp"
#include "message.hpp"
#include "nav2_core/global_planner.hpp"

#define NAV2_HAS_CANCEL (NAV2_MINOR >= 3)     // Jazzy is 1.3, Kilted 1.4 and Humble 1.1
#define NAV2_HAS_VIAPOINTS (NAV2_MINOR >= 5)  // Lyrical is 1.5

#if NAV2_HAS_CANCEL
#include "nav2_core/planner_exceptions.hpp"
#else
#include "nav2_core/exceptions.hpp"
#endif

namespace gridplan_ros
{

#if NAV2_HAS_VIAPOINTS
using ParentNode = nav2::LifecycleNode::WeakPtr;
using TransformBuffer = nav2::TransformBuffer::SharedPtr;
#else
using ParentNode = rclcpp_lifecycle::LifecycleNode::WeakPtr;
using TransformBuffer = std::shared_ptr<tf2_ros::Buffer>;
#endif

// On Ctrl-C, Nav2 first deactivates the server, which waits for the plan under way.
inline bool is_stopping(rclcpp_lifecycle::LifecycleNode & server)
{
#if NAV2_HAS_CANCEL  // on Humble, only the server's own thread may read its state
  using lifecycle_msgs::msg::State;
  if (server.get_current_state().id() == State::TRANSITION_STATE_DEACTIVATING) {
    return true;
  }
#endif
  return !server.get_node_base_interface()->get_context()->is_valid();
}

// Throw the exception that the planner server turns into the matching error code.
[[noreturn]] inline void throw_for_nav2(const Failure & failure)
{
#if NAV2_HAS_CANCEL
  switch (failure.kind) {
    case Failure::no_path:
      throw nav2_core::NoValidPathCouldBeFound(failure.what());
    case Failure::start_outside:
      throw nav2_core::StartOutsideMapBounds(failure.what());
    case Failure::goal_outside:
      throw nav2_core::GoalOutsideMapBounds(failure.what());
    case Failure::timeout:
      throw nav2_core::PlannerTimedOut(failure.what());
    case Failure::cancelled:
      throw nav2_core::PlannerCancelled(failure.what());
    case Failure::other:
      break;
  }
#endif
  throw nav2_core::PlannerException(failure.what());
}

}  // namespace gridplan_ros
