// The memory that the plugin shares with its worker: the cancel flag, then the costmap's cells.
#pragma once

#include <cstddef>
#include <cstdint>

#include "descriptor.hpp"

namespace gridplan_ros
{

// It has no name in any file system. So no other user can open it, and it ends with its last user.
class SharedMemory
{
public:
  SharedMemory();
  ~SharedMemory();

  int descriptor() const { return file_.get(); }
  void set_cancelled(bool cancelled);

  // Make the shared cells equal these. Returns whether any differed.
  bool store(const std::uint8_t * cells, std::size_t count);

private:
  void grow(std::size_t size);

  Descriptor file_;
  std::uint8_t * bytes_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace gridplan_ros
