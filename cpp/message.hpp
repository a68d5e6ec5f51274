// What the plugin and its worker say to each other. gridplan_ros/nav2/wire.py is the other end.
#pragma once

#include <cstdint>
#include <cstring>
#include <map>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

namespace gridplan_ros
{

// A list of byte strings. Packed, each one follows its length.
using Message = std::vector<std::string>;
using Length = std::uint32_t;

// A parameter's value. Packed, it follows one byte with its index in this list.
using Value = std::variant<bool, std::int64_t, double, std::string, std::vector<double>>;
using Values = std::map<std::string, Value>;

// Why a request has no answer. Each kind has its own error code in Nav2.
class Failure : public std::runtime_error
{
public:
  enum Kind { other, no_path, start_outside, goal_outside, timeout, cancelled };

  Failure(Kind why, const std::string & text) : std::runtime_error(text), kind(why) {}

  Kind kind;
};

template <typename Item>
std::string bytes_of(const Item & item)
{
  static_assert(std::is_trivially_copyable_v<Item>);
  return {reinterpret_cast<const char *>(&item), sizeof item};
}

template <typename Item>
std::string bytes_of(const std::vector<Item> & items)
{
  return {reinterpret_cast<const char *>(items.data()), items.size() * sizeof(Item)};
}

inline std::string bytes_of(const std::string & text) { return text; }

template <typename Item>
Item item_in(const std::string & bytes, std::size_t offset = 0)
{
  if (offset + sizeof(Item) > bytes.size()) {
    throw Failure(Failure::other, "the worker's reply is cut short");
  }
  Item item;
  std::memcpy(&item, bytes.data() + offset, sizeof item);
  return item;
}

template <typename Item>
std::vector<Item> items_in(const std::string & bytes)
{
  std::vector<Item> items;
  items.reserve(bytes.size() / sizeof(Item));
  for (std::size_t offset = 0; offset < bytes.size(); offset += sizeof(Item)) {
    items.push_back(item_in<Item>(bytes, offset));
  }
  return items;
}

inline std::string pack(const Message & message)
{
  std::string bytes;
  for (const auto & field : message) {
    bytes += bytes_of(static_cast<Length>(field.size()));
    bytes += field;
  }
  return bytes;
}

inline Message unpack(const std::string & bytes)
{
  Message message;
  for (std::size_t offset = 0; offset < bytes.size();) {
    const auto length = item_in<Length>(bytes, offset);
    message.push_back(bytes.substr(offset + sizeof length, length));
    offset += sizeof length + length;
  }
  return message;
}

inline std::string pack_values(const Values & values)
{
  Message fields;
  for (const auto & [name, value] : values) {
    const auto payload = std::visit([](const auto & held) { return bytes_of(held); }, value);
    fields.push_back(name);
    fields.push_back(static_cast<char>(value.index()) + payload);
  }
  return pack(fields);
}

inline Value unpack_value(const std::string & bytes)
{
  const auto index = item_in<std::uint8_t>(bytes);
  const auto payload = bytes.substr(sizeof index);
  switch (index) {
    case 0:
      return item_in<bool>(payload);
    case 1:
      return item_in<std::int64_t>(payload);
    case 2:
      return item_in<double>(payload);
    case 3:
      return payload;
    default:
      return items_in<double>(payload);
  }
}

}  // namespace gridplan_ros
