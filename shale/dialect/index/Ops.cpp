// The definitions of the index ops. Each means what an arith op does, but folds only to what holds at 32 bits too.
#include "shale/dialect/index/Ops.h"

#include "shale/dialect/arith/Family.h"

namespace shale::indexes {
namespace {

using arith::IntPredicate, arith::Row, arith::scalarOp;

constexpr unsigned narrowWidth = 32;

constexpr std::pair<const OpDef *, const OpDef *> equivalents[] = {
    {&add, &arith::addI},
    {&sub, &arith::subI},
    {&mul, &arith::mulI},
    {&divS, &arith::divSI},
    {&divU, &arith::divUI},
    {&ceilDivS, &arith::ceilDivSI},
    {&ceilDivU, &arith::ceilDivUI},
    {&floorDivS, &arith::floorDivSI},
    {&remS, &arith::remSI},
    {&remU, &arith::remUI},
    {&maxS, &arith::maxSI},
    {&maxU, &arith::maxUI},
    {&minS, &arith::minSI},
    {&minU, &arith::minUI},
    {&shl, &arith::shLI},
    {&shrS, &arith::shRSI},
    {&shrU, &arith::shRUI},
    {&and_, &arith::andI},
    {&or_, &arith::orI},
    {&xor_, &arith::xOrI},
    {&castS, &arith::indexCast},
    {&castU, &arith::indexCastUI},
    {&cmp, &arith::cmpI},
};

/// That definition may not be initialised yet, so its evaluator is found when called.
template <const auto &def> constexpr Evaluator like{.general = [](Lane &lane) { def.evaluator->general(lane); }};

bool holdsAtBothWidths(Op op) {
  Type narrow = op.context().i32;
  auto narrowed = [&](Attr value) {
    return value.type().isIndex() ? IntegerAttr::get(narrow, value.cast<IntegerAttr>().signedValue()) : value;
  };
  SmallVector<Attr, 2> wide = arith::evaluateOperands(op);
  if (wide.empty())
    return false;
  Attr expected = narrowed(wide[0]);
  SmallVector<Attr, 2> operands;
  Types types;
  for (Value operand : op.operands())
    types.push_back(operands.emplace_back(narrowed(operand.constant())).type());
  const Evaluator &evaluator = *op.def().evaluator;
  SmallVector<Attr, 2> result = evaluateConstants(evaluator, operands, types, expected.type(), evaluator.modifiers(op));
  // Any result will do for a quotient that overflows at 32 bits.
  return result.empty() ? op.operand(1).constantInt() == -1 : result[0] == expected;
}

/// (x op a) op b
bool mergeConstants(Binary op, Rewriter &rewriter) {
  Op inner = op.lhs().producer();
  if (!inner.is(op.def()) || !op.rhs().constant() || !inner.operand(1).constant())
    return false;
  Value merged = arith::applyOrFold(rewriter, op.def(), {inner.operand(1), op.rhs()});
  if (merged.constant())
    return rewriter.replace(op, arith::apply(rewriter, op.def(), {inner.operand(0), merged}));
  rewriter.erase(merged.producer());
  return false;
}

/// The answer for every value between `from` and `to`, if they agree.
std::optional<bool> compareRange(IntPredicate predicate, const APInt &from, const APInt &to, const APInt &other,
                                 bool isSigned) {
  bool isEquality = predicate <= IntPredicate::Ne;
  if (!isEquality && isSigned != (predicate < IntPredicate::Ult))
    return from.isNegative() == to.isNegative() ? compareRange(predicate, from, to, other, !isSigned) : std::nullopt;
  bool isInside = isSigned ? from.sle(other) && other.sle(to) : from.ule(other) && other.ule(to);
  bool answer = arith::compare(predicate, from, other);
  if (answer != arith::compare(predicate, to, other) || (isEquality && isInside && from != to))
    return std::nullopt;
  return answer;
}

/// A maximum or minimum with a constant, compared with a constant.
std::optional<bool> compareClamped(Cmp op, unsigned width) {
  Op clamp = op.lhs().producer();
  if (!clamp.is(maxS, maxU, minS, minU) || !op.rhs().constantInt() || !clamp.operand(1).constantInt())
    return std::nullopt;
  APInt limit = arith::matchInteger(clamp.operand(1))->trunc(width),
        other = arith::matchInteger(op.rhs())->trunc(width);
  bool isSigned = clamp.is(maxS, minS);
  APInt greatest = isSigned ? APInt::getSignedMaxValue(width) : APInt::getMaxValue(width);
  return clamp.is(maxS, maxU) ? compareRange(op.predicate(), limit, greatest, other, isSigned)
                              : compareRange(op.predicate(), ~greatest, limit, other, isSigned);
}

Folded foldComparison(Cmp op) {
  std::optional<bool> answer = compareClamped(op, 64);
  if (op.lhs() == op.rhs())
    answer = arith::compare(op.predicate(), APInt(), APInt());
  else if (answer != compareClamped(op, narrowWidth))
    return {};
  return answer ? IntegerAttr::getBool(op.context(), *answer) : Attr();
}

/// x - y == 0. An order with zero says nothing of x and y, since the difference may wrap.
bool compareWithoutSubtracting(Cmp op, Rewriter &rewriter) {
  for (unsigned side : {0, 1})
    if (Op difference = op.operand(side).producer(sub);
        difference && op.predicate() <= IntPredicate::Ne && op.operand(1 - side).constantInt() == 0)
      return rewriter.replace(op, cmp, {op.predicate(), difference.operand(side), difference.operand(1 - side)});
  return false;
}

OpSpec indexOp(Row row, OpSpec spec) {
  row.foldsConstants = row.foldsConstants ? row.foldsConstants : holdsAtBothWidths;
  row.foldsPoison = false;
  return scalarOp(std::move(row), std::move(spec));
}

/// What `x op unit` and `x * 0` fold to. Constants that the dialect computes are its own, so this leaves two to it.
Folded foldIdentities(Binary op) {
  std::optional<int64_t> number = op.lhs().constant() ? std::nullopt : op.rhs().constantInt();
  if (op.is(mul) && number == 0)
    return op.rhs().constant();
  return (op.is(add, sub) && number == 0) || (op.is(mul) && number == 1) ? op.lhs() : Value();
}

OpSpec binary(StringRef name, Trait traits, Evaluator evaluate) {
  Row row{.name = name, .traits = traits, .evaluate = evaluate, .identities = foldIdentities};
  if (traits & Commutative)
    row.simplify = {mergeConstants};
  return indexOp(std::move(row), {.syntax = "$lhs `,` $rhs attr-dict"});
}

OpSpec cast(StringRef name, Evaluator evaluate) {
  constexpr TypeRule IntegerOrIndex{"an integer or index", [](Type type) { return type.isIntOrIndex(); }};
  auto verify = [](arith::Cast op) {
    op.require(op.input().type().isIndex() != op.result().type().isIndex(),
               "casts between index and an integer, but is given ", op.input().type(), " and ", op.result().type());
  };
  // The dialect has constants of these two types only.
  auto givesOwnConstant = [](Op op) { return op.result().type().isIndex() || op.result().type().isBool(); };
  return indexOp({.name = name, .evaluate = evaluate, .foldsConstants = givesOwnConstant},
                 {.traits = Pure,
                  .syntax = "$input attr-dict `:` type($input) `to` type($result)",
                  .rules = {{"input", IntegerOrIndex}, {"result", IntegerOrIndex}},
                  .verify = verify});
}

} // namespace

const OpDef *arithEquivalent(const OpDef &def) {
  const auto *found = llvm::find_if(equivalents, [&](auto pair) { return pair.first == &def; });
  return found == std::end(equivalents) ? nullptr : found->second;
}

const NodeDef predicateAttr({.name = "#index.cmp_predicate", .cases = &arith::intPredicates, .bareCases = true});

const Def<Constant>
    constant({.name = "index.constant",
              .traits = Pure | ConstantLike,
              .syntax = "attr-dict $value",
              .nameValues = [](Constant op, NameValue name) { name(op, concat("idx", op.value())); },
              .holds = [](Attr value, Type type) { return value.is<IntegerAttr>() && type.isIndex(); }});

const Def<BoolConstant>
    boolConstant({.name = "index.bool.constant",
                  .traits = Pure | ConstantLike,
                  .syntax = "attr-dict $value",
                  .nameValues = [](BoolConstant op, NameValue name) { name(op, op.value() ? "true" : "false"); },
                  .holds = [](Attr value, Type type) { return value.is<IntegerAttr>() && type.isBool(); }});

const Def<Binary> add(binary("index.add", Pure | Commutative, like<arith::addI>));
const Def<Binary> sub(binary("index.sub", Pure, like<arith::subI>));
const Def<Binary> mul(binary("index.mul", Pure | Commutative, like<arith::mulI>));
const Def<Binary> divS(binary("index.divs", KnownEffects, like<arith::divSI>));
const Def<Binary> divU(binary("index.divu", KnownEffects, like<arith::divUI>));
const Def<Binary> ceilDivS(binary("index.ceildivs", KnownEffects, like<arith::ceilDivSI>));
const Def<Binary> ceilDivU(binary("index.ceildivu", KnownEffects, like<arith::ceilDivUI>));
const Def<Binary> floorDivS(binary("index.floordivs", KnownEffects, like<arith::floorDivSI>));
const Def<Binary> remS(binary("index.rems", KnownEffects, like<arith::remSI>));
const Def<Binary> remU(binary("index.remu", KnownEffects, like<arith::remUI>));
const Def<Binary> maxS(binary("index.maxs", Pure | Commutative, like<arith::maxSI>));
const Def<Binary> maxU(binary("index.maxu", Pure | Commutative, like<arith::maxUI>));
const Def<Binary> minS(binary("index.mins", Pure | Commutative, like<arith::minSI>));
const Def<Binary> minU(binary("index.minu", Pure | Commutative, like<arith::minUI>));
const Def<Binary> shl(binary("index.shl", Pure, like<arith::shLI>));
const Def<Binary> shrS(binary("index.shrs", Pure, like<arith::shRSI>));
const Def<Binary> shrU(binary("index.shru", Pure, like<arith::shRUI>));
const Def<Binary> and_(binary("index.and", Pure | Commutative, like<arith::andI>));
const Def<Binary> or_(binary("index.or", Pure | Commutative, like<arith::orI>));
const Def<Binary> xor_(binary("index.xor", Pure | Commutative, like<arith::xOrI>));

const Def<arith::Cast> castS(cast("index.casts", like<arith::indexCast>));
const Def<arith::Cast> castU(cast("index.castu", like<arith::indexCastUI>));

const Def<Cmp> cmp(indexOp({.name = "index.cmp",
                            .evaluate = like<arith::cmpI>,
                            .identities = foldComparison,
                            .simplify = {compareWithoutSubtracting}},
                           {.traits = Pure, .syntax = "$predicate `(` $lhs `,` $rhs `)` attr-dict"}));

const Def<SizeOf> sizeOf({.name = "index.sizeof", .traits = Pure, .syntax = "attr-dict"});

} // namespace shale::indexes
