"""Reads, optimises, checks and runs MLIR tensor programs."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from shale import _native
from shale._native import Attribute, Block, Error, Function, Module, Op, Type, Value, __version__

__all__ = [
    "Attribute",
    "Block",
    "Error",
    "Function",
    "Module",
    "Op",
    "Program",
    "Report",
    "Type",
    "Value",
    "Verdict",
    "__version__",
    "check",
    "compile",
    "interpret",
    "load",
    "parse",
]

Source = Module | str | bytes | os.PathLike[str]
MOST_THREADS = 256


def parse(text: str | bytes) -> Module:
    """Reads and verifies MLIR text or bytecode."""
    return Module(text)


def load(path: str | os.PathLike[str]) -> Module:
    """Reads and verifies a file of MLIR text or bytecode."""
    return Module(Path(path))


class Program:
    """Native code for a module's public functions. It pickles as its MLIR and options."""

    def __init__(self, source: Source, threads: int | None, checked: bool, strict_fp: bool) -> None:
        if threads is not None and not 1 <= threads <= MOST_THREADS:
            raise Error(f"error: expected 1 to {MOST_THREADS} threads, but found {threads}")
        self._options = (threads, checked, strict_fp)
        self._compiled = _native.compile(source, threads or 0, checked, strict_fp)
        self._functions = self._compiled.functions()
        only = next(iter(self._functions.values())) if len(self._functions) == 1 else None
        self._default = self._functions.get("main", only)
        # A function is then found as quickly as any attribute.
        self.__dict__ = self._functions | self.__dict__

    def __call__(self, *arguments: Any) -> Any:
        """Calls `main`, or the only public function."""
        if self._default is None:
            raise Error(f"error: there is no main, so call one of these by name: {', '.join(self._functions)}")
        return self._default(*arguments)

    def __getitem__(self, name: str) -> Function:
        if name not in self._functions:
            raise Error(f"error: there is no public function @{name}, only: {', '.join(self._functions)}")
        return self._functions[name]

    def __getattr__(self, name: str) -> Function:
        raise AttributeError(f"the program has no public function @{name}")

    def __reduce__(self) -> tuple[Any, ...]:
        return Program, (self._compiled.bytecode(), *self._options)


def compile(source: Source, *, threads: int | None = None, checked: bool = True, strict_fp: bool = False) -> Program:
    """Compiles a module, MLIR as str or bytes, or the file at a Path, for this CPU."""
    return Program(source, threads, checked, strict_fp)


def interpret(source: Source, *arguments: Any, function: str = "") -> Any:
    """Calls a function in the reference interpreter, which stops at any undefined behaviour."""
    return _native.interpret(source, function, *arguments)


@dataclass(frozen=True)
class Verdict:
    """What `check` found for one function. `message` says how it differs, or why it is unchecked."""

    function: str
    kind: Literal["same", "different", "unchecked"]
    compared: int
    skipped: int
    message: str


@dataclass(frozen=True)
class Report:
    """True only if there are functions and all of them were checked and are the same."""

    verdicts: tuple[Verdict, ...]

    def __bool__(self) -> bool:
        return bool(self.verdicts) and all(verdict.kind == "same" for verdict in self.verdicts)


def check(
    source: Source,
    other: Source | None = None,
    *,
    passes: str = "",
    function: str = "",
    seed: int = 0,
    trials: int = 24,
) -> Report:
    """Compares each public function with `other`'s, with itself after each pass, or else with its native code."""
    if other is not None and passes:
        raise Error("error: expected another module or passes, but found both")
    return Report(tuple(Verdict(*row) for row in _native.check(source, other, passes, function, seed, trials)))
