// One Python worker process, and the socket to it.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <thread>

#include "descriptor.hpp"
#include "message.hpp"

namespace gridplan_ros
{

using Log = std::function<void(const std::string & line)>;

// The worker is killed when this object ends, and by the kernel when this process does.
class WorkerProcess
{
public:
  // What the worker prints goes to `log`, from within `receive`.
  WorkerProcess(const std::string & python, int shared_memory, Log log);
  ~WorkerProcess();

  bool has_ended() const;
  void send(const Message & message);

  // The next message, if it is whole within `wait`. Throws a Failure if the worker has ended.
  std::optional<Message> receive(std::chrono::milliseconds wait);

private:
  void forward_output();
  [[noreturn]] void report_end();

  std::string python_;
  Log log_;
  Descriptor socket_;
  Descriptor output_;
  pid_t pid_;
  std::thread parent_;
  std::string received_;
  std::string unfinished_line_;
  std::string last_line_;
};

}  // namespace gridplan_ros
