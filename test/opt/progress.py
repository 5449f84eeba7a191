"""Keeps `shale` waiting for its input, to see that progress shows on a terminal, is erased, and shows nowhere else."""

import os
import pty
import subprocess
import sys
import time
from pathlib import Path

pipe = Path(sys.argv[1])
pipe.unlink(missing_ok=True)
os.mkfifo(pipe)
PROGRAM = "func.func @main() { return }"


def start(stderr):
    return subprocess.Popen(["shale", "run", pipe], stderr=stderr, env={**os.environ, "TERM": "xterm"})


screen, terminal = pty.openpty()
process = start(terminal)
shown = b""
while b"\r" not in shown:
    shown += os.read(screen, 100)
pipe.write_text(PROGRAM)
assert process.wait() == 0
assert shown.startswith(b"Reading... 1 s"), shown
while not shown.endswith(b"\r\033[K"):
    shown += os.read(screen, 100)

process = start(subprocess.PIPE)
with pipe.open("w") as writer:
    time.sleep(1.5)
    writer.write(PROGRAM)
assert process.communicate()[1] == b""
