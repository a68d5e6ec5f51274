// Requests to the Python worker, which is replaced if it dies or hangs. Nothing here needs ROS.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "message.hpp"
#include "shared_memory.hpp"
#include "worker_process.hpp"

namespace gridplan_ros
{

using Seconds = std::chrono::duration<double>;

struct Point
{
  double x, y;
};

struct Pose
{
  double x, y, yaw;
};

struct Geometry
{
  std::uint32_t width, height;
  double resolution;
  Point origin;
};

struct Declaration
{
  std::string name;
  Value default_value;
  std::string description;
};

// Parameters that the worker has accepted.
struct Settings
{
  std::string packed;
  Seconds patience{10.0};  // a worker that is silent for longer has hung
};

// The robot's shape, as the costmap has it.
struct Body
{
  std::vector<Point> footprint;
  bool is_round;  // the costmap was given a radius, not a polygon
};

struct Query
{
  Body body;
  Pose start;
  std::vector<Pose> goals;  // the via-points, then the goal
};

using Cancelled = std::function<bool()>;

// Calls must take turns. All but `preview` may throw a Failure.
class WorkerClient
{
public:
  // Lends the costmap's cells [row, column] for the length of one call.
  using TakeCostmap = std::function<void(const Geometry &, const std::uint8_t * cells)>;
  using LendCostmap = std::function<void(const TakeCostmap &)>;

  // Starts the worker and waits for it. Every wait ends once `stopping` is true.
  WorkerClient(std::string python, Log log, Cancelled stopping);

  // The parameters of a block that was written like this.
  std::vector<Declaration> declarations(const Values & written);

  // `changes` are those of the values that are being set.
  Settings check(const Values & values, const Values & changes, const Body & body);

  // Have the worker do all for the first plan that needs no start and goal.
  void prepare(const Settings & settings, const LendCostmap & lend, const Body & body);

  std::vector<Pose> plan(
    const Settings & settings, const LendCostmap & lend, const Query & query,
    const Cancelled & cancelled);

  // If the costmap has changed, have an idle worker take that in ahead of the next plan. This
  // does not wait for the worker, and leaves any failure for the next plan to find.
  void preview(const LendCostmap & lend);

private:
  using Clock = std::chrono::steady_clock;

  void start();
  void share(const LendCostmap & lend);
  Message ask(const Message & request);
  Message ask_on_costmap(
    Message request, const Settings & settings, const LendCostmap & lend, const Body & body,
    const Cancelled & cancelled);
  void make_ready(const Cancelled & cancelled);
  void send(const Message & request, Seconds patience);
  Message await_reply(const Cancelled & cancelled);

  std::string python_;
  Log log_;
  Cancelled stopping_;
  SharedMemory memory_;
  Geometry geometry_{};
  std::uint64_t costmap_version_ = 0;  // rises whenever the shared cells or their geometry change
  std::unique_ptr<WorkerProcess> worker_;
  Seconds patience_ = Settings().patience;  // that of the last plan
  bool starting_ = false;
  std::optional<Clock::time_point> reply_due_;  // set while the worker owes a reply
};

}  // namespace gridplan_ros
