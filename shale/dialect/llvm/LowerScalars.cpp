// Lowers the scalar and elementwise ops of arith, math, index, ub and complex.
#include "shale/dialect/complex/Ops.h"
#include "shale/dialect/index/Ops.h"
#include "shale/dialect/llvm/Rows.h"
#include "shale/dialect/math/Ops.h"

namespace shale::llvmir {
namespace {

using arith::FastMath;
using arith::IntPredicate;

/// Makes one row, or the scalar, of an op's result from the same part of its lowered operands.
using RowRule = std::function<Value(Op, Lowering &, Type row, Values)>;

/// Arithmetic on these is rewritten before lowering: LLVM lacks them.
bool isEmulated(Value value) {
  Type element = value.type().element();
  return element.isFloat() && !isNativeFloat(element);
}

void addRows(Rules &rules, const OpDef &def, const RowRule &rule, bool needsNativeFloats = true) {
  rules.table[def] = [=](Op op, Lowering &l) {
    if (needsNativeFloats && (llvm::any_of(op.operands(), isEmulated) || isEmulated(op.result())))
      return false;
    // A cast of a memref keeps the descriptor, and so cannot convert the elements.
    if (Type from = op.operand(0).type(); from.isMemRef())
      return from.element().width() == op.result().type().element().width() &&
             l.finish(op, l.descriptor(op.operand(0)));
    return l.finish(op, l.mapRows(loweredType(op.result().type()), l.lowered(op.operands()),
                                  [&](Type row, Values operands) { return rule(op, l, row, operands); }));
  };
}

template <typename Flags> std::optional<Flags> unlessNone(Flags flags) {
  return flags == Flags::None ? std::nullopt : std::optional(flags);
}

Value cast(Lowering &l, const Def<Cast> &def, Value value, Type type) {
  return value.type() == type ? value : l.create(def, {value, type});
}

Value test(Lowering &l, IntPredicate predicate, Value value, int64_t number) {
  return l.create(iCmp, {predicate, value, l.number(value.type(), number)});
}

/// One row of the two results of an extended multiplication.
Value productPart(Lowering &l, Value a, Value b, bool isSigned, bool high) {
  unsigned width = a.type().element().width();
  if (!high)
    return l.create(mul, {a, b});
  Type wide = a.type().withElement(IntegerType::get(l.context(), 2 * width));
  Value left = l.resize(a, wide, isSigned), product = l.create(mul, {left, l.resize(b, wide, isSigned)});
  return l.resize(l.create(lShr, {product, l.number(wide, width)}), a.type());
}

void addPairs(Rules &rules, const OpDef &def, Value (*part)(Lowering &, Values, bool second)) {
  rules.table[def] = [=](Op op, Lowering &l) {
    for (Value result : op.results())
      l.map(result, l.mapRows(loweredType(result.type()), l.lowered(op.operands()),
                              [&](Type, Values operands) { return part(l, operands, result.index() == 1); }));
    return l.finish(op);
  };
}

/// Calls the C library's function for each lane. Formats narrower than f32 go through f32.
Value callLibm(Lowering &l, StringRef name, Op op) {
  Type type = op.result().type().element(), wide = type.width() < 32 ? l.context().f32 : type;
  std::string function = libmName(name, wide);
  // If the program has a function of this name, use the second name that the C standard gives it, as in `expf64`.
  if (Op own = findSymbol(l.module.table, function);
      own && wide.width() <= 64 && !(own.has(FunctionLike) && own.region().empty()))
    function = concat(libmName(name, l.context().f64), wide);
  return mapEachLane(l, op, [&](Type, Values lanes) {
    auto arguments = llvm::map_to_vector(lanes, [&](Value lane) { return cast(l, fpExt, lane, wide); });
    return cast(l, fpTrunc, l.callExternal(function, arguments, wide), type);
  });
}

/// By repeated squaring. A negative power is 0, unless the base is 1 or -1.
Value integerPower(Lowering &l, Value base, Value exponent) {
  Value one = l.number(base.type(), 1), result;
  l.repeat({one, base, exponent}, [&](ValueList &carried) {
    Value product = carried[0], square = carried[1], rest = carried[2];
    result = l.create(select, {l.resize(rest, l.context().i1), l.create(mul, {product, square}), product});
    carried = {result, l.create(mul, {square, square}), l.create(lShr, {rest, one})};
    return base.type().isBool() ? l.number(base.type(), 0) : test(l, IntPredicate::Ne, carried[2], 0);
  });
  Value isUnit = l.create(or_, {test(l, IntPredicate::Eq, base, 1), test(l, IntPredicate::Eq, base, -1)});
  return l.create(select,
                  {l.create(or_, {isUnit, test(l, IntPredicate::Sge, exponent, 0)}), result, l.number(base.type(), 0)});
}

void addIntegerRules(Rules &rules) {
  const std::pair<const OpDef &, const Def<IntBinary> &> binaries[] = {
      {arith::addI, add},   {arith::subI, sub},   {arith::mulI, mul},   {arith::shLI, shl},
      {arith::andI, and_},  {arith::orI, or_},    {arith::xOrI, xor_},  {arith::shRSI, aShr},
      {arith::shRUI, lShr}, {arith::divSI, sDiv}, {arith::divUI, uDiv}, {arith::remUI, uRem}};
  for (auto &[from, to] : binaries)
    addRows(rules, from, [&to = to](Op op, Lowering &l, Type, Values x) {
      return l.create(to, {x[0], x[1], unlessNone(arith::overflowOf(op))});
    });
  // The remainder of the least integer by -1 is 0, but the instruction traps.
  addRows(rules, arith::remSI, [](Op op, Lowering &l, Type row, Values x) {
    std::optional<APInt> known = arith::matchInteger(op.operand(1));
    if (known && !known->isAllOnes())
      return l.create(sRem, {x[0], x[1]});
    return l.create(sRem, {x[0], l.create(select, {test(l, IntPredicate::Eq, x[1], -1), l.number(row, 1), x[1]})});
  });
  addPairs(rules, arith::addUIExtended, [](Lowering &l, Values x, bool carry) -> Value {
    Value sum = l.create(add, {x[0], x[1]});
    return carry ? l.create(iCmp, {IntPredicate::Ult, sum, x[0]}) : sum;
  });
  addPairs(rules, arith::mulSIExtended,
           [](Lowering &l, Values x, bool high) { return productPart(l, x[0], x[1], true, high); });
  addPairs(rules, arith::mulUIExtended,
           [](Lowering &l, Values x, bool high) { return productPart(l, x[0], x[1], false, high); });
  addRows(rules, arith::cmpI,
          [](Op op, Lowering &l, Type, Values x) { return l.create(iCmp, {arith::CmpI(op).predicate(), x[0], x[1]}); });
  for (const OpDef *def :
       std::initializer_list<const OpDef *>{&arith::extSI, &arith::extUI, &arith::truncI, &arith::indexCast,
                                            &arith::indexCastUI, &indexes::castS, &indexes::castU})
    addRows(rules, *def, [](Op op, Lowering &l, Type row, Values x) {
      return l.resize(x[0], row, op.is(arith::extSI, arith::indexCast, indexes::castS));
    });
  rules.table[math::iPowI] = [](Op op, Lowering &l) {
    auto power = [&](Type, Values lanes) { return integerPower(l, lanes[0], lanes[1]); };
    return l.canBranch() && l.finish(op, mapEachLane(l, op, power));
  };
  // The flag says that 0, or the least integer, does not give poison.
  const std::pair<const OpDef &, StringRef> flagged[] = {
      {math::absI, "llvm.abs"}, {math::ctlz, "llvm.ctlz"}, {math::cttz, "llvm.cttz"}};
  for (auto &[from, name] : flagged)
    addRows(rules, from, [name](Op, Lowering &l, Type row, Values x) {
      return l.intrinsic(name, {x[0], l.number(l.context().i1, 0)}, row);
    });
}

void addFloatRules(Rules &rules) {
  const std::pair<const OpDef &, const Def<FloatBinary> &> binaries[] = {
      {arith::addF, fAdd}, {arith::subF, fSub}, {arith::mulF, fMul}, {arith::divF, fDiv}, {arith::remF, fRem}};
  for (auto &[from, to] : binaries)
    addRows(rules, from, [&to = to](Op op, Lowering &l, Type, Values x) {
      return l.create(to, {x[0], x[1], unlessNone(arith::fastMathOf(op))});
    });
  addRows(rules, arith::negF, [](Op, Lowering &l, Type, Values x) { return l.create(fNeg, {x[0]}); });
  addRows(rules, arith::cmpF, [](Op op, Lowering &l, Type, Values x) {
    return l.create(fCmp, {arith::CmpF(op).predicate(), x[0], x[1], unlessNone(arith::fastMathOf(op))});
  });
  const std::pair<const OpDef &, const Def<Cast> &> casts[] = {{arith::extF, fpExt},    {arith::siToFP, siToFP},
                                                               {arith::uiToFP, uiToFP}, {arith::fpToSI, fpToSI},
                                                               {arith::fpToUI, fpToUI}, {arith::truncF, fpTrunc}};
  for (auto &[from, to] : casts)
    addRows(rules, from, [&to = to](Op, Lowering &l, Type row, Values x) { return cast(l, to, x[0], row); });
  rules.table[arith::truncF] = [nearest = rules.table[arith::truncF]](Op op, Lowering &l) {
    return (!op.attribute(arith::TruncF::roundingField) ||
            arith::TruncF(op).rounding() == arith::Rounding::NearestEven) &&
           nearest(op, l);
  };

  addRows(rules, math::rsqrt, [](Op op, Lowering &l, Type row, Values x) {
    FastMath flags = arith::fastMathOf(op);
    return l.create(fDiv, {l.number(row, 1), l.intrinsic("llvm.sqrt", x, row, flags), unlessNone(flags)});
  });
  addRows(rules, math::clampF, [](Op, Lowering &l, Type row, Values x) {
    return l.intrinsic("llvm.maximum", {l.intrinsic("llvm.minimum", {x[0], x[2]}, row), x[1]}, row);
  });
  const std::pair<const OpDef &, llvm::FPClassTest> classes[] = {{math::isNaN, llvm::fcNan},
                                                                 {math::isInf, llvm::fcInf},
                                                                 {math::isFinite, llvm::fcFinite},
                                                                 {math::isNormal, llvm::fcNormal}};
  for (auto &[from, bits] : classes)
    addRows(rules, from, [bits](Op, Lowering &l, Type row, Values x) {
      return l.intrinsic("llvm.is.fpclass", {x[0], l.number(l.context().i32, bits)}, row);
    });
  for (const OpDef *def : libmOps())
    rules.table[*def] = [](Op op, Lowering &l) {
      return !isEmulated(op) && l.finish(op, callLibm(l, op.opName(), op));
    };
  rules.table[math::sinCos] = [](Op op, Lowering &l) {
    return !isEmulated(op.operand(0)) && l.finish(op, ValueList{callLibm(l, "sin", op), callLibm(l, "cos", op)});
  };
}

void addComplexRules(Rules &rules) {
  auto part = [](Lowering &l, Op op, unsigned operand, int64_t index) {
    return l.member(l.lowered(op.operand(operand)), index);
  };
  rules.add(complex::constant, [](complex::Constant op, Lowering &l) { return l.finish(op, l.literal(op.value())); });
  rules.add(complex::create, [](Op op, Lowering &l) {
    return l.finish(op, l.aggregate(loweredType(op.result().type()), l.lowered(op.operands())));
  });
  rules.add(complex::re, [=](Op op, Lowering &l) { return l.finish(op, part(l, op, 0, 0)); });
  rules.add(complex::im, [=](Op op, Lowering &l) { return l.finish(op, part(l, op, 0, 1)); });
}

bool lowerConstant(Op op, Lowering &l) {
  Attr value = op.result().constant();
  return (value = isElements(value) ? toDense(value) : value) && l.finish(op, l.literal(value));
}

} // namespace

ArrayRef<const OpDef *> libmOps() {
  static const OpDef *const ops[] = {&math::cbrt,  &math::exp,   &math::exp2, &math::expM1, &math::log,   &math::log2,
                                     &math::log10, &math::log1p, &math::sin,  &math::cos,   &math::tan,   &math::asin,
                                     &math::acos,  &math::atan,  &math::sinh, &math::cosh,  &math::tanh,  &math::asinh,
                                     &math::acosh, &math::atanh, &math::erf,  &math::erfc,  &math::atan2, &math::powF};
  return ops;
}

std::string libmName(StringRef op, Type type) {
  op.consume_front("math.");
  return concat(op == "powf"   ? "pow"
                : op == "absf" ? "fabs"
                               : op,
                type.isF32()          ? "f"
                : type.isF64()        ? ""
                : type.width() == 128 ? "f128"
                                      : "l");
}

void addScalarRules(Rules &rules) {
  addIntegerRules(rules);
  addFloatRules(rules);
  addComplexRules(rules);
  const std::pair<const OpDef &, StringRef> intrinsics[] = {
      {arith::maxSI, "llvm.smax"},         {arith::maxUI, "llvm.umax"},         {arith::minSI, "llvm.smin"},
      {arith::minUI, "llvm.umin"},         {arith::maximumF, "llvm.maximum"},   {arith::minimumF, "llvm.minimum"},
      {arith::maxNumF, "llvm.maximumnum"}, {arith::minNumF, "llvm.minimumnum"}, {math::ctPop, "llvm.ctpop"},
      {math::absF, "llvm.fabs"},           {math::ceil, "llvm.ceil"},           {math::floor, "llvm.floor"},
      {math::round, "llvm.round"},         {math::roundEven, "llvm.roundeven"}, {math::trunc, "llvm.trunc"},
      {math::sqrt, "llvm.sqrt"},           {math::copySign, "llvm.copysign"},   {math::fma, "llvm.fma"}};
  for (auto &[from, name] : intrinsics)
    addRows(rules, from, [name](Op op, Lowering &l, Type row, Values x) {
      return l.intrinsic(name, x, row, arith::fastMathOf(op));
    });
  addRows(
      rules, arith::bitcast, [](Op, Lowering &l, Type row, Values x) { return cast(l, bitcast, x[0], row); }, false);
  addRows(
      rules, arith::select, [](Op, Lowering &l, Type, Values x) { return l.create(select, {x[0], x[1], x[2]}); },
      false);

  rules.add(arith::constant, lowerConstant);
  rules.add(indexes::constant, lowerConstant);
  rules.add(indexes::boolConstant, lowerConstant);
  rules.add(indexes::sizeOf, [](Op op, Lowering &l) { return l.finish(op, l.integer(64)); });
  for (const OpDef *def : OpDef::all())
    if (def->dialect() == "index" && !rules.table.lookup(*def) && def != &indexes::cmp)
      rules.table[*def] = Rules::Rule(rules.table.lookup(*indexes::arithEquivalent(*def)));
  addRows(rules, indexes::cmp, [](Op op, Lowering &l, Type, Values x) {
    return l.create(iCmp, {indexes::Cmp(op).predicate(), x[0], x[1]});
  });

  rules.add(ub::poison, [](Op op, Lowering &l) { return l.finish(op, l.poisonOf(loweredType(op.result().type()))); });
  rules.add(ub::unreachable, [](Op op, Lowering &l) {
    if (l.options().usesRuntime)
      l.create(cf::assert_, {l.number(l.context().i1, 0), StringAttr::get(l.context(), "this is unreachable")});
    l.create(unreachable);
    return l.finish(op);
  });
}

} // namespace shale::llvmir
