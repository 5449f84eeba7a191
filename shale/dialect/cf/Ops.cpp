// The cf dialect: syntax, rules and simplifications.
#include "shale/dialect/cf/Ops.h"

#include "shale/dialect/arith/Ops.h"
#include "shale/rewrite/Rewriter.h"
#include "shale/text/Parser.h"
#include "shale/text/Printer.h"

#include <llvm/ADT/SmallVectorExtras.h>

namespace shale::cf {
namespace {

void setCases(OpState &state, ArrayRef<APInt> values, ArrayRef<Jump> jumps) {
  SmallVector<int32_t> counts;
  state.add(Switch::defaultArgumentsField, jumps.front().arguments);
  state.successors.push_back(jumps.front().target);
  for (const Jump &jump : jumps.drop_front()) {
    state.add(Switch::caseArgumentsField, jump.arguments);
    state.successors.push_back(jump.target);
    counts.push_back(static_cast<int32_t>(jump.arguments.size()));
  }
  state.set(Switch::caseArgumentCountsField, DenseArrayAttr::ofI32(state.context, counts));
  if (values.empty())
    return;
  Type type = VectorType::get(Size(std::ssize(values)), state.get(Switch::flagField).front().type());
  state.set(Switch::caseValuesField, DenseAttr::fromBits(type, values));
}

void parseSwitch(Parser &parser, OpState &state) {
  OperandRef flag = parser.operand();
  parser.expect(":");
  Type type = parser.type<IntegerType>("an integer type");
  state.add(Switch::flagField, parser.resolve(flag, type));
  SmallVector<APInt> values;
  SmallVector<Jump> jumps;
  parser.expect(",", "[", "default");
  while (true) {
    parser.expect(":");
    Jump &jump = jumps.emplace_back();
    jump.target = parser.successor(jump.arguments);
    if (!parser.accept(","))
      break;
    Type wide = IntegerType::get(parser.context, std::max(type.width(), 64U));
    values.push_back(parser.attribute<IntegerAttr>("a case's number", wide).value().trunc(type.width()));
  }
  parser.expect("]");
  setCases(state, values, jumps);
  parser.attrDict(state);
}

void printSwitch(Switch op, Printer &printer) {
  printer << ' ' << op.flag() << " : " << op.flag().type() << ", [";
  for (auto [index, jump] : llvm::enumerate(jumpsOf(op))) {
    if (index == 0)
      printer.newline() << "  default: ";
    else
      (printer << ',').newline() << "  " << llvm::toString(op.caseValue(index - 1), 10, false) << ": ";
    printer.successor(jump.target, jump.arguments);
  }
  if (op.caseValues())
    printer.newline();
  (printer << ']').attrDict(op, {Switch::caseValuesField, Switch::caseArgumentCountsField});
}

void verifySwitch(Switch op) {
  ArrayRef<int32_t> counts = op.caseArgumentCounts().values<int32_t>();
  int64_t total = 0;
  for (int32_t count : counts) {
    op.require(count >= 0, "has a negative number of arguments for a case");
    total += count;
  }
  op.require(counts.size() == op.numCases() && total == std::ssize(op.caseArguments()), "has ", op.numCases(),
             " case targets and ", op.caseArguments().size(), " case arguments, but its segments are [", counts, "]");
  DenseAttr values = op.caseValues();
  op.require((values ? values.size() : 0) == op.numCases(), "needs one value for each of its ", op.numCases(),
             " case targets");
  if (values)
    op.require(values.type().element() == op.flag().type(), "switches on ", op.flag().type(), ", but its cases are ",
               values.type().element());
}

Uses switchForwarded(Switch op, unsigned successor) {
  if (successor == 0)
    return op.operandUses(Switch::defaultArgumentsField);
  Uses all = op.operandUses(Switch::caseArgumentsField);
  ArrayRef<int32_t> counts = op.caseArgumentCounts().values<int32_t>();
  return all.empty() ? all : all.slice(llvm::sum_of(counts.take_front(successor - 1)), counts[successor - 1]);
}

void setSwitchForwarded(Switch op, unsigned successor, Values values) {
  if (successor == 0)
    return op.setOperands(Switch::defaultArgumentsField, values);
  SmallVector<int32_t> counts(op.caseArgumentCounts().values<int32_t>());
  ValueList all = op.caseArguments().toList();
  auto *first = all.begin() + llvm::sum_of(ArrayRef(counts).take_front(successor - 1));
  all.insert(all.erase(first, first + counts[successor - 1]), values.begin(), values.end());
  counts[successor - 1] = static_cast<int32_t>(values.size());
  op.setOperands(Switch::caseArgumentsField, all);
  op.setAttribute(Switch::caseArgumentCountsField, DenseArrayAttr::ofI32(op.context(), counts));
}

FieldId argumentsField(unsigned successor) {
  return successor == 0 ? CondBranch::trueArgumentsField : CondBranch::falseArgumentsField;
}

void verifyWeights(CondBranch op) {
  ArrayRef<int32_t> weights = op.weights().values<int32_t>();
  if (weights.empty())
    return;
  op.require(weights.size() == 2, "needs a weight for each of its 2 successors, but has ", weights.size());
  op.require(weights[0] != 0 || weights[1] != 0, "needs a weight that is not zero");
}

bool replaceByJump(Op op, Rewriter &rewriter, const Jump &jump) {
  rewriter.create(br, {jump.target, jump.arguments});
  return rewriter.erase(op);
}

/// The branch that is all there is in `block`, if nothing else uses the block's arguments; otherwise null.
Branch onlyBranch(const Block *block) {
  Branch branch = block->hasOneOp() ? block->front().as(br) : Branch();
  for (Value argument : branch ? block->arguments() : Values())
    if (llvm::any_of(argument.users(), [&](Op user) { return user != branch; }))
      return {};
  return branch;
}

/// Where a jump with these arguments to the block of `onward` ends up.
Jump through(Branch onward, Values arguments) {
  Mapping mapping;
  mapping.map(onward.block()->arguments(), arguments);
  return {onward.target(), mapping.lookup(onward.arguments())};
}

/// Makes `jump` skip the blocks that only branch on, unless they form a cycle. Their own branches skip too, so that
/// the chain is followed only once.
bool skipEmptyBlocks(Jump &jump, Rewriter &rewriter) {
  llvm::SmallSetVector<Branch, 4> chain;
  for (Branch next = onlyBranch(jump.target); next; next = onlyBranch(next.target()))
    if (!chain.insert(next))
      return false;
  if (chain.empty())
    return false;
  for (size_t index = chain.size() - 1; index-- > 0;) {
    Jump direct = through(chain[index + 1], chain[index].arguments());
    chain[index].edges().front().set(direct.target);
    chain[index].setOperands(direct.arguments);
    rewriter.changed(chain[index]);
  }
  jump = through(chain.front(), jump.arguments);
  return true;
}

SmallVector<APInt> caseValuesOf(Switch op) {
  return llvm::map_to_vector(llvm::seq(op.numCases()), [&](unsigned index) { return op.caseValue(index); });
}

bool skipEmptyTargets(Op op, Rewriter &rewriter) {
  if (llvm::none_of(op.edges(), [](const Edge &edge) { return bool(onlyBranch(edge.target)); }))
    return false;
  SmallVector<Jump, 2> jumps = jumpsOf(op);
  if (llvm::count_if(jumps, [&](Jump &jump) { return skipEmptyBlocks(jump, rewriter); }) == 0)
    return false;
  if (op.is(br))
    return replaceByJump(op, rewriter, jumps[0]);
  if (CondBranch branch = op.as(condBr))
    rewriter.create(condBr, {branch.condition(), jumps[0].target, jumps[0].arguments, jumps[1].target,
                             jumps[1].arguments, branch.weights()});
  else
    buildSwitch(rewriter, op.operand(0), caseValuesOf(Switch(op)), jumps);
  return rewriter.erase(op);
}

bool mergeOnlySuccessor(Branch op, Rewriter &rewriter) {
  Block &block = *op.block(), &target = *op.target();
  ValueList arguments = op.arguments().toList();
  if (&target == &block || !target.onlyPredecessor() ||
      llvm::any_of(arguments, [&](Value value) { return value.block() == &target; }))
    return false;
  rewriter.erase(op);
  rewriter.inlineBlock(target, block, {}, arguments);
  return true;
}

bool takeConstantBranch(Op op, Rewriter &rewriter) {
  std::optional<APInt> selector = arith::matchInteger(op.operand(0));
  return selector && replaceByJump(op, rewriter, jumpsOf(op)[successorFor(op, *selector)]);
}

bool mergeEqualTargets(CondBranch op, Rewriter &rewriter) {
  if (op.trueTarget() != op.falseTarget())
    return false;
  if (!op.trueArguments().equals(op.falseArguments()) &&
      llvm::any_of(op.trueTarget()->predecessors(), [&](Edge &edge) { return edge.branch() != op; }))
    return false;
  Jump jump{op.trueTarget()};
  for (auto [a, b] : llvm::zip(op.trueArguments(), op.falseArguments()))
    jump.arguments.push_back(a == b ? a : rewriter.create(arith::select, {op.condition(), a, b}).result());
  return replaceByJump(op, rewriter, jump);
}

/// The only edge into the op's block, if it comes from the same kind of op on the same selector.
Edge *edgeOnSameSelector(Op op) {
  Edge *edge = op.block()->onlyPredecessor();
  return edge && edge->branch().is(op.def()) && edge->branch().operand(0) == op.operand(0) ? edge : nullptr;
}

bool repeatEarlierDecision(CondBranch op, Rewriter &rewriter) {
  Edge *edge = edgeOnSameSelector(op);
  return edge && replaceByJump(op, rewriter, jumpsOf(op)[edge->index()]);
}

bool propagateCondition(CondBranch op, Rewriter &rewriter) {
  Value condition = op.condition();
  if (condition.hasOneUse())
    return false;
  bool changed = false;
  for (Edge &edge : op.edges()) {
    if (!edge.target->onlyPredecessor() || edge.target == condition.block())
      continue;
    Value known;
    for (Op user : edge.target->ops())
      for (Use &use : user.operandUses())
        if (use.get() == condition) {
          known = known ? known : arith::boolean(rewriter, edge.index() == 0);
          changed = rewriter.setOperand(use, known);
        }
  }
  return changed;
}

bool avoidUnreachable(CondBranch op, Rewriter &rewriter) {
  for (Edge &edge : op.edges())
    if (edge.target->front().is(ub::unreachable))
      return replaceByJump(op, rewriter, jumpsOf(op)[1 - edge.index()]);
  return false;
}

bool dropCases(Switch op, Rewriter &rewriter, function_ref<bool(const APInt &, const Jump &)> shouldDrop) {
  SmallVector<Jump, 2> jumps = jumpsOf(op), kept{jumps.front()};
  SmallVector<APInt> values;
  DenseSet<APInt> seen; // Only the first case of a value is ever taken.
  bool drops = false;
  for (auto [value, jump] : llvm::zip(caseValuesOf(op), llvm::drop_begin(jumps))) {
    if (shouldDrop(value, jump)) {
      seen.insert(value);
      drops = true;
    } else if (!seen.contains(value)) {
      values.push_back(value);
      kept.push_back(jump);
    }
  }
  return drops && rewriter.replace(op, buildSwitch(rewriter, op.flag(), values, kept));
}

bool dropCasesLikeDefault(Switch op, Rewriter &rewriter) {
  Jump fallback{op.defaultTarget(), op.defaultArguments().toList()};
  if (op.numCases() == 0)
    return replaceByJump(op, rewriter, fallback);
  return dropCases(op, rewriter, [&](const APInt &, const Jump &jump) { return jump == fallback; });
}

bool useEarlierSwitch(Switch op, Rewriter &rewriter) {
  Edge *edge = edgeOnSameSelector(op);
  if (!edge)
    return false;
  SmallVector<APInt> earlier = caseValuesOf(Switch(edge->branch()));
  if (edge->index() != 0)
    return replaceByJump(op, rewriter, jumpsOf(op)[successorFor(op, earlier[edge->index() - 1])]);
  DenseSet<APInt> excluded(earlier.begin(), earlier.end());
  return dropCases(op, rewriter, [&](const APInt &value, const Jump &) { return excluded.contains(value); });
}

} // namespace

const Def<Assert> assert_({
    .name = "cf.assert",
    .syntax = "$condition `,` $message attr-dict",
    .effects = [](Op, AddEffect add) { add(Effect::Write, {}); },
    .simplify = {[](Assert op, Rewriter &rewriter) {
      return arith::is(op.condition(), arith::Special::One) && rewriter.erase(op);
    }},
});

const Def<Branch> br({
    .name = "cf.br",
    .traits = Pure | Terminator,
    .syntax = "$target (`(` $arguments^ `:` type($arguments) `)`)? attr-dict",
    .forwarded = [](Op op, unsigned) { return op.operandUses(); },
    .setForwarded = [](Op op, unsigned, Values values) { op.setOperands(values); },
    .simplify = {mergeOnlySuccessor, skipEmptyTargets},
});

const Def<CondBranch> condBr({
    .name = "cf.cond_br",
    .traits = Pure | Terminator,
    .syntax = "$condition (`weights` `(` $weights^ `)`)? `,` "
              "$trueTarget (`(` $trueArguments^ `:` type($trueArguments) `)`)? `,` "
              "$falseTarget (`(` $falseArguments^ `:` type($falseArguments) `)`)? attr-dict",
    .verify = verifyWeights,
    .forwarded = [](Op op, unsigned successor) { return op.operandUses(argumentsField(successor)); },
    .setForwarded = [](Op op, unsigned successor, Values values) { op.setOperands(argumentsField(successor), values); },
    .simplify = {takeConstantBranch, skipEmptyTargets, mergeEqualTargets, repeatEarlierDecision, propagateCondition,
                 avoidUnreachable},
});

const Def<Switch> switch_({
    .name = "cf.switch",
    .traits = Pure | Terminator,
    .parse = parseSwitch,
    .print = printSwitch,
    .verify = verifySwitch,
    .forwarded = switchForwarded,
    .setForwarded = setSwitchForwarded,
    .simplify = {dropCasesLikeDefault, takeConstantBranch, skipEmptyTargets, useEarlierSwitch},
});

SmallVector<Jump, 2> jumpsOf(Op branch) {
  SmallVector<Jump, 2> jumps;
  Switch cases = branch.as(switch_);
  Values rest = cases ? cases.caseArguments() : Values();
  for (Edge &edge : branch.edges()) {
    unsigned index = edge.index();
    bool isCase = cases && index != 0;
    Values arguments = isCase ? rest.takeFront(cases.caseArgumentCounts().values<int32_t>()[index - 1])
                              : branch.def().forwarded(branch, index);
    rest = rest.dropFront(isCase ? arguments.size() : 0);
    jumps.push_back({edge.target, arguments.toList()});
  }
  return jumps;
}

unsigned successorFor(Op branch, const APInt &selector) {
  if (Switch cases = branch.as(switch_))
    for (unsigned index : llvm::seq(cases.numCases()))
      if (cases.caseValue(index) == selector)
        return index + 1;
  return branch.is(condBr) && selector.isZero() ? 1 : 0;
}

Switch buildSwitch(Builder &builder, Value flag, ArrayRef<APInt> values, ArrayRef<Jump> jumps) {
  OpState state(builder.context(), switch_, builder.location);
  state.add(Switch::flagField, flag);
  setCases(state, values, jumps);
  return Switch(builder.create(state));
}

} // namespace shale::cf
