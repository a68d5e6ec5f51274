// Drives the real worker through the plugin's Nav2-free C++. Its first argument is the Python to
// use. Each further one is a setting of the block as it was written: NAME TYPE VALUE.
//
// It first prints the declarations. Then it answers each line of input with one line:
//   set NAME bool|int|float|text|list VALUE...   (checked, and kept if accepted)
//   costmap FILE WIDTH HEIGHT RESOLUTION X Y
//   footprint X Y ...
//   circle X Y ...                               (the footprint of a costmap that has a radius)
//   prepare
//   preview
//   plan CANCEL_AFTER_SECONDS X Y YAW ...        (the start, any via-points, the goal)
// An answer is "ok" and numbers, or "failed", the kind and the text. The log goes to stderr.

#include <fstream>
#include <iostream>
#include <iterator>
#include <sstream>

#include "worker_client.hpp"

using namespace gridplan_ros;

Value read_value(std::istream & words)
{
  std::string kind;
  std::string text;
  words >> kind;
  std::getline(words >> std::ws, text);
  if (kind == "list") {
    std::istringstream numbers(text);
    return std::vector<double>(std::istream_iterator<double>(numbers), {});
  }
  if (kind == "bool") {
    return text == "True";
  }
  if (kind == "int") {
    return std::int64_t{std::stol(text)};
  }
  return kind == "float" ? Value(std::stod(text)) : Value(text);
}

std::vector<double> read_numbers(std::istream & words)
{
  std::vector<double> numbers;
  for (std::string word; words >> word;) {
    numbers.push_back(std::stod(word));  // unlike >>, it takes "nan"
  }
  return numbers;
}

struct Driver
{
  WorkerClient client;
  Values values{};
  Settings settings{};
  Geometry geometry{};
  std::vector<std::uint8_t> cells{};
  Body body{{}, false};

  void declare(const Values & written)
  {
    std::string names;
    for (const auto & [name, default_value, description] : client.declarations(written)) {
      values[name] = written.count(name) != 0 ? written.at(name) : default_value;
      names += " " + name;
    }
    settings = client.check(values, {}, body);
    std::cout << "ok" << names;
  }

  WorkerClient::LendCostmap lender()
  {
    return [this](const auto & take) { take(geometry, cells.data()); };
  }

  void obey(std::istream & words)
  {
    std::string verb;
    std::string name;
    std::vector<Pose> path;
    words >> verb;
    if (verb == "set") {
      auto changed = values;
      words >> name;
      changed[name] = read_value(words);
      settings = client.check(changed, {{name, changed[name]}}, body);
      values = changed;
    } else if (verb == "costmap") {
      words >> name >> geometry.width >> geometry.height >> geometry.resolution;
      words >> geometry.origin.x >> geometry.origin.y;
      std::ifstream file(name, std::ios::binary);
      cells.assign(std::istreambuf_iterator<char>(file), {});
    } else if (verb == "footprint" || verb == "circle") {
      body = {items_in<Point>(bytes_of(read_numbers(words))), verb == "circle"};
    } else if (verb == "prepare") {
      client.prepare(settings, lender(), body);
    } else if (verb == "preview") {
      client.preview(lender());
    } else {
      path = plan(words);
    }
    std::cout << "ok";
    for (const auto & pose : path) {
      std::cout << ' ' << pose.x << ' ' << pose.y << ' ' << pose.yaw;
    }
  }

  std::vector<Pose> plan(std::istream & words)
  {
    double seconds = 0;
    words >> seconds;
    const auto poses = items_in<Pose>(bytes_of(read_numbers(words)));
    const Query query{body, poses.front(), {poses.begin() + 1, poses.end()}};
    const auto cancel_at =
      std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
    return client.plan(
      settings, lender(), query, [&] { return std::chrono::steady_clock::now() > cancel_at; });
  }
};

int main(int count, char ** arguments)
{
  const auto log = [](const std::string & line) { std::cerr << line << std::endl; };
  std::cout.precision(17);
  try {
    Driver driver{{arguments[1], log, [] { return false; }}};
    Values written;
    for (int k = 2; k < count; ++k) {
      std::istringstream words(arguments[k]);
      std::string name;
      words >> name;
      written[name] = read_value(words);
    }
    driver.declare(written);
    for (std::string line; std::cout << std::endl && std::getline(std::cin, line);) {
      // As in Nav2, each request has a thread of its own, which ends with it.
      std::thread([&] {
        try {
          std::istringstream words(line);
          driver.obey(words);
        } catch (const Failure & failure) {
          std::cout << "failed " << failure.kind << ' ' << failure.what();
        }
      }).join();
    }
  } catch (const std::exception & error) {
    std::cout << "failed " << Failure::other << ' ' << error.what() << std::endl;
  }
}
