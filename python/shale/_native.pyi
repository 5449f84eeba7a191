import os
from typing import Any, Literal, TypeAlias

_Source: TypeAlias = Module | str | bytes | os.PathLike[str]

__version__: str

class Error(Exception):
    """Any failure, with its located message."""

class Type:
    @property
    def element(self) -> Type:
        """Of a tensor, memref or vector; any other type is its own."""
    @property
    def shape(self) -> tuple[int | None, ...] | None:
        """None stands for a dynamic size, or for no rank."""
    @property
    def inputs(self) -> list[Type]:
        """Of a function type."""
    @property
    def results(self) -> list[Type]:
        """Of a function type."""

class Attribute:
    @property
    def type(self) -> Type | None: ...
    @property
    def value(self) -> Any:
        """A number, str, list, dict, Type or NumPy array; the attribute's text if it is none of those."""

class Value:
    @property
    def type(self) -> Type: ...
    @property
    def producer(self) -> Op | None: ...
    @property
    def users(self) -> list[Op]: ...

class Block:
    @property
    def arguments(self) -> list[Value]: ...
    @property
    def ops(self) -> list[Op]: ...

class Op:
    @property
    def name(self) -> str: ...
    @property
    def operands(self) -> list[Value]: ...
    @property
    def results(self) -> list[Value]: ...
    @property
    def attributes(self) -> dict[str, Attribute]: ...
    @property
    def regions(self) -> list[list[Block]]: ...
    @property
    def parent(self) -> Op | None: ...
    @property
    def location(self) -> tuple[str, int, int] | None:
        """File, line and column."""
    def walk(self) -> list[Op]:
        """This op and all inside it, in program order."""

class Module:
    def __init__(self, source: _Source) -> None: ...
    @property
    def op(self) -> Op: ...
    def walk(self) -> list[Op]: ...
    def optimize(self, pipeline: str) -> None:
        """Runs passes, such as "canonicalize,cse". If one fails, the module stays as it was."""
    def bytecode(self) -> bytes: ...

class Function:
    @property
    def type(self) -> Type: ...
    def __call__(self, *arguments: Any) -> Any: ...

class Compiled:
    def bytecode(self) -> bytes: ...
    def functions(self) -> dict[str, Function]: ...

def compile(source: _Source, threads: int, checked: bool, strict_fp: bool, /) -> Compiled: ...
def interpret(source: _Source, function: str, /, *arguments: Any) -> Any: ...
def check(
    source: _Source, other: _Source | None, passes: str, function: str, seed: int, trials: int, /
) -> list[tuple[str, Literal["same", "different", "unchecked"], int, int, str]]: ...
def run_command(arguments: list[bytes], /) -> int: ...
