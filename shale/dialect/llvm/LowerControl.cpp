// Lowers functions, calls, branches and assertions, with MLIR's calling conventions.
#include "shale/dialect/check/Ops.h"
#include "shale/dialect/func/Ops.h"
#include "shale/dialect/llvm/Lowering.h"

namespace shale::llvmir {
namespace {

using arith::IntPredicate;

/// Visits the position of each member of a memref's descriptor, in the order in which they are passed. A compact
/// function is passed only what the type leaves open, and cannot free its arguments.
void visitPassedParts(Type type, bool isCompact, function_ref<void(ArrayRef<int64_t>)> visit) {
  if (!type.isMemRef())
    return visit({});
  if (!isCompact || !type.isRanked())
    visit(0);
  visit(1);
  if (!type.isRanked())
    return;
  auto memref = type.cast<MemRefType>();
  StridedLayout layout = *memref.strided();
  if (!isCompact || layout.offset.isDynamic())
    visit(2);
  for (int64_t dimension : llvm::seq(type.rank()))
    if (!isCompact || type.size(dimension).isDynamic())
      visit({3, dimension});
  for (int64_t dimension : llvm::seq(type.rank()))
    if (!isCompact || (memref.layout() && layout.strides[dimension].isDynamic()))
      visit({4, dimension});
}

bool isCompact(Op function) { return function && (function.findAttr(kernelAttr) || function.findAttr(taskAttr)); }

/// Several results are one struct.
Types packedResults(Context &context, ArrayRef<Type> results) {
  Types types = llvm::map_to_vector<4>(results, loweredType);
  return types.size() > 1 ? Types{structType(context, types)} : types;
}

FunctionType loweredSignature(FunctionType type, bool compact) {
  Types inputs;
  for (Type input : type.inputs())
    visitPassedParts(input, compact,
                     [&](auto position) { inputs.push_back(memberType(loweredType(input), position)); });
  return FunctionType::get(type.context(), inputs, packedResults(type.context(), type.results()));
}

/// The arguments of a call, from lowered values of these original types.
ValueList flatten(Lowering &l, Values values, ArrayRef<Type> types, bool compact = false) {
  ValueList flat;
  for (auto [value, type] : llvm::zip(values, types))
    visitPassedParts(type, compact, [&](auto position) { flat.push_back(l.member(value, position)); });
  return flat;
}

ValueList unflatten(Lowering &l, Values flat, ArrayRef<Type> types, bool compact = false) {
  ValueList values;
  auto next = flat.begin();
  for (Type type : types) {
    Value value = compact ? l.zeroOf(loweredType(type)) : l.poisonOf(loweredType(type));
    visitPassedParts(type, compact, [&](auto position) { value = l.withMember(value, position, *next++); });
    // A descriptor that is passed on whole needs the parts that the type stands for too.
    if (auto memref = type.as<MemRefType>(); memref && compact)
      value = l.pack(l.unpack(value, memref));
    values.push_back(value);
  }
  return values;
}

Op callFunction(Lowering &l, Func callee, Values arguments) {
  return l.create(call, {SymbolRefAttr::get(callee.name()), arguments, functionType(callee).results()});
}

ValueList unpackResults(Lowering &l, Op call, size_t count) {
  if (count <= 1)
    return call.results().toList();
  return llvm::map_to_vector<6>(llvm::seq<int64_t>(count), [&](int64_t index) { return l.member(call, index); });
}

/// An unranked memref points to a descriptor on the stack, so one that is returned travels on the heap.
Value moveDescriptor(Lowering &l, Value unranked, bool toHeap) {
  Value from = l.member(unranked, 1), bytes = l.descriptorBytes(l.member(unranked, 0));
  Value to = toHeap ? l.callExternal("malloc", bytes, l.pointer)
                    : l.create(alloca_, {bytes, TypeAttr::get(l.context().i8), 8, l.pointer});
  l.intrinsic("llvm.memcpy", {to, from, bytes, l.number(l.context().i1, 0)});
  if (!toHeap)
    l.callExternal("free", from);
  return l.withMember(unranked, 1, to);
}

Func declareFunction(Builder &builder, StringRef name, ArrayRef<Type> inputs, ArrayRef<Type> results) {
  Context &context = builder.context();
  return builder.create(
      func, {StringAttr::get(context, name), {}, TypeAttr::get(FunctionType::get(context, inputs, results))});
}

/// `body` gets the arguments, and returns what the function does.
void defineFunction(ModuleState &module, Func function, function_ref<ValueList(Lowering &, Values)> body) {
  Block &block = function.body().addBlock(functionType(function).inputs(), function.location());
  Lowering l(module, function);
  l.moveToEnd(block);
  ValueList results = body(l, block.arguments());
  l.create(return_, {results});
  l.finish();
}

/// In MLIR's C interface, a memref is a pointer to its descriptor, and a struct is returned through a pointer.
void addCInterface(Lowering &outer, Func function, FunctionType original) {
  ArrayRef<Type> results = functionType(function).results();
  bool returnsByPointer = !results.empty() && isStruct(results[0]);
  Types inputs(returnsByPointer, outer.pointer);
  for (Type type : original.inputs())
    inputs.push_back(type.isMemRef() ? outer.pointer : loweredType(type));
  std::string name = concat("_mlir_ciface_", function.name().text());
  if (Op other = findSymbol(outer.module.table, name))
    other.fail("has the name that the C interface of @", function.name().text(), " needs");
  Func wrapper = declareFunction(outer, name, inputs, returnsByPointer ? ArrayRef<Type>() : results);

  if (function.body().empty())
    return defineFunction(outer.module, function, [&](Lowering &l, Values flat) {
      ValueList arguments;
      if (returnsByPointer)
        arguments.push_back(l.stackSlot(results[0]));
      for (auto [value, type] : llvm::zip(unflatten(l, flat, original.inputs()), original.inputs())) {
        arguments.push_back(type.isMemRef() ? l.stackSlot(value.type()) : value);
        if (type.isMemRef())
          l.storeTo(arguments.back(), value);
      }
      Op made = callFunction(l, wrapper, arguments);
      return returnsByPointer ? ValueList{l.loadFrom(arguments[0], results[0])} : made.results().toList();
    });
  defineFunction(outer.module, wrapper, [&](Lowering &l, Values arguments) {
    ValueList values;
    for (auto [value, type] : llvm::zip(arguments.dropFront(returnsByPointer), original.inputs()))
      values.push_back(type.isMemRef() ? l.loadFrom(value, loweredType(type)) : value);
    Op made = callFunction(l, function, flatten(l, values, original.inputs()));
    if (returnsByPointer)
      l.storeTo(arguments[0], made);
    return returnsByPointer ? ValueList() : made.results().toList();
  });
}

/// Loads, or stores `value`. A vector's lanes are consecutive, each as it would be in a memref.
Value transfer(Lowering &l, Value address, Type type, Value value = {}) {
  int64_t position = 0;
  auto transferOne = [&](Type scalar, Values given) {
    Value at = l.offsetBy(address, position++, scalar);
    return value ? (l.storeTo(at, given[0]), given[0]) : l.loadFrom(at, scalar);
  };
  return l.mapRows(type, value ? Values(value) : Values(),
                   [&](Type row, Values rows) { return l.mapLanes(row, rows, transferOne); });
}

void addEntry(Lowering &outer, Func function, FunctionType original) {
  Func entry = declareFunction(outer, entryName(function.name().text()), outer.pointer, {});
  defineFunction(outer.module, entry, [&](Lowering &l, Values slots) {
    int64_t next = 0;
    auto nextSlot = [&] { return l.loadFrom(l.offsetBy(slots[0], next++, l.pointer), l.pointer); };
    ValueList values;
    for (Type type : original.inputs())
      values.push_back(transfer(l, nextSlot(), loweredType(type)));
    Op made = callFunction(l, function, flatten(l, values, original.inputs()));
    for (Value result : unpackResults(l, made, original.results().size()))
      transfer(l, nextSlot(), result.type(), result);
    return ValueList();
  });
}

bool canLowerSignature(FunctionType type) {
  return llvm::all_of(type.children<Type>(), [](Type part) { return bool(loweredType(part)); });
}

bool lowerFunction(func::Func op, Lowering &outer) {
  FunctionType type = op.type();
  if (!canLowerSignature(type))
    return false;
  FunctionType signature = loweredSignature(type, isCompact(op));
  Func function =
      Builder(op.context(), op.location()).create(func, {op.name(), op.visibility(), TypeAttr::get(signature)});
  function.setExtraAttrs(op.extraAttrs());
  function.body().takeBlocks(op.body());
  Block &block = *op.block();
  Op next = op.next();
  op.erase();
  block.insert(function, next);
  outer.moveTo(&block, next);

  if (!function.body().empty()) {
    Block &entry = function.entryBlock();
    ValueList originals = entry.arguments().toList();
    entry.addArguments(signature.inputs(), function.location());
    Lowering l(outer.module, function);
    l.moveToStart(entry);
    ValueList values = unflatten(l, entry.arguments().dropFront(originals.size()), type.inputs(), isCompact(function));
    for (auto [original, value] : llvm::zip(originals, values))
      l.map(original, value);
    l.retireArguments(entry, originals.size());
    l.lowerBody();
    l.finish();
  }
  if (function.findAttr(cInterfaceAttr))
    addCInterface(outer, function, type);
  if (function.findAttr(entryAttr))
    addEntry(outer, function, type);
  return true;
}

bool lowerReturn(Op op, Lowering &l) {
  if (!op.parent().is(func))
    return false;
  ValueList values = l.lowered(op.operands());
  for (auto [value, original] : llvm::zip(values, op.operands()))
    if (original.type().is<UnrankedMemRefType>())
      value = moveDescriptor(l, value, true);
  if (values.size() > 1)
    values = {l.aggregate(functionType(op.parent()).results()[0], values)};
  l.create(return_, {values});
  return l.finish(op);
}

/// Without a callee, the first operand is the function.
bool lowerCall(Op op, Lowering &l, SymbolRefAttr callee) {
  if (l.options().usesRuntime && (!callee || l.module.recursive.contains(callee.leaf())))
    l.callExternal("shaleReserveStack", {l.integer(0), l.place()}, l.i64);
  bool compact = callee && isCompact(findSymbol(l.module.table, callee.leaf()));
  ValueList arguments = flatten(l, l.lowered(op.operands()), op.operands().types(), compact);
  Op made = l.create(call, {callee, arguments, packedResults(l.context(), op.results().types())});
  ValueList results = unpackResults(l, made, op.numResults());
  for (auto [value, original] : llvm::zip(results, op.results()))
    if (original.type().is<UnrankedMemRefType>())
      value = moveDescriptor(l, value, false);
  return l.finish(op, results);
}

bool lowerBranch(Op op, Lowering &l) {
  SmallVector<cf::Jump, 2> jumps = cf::jumpsOf(op);
  for (cf::Jump &jump : jumps) {
    l.lowerArguments(*jump.target);
    jump.arguments = l.lowered(jump.arguments);
  }
  auto choose = [&](Value condition, const cf::Jump &yes, const cf::Jump &no) {
    l.create(condBr, {condition, yes.target, yes.arguments, no.target, no.arguments});
  };
  if (op.is(cf::condBr)) {
    choose(l.lowered(op.operand(0)), jumps[0], jumps[1]);
    return l.finish(op);
  }
  // A switch becomes a chain of comparisons, from which LLVM makes a table where that pays.
  if (auto cases = op.as(cf::switch_))
    for (unsigned index : llvm::seq(cases.numCases())) {
      Value flag = l.lowered(cases.flag());
      Block &rest = Block::create(l.context());
      op.parentRegion()->insert(rest, l.block()->next());
      choose(l.create(iCmp, {IntPredicate::Eq, flag, l.literal(IntegerAttr::get(flag.type(), cases.caseValue(index)))}),
             jumps[index + 1], {&rest});
      l.moveToEnd(rest);
    }
  l.create(br, {jumps[0].target, jumps[0].arguments});
  return l.finish(op);
}

/// The name of a function that takes a condition and a message, and unless that holds prints the message and aborts.
SymbolRefAttr assertFunction(Lowering &outer) {
  constexpr StringRef name = "shale.assert";
  if (!findSymbol(outer.module.table, name)) {
    Builder top = Builder(outer.context(), outer.location).atStart(outer.module.table.entryBlock());
    Func function = declareFunction(top, name, {outer.context().i1, outer.pointer}, {});
    defineFunction(outer.module, function, [&](Lowering &l, Values arguments) {
      Block &failed = function.body().addBlock(), &passed = function.body().addBlock();
      l.create(condBr, {arguments[0], &passed, {}, &failed});
      l.moveToEnd(failed);
      l.callExternal("puts", arguments[1], l.context().i32);
      l.callExternal("fflush", l.zeroOf(l.pointer), l.context().i32);
      l.callExternal("abort", {});
      l.create(unreachable);
      l.moveToEnd(passed);
      return ValueList();
    });
  }
  return SymbolRefAttr::get(outer.context(), name);
}

/// With the runtime, a check stays one op, and the back end makes its branch.
bool lowerCheck(Op op, Lowering &l, StringRef message, Values values) {
  Value condition = l.lowered(op.operand(0));
  if (!l.options().usesRuntime) {
    l.create(call, {assertFunction(l), {condition, l.text(check::describe(message, {}))}});
    return l.finish(op);
  }
  ValueList shown;
  for (Value value : values)
    shown.push_back(l.resize(l.lowered(value), l.i64, !value.type().isBool()));
  Builder quiet = l;
  quiet.listener = nullptr;
  check::require(quiet, condition, message, shown);
  return l.finish(op);
}

} // namespace

void addControlRules(Rules &rules) {
  rules.add(func::func, lowerFunction);
  rules.add(func::return_, lowerReturn);
  rules.add(func::call, [](func::Call op, Lowering &l) { return lowerCall(op, l, op.callee()); });
  rules.add(func::callIndirect, [](Op op, Lowering &l) { return lowerCall(op, l, {}); });
  rules.add(func::constant,
            [](func::Constant op, Lowering &l) { return l.finish(op, l.create(addressOf, {op.value(), l.pointer})); });
  rules.add(cf::br, lowerBranch);
  rules.add(cf::condBr, lowerBranch);
  rules.add(cf::switch_, lowerBranch);
  rules.add(cf::assert_, [](cf::Assert op, Lowering &l) {
    return lowerCheck(op, l, check::literalMessage(concat("assertion failed: ", op.message().text())), {});
  });
  rules.add(check::check,
            [](check::Check op, Lowering &l) { return lowerCheck(op, l, op.message().text(), op.values()); });
}

} // namespace shale::llvmir
