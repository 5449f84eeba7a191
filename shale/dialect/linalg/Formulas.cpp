// The scalar bodies of the named ops. One piece of code both checks a formula's types and builds it.
#include "shale/dialect/complex/Ops.h"
#include "shale/dialect/linalg/Family.h"
#include "shale/dialect/math/Ops.h"

namespace shale::linalg {
namespace {

/// The op behind a function, for each kind of element; null where there is none.
struct Implementation {
  const OpDef *onFloats, *onIntegers = nullptr, *onBools = onIntegers, *onComplex = nullptr;
};

// In the order of Function, up to Select.
constexpr Implementation implementations[] = {
    {&math::exp},
    {&math::log},
    {&math::absF},
    {&math::ceil},
    {&math::floor},
    {&arith::negF},
    {&arith::divF},
    {&math::round},
    {&math::sqrt},
    {&math::rsqrt},
    {&arith::mulF},
    {&math::tanh},
    {&math::erf},
    {&arith::addF, &arith::addI, &arith::orI, &complex::add},
    {&arith::subF, &arith::subI, nullptr, &complex::sub},
    {&arith::mulF, &arith::mulI, &arith::andI, &complex::mul},
    {&arith::divF, &arith::divSI, nullptr, &complex::div},
    {nullptr, &arith::divUI, nullptr},
    {&arith::maximumF, &arith::maxSI},
    {&arith::minimumF, &arith::minSI},
    {nullptr, &arith::maxUI},
    {nullptr, &arith::minUI},
    {&math::powF},
};

Function functionOf(Structured op) { return op.is(elementwise) ? Pointwise(op).function() : Family::of(op).function; }

/// A scalar in a formula. It has a value only while the body is being built.
struct Term {
  Type type;
  Value value;
};

class FormulaWriter {
public:
  /// Without a builder, it only checks.
  FormulaWriter(Structured op, Builder *builder) : op(op), builder(builder) {}

  Term write();
  bool hasConstants = false;

private:
  Term argument(unsigned index) const {
    return {elementInBody(op.operand(index).type()), builder ? op.entryBlock().argument(index) : Value()};
  }
  Term emit(const OpDef &def, std::initializer_list<Term> operands, Type type);
  Term constant(Attr value);
  Term convert(Term term, Type type, bool isUnsigned = false);
  Term apply(Function function, Term x, Term y = {});
  Term random();

  Structured op;
  Builder *builder;
};

Term FormulaWriter::emit(const OpDef &def, std::initializer_list<Term> operands, Type type) {
  if (!builder)
    return {type};
  ValueList values;
  for (Term operand : operands)
    values.push_back(operand.value);
  return {type, arith::apply(*builder, def, values, type)};
}

Term FormulaWriter::constant(Attr value) {
  hasConstants = true;
  return {value.type(), builder ? builder->create(arith::constant, {value}).result() : Value()};
}

Term FormulaWriter::convert(Term term, Type type, bool isUnsigned) {
  Type from = term.type;
  if (from == type)
    return term;
  auto isNumber = [](Type number) { return number.isSignless() || number.isFloat(); };
  if (complex::FloatComplex.accepts(type) && (isNumber(from) || complex::FloatComplex.accepts(from))) {
    Type part = type.cast<ComplexType>().part();
    if (!from.isComplex())
      return emit(complex::create, {convert(term, part, isUnsigned), constant(zeroOf(part))}, type);
    Term real = emit(complex::re, {term}, from.child<Type>(0)), imaginary = emit(complex::im, {term}, real.type);
    return emit(complex::create, {convert(real, part), convert(imaginary, part)}, type);
  }
  if (from.isIndex() && type.isSignless())
    return emit(arith::indexCast, {term}, type);
  bool isPossible =
      isNumber(from) && isNumber(type) && (from.isFloat() != type.isFloat() || from.width() != type.width());
  op.require(isPossible, "cannot convert elements of type ", from, " to ", type);
  return {type, builder ? arith::convert(*builder, term.value, type, isUnsigned) : Value()};
}

Term FormulaWriter::apply(Function function, Term x, Term y) {
  Type type = x.type;
  op.require(!y.type || y.type == type, "combines elements of type ", type, " with ones of type ", y.type);
  const Implementation &choices = implementations[unsigned(function)];
  const OpDef *def = type.isFloat()                        ? choices.onFloats
                     : type.isBool()                       ? choices.onBools
                     : type.isSignless()                   ? choices.onIntegers
                     : complex::FloatComplex.accepts(type) ? choices.onComplex
                                                           : nullptr;
  op.require(def, "cannot apply '", functionAttr.cases->names[unsigned(function)], "' to elements of type ", type);
  if (function == Function::Reciprocal)
    return emit(*def, {constant(FloatAttr::get(type, 1.0)), x}, type);
  if (function == Function::Square)
    return emit(*def, {x, x}, type);
  return y.type ? emit(*def, {x, y}, type) : emit(*def, {x}, type);
}

/// Two rounds of a linear congruential generator, one for each index.
Term FormulaWriter::random() {
  // The op's definition fixes these: the generator of C's `rand`, and 2^-32 to eight digits.
  constexpr int64_t multiplier = 1103515245, increment = 12345;
  constexpr double toUnitRange = 2.3283064e-10;
  Context &context = op.context();
  auto integer = [&](int64_t value, Type type) {
    return convert(constant(IntegerAttr::get(context.i64, value)), type);
  };
  auto counter = [&](int64_t loop) {
    return convert({context.index, builder ? builder->create(index, {loop}).result() : Value()}, context.i32);
  };
  auto round = [&](Term position, Term state) {
    Term sum = apply(Function::Add, position, state);
    Term product = apply(Function::Mul, sum, integer(multiplier, context.i32));
    return apply(Function::Add, product, integer(increment, context.i32));
  };
  Term least = argument(0), greatest = argument(1), seed = argument(2);
  Term offset = integer(std::numeric_limits<int32_t>::max(), context.f64);
  Term column = counter(1), row = counter(0);
  Term hash = apply(Function::Add, offset, convert(round(column, round(row, seed)), context.f64));
  Term range = apply(Function::Sub, greatest, least);
  Term scale = apply(Function::Mul, range, constant(FloatAttr::get(context.f64, toUnitRange)));
  return convert(apply(Function::Add, apply(Function::Mul, hash, scale), least), argument(3).type);
}

Term FormulaWriter::write() {
  Function function = functionOf(op);
  Term init = argument(op.numOperands() - 1);
  bool isUnsigned = op.is(copy) ? Copy(op).cast() == Cast::Unsigned
                    : op.as<Contraction>() || op.is(contract)
                        ? Contraction(op).cast() == Cast::Unsigned
                        : function == Function::MaxUnsigned || function == Function::MinUnsigned;
  auto input = [&](unsigned index) { return convert(argument(index), init.type, isUnsigned); };
  auto centred = [&](unsigned index) {
    Term value = input(index);
    return apply(Function::Sub, value, input(index + 2));
  };
  auto multiplyAdd = [&](auto factor) {
    Term lhs = factor(0);
    return apply(Function::Add, init, apply(Function::Mul, lhs, factor(1)));
  };
  switch (Family::of(op).formula) {
  case Formula::Given:
  case Formula::Forward: return argument(0);
  case Formula::Convert: return input(0);
  case Formula::Apply:
    if (function != Function::Select)
      return apply(function, argument(0), function < Function::Add ? Term() : argument(1));
    op.require(argument(0).type.isBool(), "needs conditions of type i1, but has ", argument(0).type);
    op.require(argument(1).type == argument(2).type, "chooses between ", argument(1).type, " and ", argument(2).type);
    return emit(arith::select, {argument(0), argument(1), argument(2)}, argument(1).type);
  case Formula::MultiplyAdd: return multiplyAdd(input);
  case Formula::QuantizedMultiplyAdd: return multiplyAdd(centred);
  case Formula::Pool: return apply(function, init, input(0));
  case Formula::Random: return random();
  }
  llvm_unreachable("every formula is handled");
}

} // namespace

unsigned arityOf(Structured op) {
  switch (Family::of(op).formula) {
  case Formula::Apply: return functionOf(op) < Function::Add ? 1 : functionOf(op) < Function::Select ? 2 : 3;
  case Formula::MultiplyAdd:
  case Formula::Pool: return 2;
  case Formula::Random: return 3;
  case Formula::QuantizedMultiplyAdd: return 4;
  default: return 1;
  }
}

void verifyFormula(Structured op) {
  if (op.numInputs() != arityOf(op) || op.numInits() != 1)
    op.fail("takes ", counted(arityOf(op), "input"), " and 1 init, but has ", op.numInputs(), " and ", op.numInits());
  verifyDestinations(op, op.inits());
  if (!op.region().empty())
    return;
  FormulaWriter checker(op, nullptr);
  Type computed = checker.write().type, wanted = op.inits().front().type().element();
  op.require(computed == wanted, "computes elements of type ", computed, " for an init of ", wanted);
  // Passes hoist constants out of the body, where they show.
  if (checker.hasConstants)
    buildFormula(op);
}

void buildFormula(Structured op) {
  Block &block = op.region().addBlock();
  for (Value operand : op.operands())
    block.addArgument(elementInBody(operand.type()), op.location());
  Builder builder = Builder(op).atEnd(block);
  builder.create(yield, {FormulaWriter(op, &builder).write().value});
}

} // namespace shale::linalg
