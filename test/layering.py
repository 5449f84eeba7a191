"""Checks that a folder includes only the folders above it, and that only the back end includes LLVM's IR."""

import re
import sys
from pathlib import Path

DIALECTS = """builtin ub arith check math complex index func cf affine shaped memref tensor scf vector linalg
    bufferization tm_tensor ml_program llvm"""
LAYERS = f"""support ir text bytecode rewrite {" ".join(f"dialect/{name}" for name in DIALECTS.split())}
    analysis passes runtime interpreter plan kernels backend api tools""".split()
LLVM_SUPPORT = ("llvm/ADT/", "llvm/Support/")


def layer(path: str) -> int:
    for position, folder in enumerate(LAYERS):
        if path.startswith(f"{folder}/"):
            return position
    sys.exit(f"shale/{path} is in no known layer")


def is_allowed(file: str, header: str) -> bool:
    if header.startswith("shale/"):
        return layer(header.removeprefix("shale/")) <= layer(file)
    if header.startswith("llvm/"):
        return header.startswith(LLVM_SUPPORT) or file.startswith("backend/")
    return not header.startswith("mlir")


root = Path(sys.argv[1])
includes = [
    (path.relative_to(root).as_posix(), header)
    for path in sorted(root.rglob("*.[ch]*"))
    for header in re.findall(r'^#include ["<](.*)[">]', path.read_text(), re.M)
]
assert includes, f"no sources under {root}"
sys.exit("\n".join(f"shale/{f} may not include {header}" for f, header in includes if not is_allowed(f, header)) or 0)
