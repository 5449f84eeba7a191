// Generates scalar statements.
#include "shale/dialect/affine/Ops.h"
#include "shale/dialect/complex/Ops.h"
#include "shale/dialect/index/Ops.h"
#include "shale/dialect/math/Ops.h"
#include "shale/interpreter/generate/Writer.h"
#include "shale/text/Text.h"

#include <cmath>

namespace shale::generator {

using Defs = std::initializer_list<const OpDef *>;

Value Writer::index(int64_t value) {
  return value < int64_t(indices.size()) && random.oneIn(2) ? indices[value] : b.indexConstant(value);
}

Mixed Writer::mixed(int64_t value) { return random.oneIn(3) ? Mixed(index(value)) : Mixed(value); }

Value Writer::indexBelow(int64_t limit) {
  if (!random.oneIn(3))
    return index(random.below(limit));
  Value any = scalar(context.index);
  return b.create(arith::remUI, {any, index(limit)});
}

ValueList Writer::positionIn(ArrayRef<int64_t> lengths) {
  ValueList position;
  for (int64_t length : lengths)
    position.push_back(indexBelow(length));
  return position;
}

Type Writer::anyInteger() {
  return random.pick({context.i1, context.i8, context.i16, context.i32, context.i32, context.i64, context.index});
}

Type Writer::anyElement() {
  return random.pick({context.f32, context.f32, context.f32, context.i32, context.i32, context.i8, context.f64});
}

Value Writer::scalar(Type type) {
  if (auto found = find([&](const Item &item) { return item.type() == type; }); found && !random.oneIn(4))
    return found->value;
  if (auto pair = type.as<ComplexType>())
    return b.create(complex::create, {tame(pair.part()), tame(pair.part()), type});
  if (type.isFloat())
    return arith::real(
        b, type, random.pick<double>({0.0, -0.0, 1, -1, 2, 0.5, 0.1, 3e38, 1e-40, -7.25, HUGE_VAL, -HUGE_VAL, NAN}));
  unsigned width = type.width();
  if (random.oneIn(5))
    return arith::integer(b, type, random.oneIn(2) ? APInt::getSignedMinValue(width) : APInt::getSignedMaxValue(width));
  return b.constant(IntegerAttr::get(type, random.oneIn(6) ? int64_t(random.next()) : random.between(-2, 8)));
}

Value Writer::tame(Type type) {
  if (!type.isFloat())
    return scalar(type);
  if (random.oneIn(2))
    return arith::number(b, type, random.between(-9, 9));
  return b.create(arith::siToFP, {scalar(context.i8), type});
}

Value Writer::clamped(Value value) {
  Type type = value.type();
  if (!type.element().isFloat())
    return value;
  Value below = b.create(arith::minimumF, {value, arith::number(b, type, 127)});
  return b.create(arith::maximumF, {below, arith::number(b, type, -127)});
}

Attr Writer::tameElements(Type type) {
  SmallVector<Attr> elements;
  for (int64_t count = random.oneIn(4) ? std::min<int64_t>(1, type.elementCount().value())
                                       : type.elementCount().value();
       count > 0; --count)
    elements.push_back(arith::numberAttr(
        type.element(), random.between(type.element().isBool() ? -1 : -9, type.element().isBool() ? 0 : 9)));
  return DenseAttr::get(type, elements);
}

Value Writer::integerOp(Value lhs, Value rhs) {
  Type type = lhs.type();
  unsigned width = type.element().width();
  if (width == 1 || !random.oneIn(3))
    return arith::apply(
        b,
        *random.pick(Defs{&arith::addI, &arith::addI, &arith::subI, &arith::mulI, &arith::andI, &arith::orI,
                          &arith::xOrI, &arith::maxSI, &arith::minSI, &arith::maxUI, &arith::minUI}),
        {lhs, rhs});
  // A divisor is positive, and a shift is less than the width.
  bool shifts = random.oneIn(3);
  Value safe = arith::number(b, type, random.between(shifts ? 0 : 1, 7));
  if (random.oneIn(2))
    safe = b.create(arith::orI, {b.create(arith::andI, {rhs, arith::number(b, type, 7)}), safe});
  const OpDef *def = shifts ? random.pick(Defs{&arith::shLI, &arith::shRSI, &arith::shRUI})
                            : random.pick(Defs{&arith::divSI, &arith::divUI, &arith::remSI, &arith::remUI,
                                               &arith::ceilDivSI, &arith::ceilDivUI, &arith::floorDivSI});
  return arith::apply(b, *def, {lhs, safe});
}

Value Writer::combine(Value lhs, Value rhs) {
  if (!lhs.type().element().isFloat())
    return integerOp(lhs, rhs);
  if (random.oneIn(3))
    return arith::apply(b, *random.pick(Defs{&arith::maximumF, &arith::minimumF}), {lhs, rhs});
  return clamped(arith::apply(b, *random.pick(Defs{&arith::addF, &arith::subF, &arith::mulF}), {lhs, rhs}));
}

void Writer::integerStatement() {
  auto recent = find([](const Item &item) { return item.type().isIntOrIndex(); });
  Type type = recent && random.oneIn(2) ? recent->type() : anyInteger();
  Value lhs = scalar(type), rhs = scalar(type);
  switch (random.below(8)) {
  case 0: add(b.create(arith::cmpI, {arith::IntPredicate(random.below(10)), lhs, rhs})); return;
  case 1: add(b.create(arith::select, {scalar(context.i1), lhs, rhs})); return;
  case 2:
    if (type.isIndex())
      add(arith::apply(b,
                       *random.pick(Defs{&indexes::add, &indexes::sub, &indexes::mul, &indexes::maxS, &indexes::minU}),
                       {lhs, rhs}));
    else
      add(arith::apply(b, *random.pick(Defs{&math::absI, &math::ctlz, &math::cttz, &math::ctPop}), lhs));
    return;
  case 3:
    if (!type.isIndex())
      add(b.create(random.oneIn(2) ? arith::mulSIExtended : arith::mulUIExtended, {lhs, rhs})
              .Op::result(random.below(2)));
    return;
  default: add(integerOp(lhs, rhs));
  }
}

void Writer::floatStatement() {
  Type type = random.pick({context.f32, context.f32, context.f64});
  Value lhs = scalar(type), rhs = scalar(type);
  switch (random.below(4)) {
  case 0: add(b.create(arith::cmpF, {arith::FloatPredicate(random.below(16)), lhs, rhs})); return;
  case 1:
    add(arith::apply(b,
                     *random.pick(Defs{&arith::negF, &math::absF, &math::floor, &math::ceil, &math::round,
                                       &math::roundEven, &math::trunc, &math::sqrt}),
                     lhs));
    return;
  default:
    add(arith::apply(b,
                     *random.pick(Defs{&arith::addF, &arith::subF, &arith::mulF, &arith::divF, &arith::remF,
                                       &arith::maximumF, &arith::minimumF}),
                     {lhs, rhs}));
  }
}

void Writer::castStatement() {
  Value source = find([](const Item &item) { return item.type().isIntOrIndexOrFloat(); }).value().value;
  // Not every float is an integer.
  bool givesFloat = source.type().isFloat() || (source.type().isInteger() && random.oneIn(4));
  Type type = givesFloat ? random.pick({context.f32, context.f64}) : anyInteger();
  add(arith::convert(b, source, type, random.oneIn(2)));
}

AffineExpr Writer::affineExpr(unsigned levels) {
  if (levels == 0)
    return random.pick({AffineExpr::dim(context, 0), AffineExpr::dim(context, 1), AffineExpr::symbol(context, 0),
                        AffineExpr::constant(context, random.between(-9, 9))});
  AffineExpr lhs = affineExpr(random.below(levels));
  int64_t number = random.between(1, 6);
  switch (random.below(7)) {
  case 0: return lhs * (number - 3);
  case 1: return lhs % number;
  case 2: return lhs.floorDiv(number);
  case 3: return lhs.ceilDiv(number);
  case 4: return lhs - affineExpr(levels - 1);
  default: return lhs + affineExpr(levels - 1);
  }
}

void Writer::affineStatement() {
  // Only small operands keep an expression from overflowing.
  auto earlier = find([](const Item &item) {
    return item.value.producer().is(affine::apply) && item.value.producer().operand(0).isArgument();
  });
  ValueList operands{earlier ? earlier->value : random.pick(indices), index(random.below(12)), index(random.below(12))};
  bool isExtreme = random.oneIn(3);
  AffineExprs results{affineExpr(4)};
  if (isExtreme)
    results.push_back(affineExpr(2));
  // Text has no brackets for a sum on the right of a sum, so only a map that has been read prints as itself.
  AffineMap map = AffineMap::get(context, 2, 1, results);
  for (AffineMap earlierMap; map != earlierMap;)
    map = parseAttr(context, toText(earlierMap = map)).cast<AffineMap>();
  add(isExtreme ? b.create(random.oneIn(2) ? affine::min : affine::max, {map, operands})
                : Value(b.create(affine::apply, {map, operands})));
}

void Writer::basisStatement() {
  Lengths lengths(random.between(1, 3));
  for (int64_t &length : lengths)
    length = random.between(1, 4);
  ValueList position = positionIn(lengths);
  MixedList basis = sizesFor(lengths);
  Value linear = affine::buildLinearize(b, position, basis, random.oneIn(2));
  add(linear);
  if (random.oneIn(2))
    std::ranges::reverse(lengths);
  for (Value part : b.create(affine::delinearize, {linear, sizesFor(lengths)}).results())
    add(part);
}

void Writer::complexStatement() {
  Type type = ComplexType::get(context.f32);
  Value lhs = scalar(type), rhs = scalar(type);
  Value result = random.oneIn(3) ? arith::apply(b, *random.pick(Defs{&complex::neg, &complex::conj}), lhs)
                                 : arith::apply(b, *random.pick(Defs{&complex::add, &complex::sub}), {lhs, rhs});
  add(result);
  add(b.create(random.oneIn(2) ? complex::re : complex::im, {result}));
}

} // namespace shale::generator
