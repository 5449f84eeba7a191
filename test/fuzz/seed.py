"""Usage: seed.py SHALE-OPT FOLDER. Makes the fuzzers' first inputs from the functions in the tests."""

import re
import subprocess
import sys
from pathlib import Path

tool, folder = sys.argv[1], Path(sys.argv[2])
for kind in ("Text", "Bytecode"):
    (folder / kind).mkdir(parents=True, exist_ok=True)
for path in Path(__file__).parent.parent.rglob("*.mlir"):
    text = re.sub(r"^\s*//.*\n", "", path.read_text(), flags=re.M)
    for index, part in enumerate(re.split(r'^(?=func\.func|"[a-z.]+"\()', text, flags=re.M)):
        command = [tool, "--allow-unregistered-dialect", "--emit-bytecode"]
        done = subprocess.run(command, input=part.encode(), capture_output=True, check=False)
        if done.returncode == 0:
            name = f"{path.parent.name}-{path.stem}-{index}"
            (folder / "Text" / name).write_text(part)
            (folder / "Bytecode" / name).write_bytes(done.stdout)
