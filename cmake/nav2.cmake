# The plugin, and the benchmark's client.
find_package(nav2_costmap_2d REQUIRED)
find_package(nav2_msgs REQUIRED)
find_package(pluginlib REQUIRED)
find_package(rclcpp_action REQUIRED)
find_package(Threads REQUIRED)
if(nav2_core_VERSION VERSION_LESS 1.5)
  set(CMAKE_CXX_STANDARD 17)
else()  # Lyrical's headers need it
  set(CMAKE_CXX_STANDARD 20)
endif()
add_compile_options(-Wall -Wextra)

add_library(gridplan_planner SHARED
  cpp/block_parameters.cpp
  cpp/planner.cpp
  cpp/shared_memory.cpp
  cpp/worker_client.cpp
  cpp/worker_process.cpp)
target_compile_definitions(gridplan_planner PRIVATE
  GRIDPLAN_PYTHON="${Python3_EXECUTABLE}"
  NAV2_MINOR=${nav2_core_VERSION_MINOR})
target_link_libraries(gridplan_planner Threads::Threads)
if(TARGET nav2_core::nav2_core)
  target_link_libraries(gridplan_planner
    nav2_core::nav2_core nav2_costmap_2d::nav2_costmap_2d_core pluginlib::pluginlib)
else()  # before Kilted
  ament_target_dependencies(gridplan_planner nav2_core nav2_costmap_2d pluginlib)
endif()
install(TARGETS gridplan_planner LIBRARY DESTINATION lib)
pluginlib_export_plugin_description_file(nav2_core cpp/plugin.xml)

add_executable(timed_client cpp/timed_client.cpp)
target_link_libraries(timed_client rclcpp_action::rclcpp_action ${nav2_msgs_TARGETS})
install(TARGETS timed_client DESTINATION lib/${PROJECT_NAME})
