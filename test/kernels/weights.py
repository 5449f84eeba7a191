"""Prints two NCHW convolutions whose weights are random constants."""

import numpy as np

random = np.random.default_rng(0)
lines, image, channels, side = [], "%x", 32, 26
for step, filters in enumerate((40, 16)):
    weights = random.standard_normal((filters, channels, 3, 3), np.float32).tobytes().hex()
    source, kernel = f"tensor<1x{channels}x{side}x{side}xf32>", f"tensor<{filters}x{channels}x3x3xf32>"
    channels, side = filters, side - 2
    result = f"tensor<1x{channels}x{side}x{side}xf32>"
    lines += [
        f'%w{step} = arith.constant dense<"0x{weights}"> : {kernel}',
        f"%z{step} = arith.constant dense<0.0> : {result}",
        f"%y{step} = linalg.conv_2d_nchw_fchw ins({image}, %w{step} : {source}, {kernel})",
        f"outs(%z{step} : {result}) -> {result}",
    ]
    image = f"%y{step}"
print(
    f"func.func @main(%x: tensor<1x32x26x26xf32>) -> {result} {{", *lines, f"return {image} : {result}", "}", sep="\n"
)
