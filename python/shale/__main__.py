"""The `shale` command. It lives in the extension module, so that the wheel holds LLVM once."""

import os
import signal
import sys

from shale import _native


def main() -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.run_command([os.fsencode(argument) for argument in sys.argv])


if __name__ == "__main__":
    sys.exit(main())
