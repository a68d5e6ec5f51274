"""Running a node as a process."""

import sys
from collections.abc import Callable
from contextlib import suppress

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from gridplan_ros.base.signals import Stopped, stoppable
from gridplan_ros.errors import GridplanError


def run(make_node: Callable[[], Node]) -> None:
    """Spin until Ctrl-C or SIGTERM. A bad setting is one line on stderr and a failing exit."""
    with suppress(Stopped), stoppable():
        _spin(make_node)


def _spin(make_node: Callable[[], Node]) -> None:
    node = None
    try:
        rclpy.init()
        node = make_node()
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        executor.spin()
    except GridplanError as error:
        sys.exit(f"error: {error}")
    except Exception:
        # A signal ends the context at any moment, and whichever ROS call comes next raises.
        if rclpy.ok():
            raise
    finally:
        if node is not None:
            node.destroy_node()
        rclpy.try_shutdown()
