// The dialect's attributes and constants, and helpers that build and match arithmetic.
#include "shale/dialect/arith/Family.h"

namespace shale::arith {

const EnumCases intPredicates{{"eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"}};
const EnumCases floatPredicates{{"false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult",
                                 "ule", "une", "uno", "true"}};
const EnumCases roundings{{"to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"}};
const EnumCases atomicKinds{{"addf", "addi", "andi", "assign", "maximumf", "maxnumf", "maxs", "maxu", "minimumf",
                             "minnumf", "mins", "minu", "mulf", "muli", "ori", "xori"}};

namespace {

const EnumCases fastMathFlags{.names = {"reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"},
                              .isFlags = true,
                              .all = "fast",
                              .separator = ","};
const EnumCases overflowFlags{.names = {"nsw", "nuw"}, .isFlags = true};

bool isLiteral(Attr value) {
  return value.is<FloatAttr>() || isElements(value) ||
         (value.is<IntegerAttr>() && rule::isSignlessOrIndex(value.type()));
}

void verifyConstant(Constant op) {
  Attr value = op.value();
  op.require(isLiteral(value), "holds ", value, ", but takes only a signless integer, a float or a shaped constant");
  if (auto vector = value.type().as<VectorType>(); vector && vector.isScalable())
    op.require(bool(scalarOrSplat(value)), "can fill the scalable ", vector, " only with a splat");
}

void nameConstant(Constant op, NameValue name) {
  auto integer = op.value().as<IntegerAttr>();
  // Spelling a number takes quadratic time.
  constexpr unsigned mostSpelledBits = 4096;
  if (!integer || (integer.type().width() > mostSpelledBits && integer.value().getSignificantBits() > mostSpelledBits))
    return name(op, "cst");
  Type type = integer.type();
  if (type.isBool())
    return name(op, integer.unsignedValue() ? "true" : "false");
  llvm::SmallString<32> text("c");
  llvm::raw_svector_ostream out(text);
  if (type.width() <= 64)
    out << integer.signedValue();
  else
    out << integer.value();
  if (!type.isIndex())
    out << "_i" << type.width();
  name(op, text);
}

Attr scalarNumber(Type type, int64_t value) {
  if (auto complex = type.as<ComplexType>())
    return ArrayAttr::get(type.context(), {scalarNumber(complex.part(), value), scalarNumber(complex.part(), 0)});
  return type.isFloat() ? Attr(FloatAttr::get(type, double(value))) : IntegerAttr::get(type, value);
}

Op buildScalar(const Builder &builder, const OpDef &def, Values operands, Type result) {
  OpState state(builder.context(), def, builder.location);
  state.setOperands(operands);
  if (result)
    state.resultTypes.push_back(result);
  return state.create();
}

struct Combination {
  const OpDef *op;
  Special identity;
};

/// In the order of AtomicKind.
constexpr Combination combinations[] = {
    {&addF, Special::Zero},
    {&addI, Special::Zero},
    {&andI, Special::AllOnes},
    {nullptr, Special::None},
    {&maximumF, Special::NegativeInfinity},
    {&maxNumF, Special::NaN},
    {&maxSI, Special::SignedMin},
    {&maxUI, Special::Zero},
    {&minimumF, Special::Infinity},
    {&minNumF, Special::NaN},
    {&minSI, Special::SignedMax},
    {&minUI, Special::AllOnes},
    {&mulF, Special::One},
    {&mulI, Special::One},
    {&orI, Special::Zero},
    {&xOrI, Special::Zero},
};

} // namespace

const NodeDef fastMathAttr({.name = "#arith.fastmath", .cases = &fastMathFlags});
const NodeDef overflowAttr({.name = "#arith.overflow", .cases = &overflowFlags});

const Def<Constant> constant({.name = "arith.constant",
                              .traits = Pure | ConstantLike | SharedConstant,
                              .syntax = "attr-dict $value",
                              .nameValues = nameConstant,
                              .verify = verifyConstant,
                              .holds = [](Attr value, Type type) { return isLiteral(value) && value.type() == type; }});

Value apply(Builder &builder, const OpDef &def, Values operands, Type result) {
  return builder.insert(buildScalar(builder, def, operands, result)).result();
}

Value applyOrFold(Builder &builder, const OpDef &def, Values operands, Type result) {
  return builder.insertOrFold(buildScalar(builder, def, operands, result));
}

Attr numberAttr(Type type, int64_t value) { return splatLike(type, scalarNumber(type.element(), value)); }

Value number(Builder &builder, Type type, int64_t value) { return builder.constant(numberAttr(type, value), type); }

Value integer(Builder &builder, Type type, const APInt &value) {
  return builder.constant(splatLike(type, IntegerAttr::get(type.element(), value)));
}

Value real(Builder &builder, Type type, double value) {
  return builder.constant(splatLike(type, FloatAttr::get(type.element(), value)));
}

std::optional<APInt> matchInteger(Value value) {
  auto attr = scalarOrSplat(value.constant()).as<IntegerAttr>();
  return attr ? std::optional(attr.value()) : std::nullopt;
}

bool is(Value value, Special special) {
  Attr scalar = special == Special::None ? Attr() : scalarOrSplat(value.constant());
  if (auto attr = scalar.as<IntegerAttr>()) {
    APInt bits = attr.value();
    switch (bits.getBitWidth() == 0 && special != Special::Zero ? Special::None : special) {
    case Special::Zero: return bits.isZero();
    case Special::One: return bits.isOne();
    case Special::AllOnes: return bits.isAllOnes();
    case Special::SignedMin: return bits.isMinSignedValue();
    case Special::SignedMax: return bits.isMaxSignedValue();
    default: return false;
    }
  }
  if (auto attr = scalar.as<FloatAttr>()) {
    APFloat number = attr.value();
    switch (special) {
    case Special::Zero: return number.isPosZero();
    case Special::One: return number.isExactlyValue(1.0);
    case Special::NegativeZero: return number.isNegZero();
    case Special::Infinity: return number.isPosInfinity();
    case Special::NegativeInfinity: return number.isNegInfinity();
    case Special::NaN: return number.isNaN();
    default: return false;
    }
  }
  return false;
}

Value convert(Builder &builder, Value value, Type element, bool isUnsigned) {
  Type from = value.type().element(), to = element.element();
  if (from == to)
    return value;
  auto isNumber = [](Type type) { return type.isFloat() || rule::isSignlessOrIndex(type); };
  if (!isNumber(from) || !isNumber(to))
    return {};
  auto cast = [&](const OpDef &def) { return apply(builder, def, value, value.type().withElement(to)); };
  auto through = [&](Type step) { return convert(builder, convert(builder, value, step, isUnsigned), to, isUnsigned); };
  if (from.isIndex() || to.isIndex())
    return from.isFloat() || to.isFloat() ? through(builder.context().i64) : cast(isUnsigned ? indexCastUI : indexCast);
  if (from.isFloat() != to.isFloat())
    return from.isFloat() ? cast(isUnsigned ? fpToUI : fpToSI) : cast(isUnsigned ? uiToFP : siToFP);
  if (!from.isFloat())
    return from.width() > to.width() ? cast(truncI) : cast(isUnsigned ? extUI : extSI);
  if (from.width() == to.width())
    return through(builder.context().f32);
  return from.width() > to.width() ? cast(truncF) : cast(extF);
}

const OpDef *combiner(AtomicKind kind) { return combinations[size_t(kind)].op; }

std::optional<AtomicKind> atomicKindOf(const OpDef &combiner) {
  const Combination *found = llvm::find_if(combinations, [&](const Combination &row) { return row.op == &combiner; });
  return found == std::end(combinations) ? std::nullopt : std::optional(AtomicKind(found - combinations));
}

bool combines(AtomicKind kind, Type element) {
  const OpDef *op = combiner(kind);
  return !op || op->typeRule(op->fields.front()).accepts(element);
}

Attr identity(AtomicKind kind, Type type) {
  Type element = type.element();
  auto ofBits = [&](const APInt &bits) { return splatLike(type, scalarFromBits(element, bits)); };
  switch (Special special = combinations[size_t(kind)].identity) {
  case Special::None: return {};
  case Special::Zero: return numberAttr(type, 0);
  case Special::One: return numberAttr(type, 1);
  case Special::AllOnes: return numberAttr(type, -1);
  case Special::SignedMin: return ofBits(APInt::getSignedMinValue(element.width()));
  case Special::SignedMax: return ofBits(APInt::getSignedMaxValue(element.width()));
  default:
    const llvm::fltSemantics &format = element.cast<FloatType>().semantics();
    bool isNegative = kind == AtomicKind::MaximumF || kind == AtomicKind::MaxNumF;
    APFloat value = special == Special::NaN && APFloat::semanticsHasNaN(format) ? APFloat::getNaN(format, isNegative)
                    : APFloat::semanticsHasInf(format) ? APFloat::getInf(format, isNegative)
                                                       : APFloat::getLargest(format, isNegative);
    return ofBits(value.bitcastToAPInt());
  }
}

Value combine(Builder &builder, AtomicKind kind, Value lhs, Value rhs) {
  return kind == AtomicKind::Assign ? rhs : apply(builder, *combiner(kind), {lhs, rhs});
}

} // namespace shale::arith
