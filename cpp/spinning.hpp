// Waiting until the threads that serve a node have begun to.
#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <thread>
#include <vector>

#include "rclcpp/create_timer.hpp"
#include "rclcpp_lifecycle/lifecycle_node.hpp"

namespace gridplan_ros
{

// An executor forgets a `cancel` that comes before its `spin`. One that has run a timer is past
// that point, so this returns when each of the node's callback groups has run one.
inline void await_spinning(rclcpp_lifecycle::LifecycleNode & node)
{
  using namespace std::chrono_literals;
  constexpr auto step = 1ms;
  constexpr auto limit = 10s;  // for a group that no thread serves

  const auto base = node.get_node_base_interface();
  std::vector<rclcpp::CallbackGroup::SharedPtr> groups;
  base->for_each_callback_group([&](const auto & group) { groups.push_back(group); });

  const auto deadline = std::chrono::steady_clock::now() + limit;
  for (const auto & group : groups) {
    const auto has_run = std::make_shared<std::atomic_bool>(false);
    const auto timer = rclcpp::create_wall_timer(
      step, [has_run] { *has_run = true; }, group, base.get(),
      node.get_node_timers_interface().get());
    while (!*has_run && base->get_context()->is_valid() &&
           std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(step);
    }
    timer->cancel();
  }
}

}  // namespace gridplan_ros
