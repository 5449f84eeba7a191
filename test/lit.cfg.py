"""Configures lit. After a build, `lit-22 -sv test/FOLDER` runs some of the tests."""

import os
import shutil
import sys
from pathlib import Path

import lit.formats

source = Path(__file__).parent
build = Path(lit_config.params.get("build", source.parent / "build")).resolve()
llvm = lit_config.params.get("llvm", "/usr/lib/llvm-22/bin")

config.name = "Shale"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs", "unit"]
config.test_source_root = str(source)
config.test_exec_root = str(build / "test" / "lit")
config.environment["PATH"] = os.pathsep.join([str(build / "bin"), llvm, os.environ["PATH"]])
for options in ("ASAN_OPTIONS", "LSAN_OPTIONS", "TSAN_OPTIONS"):
    config.environment[options] = os.environ.get(options, "")
config.substitutions += [("%python", sys.executable), ("%root", str(source.parent))]

# TSan's own stack is too short for endless recursion, and it cannot start where no file may grow.
if config.environment["TSAN_OPTIONS"]:
    config.available_features.add("tsan")

# Tests that compare with MLIR itself say `REQUIRES: mlir`, and are skipped where it is not installed.
if shutil.which("mlir-runner-22"):
    config.available_features.add("mlir")
    libraries = ",".join(f"{llvm}/../lib/libmlir_{name}_utils.so" for name in ("runner", "c_runner"))
    config.substitutions.append(("%mlir-run", f"mlir-runner-22 --entry-point-result=void --shared-libs={libraries}"))
