"""Watching processes that are not our own children."""

import time

import psutil


def ends(process, seconds=30):
    """Whether it ends in time. A container may have nobody to reap it, so a zombie counts."""
    deadline = time.monotonic() + seconds
    try:
        while process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.02)
    except psutil.NoSuchProcess:
        pass
    return True
