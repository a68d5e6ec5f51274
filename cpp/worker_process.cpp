#include "worker_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <future>

namespace gridplan_ros
{
namespace
{

// The worker finds these descriptors open. wire.py has the same numbers.
constexpr int worker_socket = 3;
constexpr int worker_memory = 4;
constexpr int cannot_run = 127;  // the exit status that shells give
constexpr char no_program[] = "it is not a program that can be run\n";
constexpr std::size_t read_at_once = 65536;

// Python would search the current folder first, where any file could shadow a library.
constexpr char program[] =
  "import sys; sys.path = [folder for folder in sys.path if folder]; "
  "from gridplan_ros.nav2.worker import main; main()";

struct Inherited
{
  Descriptor socket;
  Descriptor memory;
  Descriptor output;
};

// A copy that no `dup2` in `become_worker` can overwrite.
Descriptor out_of_the_way(int number)
{
  return Descriptor(
    checked(fcntl(number, F_DUPFD_CLOEXEC, worker_memory + 1), "cannot copy a descriptor"));
}

// This runs between fork and exec, where only plain system calls are safe.
[[noreturn]] void become_worker(const char * python, const Inherited & inherited, pid_t server)
{
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() == server) {
    setsid();  // Ctrl-C is for the server, which then ends its worker
    dup2(inherited.output.get(), STDOUT_FILENO);
    dup2(inherited.output.get(), STDERR_FILENO);
    dup2(inherited.socket.get(), worker_socket);
    dup2(inherited.memory.get(), worker_memory);
    execl(python, python, "-c", program, nullptr);
    [[maybe_unused]] const auto written = write(STDERR_FILENO, no_program, sizeof no_program - 1);
  }
  _exit(cannot_run);
}

// How the child ended. It is left unreaped, so that its id cannot pass to another process.
siginfo_t wait_for_end(pid_t pid, int options = 0)
{
  siginfo_t end{};
  while (waitid(P_PID, pid, &end, WEXITED | WNOWAIT | options) < 0 && errno == EINTR) {
  }
  return end;
}

}  // namespace

WorkerProcess::WorkerProcess(const std::string & python, int shared_memory, Log log)
: python_(python), log_(std::move(log))
{
  checked(access(python.c_str(), X_OK), "cannot run the Python '" + python + "'");
  Inherited inherited;
  int ends[2];
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), "cannot open a socket");
  socket_ = Descriptor(ends[0]);
  inherited.socket = out_of_the_way(Descriptor(ends[1]).get());
  checked(pipe2(ends, O_CLOEXEC), "cannot open a pipe");
  output_ = Descriptor(ends[0]);
  inherited.output = out_of_the_way(Descriptor(ends[1]).get());
  inherited.memory = out_of_the_way(shared_memory);
  checked(fcntl(output_.get(), F_SETFL, O_NONBLOCK), "cannot set up a pipe");
  const timeval send_limit{1, 0};
  setsockopt(socket_.get(), SOL_SOCKET, SO_SNDTIMEO, &send_limit, sizeof send_limit);

  // The kernel sends the death signal when the forking *thread* ends, and Nav2's planning threads
  // are short-lived. So the worker gets a parent thread that lasts as long as it does.
  std::promise<pid_t> forked;
  auto result = forked.get_future();
  parent_ = std::thread([this, &inherited, forked = std::move(forked)]() mutable {
    const pid_t server = getpid();
    const pid_t child = fork();
    if (child == 0) {
      become_worker(python_.c_str(), inherited, server);
    }
    forked.set_value(child > 0 ? child : -errno);
    if (child > 0) {
      wait_for_end(child);
    }
  });
  pid_ = result.get();
  if (pid_ < 0) {
    parent_.join();
    throw std::system_error(-pid_, std::generic_category(), "cannot start the worker");
  }
}

WorkerProcess::~WorkerProcess()
{
  kill(-pid_, SIGKILL);  // its group, in case it has a child that is compiling kernels
  kill(pid_, SIGKILL);
  parent_.join();
  waitpid(pid_, nullptr, 0);
}

bool WorkerProcess::has_ended() const { return wait_for_end(pid_, WNOHANG).si_pid != 0; }

void WorkerProcess::send(const Message & message)
{
  const auto bytes = pack({pack(message)});
  for (std::size_t sent = 0; sent < bytes.size();) {
    const auto count =
      ::send(socket_.get(), bytes.data() + sent, bytes.size() - sent, MSG_NOSIGNAL);
    if (count >= 0) {
      sent += count;
    } else if (errno != EINTR) {
      return;  // `receive` will find the worker dead or silent, and say which
    }
  }
}

std::optional<Message> WorkerProcess::receive(std::chrono::milliseconds wait)
{
  pollfd watched[] = {{socket_.get(), POLLIN, 0}, {output_.get(), POLLIN, 0}};
  poll(watched, std::size(watched), static_cast<int>(wait.count()));
  if (watched[1].revents != 0) {
    forward_output();
  }
  char buffer[read_at_once];
  while (received_.size() < sizeof(Length) ||
         received_.size() < sizeof(Length) + item_in<Length>(received_)) {
    const auto count = recv(socket_.get(), buffer, sizeof buffer, MSG_DONTWAIT);
    if (count > 0) {
      received_.append(buffer, count);
    } else if (count < 0 && (errno == EAGAIN || errno == EINTR)) {
      return std::nullopt;
    } else {
      report_end();
    }
  }
  forward_output();  // what it printed just before it replied
  // Requests and replies take turns, so nothing follows a whole message.
  return unpack(std::exchange(received_, {}).substr(sizeof(Length)));
}

void WorkerProcess::forward_output()
{
  char buffer[read_at_once];
  const auto count = read(output_.get(), buffer, sizeof buffer);
  for (ssize_t k = 0; k < count; ++k) {
    if (buffer[k] != '\n') {
      unfinished_line_ += buffer[k];
    } else if (!unfinished_line_.empty()) {
      last_line_ = std::exchange(unfinished_line_, {});
      log_(last_line_);
    }
  }
}

void WorkerProcess::report_end()
{
  // Python closes the socket a moment before it exits, and its own status says more than ours.
  pollfd output{output_.get(), 0, 0};
  poll(&output, 1, 1000);
  kill(pid_, SIGKILL);
  const auto end = wait_for_end(pid_);
  forward_output();
  auto text = "the worker (" + python_ + ") ";
  if (end.si_code == CLD_EXITED) {
    text += "ended with status " + std::to_string(end.si_status);
    text += last_line_.empty() ? "" : ": " + last_line_;
  } else {
    text += "was ended by signal " + std::to_string(end.si_status);
  }
  throw Failure(Failure::other, text);
}

}  // namespace gridplan_ros
