# The colcon build: the Python packages, the Nav2 plugin and the compiled kernels.
# `pip install .` uses setup.py instead, and needs no compiler.
cmake_minimum_required(VERSION 3.20)
project(gridplan_ros CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# Everything runs on the Python of the virtual environment that is active during the build.
if(DEFINED ENV{VIRTUAL_ENV})
  set(Python3_EXECUTABLE "$ENV{VIRTUAL_ENV}/bin/python3")
endif()
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
execute_process(
  COMMAND "${Python3_EXECUTABLE}" -B -c "import gridplan_ros.planner"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  RESULT_VARIABLE import_failed
  ERROR_VARIABLE import_error)
if(import_failed)
  message(FATAL_ERROR
    "${Python3_EXECUTABLE} cannot run the planner. Activate a virtual environment that has "
    "requirements/runtime.txt installed, and build again.\n${import_error}")
endif()

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)

ament_python_install_package(gridplan_ros)
ament_python_install_package(gridplan_training PACKAGE_DIR training)
ament_python_install_package(gridplan_benchmarks PACKAGE_DIR benchmarks)
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)
install(FILES examples/office.png examples/office.yaml DESTINATION share/${PROJECT_NAME}/examples)

function(install_script name module)
  # Executable from the start, since --symlink-install only links to it.
  configure_file(cmake/script.in scripts/${name} @ONLY FILE_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  install(PROGRAMS "${PROJECT_BINARY_DIR}/scripts/${name}" DESTINATION lib/${PROJECT_NAME})
endfunction()
install_script(fitted_rviz gridplan_ros.ros.fitted_rviz)
install_script(gridplan gridplan_ros.cli)
install_script(map_publisher gridplan_ros.ros.map_publisher)
install_script(planner_node gridplan_ros.ros.planner_node)

find_package(nav2_core QUIET)
if(nav2_core_FOUND)
  include(cmake/nav2.cmake)
  install_script(nav2_bench gridplan_benchmarks.nav2.command)
else()
  message(WARNING "Nav2 is not installed, so the plugin gridplan_ros::Planner is left out.")
endif()

# Numba's cache is tied to the source files' place, so this has to follow their installation.
configure_file(cmake/compile_kernels.cmake.in compile_kernels.cmake @ONLY)
install(SCRIPT "${PROJECT_BINARY_DIR}/compile_kernels.cmake")

ament_package()
