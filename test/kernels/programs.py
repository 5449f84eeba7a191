"""Random tensor programs that reach the planner's paths: odd, unit, empty and dynamic sizes, in any layout."""

import math
import random
from dataclasses import dataclass

import numpy as np

DTYPES = {"f32": np.float32, "f64": np.float64, "i8": np.int8, "i32": np.int32, "i64": np.int64}
SIZES = [1, 2, 3, 4, 5, 7, 8, 13, 16, 17, 24, 32, 33, 50, 64, 70, 100, 129]
MAX_ELEMENTS, MAX_ITERATIONS = 20_000, 300_000


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple
    type: str


def dims(indices):
    return [f"d{i}" for i in indices]


class Program:
    """Elements are small integers wherever possible, so that the order of a sum does not matter."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.element = self.random.choice(["f32"] * 6 + list(DTYPES))
        self.is_float = self.element.startswith("f")
        self.is_dynamic = self.random.random() < 0.3
        self.sizes = SIZES + [0] * (self.random.random() < 0.15) * 3
        self.lines, self.arguments, self.inputs, self.size_arguments = [], [], [], {}
        self.tensors = [self.source(self.shape(self.random.randint(1, 4)))]
        steps = [self.map] * 3 + [self.contract] * 2 + [self.window] * 2 + [self.reduce, self.normalise]
        steps += [self.pad, self.slice, self.expand, self.collapse, self.concat, self.gather, self.argmax]
        steps += [self.collapse, self.flip]
        for _ in range(self.random.randint(1, 7)):
            x = self.tensors[-1] if self.random.random() < 0.8 else self.random.choice(self.tensors)
            y = self.random.choice(steps)(x)
            if y and math.prod(y.shape) <= 4 * MAX_ELEMENTS:
                self.tensors.append(y)
        self.results = [t for t in self.tensors[1:-1] if self.random.random() < 0.15] + self.tensors[-1:]

    def text(self):
        names, types = (", ".join(getattr(t, field) for t in self.results) for field in ("name", "type"))
        body = "\n".join([*self.lines, f"return {names} : {types}"])
        return f"func.func @main({', '.join(self.arguments)}) -> ({types}) {{\n{body}\n}}\n"

    def shape(self, rank):
        while math.prod(shape := [self.random.choice(self.sizes) for _ in range(rank)]) > MAX_ELEMENTS:
            pass
        return shape

    def shuffled(self, items):
        return self.random.sample(list(items), len(items)) if self.random.random() < 0.5 else list(items)

    def is_static(self, size):
        return not self.is_dynamic or size in (1, 3)

    def type(self, shape, static=None):
        static = static or [self.is_static(size) for size in shape]
        return "tensor<" + "".join(f"{n}x" if known else "?x" for n, known in zip(shape, static)) + f"{self.element}>"

    def emit(self, text):
        self.lines.append(f"%{len(self.lines)} = {text}")
        return f"%{len(self.lines) - 1}"

    def tensor(self, text, shape, type_=None):
        """`text` lacks only its result type. If that is not the usual one for the shape, a cast follows."""
        usual = self.type(shape)
        name = self.emit(f"{text} {type_ or usual}")
        if type_ and type_ != usual:
            name = self.emit(f"tensor.cast {name} : {type_} to {usual}")
        return Tensor(name, tuple(shape), usual)

    def argument(self, type_, array):
        self.arguments.append(f"%arg{len(self.inputs)}: {type_}")
        self.inputs.append(array)
        return f"%arg{len(self.inputs) - 1}"

    def size(self, size):
        if not self.is_static(size) and size not in self.size_arguments:
            self.size_arguments[size] = self.argument("index", np.array(size, np.int64))
        return self.size_arguments.get(size, str(size))

    def source(self, shape):
        data = np.random.default_rng(self.random.getrandbits(32)).integers(-3, 4, shape).astype(DTYPES[self.element])
        if data.size and self.random.random() < 0.4:
            type_ = self.type(shape, [True] * len(shape))
            return self.tensor(f'arith.constant dense<"0x{data.tobytes().hex()}"> :', shape, type_)
        return Tensor(self.argument(self.type(shape), data), tuple(shape), self.type(shape))

    def op(self, name):
        integer = {"maximum": "maxsi", "minimum": "minsi"}.get(name, name + "i")
        return f"arith.{name + 'f' if self.is_float else integer}"

    def number(self, value):
        return self.emit(f"arith.constant {float(value) if self.is_float else value} : {self.element}")

    def empty(self, shape):
        return self.tensor(f"tensor.empty({', '.join(self.size(n) for n in shape if not self.is_static(n))}) :", shape)

    def init(self, shape):
        if self.random.random() < 0.25:
            return self.source(shape)
        value, empty = self.number(self.random.choice([0, 0, 1])), self.empty(shape)
        return self.tensor(f"linalg.fill ins({value} : {self.element}) outs({empty.name} : {empty.type}) ->", shape)

    def generic(self, loops, inputs, outputs, body):
        """Operands are (tensor, index expressions). The body takes %a, %b, %c and so on."""
        operands = [*inputs, *outputs]
        maps = ", ".join(f"affine_map<({', '.join(dims(range(loops)))}) -> ({', '.join(i)})>" for _, i in operands)
        kinds = ", ".join('"parallel"' if d in outputs[0][1] else '"reduction"' for d in dims(range(loops)))
        ins, outs = (
            f"{', '.join(t.name for t, _ in group)} : {', '.join(t.type for t, _ in group)}"
            for group in (inputs, outputs)
        )
        arguments = ", ".join(f"%{name}: {self.element}" for name in "abcd"[: len(operands)])
        name = f"%{len(self.lines)}"
        self.lines.append(
            f"{name}:{len(outputs)} = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}} "
            f"ins({ins}) outs({outs}) {{\n^bb0({arguments}):\n{body.replace('$', self.element)}\n"
            f"}} -> ({', '.join(t.type for t, _ in outputs)})"
        )
        return Tensor(f"{name}#{len(outputs) - 1}", outputs[-1][0].shape, outputs[-1][0].type)

    def operand(self, make, extents, loops):
        return make([extents[i] for i in loops]), dims(loops)

    def whole(self, x):
        return x, dims(range(len(x.shape)))

    def some(self, x, chance):
        return [i for i in range(len(x.shape)) if self.random.random() < chance]

    def map(self, x):
        alike = self.random.choice([t for t in self.tensors if t.shape == x.shape])
        other = self.whole(alike)
        if self.random.random() < 0.6:
            other = self.operand(self.source, x.shape, self.shuffled(self.some(x, 0.6)))
        out = self.operand(self.empty, x.shape, self.shuffled(range(len(x.shape))))
        body = f"%r = {self.op(self.random.choice(['add', 'sub', 'maximum', 'minimum']))} %a, %b : $\n"
        if x.shape and self.random.random() < 0.3:
            convert = "%k = arith.index_cast %i : index to i32\n%v = arith.sitofp %k : i32 to $"
            body += f"%i = linalg.index {self.random.randrange(len(x.shape))} : index\n"
            body += convert if self.is_float else "%v = arith.index_cast %i : index to $"
            body += f"\n%s = {self.op('minimum')} %r, %v : $\nlinalg.yield %s : $"
        else:
            body += "linalg.yield %r : $"
        return self.generic(len(x.shape), [self.whole(x), other], [out], body)

    def reduce(self, x, kept=None, op=None):
        kept = self.shuffled(self.some(x, 0.5)) if kept is None else kept
        body = f"%r = {self.op(op or self.random.choice(['add', 'maximum']))} %a, %b : $\nlinalg.yield %r : $"
        return self.generic(len(x.shape), [self.whole(x)], [self.operand(self.init, x.shape, kept)], body)

    def normalise(self, x):
        """Two reductions that are spread back over their rows, as in softmax."""
        rank = len(x.shape)
        kept = self.some(x, 0.5) if self.random.random() < 0.3 else list(range(self.random.randint(0, rank)))
        first = "%e = math.exp %r : $" if self.is_float else "%e = arith.andi %r, %a : $"
        for op, then in (("maximum", first), ("add", f"%e = {self.op('maximum')} %r, %a : $")):
            body = f"%r = {self.op('sub')} %a, %b : $\n{then}\nlinalg.yield %e : $"
            inputs = [self.whole(x), (self.reduce(x, kept, op), dims(kept))]
            x = self.generic(rank, inputs, [self.whole(self.empty(x.shape))], body)
        return x

    def multiply_add(self):
        return f"%p = {self.op('mul')} %a, %b : $\n%r = {self.op('add')} %c, %p : $\nlinalg.yield %r : $"

    def contract(self, x):
        rank = len(x.shape)
        extents = [*x.shape, *self.shape(self.random.choice([0, 1, 1, 1, 2]))]
        if math.prod(extents) > MAX_ITERATIONS or rank > 4:
            return None
        roles = [self.random.choice("bmmkk") for _ in x.shape] + ["n"] * (len(extents) - rank)
        other, out = (self.shuffled([i for i, role in enumerate(roles) if role != absent]) for absent in "mk")
        inputs = [self.whole(x), self.operand(self.source, extents, other)]
        return self.generic(len(extents), inputs, [self.operand(self.init, extents, out)], self.multiply_add())

    def window(self, x):
        """A convolution, depthwise convolution or pooling along up to two of the dimensions."""
        rank, extents, indices = len(x.shape), list(x.shape), dims(range(len(x.shape)))
        sliding = self.some(x, 0.6)[-2:]
        for i in sliding:
            taps, stride, dilation = (self.random.choice(c) for c in ([1, 2, 3, 3, 5], [1, 1, 2, 3], [1, 1, 2]))
            extents[i] = (x.shape[i] - (taps - 1) * dilation - 1) // stride + 1
            indices[i] = f"d{i} * {stride} + d{len(extents)} * {dilation}"
            extents.append(taps)
        weights, out = list(range(rank, len(extents))), list(range(rank))
        channel = next((i for i in range(rank) if i not in sliding), None)
        kind = self.random.choice(["full", "depthwise", "pool"])
        if channel is not None and kind != "pool":
            weights.append(channel)
            if kind == "full":
                out[channel] = len(extents)
                weights.append(len(extents))
                extents += self.shape(1)
        if min(extents, default=0) < 1 or math.prod(extents) > MAX_ITERATIONS:
            return None
        body = f"%r = {self.op('maximum')} %a, %c : $\nlinalg.yield %r : $" if kind == "pool" else self.multiply_add()
        inputs = [(x, indices), self.operand(self.source, extents, self.shuffled(weights))]
        return self.generic(len(extents), inputs, [self.operand(self.init, extents, self.shuffled(out))], body)

    def argmax(self, x):
        if not x.shape or self.element not in ("i32", "i64"):
            return None
        axis = self.random.randrange(len(x.shape))
        outputs = [self.operand(self.init, x.shape, [i for i in range(len(x.shape)) if i != axis]) for _ in range(2)]
        body = (
            f"%i = linalg.index {axis} : index\n%k = arith.index_cast %i : index to $\n"
            "%g = arith.cmpi sgt, %a, %b : $\n"
            "%m = arith.maxsi %a, %b : $\n%w = arith.select %g, %k, %c : $\nlinalg.yield %m, %w : $, $"
        )
        return self.generic(len(x.shape), [self.whole(x)], outputs, body)

    def gather(self, x):
        if not x.shape or 0 in x.shape:
            return None
        axis = self.random.randrange(len(x.shape))
        body = "".join(f"%i{i} = linalg.index {i} : index\n" for i in range(len(x.shape)))
        size = self.emit(f"arith.constant {x.shape[axis]} : index")
        indices = ", ".join("%j" if i == axis else f"%i{i}" for i in range(len(x.shape)))
        body += (
            "%k = arith.fptosi %a : $ to i32\n%n = arith.index_cast %k : i32"
            if self.is_float
            else "%n = arith.index_cast %a : $"
        )
        body += f" to index\n%j = arith.remui %n, {size} : index\n%r = tensor.extract {x.name}[{indices}] : {x.type}\n"
        picks = self.operand(self.source, x.shape, self.some(x, 0.5))
        return self.generic(len(x.shape), [picks], [self.whole(self.empty(x.shape))], body + "linalg.yield %r : $")

    def flip(self, x):
        if not x.shape or 0 in x.shape:
            return None
        axis = self.random.randrange(len(x.shape))
        body = "".join(f"%i{i} = linalg.index {i} : index\n" for i in range(len(x.shape)))
        last = self.emit(f"arith.constant {x.shape[axis] - 1} : index")
        indices = ", ".join("%j" if i == axis else f"%i{i}" for i in range(len(x.shape)))
        body += f"%j = arith.subi {last}, %i{axis} : index\n%r = tensor.extract {x.name}[{indices}] : {x.type}\n"
        return self.generic(
            len(x.shape), [self.whole(x)], [self.whole(self.empty(x.shape))], body + "linalg.yield %r : $"
        )

    def pad(self, x):
        low, high = ([self.random.choice([0, 0, 1, 2]) for _ in x.shape] for _ in range(2))
        shape = [sum(parts) for parts in zip(low, x.shape, high)]
        arguments = ", ".join(f"%i{i}: index" for i in range(len(shape)))
        text = f"tensor.pad {x.name} low{low} high{high} {{\n^bb0({arguments}):\n"
        text += f"tensor.yield {self.number(2)} : {self.element}\n}} : {x.type} to"
        return self.tensor(text, shape, self.type(shape, [self.is_static(n) for n in x.shape]))

    def slice(self, x):
        if 0 in x.shape:
            return None
        offsets = [self.random.choice([0, self.random.randrange(n)]) for n in x.shape]
        strides = [self.random.choice([1, 1, 1, 2, 5]) for _ in x.shape]
        sizes = [len(range(*parts)) for parts in zip(offsets, x.shape, strides)]
        written = ", ".join(self.size(n) for n in sizes)
        shape = sizes if self.random.random() < 0.5 else [n for n in sizes if n != 1]
        return self.tensor(f"tensor.extract_slice {x.name}{offsets} [{written}] {strides} : {x.type} to", shape)

    def expand(self, x):
        if not 0 < len(x.shape) < 5:
            return None
        axis = self.random.randrange(len(x.shape))
        whole = x.shape[axis]
        factor = self.random.choice([f for f in range(1, 17) if whole % f == 0])
        shape = [*x.shape[:axis], whole // factor, factor, *x.shape[axis + 1 :]]
        if self.is_static(whole) != (self.is_static(factor) and self.is_static(whole // factor)):
            return None
        groups = [[i] if i < axis else [i, i + 1] if i == axis else [i + 1] for i in range(len(x.shape))]
        sizes = ", ".join(self.size(n) for n in shape)
        return self.tensor(f"tensor.expand_shape {x.name} {groups} output_shape [{sizes}] : {x.type} into", shape)

    def collapse(self, x):
        if len(x.shape) < 2:
            return None
        axis = self.random.randrange(len(x.shape) - 1)
        groups = [[i] if i < axis else [i, i + 1] if i == axis else [i + 1] for i in range(len(x.shape) - 1)]
        shape = [math.prod(x.shape[i] for i in group) for group in groups]
        static = [all(self.is_static(x.shape[i]) for i in group) for group in groups]
        return self.tensor(f"tensor.collapse_shape {x.name} {groups} : {x.type} into", shape, self.type(shape, static))

    def concat(self, x):
        if not x.shape or 0 in x.shape:
            return None
        axis = self.random.randrange(len(x.shape))
        alike = [t for t in self.tensors if t.shape == x.shape]
        pieces = self.shuffled([x, self.random.choice(alike), self.source(x.shape)])
        shape = [n * 3 if i == axis else n for i, n in enumerate(x.shape)]
        whole, sizes = self.empty(shape), ", ".join(self.size(n) for n in x.shape)
        for number, piece in enumerate(pieces):
            offsets = [n * number if i == axis else 0 for i, n in enumerate(x.shape)]
            window = f"{offsets} [{sizes}] {[1] * len(shape)}"
            whole = self.tensor(f"tensor.insert_slice {piece.name} into {whole.name}{window} : {x.type} into", shape)
        return whole
