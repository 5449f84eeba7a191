// Generates statements on vectors.
#include "shale/dialect/vector/Lanes.h"
#include "shale/interpreter/generate/Writer.h"

#include <numeric>

namespace shale::generator {

Item Writer::vector(ArrayRef<int64_t> lengths, Type element) {
  Type type = VectorType::get(asShape(lengths), element);
  if (auto found = find([&](const Item &item) { return item.type() == type; }); found && !random.oneIn(4))
    return *found;
  return add(random.oneIn(3) ? b.create(vector::broadcast, {tame(element), type}) : b.constant(tameElements(type)),
             lengths);
}

Item Writer::anyVector() {
  auto found =
      find([](const Item &item) { return item.type().isVector() && item.type().elementCount().value() <= 64; });
  if (found && !random.oneIn(6))
    return *found;
  Lengths lengths(random.pick({0, 1, 1, 1, 2, 2, 2, 3}));
  for (int64_t &length : lengths)
    length = random.between(1, 4);
  return vector(lengths, anyElement());
}

Value Writer::mask(ArrayRef<int64_t> lengths) {
  ValueList sizes;
  for (int64_t length : lengths)
    sizes.push_back(index(random.between(0, length + 1)));
  return b.create(vector::createMask, {sizes, VectorType::get(asShape(lengths), context.i1)});
}

void Writer::rearrange() {
  Item source = anyVector();
  Lengths lengths = source.lengths;
  auto type = [&] { return VectorType::get(asShape(lengths), source.element()); };
  int64_t choice = random.below(4);
  if (choice == 0 && source.rank() >= 2) {
    SmallVector<int64_t> order = anyOrder(source.rank());
    lengths = Lengths(AffineMap::permutation(context, order).permute(ArrayRef(lengths)));
    add(b.create(vector::transpose, {source.value, order, type()}), lengths);
  } else if (choice == 1 && source.rank() >= 1) {
    SmallVector<int64_t> picks(lengths[0] = random.between(1, 4));
    for (int64_t &pick : picks)
      pick = random.below(2 * source.lengths[0]);
    add(b.create(vector::shuffle, {source.value, like(source), picks, type()}), lengths);
  } else if (choice == 2 && source.rank() < 3) {
    for (int64_t &length : lengths)
      length = length == 1 ? random.between(1, 3) : length;
    lengths.insert(lengths.begin(), random.between(1, 2));
    add(b.create(vector::broadcast, {source.value, type()}), lengths);
  } else {
    int64_t rest = source.type().elementCount().value();
    lengths.assign(random.below(3), 1);
    for (int64_t &length : lengths)
      rest /= length = std::gcd(rest, random.between(1, 4));
    if (rest > 1 || random.oneIn(2))
      lengths.push_back(rest);
    add(b.create(vector::shapeCast, {source.value, type()}), lengths);
  }
}

void Writer::vectorPart() {
  Item whole = anyVector();
  bool inserts = random.oneIn(2);
  if (whole.rank() > 0 && random.oneIn(2)) {
    Lengths lengths, offsets;
    for (int64_t length : whole.lengths) {
      lengths.push_back(random.between(1, length));
      offsets.push_back(random.between(0, length - lengths.back()));
    }
    ArrayAttr at = ArrayAttr::ofIntegers(context, offsets),
              ones = ArrayAttr::ofIntegers(context, Lengths(whole.rank(), 1));
    if (inserts)
      add(b.create(vector::insertSlice, {vector(lengths, whole.element()).value, whole.value, at, ones}),
          whole.lengths);
    else
      add(b.create(vector::extractSlice, {whole.value, at, ArrayAttr::ofIntegers(context, lengths), ones,
                                          whole.type().withShape(asShape(lengths))}),
          lengths);
    return;
  }
  MixedList position;
  for (int64_t length : ArrayRef(whole.lengths).take_front(random.between(whole.rank() > 0, whole.rank())))
    position.push_back(whole.rank() == 1 ? mixed(random.below(length)) : Mixed(random.below(length)));
  ArrayRef<int64_t> lengths = ArrayRef(whole.lengths).drop_front(position.size());
  if (inserts)
    add(b.create(vector::insert, {lengths.empty() ? tame(whole.element()) : vector(lengths, whole.element()).value,
                                  whole.value, position}),
        whole.lengths);
  else
    add(b.create(vector::extract,
                 {whole.value, position, lengths.empty() ? whole.element() : whole.type().withShape(asShape(lengths))}),
        lengths);
}

void Writer::vectorArithmetic() {
  Item source = anyVector();
  int64_t choice = source.rank() == 0 ? 0 : random.below(4);
  vector::Combiner largest = source.element().isFloat() ? vector::Combiner::MaximumF : vector::Combiner::MaxSI;
  vector::Combiner kind = random.oneIn(2) ? vector::Combiner::Add : largest;
  if (choice <= 1) {
    add(combine(source.value, like(source)), source.lengths);
  } else if (choice == 2) {
    add(b.create(arith::select, {mask(source.lengths), source.value, like(source)}), source.lengths);
  } else if (source.rank() == 1) {
    add(b.create(vector::reduction, {kind, source.value, tame(source.element())}));
  } else {
    Lengths lengths = source.lengths;
    int64_t reduced = random.below(source.rank());
    lengths.erase(lengths.begin() + reduced);
    add(clamped(
            b.create(vector::multiReduction, {kind, source.value, vector(lengths, source.element()).value, {reduced}})),
        lengths);
  }
}

void Writer::vectorLanes() {
  Item source = anyVector();
  Lengths lengths = source.lengths;
  if (lengths.empty())
    return;
  if (random.oneIn(3) && source.type().elementCount().value() <= 8) {
    Types lanes(source.type().elementCount().value(), source.element());
    ValueList elements = b.create(vector::toElements, {source.value, lanes}).results().toList();
    if (random.oneIn(2))
      elements[random.below(elements.size())] = random.pick(elements);
    add(b.create(vector::fromElements, {elements, source.type()}), lengths);
  } else if (lengths.back() % 2 == 0 && random.oneIn(2)) {
    lengths.back() /= 2;
    for (Value half : b.create(vector::deinterleave, {source.value}).results())
      add(half, lengths);
  } else {
    lengths.back() *= 2;
    add(b.create(vector::interleave, {source.value, like(source)}), lengths);
  }
}

void Writer::vectorProduct() {
  Type element = anyElement();
  int64_t rows = random.between(1, 3), columns = random.between(1, 4), depth = random.between(1, 3);
  Item total = vector({rows, columns}, element);
  if (random.oneIn(2)) {
    Value lhs = vector({rows}, element).value, rhs = vector({columns}, element).value;
    add(clamped(b.create(vector::outerProduct, {lhs, rhs, total.value, vector::Combiner::Add, total.type()})),
        total.lengths);
    return;
  }
  SmallVector<Attr> maps, iterators;
  ValueList factors;
  for (int64_t outer : {0, 1}) {
    AffineMap map = AffineMap::ofDims(context, 3, random.oneIn(2) ? Lengths{outer, 2} : Lengths{2, outer});
    maps.push_back(map);
    factors.push_back(vector(map.permute(ArrayRef<int64_t>{rows, columns, depth}), element).value);
  }
  maps.push_back(AffineMap::ofDims(context, 3, {0, 1}));
  for (vector::Iterator kind : {vector::Iterator::Parallel, vector::Iterator::Parallel, vector::Iterator::Reduction})
    iterators.push_back(vector::iteratorAttr.get<Attr>(context, {}, {int64_t(kind)}));
  add(clamped(b.create(vector::contract, {factors[0], factors[1], total.value, ArrayAttr::get(context, maps),
                                          ArrayAttr::get(context, iterators), vector::Combiner::Add})),
      total.lengths);
}

} // namespace shale::generator
