// Drives the lowering: applies the rules, tracks what stands for each value, and removes the originals.
#include "shale/dialect/llvm/Lowering.h"

#include "shale/dialect/builtin/Ops.h"
#include "shale/dialect/func/Ops.h"

#include <llvm/Support/SaveAndRestore.h>

namespace shale::llvmir {
namespace {

const Rules &allRules() {
  static const Rules rules = [] {
    Rules all;
    for (auto addRules : {addScalarRules, addControlRules, addAllocationRules, addViewRules, addAccessRules,
                          addVectorRules, addVectorMemoryRules})
      addRules(all);
    return all;
  }();
  return rules;
}

bool canLower(Values values) {
  return llvm::all_of(values, [](Value value) { return bool(loweredType(value.type())); });
}

/// The ops inside `scope`, in order, without those inside other isolated ops.
std::vector<Op> opsOf(Op scope) {
  std::vector<Op> ops;
  scope.walkPreorder([&](Op op) {
    if (op == scope)
      return Walk::Continue;
    ops.push_back(op);
    return op.has(IsolatedFromAbove) ? Walk::SkipRegions : Walk::Continue;
  });
  return ops;
}

/// Peels off the functions that call only functions already peeled off, and returns the rest.
DenseSet<StringAttr> findRecursive(Op table) {
  DenseMap<StringAttr, unsigned> callsLeft;
  DenseMap<StringAttr, SmallVector<StringAttr, 2>> callers;
  std::vector<StringAttr> peeled;
  for (Op function : table.entryBlock().ops()) {
    if (!function.is(func::func))
      continue;
    StringAttr name = symbolName(function);
    function.walk([&](Op op) {
      if (auto call = op.as(func::call)) {
        ++callsLeft[name];
        callers[call.callee().leaf()].push_back(name);
      }
    });
    if (!callsLeft.contains(name))
      peeled.push_back(name);
  }
  for (size_t i = 0; i < peeled.size(); ++i)
    for (StringAttr caller : callers[peeled[i]])
      if (--callsLeft[caller] == 0) {
        callsLeft.erase(caller);
        peeled.push_back(caller);
      }
  return {llvm::from_range, llvm::make_first_range(callsLeft)};
}

/// The values that a chain of casts started from, if they have these types.
std::optional<Values> beforeCasts(Values values, ArrayRef<Type> types) {
  // In a graph region, casts may form a cycle.
  llvm::SmallDenseSet<Op> seen;
  while (!llvm::equal(values.types(), types)) {
    Op cast = values.empty() ? Op() : values.front().producer(builtin::unrealizedCast);
    if (!cast || !cast.results().equals(values) || !seen.insert(cast).second)
      return std::nullopt;
    values = cast.operands();
  }
  return values;
}

} // namespace

void reconcileCasts(Op root) {
  std::vector<Op> casts;
  root.walk([&](Op op) {
    if (op.is(builtin::unrealizedCast))
      casts.push_back(op);
  });
  Rewriter rewriter(root.context());
  for (Op cast : casts)
    if (auto sources = beforeCasts(cast.operands(), cast.results().types()); sources && !sources->equals(cast))
      rewriter.replaceUses(cast, sources->toList());
  while (!casts.empty()) {
    Op cast = casts.back();
    casts.pop_back();
    if (cast.isErased() || cast.isUsed())
      continue;
    for (Value operand : cast.operands())
      if (Op earlier = operand.producer(builtin::unrealizedCast))
        casts.push_back(earlier);
    cast.erase();
  }
}

void lower(Op root, const LoweringOptions &options) {
  Op table = root.has(SymbolTable) ? root : root.enclosing(SymbolTable);
  if (!table)
    root.fail("must be inside a module to be lowered");
  ModuleState module{table, options};
  if (options.usesRuntime)
    module.recursive = findRecursive(table);
  Lowering lowering(module, root);
  lowering.lowerBody();
  lowering.finish();
}

void requireModestVectors(Op op) {
  // LLVM counts the operands of a node, and so the lanes of a row, in 16 bits.
  constexpr int64_t mostLanes = 1 << 18, longestRow = 1 << 15;
  for (Values values : {op.operands(), op.results()})
    for (Value value : values)
      if (auto type = value.type().as<VectorType>();
          type && type.rank() > 0 && (type.lanes() > mostLanes || type.lengths().back() > longestRow))
        fail(op.location(), "this needs a ", type, " in registers, but such a vector has at most ", mostLanes,
             " lanes, and ", longestRow, " in a row");
}

std::string placeOf(Context &context, Location location) {
  std::optional<SourcePosition> position = context.position(location);
  return position ? concat(position->file, ":", position->line, ":", position->column) : "";
}

Lowering::Lowering(ModuleState &module, Op scope)
    : Rewriter(scope.context(), scope.location()), module(module), scope(scope), i64(context().i64),
      pointer(pointerType(context())) {
  listener = this;
}

const LoweringOptions &Lowering::options() const { return module.options; }

void Lowering::lowerBody() { lowerAll(opsOf(scope), false); }

bool Lowering::isWanted(Op op) const {
  ArrayRef<StringRef> only = options().only;
  return only.empty() || llvm::is_contained(only, op.def().dialect()) || llvm::is_contained(only, op.opName());
}

void Lowering::lowerAll(ArrayRef<Op> ops, bool areMade) {
  for (Op op : ops) {
    if (op.isErased())
      continue;
    hasCasts |= op.is(builtin::unrealizedCast);
    if (((areMade && options().expansions) || isWanted(op)) &&
        locatingErrors(op.location(), [&] { return lowerOne(op); })) {
      if (!pending.empty())
        lowerAll(std::exchange(pending, {}), true);
    } else if (op.has(SymbolTable)) {
      lower(op, options());
    } else if (op.has(IsolatedFromAbove)) {
      Lowering inner(module, op);
      inner.lowerBody();
      inner.finish();
    }
  }
}

bool Lowering::lowerOne(Op op) {
  startAt(op);
  if (!canLower(op.operands()) || !canLower(op.results()))
    return false;
  requireModestVectors(op);
  if (const PatternSet *expansions = options().expansions)
    for (const PatternSet::Function &pattern : expansions->lookup(op.def()))
      if (pattern(op, *this))
        return true;
  const Rules::Rule &rule = allRules().table.lookup(op.def());
  return rule && rule(op, *this);
}

void Lowering::inserted(Op op) {
  if (op.def().dialect() == "llvm")
    return made.push_back(op);
  // What is put into an op's regions later is announced by itself.
  op.walkPreorder([&](Op inner) { return pending.push_back(inner), Walk::Continue; });
}

Value Lowering::lowered(Value value) {
  while (Value next = replacements[value].value)
    value = next;
  if (const auto &parts = replacements[value].descriptor)
    return pack(*parts);
  Type type = loweredType(value.type());
  if (!type)
    fail(location, "a value of type ", value.type(), " cannot be lowered");
  if (type == value.type())
    return value;
  if (std::optional<Values> source = beforeCasts(value, type))
    return lowered(source->front());
  hasCasts = true;
  return create(builtin::unrealizedCast, {value, {type}});
}

ValueList Lowering::lowered(Values values) {
  return llvm::map_to_vector<6>(values, [&](Value value) { return lowered(value); });
}

Mixed Lowering::loweredIndex(Mixed index) {
  if (std::optional<int64_t> known = index.known())
    return *known;
  Value value = lowered(index.value());
  auto number = value.producer(llvmir::constant);
  return number ? Mixed(number.value().cast<IntegerAttr>().signedValue()) : value;
}

Descriptor Lowering::descriptor(Value memref) {
  Replacement &known = replacements[memref];
  if (!known.descriptor) {
    // Take it apart where it is defined, so that the parts serve every user.
    llvm::SaveAndRestore<Builder> restore(*this);
    moveAfterDefinition(known.value ? known.value : memref);
    known.descriptor = std::make_unique<Descriptor>(unpack(lowered(memref), memref.type().cast<MemRefType>()));
  }
  return *known.descriptor;
}

void Lowering::map(Value from, Value to) {
  if (to.type() == from.type() && loweredType(to.type()) != to.type())
    return from.replaceUsesWith(to);
  replacements[from] = {to};
}

void Lowering::map(Value memref, Descriptor parts) {
  auto type = memref.type().cast<MemRefType>();
  StridedLayout layout = *type.strided();
  auto refine = [](Mixed &part, Size known) { part = known.isStatic() ? Mixed(known.value()) : part; };
  refine(parts.offset, layout.offset);
  for (unsigned dimension : llvm::seq(type.rank())) {
    refine(parts.sizes[dimension], type.size(dimension));
    refine(parts.strides[dimension], layout.strides[dimension]);
  }
  replacements[memref] = {{}, std::make_unique<Descriptor>(std::move(parts))};
}

bool Lowering::finish(Op op, Values results) {
  for (auto [from, to] : llvm::zip(op.results(), results))
    map(from, to);
  finished.push_back(op);
  return true;
}

bool Lowering::finish(Op op, const Descriptor &result) {
  map(op.result(), result);
  return finish(op);
}

void Lowering::replaceSymbol(Op op, Op made) {
  moveAfter(op);
  op.erase();
  block()->insert(made, position());
}

void Lowering::retireArguments(Block &block, unsigned count) { retiredArguments.try_emplace(&block, count); }

Values Lowering::lowerArguments(Block &block) {
  if (!retiredArguments.contains(&block)) {
    ValueList originals = block.arguments().toList();
    if (llvm::all_of(originals, [](Value argument) { return isValueType(argument.type()); }))
      return block.arguments();
    for (Value original : originals)
      map(original, block.addArgument(loweredType(original.type()), original.location()));
    retireArguments(block, originals.size());
  }
  return block.arguments().dropFront(retiredArguments[&block]);
}

/// Gives the remaining users of a lowered value what stands for it, cast back if need be.
void Lowering::detachUses(Value original) {
  for (Use &use : original.uses()) {
    startAt(use.user());
    Value value = lowered(original);
    if (value.type() != original.type()) {
      hasCasts = true;
      value = create(builtin::unrealizedCast, {value, {original.type()}});
    }
    use.set(value);
  }
}

void Lowering::finish() {
  for (Op op : llvm::reverse(finished)) {
    if (op.isErased())
      continue;
    for (Value result : op.results())
      detachUses(result);
    op.erase();
  }
  for (auto [block, count] : retiredArguments) {
    for (Value argument : block->arguments().takeFront(count))
      detachUses(argument);
    block->eraseArguments([count](unsigned index) { return index < count; });
  }
  if (hasCasts)
    reconcileCasts(scope);
  for (Op op : llvm::reverse(made))
    if (!op.isErased() && op.numResults() && isDead(op))
      op.erase();
}

} // namespace shale::llvmir
