// The ROS parameters in the plugin's block. The worker declares them and judges their values.
#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "rclcpp/node_interfaces/node_parameters_interface.hpp"
#include "worker_client.hpp"

namespace gridplan_ros
{

using NodeParameters = rclcpp::node_interfaces::NodeParametersInterface;

// A parameter's value, after declaring it if an earlier configure has not.
rclcpp::ParameterValue declared_value(
  NodeParameters & node, const std::string & name, const rclcpp::ParameterValue & default_value,
  const std::string & description);

class BlockParameters
{
public:
  using Declare = std::function<std::vector<Declaration>(const Values & written)>;
  using Check = std::function<Settings(const Values & values, const Values & changes)>;

  // Throws what `check` throws for the block as it stands.
  BlockParameters(
    NodeParameters::SharedPtr node, const std::string & block, const Declare & declare,
    Check check);

  Settings settings() const;

private:
  rcl_interfaces::msg::SetParametersResult propose(const std::vector<rclcpp::Parameter> & changes);
  void adopt();

  std::string prefix_;
  Check check_;
  Values values_;
  Values proposed_values_;
  Settings proposed_settings_;
  mutable std::mutex settings_mutex_;
  Settings settings_;
  rclcpp::node_interfaces::OnSetParametersCallbackHandle::SharedPtr on_set_;
  std::shared_ptr<void> after_set_;
};

}  // namespace gridplan_ros
