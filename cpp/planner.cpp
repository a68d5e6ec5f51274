// gridplan_ros::Planner, the Nav2 plugin. It only carries data to and from the Python worker.

#include <cmath>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "block_parameters.hpp"
#include "nav2_release.hpp"
#include "pluginlib/class_list_macros.hpp"
#include "repeater.hpp"
#include "spinning.hpp"
#include "worker_client.hpp"

namespace gridplan_ros
{
namespace
{
using geometry_msgs::msg::PoseStamped;
using nav_msgs::msg::Path;
using namespace std::chrono_literals;

// While a robot keeps asking for plans, the worker follows the costmap between them.
constexpr auto preview_period = 100ms;
constexpr auto previews_last = 5s;

Pose flat(const PoseStamped & stamped)
{
  const auto & q = stamped.pose.orientation;
  const double sine = 2 * (q.w * q.z + q.x * q.y);
  const double cosine = q.w * q.w + q.x * q.x - q.y * q.y - q.z * q.z;
  return {stamped.pose.position.x, stamped.pose.position.y, std::atan2(sine, cosine)};
}
}  // namespace

class Planner : public nav2_core::GlobalPlanner
{
public:
  void configure(
    const ParentNode & parent, std::string name, TransformBuffer,
    std::shared_ptr<nav2_costmap_2d::Costmap2DROS> costmap) override
  {
    costmap_ = std::move(costmap);
    try {
      start_worker(parent, name);
    } catch (...) {
      // The server will now stop the costmap's threads, which it has only just started. One that
      // has not begun to spin would miss that, and the server would wait for it for ever.
      await_spinning(*costmap_);
      throw;
    }
  }

  // The server cleans its costmap up before its plugins, so previews may run only while active.
  void activate() override
  {
    std::lock_guard turn(worker_turn_);
    try {
      worker_->prepare(parameters_->settings(), lender(), body());
    } catch (const std::exception & error) {  // the costmap may be another by the first plan
      log_(std::string("Cannot plan yet: ") + error.what());
    }
    previews_ = std::make_unique<Repeater>(preview_period, [this] {
      if (std::unique_lock idle{worker_turn_, std::try_to_lock}) {
        worker_->preview(lender());
      }
    });
    previews_->prolong(previews_last);  // the map may be still to come
  }

  void deactivate() override
  {
    std::lock_guard turn(worker_turn_);
    previews_.reset();
  }

  void cleanup() override
  {
    previews_.reset();
    parameters_.reset();
    worker_.reset();
    costmap_.reset();
  }

#if NAV2_HAS_VIAPOINTS
  Path createPlan(
    const PoseStamped & start, const PoseStamped & goal, const std::vector<PoseStamped> & viapoints,
    std::function<bool()> cancelled) override
  {
    std::vector<Pose> goals;
    for (const auto & viapoint : viapoints) {  // the server transforms only the start and the goal
      PoseStamped transformed;
      if (!costmap_->transformPoseToGlobalFrame(viapoint, transformed)) {
        throw nav2_core::PlannerTFError(
          "cannot transform a via-point from '" + viapoint.header.frame_id + "'");
      }
      goals.push_back(flat(transformed));
    }
    goals.push_back(flat(goal));
    return plan(flat(start), goals, cancelled);
  }
#elif NAV2_HAS_CANCEL
  Path createPlan(
    const PoseStamped & start, const PoseStamped & goal, std::function<bool()> cancelled) override
  {
    return plan(flat(start), {flat(goal)}, cancelled);
  }
#else
  Path createPlan(const PoseStamped & start, const PoseStamped & goal) override
  {
    return plan(flat(start), {flat(goal)}, [] { return false; });
  }
#endif

private:
  void start_worker(const ParentNode & parent, const std::string & name)
  {
    const auto node = parent.lock();
    const auto node_parameters = node->get_node_parameters_interface();
    clock_ = node->get_clock();
    log_ = [logger = node->get_logger(), name](const std::string & line) {
      RCLCPP_INFO(logger, "%s: %s", name.c_str(), line.c_str());
    };
    const auto python = declared_value(
      *node_parameters, name + ".python", rclcpp::ParameterValue(GRIDPLAN_PYTHON),
      "The Python that runs the worker. Read at configure.");
    const auto stopping = [server = node.get()] { return is_stopping(*server); };
    worker_ = std::make_unique<WorkerClient>(rclcpp::to_string(python), log_, stopping);
    const auto declare = [this](const Values & written) { return worker_->declarations(written); };
    const auto check = [this](const Values & values, const Values & changes) {
      std::lock_guard turn(worker_turn_);
      return worker_->check(values, changes, body());
    };
    parameters_ = std::make_unique<BlockParameters>(node_parameters, name, declare, check);
  }

  Body body() const
  {
    Body body{{}, costmap_->getUseRadius()};
    for (const auto & corner : costmap_->getRobotFootprint()) {
      body.footprint.push_back({corner.x, corner.y});
    }
    return body;
  }

  Path plan(const Pose & start, const std::vector<Pose> & goals, const Cancelled & cancelled)
  {
    const Query query{body(), start, goals};
    try {
      const auto settings = parameters_->settings();
      std::lock_guard turn(worker_turn_);
      if (previews_) {
        previews_->prolong(previews_last);
      }
      return path_of(worker_->plan(settings, lender(), query, cancelled));
    } catch (const Failure & failure) {
      throw_for_nav2(failure);
    }
  }

  WorkerClient::LendCostmap lender() const
  {
    return [this](const WorkerClient::TakeCostmap & take) {
      auto & map = *costmap_->getCostmap();
      std::lock_guard lock(*map.getMutex());
      const Point origin{map.getOriginX(), map.getOriginY()};
      take(
        {map.getSizeInCellsX(), map.getSizeInCellsY(), map.getResolution(), origin},
        map.getCharMap());
    };
  }

  Path path_of(const std::vector<Pose> & poses) const
  {
    Path path;
    path.header.frame_id = costmap_->getGlobalFrameID();
    path.header.stamp = clock_->now();
    path.poses.reserve(poses.size());
    for (const auto & pose : poses) {
      auto & stamped = path.poses.emplace_back();
      stamped.header = path.header;
      stamped.pose.position.x = pose.x;
      stamped.pose.position.y = pose.y;
      stamped.pose.orientation.z = std::sin(pose.yaw / 2);
      stamped.pose.orientation.w = std::cos(pose.yaw / 2);
    }
    return path;
  }

  std::shared_ptr<nav2_costmap_2d::Costmap2DROS> costmap_;
  rclcpp::Clock::SharedPtr clock_;
  Log log_;
  std::mutex worker_turn_;
  std::unique_ptr<WorkerClient> worker_;
  std::unique_ptr<BlockParameters> parameters_;
  std::unique_ptr<Repeater> previews_;
};

}  // namespace gridplan_ros

PLUGINLIB_EXPORT_CLASS(gridplan_ros::Planner, nav2_core::GlobalPlanner)
