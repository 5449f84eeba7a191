"""Keeps what is slow to make, such as exports and the peers' compiled models, between runs."""

import fcntl
import hashlib
import importlib.metadata
import json
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).resolve().parent.parent / "build-peers" / "cache"
_CPU = dict(re.findall(r"^(\w[\w ]*?)\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M))
# Virtual machines give one name to several generations.
_GENERATION = f"family {_CPU.get('cpu family', '?')}, model {_CPU.get('model', '?')}"
PROCESSOR = f"{_CPU.get('model name', 'unnamed processor')} ({_GENERATION})"


def versions(*packages: str) -> dict[str, str]:
    return {package: importlib.metadata.version(package) for package in packages}


def location(name: str, depends_on: object) -> Path:
    FOLDER.mkdir(parents=True, exist_ok=True)
    return FOLDER / f"{hashlib.sha256(repr((PROCESSOR, depends_on)).encode()).hexdigest()[:16]}-{name}"


def kept_file(name: str, depends_on: object, write: Callable[[Path], object]) -> Path:
    """The file that `write` makes, which is called only once for each `depends_on`."""
    path = location(name, depends_on)
    with path.with_name(f".{path.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            with tempfile.TemporaryDirectory(dir=FOLDER) as unfinished:
                write(Path(unfinished, name))
                Path(unfinished, name).rename(path)
    return path


def kept_value(name: str, depends_on: object, compute: Callable[[], object]) -> Any:
    path = kept_file(f"{name}.json", depends_on, lambda path: path.write_text(json.dumps(compute())))
    return json.loads(path.read_text())
