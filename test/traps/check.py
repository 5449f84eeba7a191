"""Holds one trap to its header.

PASSES: FLAGS           what shale-opt runs; its output must be valid
EXPECT: LINE            the next line that main prints: natively, interpreted, and after the passes
OUTPUT-HAS: TEXT        what the output of the passes holds; also OUTPUT-LACKS
EXPECT-VALID            nothing beyond that
EXPECT-ERROR            shale-opt exits 1 with a located error
EXPECT-RUN-ERROR        shale run does, natively and interpreted, on the line marked `fails here`
ERROR-HAS: TEXT         what that error or its notes say
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path

TEXT = Path(sys.argv[1]).read_text()
OPT = ["shale-opt", "--allow-unregistered-dialect"]
WAYS_TO_RUN = (["shale", "run"], ["shale", "run", "--interpret"])


def header(key):
    return re.findall(rf"^// {key}: (.*)", TEXT, re.M)


def call(command, text, status=0):
    done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == status, f"{command} exited with {done.returncode}:\n{done.stderr}"
    return done


def expect_error(command, line):
    errors = call(command, TEXT, status=1).stderr
    assert re.search(rf"^<stdin>:{line}:\d+: error", errors, re.M), errors
    messages = " ".join(re.findall(r"(?:error|note): (.*)", errors))
    assert all(re.search(rf"\b{words}", messages) for words in header("ERROR-HAS")), errors


def main():
    passes = [*OPT, *shlex.split(" ".join(header("PASSES")))]
    if "// EXPECT-ERROR" in TEXT:
        return expect_error(passes, r"\d+")
    output = call(passes, TEXT).stdout
    call(OPT, output)
    assert all(part in output for part in header("OUTPUT-HAS")), output
    assert not any(part in output for part in header("OUTPUT-LACKS")), output
    if "// EXPECT-RUN-ERROR" in TEXT:
        for command in WAYS_TO_RUN:
            expect_error(command, TEXT[: TEXT.index("// fails here")].count("\n") + 1)
    if expected := [line.split() for line in header("EXPECT")]:
        for command, text in [*((way, TEXT) for way in WAYS_TO_RUN), (WAYS_TO_RUN[0], output)]:
            printed = call(command, text).stdout
            assert [line.split() for line in printed.splitlines()] == expected, f"{command} printed:\n{printed}"


main()
