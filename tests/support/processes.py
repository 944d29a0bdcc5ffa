"""Running sdm as a process of its own."""

import socket
import sys
import time

SDM = [sys.executable, "-m", "maxent_sdm"]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def unused_port():
    """A socket that holds a loopback port on which nothing listens."""
    holder = socket.socket()
    holder.bind(("127.0.0.1", 0))
    return holder
