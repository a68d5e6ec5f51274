#include "worker_client.hpp"

namespace gridplan_ros
{
namespace
{
using namespace std::chrono_literals;

constexpr auto start_limit = 15min;  // a first start may have to compile, on a slow computer
constexpr auto cancel_poll = 10ms;

bool never() { return false; }
}  // namespace

WorkerClient::WorkerClient(std::string python, Log log, Cancelled stopping)
: python_(std::move(python)), log_(std::move(log)), stopping_(std::move(stopping))
{
  start();
  for (const auto & packed : await_reply(never)) {
    const auto fields = unpack(packed);
    declarations_.push_back({fields.at(0), unpack_value(fields.at(1)), fields.at(2)});
  }
}

Settings WorkerClient::check(const Values & values)
{
  Settings settings{pack_values(values)};
  make_ready(never);
  send({"check", settings.packed}, settings.patience);
  const auto reply = await_reply(never);
  settings.patience = Seconds(item_in<double>(reply.at(0)));
  return settings;
}

std::vector<Pose> WorkerClient::plan(
  const Settings & settings, const LendCostmap & lend, const Query & query,
  const Cancelled & cancelled)
{
  make_ready(cancelled);
  share(lend);
  const Message request{
    "plan",
    settings.packed,
    bytes_of(geometry_),
    bytes_of(costmap_version_),
    bytes_of(query.footprint),
    bytes_of(query.is_round),
    bytes_of(query.start),
    bytes_of(query.goals)};
  patience_ = settings.patience;
  send(request, patience_);
  return items_in<Pose>(await_reply(cancelled).at(0));
}

void WorkerClient::preview(const LendCostmap & lend)
{
  try {
    if (!worker_ || starting_ || (reply_due_ && !worker_->receive(0ms))) {
      return;
    }
    reply_due_.reset();
    const auto seen = costmap_version_;
    share(lend);
    if (costmap_version_ != seen) {
      send({"preview", bytes_of(geometry_), bytes_of(costmap_version_)}, patience_);
    }
  } catch (const std::exception &) {
    // The next plan meets the same cause, and has someone to tell.
  }
}

void WorkerClient::share(const LendCostmap & lend)
{
  lend([this](const Geometry & geometry, const std::uint8_t * cells) {
    const bool differed = memory_.store(cells, std::size_t{geometry.width} * geometry.height);
    costmap_version_ += differed || bytes_of(geometry) != bytes_of(geometry_);
    geometry_ = geometry;
  });
}

// A new worker's first message, unasked, is its declarations.
void WorkerClient::start()
{
  worker_.reset();
  memory_.set_cancelled(false);
  worker_ = std::make_unique<WorkerProcess>(python_, memory_.descriptor(), log_);
  starting_ = true;
  reply_due_ = Clock::now() + start_limit;
}

// Afterwards a live worker is waiting for a request, and is not reading the shared memory.
void WorkerClient::make_ready(const Cancelled & cancelled)
{
  if (worker_ && worker_->has_ended()) {
    log_("The worker has ended since the last request. Starting another.");
    worker_.reset();
  }
  if (!worker_) {
    start();
  }
  if (reply_due_ && !starting_) {
    try {
      await_reply(cancelled);
    } catch (const Failure & failure) {  // it belongs to a preview or a cancelled request
      if (reply_due_ && failure.kind == Failure::cancelled) {
        throw;
      }
    }
  }
  if (starting_) {
    await_reply(cancelled);
  }
  memory_.set_cancelled(false);
}

void WorkerClient::send(const Message & request, Seconds patience)
{
  reply_due_ = Clock::now() + std::chrono::duration_cast<Clock::duration>(patience);
  worker_->send(request);
}

// A cancel ends the wait at once. The reply is then still owed, and `make_ready` collects it.
Message WorkerClient::await_reply(const Cancelled & cancelled)
{
  std::optional<Message> reply;
  try {
    while (!(reply = worker_->receive(cancel_poll))) {
      if (Clock::now() > *reply_due_) {
        throw Failure(Failure::timeout, "the worker gave no answer in time, and was ended");
      }
      if (cancelled() || stopping_()) {
        break;
      }
    }
  } catch (const Failure &) {
    worker_.reset();
    if (!starting_) {  // one that could not even start is tried again by the next request
      start();
    }
    throw;
  }
  if (!reply) {
    memory_.set_cancelled(true);
    throw Failure(Failure::cancelled, "the request was cancelled");
  }
  reply_due_.reset();
  starting_ = false;

  // The first field is empty, or else the kind of failure, and then its text follows.
  if (!reply->at(0).empty()) {
    throw Failure(static_cast<Failure::Kind>(item_in<std::uint8_t>(reply->at(0))), reply->at(1));
  }
  reply->erase(reply->begin());
  return std::move(*reply);
}

}  // namespace gridplan_ros
