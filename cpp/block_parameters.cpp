#include "block_parameters.hpp"

#include "rclcpp/version.h"

namespace gridplan_ros
{
namespace
{

Value value_of(const rclcpp::ParameterValue & value)
{
  switch (value.get_type()) {
    case rclcpp::PARAMETER_BOOL:
      return value.get<bool>();
    case rclcpp::PARAMETER_INTEGER:
      return value.get<std::int64_t>();
    case rclcpp::PARAMETER_DOUBLE:
      return value.get<double>();
    case rclcpp::PARAMETER_STRING:
      return value.get<std::string>();
    case rclcpp::PARAMETER_DOUBLE_ARRAY:
      return value.get<std::vector<double>>();
    case rclcpp::PARAMETER_INTEGER_ARRAY: {
      const auto & numbers = value.get<std::vector<std::int64_t>>();
      return std::vector<double>(numbers.begin(), numbers.end());
    }
    default:  // as text, so that the worker's refusal can quote it
      return rclcpp::to_string(value);
  }
}

}  // namespace

rclcpp::ParameterValue declared_value(
  NodeParameters & node, const std::string & name, const rclcpp::ParameterValue & default_value,
  const std::string & description)
{
  if (!node.has_parameter(name)) {
    rcl_interfaces::msg::ParameterDescriptor descriptor;
    descriptor.description = description;
    descriptor.dynamic_typing = true;  // so that 1 is as good as 1.0
    node.declare_parameter(name, default_value, descriptor);
  }
  return node.get_parameter(name).get_parameter_value();
}

BlockParameters::BlockParameters(
  NodeParameters::SharedPtr node, const std::string & block, const Declare & declare, Check check)
: prefix_(block + "."), check_(std::move(check))
{
  Values written;
  for (const auto & [name, value] : node->get_parameter_overrides()) {
    if (name.rfind(prefix_, 0) == 0) {
      written[name.substr(prefix_.size())] = value_of(value);
    }
  }
  // From here on only the node's parameters count, so what is set outlasts a cleanup.
  for (const auto & [name, default_value, description] : declare(written)) {
    const auto as_ros =
      std::visit([](const auto & held) { return rclcpp::ParameterValue(held); }, default_value);
    values_[name] = value_of(declared_value(*node, prefix_ + name, as_ros, description));
  }
  settings_ = check_(values_, {});

  // The node holds these callbacks weakly, so they end with this object.
  on_set_ = node->add_on_set_parameters_callback(
    [this](const std::vector<rclcpp::Parameter> & changes) { return propose(changes); });
#if RCLCPP_VERSION_GTE(17, 0, 0)
  after_set_ = node->add_post_set_parameters_callback(
    [this](const std::vector<rclcpp::Parameter> &) { adopt(); });
#endif
}

Settings BlockParameters::settings() const
{
  std::lock_guard lock(settings_mutex_);
  return settings_;
}

rcl_interfaces::msg::SetParametersResult BlockParameters::propose(
  const std::vector<rclcpp::Parameter> & changes)
{
  rcl_interfaces::msg::SetParametersResult result;
  proposed_values_ = values_;
  proposed_settings_ = settings();
  for (const auto & change : changes) {
    if (change.get_name().rfind(prefix_, 0) == 0) {
      const auto found = proposed_values_.find(change.get_name().substr(prefix_.size()));
      if (found != proposed_values_.end()) {
        found->second = value_of(change.get_parameter_value());
      }
    }
  }
  Values changed;
  for (const auto & [name, value] : proposed_values_) {
    if (value != values_.at(name)) {
      changed[name] = value;
    }
  }
  try {
    if (!changed.empty()) {
      proposed_settings_ = check_(proposed_values_, changed);
    }
    result.successful = true;
  } catch (const std::exception & error) {
    result.reason = error.what();
  }
  if (result.successful && !after_set_) {  // Humble has no callback for a change that went through
    adopt();
  }
  return result;
}

void BlockParameters::adopt()
{
  std::lock_guard lock(settings_mutex_);
  values_ = proposed_values_;
  settings_ = proposed_settings_;
}

}  // namespace gridplan_ros
