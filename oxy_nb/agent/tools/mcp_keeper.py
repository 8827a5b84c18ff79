"""Runs an MCP server, and ends it and its children when the client is gone. POSIX only.

It is a program of its own, so it also works when the kernel is killed and can clean up nothing.
The client starts it as the leader of a new process group, and the server inherits its pipes.
"""

import os
import select
import signal
import subprocess
import sys
from contextlib import suppress

GRACE_SECONDS = 0.5


def keep(command: list[str]) -> None:
    client = os.getppid()
    server = subprocess.Popen(command)
    hang_up = select.poll()
    hang_up.register(sys.stdin, select.POLLHUP)
    while server.poll() is None and os.getppid() == client and not hang_up.poll(50):
        pass
    with suppress(subprocess.TimeoutExpired):
        server.wait(GRACE_SECONDS)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.killpg(os.getpid(), signal.SIGTERM)
    with suppress(subprocess.TimeoutExpired):
        server.wait(GRACE_SECONDS)
    server.kill()
    server.wait()
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    keep(sys.argv[1:])
