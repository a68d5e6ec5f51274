// A thread that repeats some work for a while after each `prolong`, and otherwise sleeps.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace gridplan_ros
{

class Repeater
{
public:
  using Clock = std::chrono::steady_clock;

  Repeater(Clock::duration period, std::function<void()> work)
  : period_(period), work_(std::move(work)), thread_([this] { run(); })
  {
  }

  ~Repeater()
  {
    {
      std::lock_guard lock(mutex_);
      ending_ = true;
    }
    woken_.notify_one();
    thread_.join();
  }

  void prolong(Clock::duration by)
  {
    std::lock_guard lock(mutex_);
    if (Clock::now() >= until_) {
      woken_.notify_one();
    }
    until_ = Clock::now() + by;
  }

private:
  void run()
  {
    std::unique_lock lock(mutex_);
    while (true) {
      woken_.wait(lock, [this] { return ending_ || Clock::now() < until_; });
      if (woken_.wait_for(lock, period_, [this] { return ending_; })) {
        return;
      }
      lock.unlock();
      work_();
      lock.lock();
    }
  }

  Clock::duration period_;
  std::function<void()> work_;
  std::mutex mutex_;
  std::condition_variable woken_;
  Clock::time_point until_;
  bool ending_ = false;
  std::thread thread_;
};

}  // namespace gridplan_ros
