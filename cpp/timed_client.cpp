// The benchmark's ComputePathToPose client. In Python, reading a path takes longer than a plan.
//
// Each line of input is: planner id, then x, y and yaw of the start and of the goal.
// Each line of output is: the round trip in milliseconds, then x, y and yaw of each pose, if any.

#include <chrono>
#include <cmath>
#include <iostream>
#include <string>

#include "nav2_msgs/action/compute_path_to_pose.hpp"
#include "rclcpp/executors/single_threaded_executor.hpp"
#include "rclcpp_action/create_client.hpp"

using Action = nav2_msgs::action::ComputePathToPose;
using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

geometry_msgs::msg::PoseStamped read_pose()
{
  geometry_msgs::msg::PoseStamped stamped;
  double yaw = 0;
  std::cin >> stamped.pose.position.x >> stamped.pose.position.y >> yaw;
  stamped.header.frame_id = "map";
  stamped.pose.orientation.z = std::sin(yaw / 2);
  stamped.pose.orientation.w = std::cos(yaw / 2);
  return stamped;
}

int main(int count, char ** arguments)
{
  constexpr auto limit = 60s;
  rclcpp::init(count, arguments);
  const auto node = std::make_shared<rclcpp::Node>("timed_client");
  const auto client = rclcpp_action::create_client<Action>(node, "compute_path_to_pose");
  rclcpp::executors::SingleThreadedExecutor executor;
  executor.add_node(node);
  const auto arrives = [&](auto & future) {
    return executor.spin_until_future_complete(future, limit) == rclcpp::FutureReturnCode::SUCCESS;
  };
  std::cout.precision(9);
  Action::Goal goal;
  goal.use_start = true;
  while (client->wait_for_action_server(limit) && std::cin >> goal.planner_id) {
    goal.start = read_pose();
    goal.goal = read_pose();
    const auto began = Clock::now();
    auto accepted = client->async_send_goal(goal);
    if (!arrives(accepted) || !accepted.get()) {
      break;
    }
    auto finished = client->async_get_result(accepted.get());
    if (!arrives(finished)) {
      break;
    }
    std::cout << std::chrono::duration<double, std::milli>(Clock::now() - began).count();
    for (const auto & stamped : finished.get().result->path.poses) {
      const auto & pose = stamped.pose;
      const double yaw = 2 * std::atan2(pose.orientation.z, pose.orientation.w);
      std::cout << ' ' << pose.position.x << ' ' << pose.position.y << ' ' << yaw;
    }
    std::cout << std::endl;
  }
  rclcpp::shutdown();
}
