"""The process that the plugin starts. It serves requests until the plugin's socket closes."""

import os
import socket
import sys

from gridplan_ros.nav2 import wire


def _tell(message: str) -> None:
    """The plugin puts each line in the planner server's log."""
    print(message, file=sys.stderr, flush=True)


def main() -> None:
    """A failure to start ends the process, and the plugin reports the last line that it printed."""
    os.closerange(wire.MEMORY_DESCRIPTOR + 1, os.sysconf("SC_OPEN_MAX"))  # the server's own
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # its idle threads would spin
    sys.modules["scipy"] = None  # type: ignore[assignment]  # numba would load 13 MB of it, unused

    from gridplan_ros.nav2.service import Service, rehearse
    from gridplan_ros.nav2.shared_memory import SharedMemory

    rehearse(_tell)
    service = Service(SharedMemory(wire.MEMORY_DESCRIPTOR), _tell)
    with socket.socket(fileno=wire.SOCKET_DESCRIPTOR) as plugin, plugin.makefile("rb") as requests:
        plugin.sendall(wire.success())  # which says that it is ready
        for request in wire.messages(requests):
            plugin.sendall(service.answer(request))
