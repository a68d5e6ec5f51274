#include "shared_memory.hpp"

#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>

namespace gridplan_ros
{
namespace
{
constexpr std::size_t cells_offset = 64;  // CELLS_OFFSET in wire.py
constexpr std::size_t compared_at_once = 16384;
}  // namespace

SharedMemory::SharedMemory()
: file_(checked(memfd_create("gridplan_costmap", MFD_CLOEXEC), "cannot create shared memory"))
{
  checked(fchmod(file_.get(), S_IRUSR | S_IWUSR), "cannot protect shared memory");
  grow(cells_offset);
}

SharedMemory::~SharedMemory() { munmap(bytes_, size_); }

void SharedMemory::set_cancelled(bool cancelled)
{
  __atomic_store_n(bytes_, cancelled, __ATOMIC_RELEASE);
}

bool SharedMemory::store(const std::uint8_t * cells, std::size_t count)
{
  if (cells_offset + count > size_) {
    grow(cells_offset + count);
  }
  bool differed = false;
  for (std::size_t first = 0; first < count; first += compared_at_once) {
    const auto length = std::min(compared_at_once, count - first);
    auto * shared = bytes_ + cells_offset + first;
    if (std::memcmp(shared, cells + first, length) != 0) {
      std::memcpy(shared, cells + first, length);
      differed = true;
    }
  }
  return differed;
}

void SharedMemory::grow(std::size_t size)
{
  checked(ftruncate(file_.get(), static_cast<off_t>(size)), "cannot grow shared memory");
  void * mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0);
  checked(mapped == MAP_FAILED ? -1 : 0, "cannot map shared memory");
  if (bytes_ != nullptr) {
    munmap(bytes_, size_);
  }
  bytes_ = static_cast<std::uint8_t *>(mapped);
  size_ = size;
}

}  // namespace gridplan_ros
