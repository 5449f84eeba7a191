#!/usr/bin/env python3
"""Times random shapes and layouts of each family of kernels. SEED picks them; the flags are time_kernels.py's."""

import math
import os
import random
import sys
from collections.abc import Callable

from programs import Kernel, attention, conv_relu, layer_norm, softmax
from time_kernels import main

Case = tuple[str, Kernel]
draw = random.Random(int(os.environ.get("SEED", "0")))


def sizes(count: int, least: float, most: float, longest: int = 1 << 16) -> list[int]:
    """Log-uniform sizes, half of them round, whose product is in the given range."""
    while True:
        picked = [round(longest ** draw.random()) for _ in range(count)]
        picked = [n // 16 * 16 if n > 16 and draw.random() < 0.5 else n for n in picked]
        if least <= math.prod(picked) <= most:
            return picked


def text(shape: list[int]) -> str:
    return "x".join(map(str, shape))


def matmul() -> Case:
    batch = draw.choice(["", "", "b"])
    extents = dict(zip(batch + "mnk", sizes(3 + len(batch), 2e6, 3e8, 8192)))
    terms = [batch + draw.choice(orders) for orders in (["mk", "mk", "km"], ["kn", "nk"])]
    formula = f"{','.join(terms)}->{batch}mn"
    shapes = [tuple(extents[c] for c in term) for term in terms]
    kernel = Kernel(lambda xp, a, b: xp.einsum(formula, a, b), shapes, draw.random() < 0.25)
    return f"{formula} {text(list(extents.values()))}", kernel


def tiny_matmuls() -> Case:
    m, n, k = (draw.randint(2, 12) for _ in range(3))
    batch = draw.randint(100_000, 1_000_000) // (m * k + k * n + m * n)
    return f"bmk,bkn->bmn {text([batch, m, n, k])}", Kernel(lambda xp, a, b: a @ b, [(batch, m, k), (batch, k, n)])


def typed_matmul() -> Case:
    element, tolerance = draw.choice([("f64", 2e-5), ("f16", 2e-3), ("bf16", 2e-2), ("i8", 0)])
    while min(extents := sizes(3, 5e6, 2e8, 2048)) < 16:
        pass
    m, n, k = extents
    kernel = Kernel(lambda xp, a, b: xp.typed_matmul(a, b, element), [(m, k), (k, n)], tolerance=tolerance)
    return f"{element} matmul {text(extents)}", kernel


def grouped(channels_last: bool) -> Case:
    """Plain, grouped and depthwise convolutions, with strides or dilations."""
    size, side = draw.choice([1, 3, 3, 3, 5, 7]), draw.choice([7, 14, 19, 28, 56])
    stride, dilation = draw.choice([(1, 1), (1, 1), (2, 1), (1, 2), (1, 3)])
    width = draw.choice([24, 32, 64, 96, 128, 200]) * (2 if side < 20 else 1)
    groups = draw.choice([1, 1, 2, 8, width // 4, width])
    each = width // groups
    image, weights = (1, groups, each, side, side), (groups, each, each, size, size)
    if channels_last:
        image, weights = (1, side, side, groups, each), (groups, each, size, size, each)
    kernel = Kernel(lambda xp, x, w: xp.grouped_conv2d(x, w, stride, dilation, channels_last), [image, weights])
    return f"{'nhwgc' if channels_last else 'ngchw'} {text(list(image))} {size}/{stride} dilated {dilation}", kernel


def pool_channels_last() -> Case:
    size, stride, side = draw.choice([3, 5]), draw.choice([1, 2]), draw.choice([14, 28, 56, 75])
    image = [1, side, side, *sizes(1, 5e4 / side**2, 1e6 / side**2, 1024)]
    return f"pool nhwc {text(image)} {size}/{stride}", Kernel(
        lambda xp, x: xp.permute(xp.max_pool(xp.permute(x, (0, 3, 1, 2)), size, stride), (0, 2, 3, 1)), [tuple(image)]
    )


def gather() -> Case:
    axis, (picks, others) = draw.randrange(2), sizes(2, 1e5, 2e6)
    table = [others, others]
    table[axis] = max(2, draw.randint(100_000, 2_000_000) // others)
    kernel = Kernel(lambda xp, x, at: xp.take(x, at * 65536.0, axis), [tuple(table), (picks,)])
    return f"take {picks} of {text(table)} axis {axis}", kernel


def window(kind: str) -> Case:
    size, stride = draw.choice([1, 3, 3, 5] if kind == "conv" else [3, 3, 5]), draw.choice([1, 1, 2])
    side, batch = draw.choice([7, 14, 19, 28, 56, 75, 112]), draw.choice([1, 1, 4])
    pixels = batch * side * side
    weights: list[tuple[int, ...]]
    if kind == "conv":
        work = pixels * size * size / stride**2
        channels, filters = sizes(2, min(1e7 / work, 1e5), 3e8 / work, 1024)
        weights = [(filters, channels, size, size)]
    else:
        (channels,) = sizes(1, min(5e4 / pixels, 512), 2e6 / pixels, 1024)
        weights = [(channels, size, size)] if kind == "depthwise" else []
    function = conv_relu(stride) if weights else lambda xp, x: xp.max_pool(x, size, stride)
    image = [batch, channels, side, side]
    return f"{kind} {text(image)} to {weights[0][0] if weights else channels} {size}/{stride}", Kernel(
        function, [tuple(image), *weights]
    )


def reduction() -> Case:
    shape = sizes(draw.randint(1, 3), 3e5, 4e6, 1 << 22)
    op, axis = draw.choice(["sum", "max"]), draw.randrange(len(shape))
    return f"{op} {text(shape)} axis {axis}", Kernel(
        lambda xp, x: getattr(xp, op)(x, axis), [tuple(shape)], draw.random() < 0.25
    )


def permutation() -> Case:
    shape = sizes(draw.randint(2, 4), 3e5, 3e6)
    while (order := draw.sample(range(len(shape)), len(shape))) == sorted(order):
        pass
    return f"permute {text(shape)} {text(order)}", Kernel(
        lambda xp, x: xp.permute(x, order), [tuple(shape)], draw.random() < 0.25
    )


def rows() -> Case:
    while (shape := sizes(2, 1e5, 2e6))[1] == 1:
        pass
    if draw.random() < 0.5:
        return f"softmax {text(shape)}", Kernel(softmax, [tuple(shape)], draw.random() < 0.25)
    return f"layer-norm {text(shape)}", Kernel(layer_norm, [tuple(shape), (shape[1],), (shape[1],)])


def heads() -> Case:
    shape = [draw.choice([1, 4, 12]), draw.choice([50, 128, 197, 512, 1024]), draw.choice([32, 64, 80, 128])]
    return f"attention {text(shape)}", Kernel(attention, [tuple(shape)] * 3)


FAMILIES: dict[str, Callable[[], Case]] = {
    "matmul": matmul,
    "tiny": tiny_matmuls,
    "types": typed_matmul,
    "conv": lambda: window("conv"),
    "grouped": lambda: grouped(False),
    "channels-last": lambda: grouped(True),
    "depthwise": lambda: window("depthwise"),
    "pool": lambda: window("pool"),
    "pool-channels-last": pool_channels_last,
    "gather": gather,
    "reduction": reduction,
    "permutation": permutation,
    "rows": rows,
    "attention": heads,
}


def cases(family: Callable[[], Case], count: int) -> dict[str, Kernel]:
    drawn = (family() for _ in range(count))
    return {name + " dynamic" * kernel.dynamic: kernel for name, kernel in drawn}


if __name__ == "__main__":
    sys.exit(main({name: cases(family, 8) for name, family in FAMILIES.items()}))
