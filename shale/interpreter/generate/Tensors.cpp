// Generates statements on tensors.
#include "shale/dialect/linalg/Structured.h"
#include "shale/dialect/scf/Ops.h"
#include "shale/dialect/tensor/Ops.h"
#include "shale/interpreter/generate/Writer.h"

#include <numeric>

namespace shale::generator {

constexpr int64_t mostElements = 2000;

static int64_t product(ArrayRef<int64_t> lengths) { return elementCount(asShape(lengths)).value(); }

Lengths Writer::anyLengths() {
  Lengths lengths(random.pick({0, 1, 1, 2, 2, 2, 3}));
  for (int64_t &length : lengths)
    length = random.oneIn(12) ? random.pick({0, 0, 17, 33}) : random.pick({1, 1, 2, 3, 4, 4, 5, 6});
  return product(lengths) > mostElements ? anyLengths() : lengths;
}

MixedList Writer::sizesFor(ArrayRef<int64_t> lengths) {
  MixedList sizes;
  for (int64_t length : lengths)
    sizes.push_back(mixed(length));
  return sizes;
}

Value Writer::emptyTensor(ArrayRef<int64_t> lengths, Type element) {
  return tensor::createEmpty(b, sizesFor(lengths), element);
}

Item Writer::tensor(ArrayRef<int64_t> lengths, Type element) {
  auto fits = [&](const Item &item) {
    return item.type().isTensor() && item.element() == element && item.lengths == lengths;
  };
  if (auto found = find(fits); found && !random.oneIn(5))
    return *found;
  MixedList sizes = sizesFor(lengths);
  Type exact = TensorType::get(asShape(lengths), element), type = exact.withShape(staticsOf(sizes));
  switch (random.below(5)) {
  case 0: return add(b.create(tensor::splat, {tame(element), dynamicsOf(sizes), type}), lengths);
  case 1: return add(b.create(linalg::fill, {tame(element), tensor::createEmpty(b, sizes, element), {type}}), lengths);
  case 2: {
    auto op = b.create(tensor::generate, {dynamicsOf(sizes), type});
    Block &block = op.body().addBlock(Types(lengths.size(), context.index));
    Builder body = b.atEnd(block);
    Value sum = body.indexConstant(random.below(9));
    for (Value position : block.arguments())
      sum = body.create(arith::addI, {body.create(arith::mulI, {sum, body.indexConstant(3)}), position});
    body.create(tensor::yield, {arith::convert(body, arith::convert(body, sum, context.i8), element)});
    return add(op, lengths);
  }
  default: return add(shaped::castTo(b, b.constant(tameElements(exact)), type), lengths);
  }
}

Item Writer::anyTensor() {
  auto found = find([](const Item &item) { return item.type().isTensor() && product(item.lengths) <= mostElements; });
  if (found && !random.oneIn(6))
    return *found;
  Lengths lengths = anyLengths();
  return tensor(lengths, anyElement());
}

Value Writer::tensorOfType(const Item &model) {
  return shaped::castTo(b, tensor(model.lengths, model.element()).value, model.type());
}

Part Writer::partOf(const Item &whole) {
  Part part{{}, SmallBitVector(whole.rank()), {}};
  bool hasKeptUnit = false;
  for (auto [dimension, length] : llvm::enumerate(whole.lengths)) {
    int64_t stride = random.oneIn(4) ? 2 : 1, most = (length + stride - 1) / stride;
    int64_t size = random.oneIn(3) || most == 0 ? most : random.between(random.oneIn(8) ? 0 : 1, most);
    int64_t offset = random.between(0, size == 0 ? length : length - 1 - (size - 1) * stride);
    // The verifier takes an offset at the very end only as a value.
    part.window.offsets.push_back(offset == length ? Mixed(index(offset)) : mixed(offset));
    part.window.sizes.push_back(mixed(size));
    part.window.strides.push_back(random.oneIn(3) ? mixed(stride) : Mixed(stride));
    // The types alone must say which dimensions are dropped.
    bool isUnit = part.window.sizes.back() == Mixed(1);
    part.dropped[dimension] = isUnit && !hasKeptUnit && random.oneIn(2);
    hasKeptUnit |= isUnit && !part.dropped[dimension];
    if (!part.dropped[dimension])
      part.lengths.push_back(size);
  }
  return part;
}

void Writer::viewOf(const Item &source) {
  int64_t choice = random.below(5), rank = source.rank();
  Lengths lengths = source.lengths;
  shaped::Groups groups;
  int64_t at = random.below(std::max<int64_t>(1, choice == 0 ? rank - 1 : rank));
  for (int64_t dimension = 0; dimension < (choice == 0 ? rank - 1 : rank); ++dimension)
    groups.push_back(dimension == at ? shaped::Group{at, at + 1} : shaped::Group{dimension + (dimension > at)});

  if (choice == 0 && rank >= 2 && shaped::collapsedType(source.type(), groups, true)) {
    lengths[at] *= lengths[at + 1];
    lengths.erase(lengths.begin() + at + 1);
    add(shaped::createCollapse(b, source.value, groups), lengths);
  } else if (choice == 1 && rank >= 1 && rank < 4) {
    int64_t factor = std::gcd(lengths[at], random.between(1, 6));
    MixedList sizes = shaped::sizesOf(b, source.value);
    sizes[at] = sizes[at].isLiteral() ? Mixed(lengths[at] / factor) : Mixed(index(lengths[at] / factor));
    lengths[at] /= factor;
    at += random.below(2);
    sizes.insert(sizes.begin() + at, factor);
    lengths.insert(lengths.begin() + at, factor);
    add(shaped::createExpand(b, source.value, groups, sizes), lengths);
  } else if (choice == 2) {
    add(shaped::castTo(b, source.value, source.type().withShape(staticsOf(sizesFor(lengths)))), lengths);
  } else if (rank > 0) {
    Part part = partOf(source);
    add(shaped::createSlice(b, source.value, part.window, part.window.typeIn(source.type(), part.dropped)),
        part.lengths);
  }
}

void Writer::tensorView() { viewOf(anyTensor()); }

void Writer::tensorElement() {
  Item source = anyTensor();
  if (source.rank() > 0 && (source.isEmpty() || random.oneIn(3)))
    add(b.create(tensor::dim, {source.value, index(random.below(source.rank()))}));
  else if (random.oneIn(2))
    add(b.create(tensor::extract, {source.value, positionIn(source.lengths)}));
  else
    add(b.create(tensor::insert, {tame(source.element()), source.value, positionIn(source.lengths)}), source.lengths);
}

void Writer::insertSlice() {
  Item dest = anyTensor();
  if (dest.rank() == 0)
    return;
  Part part = partOf(dest);
  Item slice{shaped::createSlice(b, dest.value, part.window, part.window.typeIn(dest.type(), part.dropped)),
             part.lengths};
  // Half of the time this updates a tile, as tiled code does.
  if (random.oneIn(2))
    add(slice.value, slice.lengths);
  Value source = tensorOfType(slice);
  if (random.oneIn(2))
    source = linalg::buildPointwise(b, source, slice.value, [&](Builder &body, Values elements) {
      return within(body, [&] { return ValueList{combine(elements[0], elements[1])}; });
    });
  add(tensor::createInsertSlice(b, source, dest.value, part.window), dest.lengths);
}

void Writer::pad() {
  Item source = anyTensor();
  MixedList low, high;
  Lengths lengths = source.lengths;
  for (int64_t &length : lengths) {
    for (MixedList *side : {&low, &high}) {
      int64_t amount = random.pick({0, 0, 1, 2});
      side->push_back(mixed(amount));
      length += amount;
    }
  }
  if (!lengths.empty())
    add(tensor::createPad(b, source.value, low, high, tame(source.element())), lengths);
}

void Writer::concat() {
  Item first = anyTensor();
  if (first.rank() == 0)
    return;
  int64_t axis = random.below(first.rank());
  Lengths lengths = first.lengths;
  lengths[axis] = random.below(4);
  ValueList inputs{first.value, tensor(lengths, first.element()).value};
  if (random.oneIn(2))
    std::swap(inputs[0], inputs[1]);
  lengths[axis] += first.lengths[axis];
  add(b.create(tensor::concat, {axis, inputs}), lengths);
}

void Writer::reshape() {
  Item source = anyTensor();
  Lengths lengths(llvm::reverse(source.lengths));
  if (random.oneIn(2))
    lengths = {product(lengths)};
  if (lengths.empty())
    return;
  MixedList sizes = sizesFor(lengths);
  Value shape = b.create(tensor::fromElements,
                         {b.materialize(sizes), TensorType::get(Size(int64_t(sizes.size())), context.index)});
  add(b.create(tensor::reshape, {source.value, shape, TensorType::get(staticsOf(sizes), source.element())}), lengths);
}

void Writer::fromElements() {
  size_t rank = random.below(3);
  Lengths lengths(rank, random.between(1, 2));
  Type element = anyElement();
  ValueList elements;
  for (int64_t count = product(lengths); count > 0; --count)
    elements.push_back(tame(element));
  add(b.create(tensor::fromElements, {elements, TensorType::get(asShape(lengths), element)}), lengths);
}

void Writer::forall() {
  Item dest = anyTensor();
  if (dest.rank() == 0 || dest.isEmpty())
    return;
  shaped::Window row = shaped::Window::atOrigin(sizesFor(dest.lengths));
  Value other = tensorOfType(dest);
  scf::Forall op = scf::buildForall(b, Mixed(0), mixed(dest.lengths[0]), Mixed(1), dest.value);
  row.offsets[0] = op.counters()[0];
  row.sizes[0] = 1;
  within(b.before(op.inParallel()), [&] {
    Value input = shaped::createSlice(b, other, row), init = shaped::createSlice(b, op.shared()[0], row);
    Value updated = linalg::buildPointwise(b, input, init, [&](Builder &body, Values elements) {
      return within(body, [&] { return ValueList{combine(elements[0], elements[1])}; });
    });
    b.atEnd(op.inParallel().entryBlock())
        .create(tensor::parallelInsertSlice, {updated, op.shared()[0], row.offsets, row.sizes, row.strides});
    return ValueList();
  });
  add(op.Op::result(), dest.lengths);
}

} // namespace shale::generator
