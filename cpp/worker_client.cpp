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
  await_reply(never);
}

std::vector<Declaration> WorkerClient::declarations(const Values & written)
{
  std::vector<Declaration> declared;
  for (const auto & packed : unpack(ask({"declare", pack_values(written)}).at(0))) {
    const auto fields = unpack(packed);
    declared.push_back({fields.at(0), unpack_value(fields.at(1)), fields.at(2)});
  }
  return declared;
}

Settings WorkerClient::check(const Values & values, const Values & changes, const Body & body)
{
  const auto packed = pack_values(values);
  const auto reply = ask(
    {"check", packed, pack_values(changes), bytes_of(body.footprint), bytes_of(body.is_round)});
  return {packed, Seconds(item_in<double>(reply.at(0)))};
}

void WorkerClient::prepare(const Settings & settings, const LendCostmap & lend, const Body & body)
{
  ask_on_costmap({"prepare"}, settings, lend, body, never);
}

std::vector<Pose> WorkerClient::plan(
  const Settings & settings, const LendCostmap & lend, const Query & query,
  const Cancelled & cancelled)
{
  const Message request{"plan", bytes_of(query.start), bytes_of(query.goals)};
  return items_in<Pose>(ask_on_costmap(request, settings, lend, query.body, cancelled).at(0));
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

Message WorkerClient::ask(const Message & request)
{
  make_ready(never);
  send(request, Settings().patience);
  return await_reply(never);
}

// Such a request ends with all that the worker's planner is built from.
Message WorkerClient::ask_on_costmap(
  Message request, const Settings & settings, const LendCostmap & lend, const Body & body,
  const Cancelled & cancelled)
{
  make_ready(cancelled);
  share(lend);
  request.insert(
    request.end(), {settings.packed, bytes_of(body.footprint), bytes_of(body.is_round),
                    bytes_of(geometry_), bytes_of(costmap_version_)});
  patience_ = settings.patience;
  send(request, patience_);
  return await_reply(cancelled);
}

void WorkerClient::share(const LendCostmap & lend)
{
  lend([this](const Geometry & geometry, const std::uint8_t * cells) {
    const bool differed = memory_.store(cells, std::size_t{geometry.width} * geometry.height);
    costmap_version_ += differed || bytes_of(geometry) != bytes_of(geometry_);
    geometry_ = geometry;
  });
}

// A new worker's first message, unasked, says that it is ready.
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
