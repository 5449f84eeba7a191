"""Runs a function as users of `shale compile` do: linked into a C program, natively or under qemu."""

import re
import subprocess

import numpy as np

# NumPy's name and C's for each element type. C sees only the bytes of an array, so it needs a name only for scalars.
ELEMENTS = {"i1": "bool", "index": "int64", "bf16": "V2", "complex<f32>": "complex64", "complex<f64>": "complex128"}
ELEMENTS |= {
    f"{short}{bits}": f"{long}{bits}"
    for short, long in (("i", "int"), ("ui", "uint"), ("f", "float"))
    for bits in (8, 16, 32, 64)
}
TYPE = re.compile(r"(?:tensor|memref)<((?:[\d?]+x)*)(complex<\w+>|\w+)>|(\w+)")

PRELUDE = r"""
#include "program.h"
#include <stdio.h>
#include <sys/mman.h>

// An array ends where its memory does, so that a read or a write past it is a fault.
static void *load(const char *name, size_t size) {
  size_t page = 1 << 16, rounded = (size + page - 1) / page * page;
  char *end = (char *)mmap(0, rounded + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + rounded;
  mprotect(end, SLACK ? 0 : page, PROT_NONE);
  fread(end - size, 1, size, fopen(name, "rb"));
  return end - size;
}

static void save(const char *name, void *data, size_t size) {
  FILE *file = fopen(name, "wb");
  fwrite(data, 1, size, file);
  fclose(file);
}
"""


def flag(flags, name):
    return next((f.partition("=")[2] for f in flags if f.startswith(f"--{name}=")), None)


def signature(text, name):
    """The types of the arguments and of the results, as matches of TYPE."""
    arguments, results = re.search(rf"func\.func @{name}\((.*)\) -> (.*) {{", text).groups()
    return list(TYPE.finditer(re.sub(r"%\w+:", "", arguments))), list(TYPE.finditer(results))


def sizes(kind):
    return (kind[1] or "").split("x")[:-1]


def dtype(kind):
    return np.dtype(ELEMENTS[kind[2] or kind[3]])


def caller(name, arguments, inputs, results):
    """C that calls the function on the files in0..., writes out0..., and prints each result's shape."""
    passed, before, after = [], [], []
    for i, (kind, array) in enumerate(zip(arguments, inputs)):
        passed.append(repr(array.item()) if kind[3] else f'load("in{i}", {array.nbytes})')
        passed += [str(actual) for declared, actual in zip(sizes(kind), array.shape) if declared == "?"]
    for i, kind in enumerate(results):
        shape = [f"size{i}_{axis}" if size == "?" else size for axis, size in enumerate(sizes(kind))]
        dynamic = [size for size in shape if not size.isdigit()]
        before += [f"void *out{i};", *(f"int64_t {size};" for size in dynamic)]
        passed += [f"(void *)&out{i}", *(f"&{size}" for size in dynamic)]
        after.append(f'save("out{i}", out{i}, {" * ".join([str(dtype(kind).itemsize), *shape])});')
        after += [*(f'printf("%ld ", (long){size});' for size in shape), 'puts("");']
    call = f"if (program_{name}({', '.join(passed)}, &error)) return fputs(error.message, stderr), 1;"
    return "\n".join([PRELUDE, "int main(void) {", "program_error error;", *before, call, *after, "}"])


def run(folder, text, inputs, flags, evaluate):
    """The flags are those of `shale compile`, and --qemu=MODEL. `evaluate` runs a function of `text` and `inputs`."""
    name = flags[flags.index("-e") + 1] if "-e" in flags else "main"
    arguments, results = signature(text, name)
    if any(isinstance(given, str) for given in inputs):
        # `shale run` knows what such inputs mean, and gives them back from a function that does nothing.
        names, types = [f"%{i}" for i in range(len(inputs))], ", ".join(kind[0] for kind in arguments)
        declared = ", ".join(f"{name}: {kind[0]}" for name, kind in zip(names, arguments))
        identity = f"func.func @main({declared}) -> ({types}) {{ return {', '.join(names)} : {types} }}"
        inputs = evaluate(identity, inputs, len(inputs), ["--interpret"])
    for i, array in enumerate(inputs):
        (folder / f"in{i}").write_bytes(array.tobytes())
    (folder / "main.c").write_text(caller(name, arguments, inputs, results))

    target, model = flag(flags, "target"), flag(flags, "qemu")
    options = {"cwd": folder, "text": True, "check": True, "timeout": 600}
    own_flags = [f for f in flags if not f.startswith("--qemu")]
    subprocess.run(["shale", "compile", "-", "-o", "program.o", *own_flags], input=text, **options)
    # qemu reads the masked-off lanes of an AVX load, which a processor does not.
    slack = f"-DSLACK={int(bool(model) and target == 'x86_64')}"
    link = ["clang-22", f"--target={target}-linux-gnu", "-fuse-ld=lld", "-static", slack, "main.c", "program.o", "-lm"]
    subprocess.run(link, **options)
    emulator = [f"qemu-{target}", "-cpu", model] if model else []
    shapes = subprocess.run([*emulator, "./a.out"], stdout=subprocess.PIPE, **options).stdout.splitlines()
    return [
        np.fromfile(folder / f"out{i}", dtype(kind)).reshape([int(size) for size in shape.split()])
        for i, (kind, shape) in enumerate(zip(results, shapes, strict=True))
    ]
