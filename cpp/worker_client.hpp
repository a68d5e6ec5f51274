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
  std::chrono::duration<double> patience{10.0};  // a worker that is silent for longer has hung
};

struct Query
{
  std::vector<Point> footprint;
  bool is_round;  // the costmap was given a radius, not a polygon
  Pose start;
  std::vector<Pose> goals;  // the via-points, then the goal
};

using Cancelled = std::function<bool()>;

// Every method may throw a Failure. Calls must take turns.
class WorkerClient
{
public:
  // Lends the costmap's cells [row, column] for the length of one call.
  using TakeCostmap = std::function<void(const Geometry &, const std::uint8_t * cells)>;
  using LendCostmap = std::function<void(const TakeCostmap &)>;

  // Starts the worker and waits for it. Every wait ends once `stopping` is true.
  WorkerClient(std::string python, Log log, Cancelled stopping);

  const std::vector<Declaration> & declarations() const { return declarations_; }
  Settings check(const Values & values);
  std::vector<Pose> plan(
    const Settings & settings, const LendCostmap & lend, const Query & query,
    const Cancelled & cancelled);

private:
  using Clock = std::chrono::steady_clock;

  void start();
  void make_ready(const Cancelled & cancelled);
  Message ask(
    const Message & request, std::chrono::duration<double> patience, const Cancelled & cancelled);
  Message await_reply(const Cancelled & cancelled);

  std::string python_;
  Log log_;
  Cancelled stopping_;
  SharedMemory memory_;
  std::uint64_t cells_version_ = 0;  // rises whenever the shared cells change
  std::unique_ptr<WorkerProcess> worker_;
  bool starting_ = false;
  std::optional<Clock::time_point> reply_due_;  // set while the worker owes a reply
  std::vector<Declaration> declarations_;
};

}  // namespace gridplan_ros
