"""The Python in the manual and the examples runs."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_first_example_on_a_page(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    example = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.S)[0]
    assert "assert" in example
    exec(example, {})


def test_scoring_on_dask():
    script = ROOT / "examples" / "score_on_dask.py"
    assert subprocess.check_output([sys.executable, script], text=True, timeout=300) == "scored 100000 rows\n"
