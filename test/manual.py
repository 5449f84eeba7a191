"""Checks that each C++ and CMake snippet on a page is a piece of an example, which other tests build and run."""

import re
import sys
from pathlib import Path

page, example = map(Path, sys.argv[1:])
sources = "".join(path.read_text() for path in [*example.glob("*.cpp"), example / "CMakeLists.txt"])
snippets = re.findall(r"```(?:cpp|cmake)\n(.*?)```", page.read_text(), re.S)
assert snippets, f"no snippets in {page}"
stale = [snippet for snippet in snippets if "".join(snippet.split()) not in "".join(sources.split())]
sys.exit("\n".join(f"{page} has a snippet that is not in {example}:\n{snippet}" for snippet in stale) or 0)
