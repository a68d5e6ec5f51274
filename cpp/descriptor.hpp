// A file descriptor that closes itself.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

namespace gridplan_ros
{

// The result of a system call, unless it failed.
inline int checked(int result, const std::string & what)
{
  if (result < 0) {
    throw std::system_error(errno, std::generic_category(), what);
  }
  return result;
}

class Descriptor
{
public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor && other) : number_(std::exchange(other.number_, -1)) {}
  Descriptor & operator=(Descriptor && other)
  {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor()
  {
    if (number_ >= 0) {
      close(number_);
    }
  }

  int get() const { return number_; }

private:
  int number_;
};

}  // namespace gridplan_ros
