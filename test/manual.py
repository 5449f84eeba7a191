"""Tests the manual's examples.

manual.py snippets PAGE EXAMPLE   Each C++ and CMake snippet is a piece of an example, which other tests build and run.
manual.py commands PAGE ROOT      Each shell block that only uses Shale and a C compiler runs, in the current folder.
"""

import re
import subprocess
import sys
from pathlib import Path


def blocks(page, languages):
    found = re.findall(rf"```(?:{languages})\n(.*?)```", page.read_text(), re.S)
    assert found, f"no {languages} in {page}"
    return found


def snippets(page, example):
    sources = "".join(path.read_text() for path in [*example.glob("*.cpp"), example / "CMakeLists.txt"])
    for snippet in blocks(page, "cpp|cmake"):
        assert "".join(snippet.split()) in "".join(sources.split()), f"not in {example}:\n{snippet}"


def commands(page, root):
    if not Path("examples").exists():
        Path("examples").symlink_to(root / "examples")
    scripts = [block.replace("build/bin/", "") for block in blocks(page, "sh")]
    scripts = [script for script in scripts if script.startswith("shale")]
    assert scripts, f"no commands in {page}"
    for script in scripts:
        subprocess.run(["sh", "-exc", script], check=True, stdout=subprocess.DEVNULL)


{"snippets": snippets, "commands": commands}[sys.argv[1]](*map(Path, sys.argv[2:]))
