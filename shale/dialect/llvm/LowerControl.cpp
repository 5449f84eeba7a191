// Lowers functions, calls, branches and assertions, with MLIR's calling conventions.
#include "shale/dialect/check/Ops.h"
#include "shale/dialect/func/Ops.h"
#include "shale/dialect/llvm/Lowering.h"

namespace shale::llvmir {
namespace {

using arith::IntPredicate;

/// How a function takes memrefs.
enum class Convention : uint8_t {
  /// Each member of the descriptor.
  Whole,
  /// Only what the type leaves open. The function cannot free its arguments.
  Compact,
  /// A pointer to the elements, of results too. The type must leave nothing open.
  Bare,
};

/// `function` is null for a call through a pointer.
Convention conventionOf(Op function, const LoweringOptions &options) {
  if (function && (function.findAttr(kernelAttr) || function.findAttr(taskAttr)))
    return Convention::Compact;
  return options.usesBarePointers || (function && function.findAttr(barePointersAttr)) ? Convention::Bare
                                                                                       : Convention::Whole;
}

void requireBarePointersSuffice(Op op, ArrayRef<Type> types) {
  for (Type type : types) {
    std::optional<StridedLayout> layout = type.is<MemRefType>() ? type.cast<MemRefType>().strided() : std::nullopt;
    op.require(!type.isMemRef() || (layout && type.hasStaticShape() && layout->offset.isStatic() &&
                                    (!type.cast<MemRefType>().layout() || isStatic(layout->strides))),
               "cannot pass ", type, " as a bare pointer, which holds no sizes, strides or offset");
  }
}

/// Visits the position of each member of a memref's descriptor that is passed, in order.
void visitPassedParts(Type type, Convention convention, function_ref<void(ArrayRef<int64_t>)> visit) {
  if (!type.isMemRef())
    return visit({});
  bool isCompact = convention != Convention::Whole;
  if (!isCompact || !type.isRanked())
    visit(allocatedAt);
  visit(alignedAt);
  if (!type.isRanked())
    return;
  auto memref = type.cast<MemRefType>();
  StridedLayout layout = *memref.strided();
  if (!isCompact || layout.offset.isDynamic())
    visit(offsetAt);
  for (int64_t dimension : llvm::seq(type.rank()))
    if (!isCompact || type.size(dimension).isDynamic())
      visit({sizesAt, dimension});
  for (int64_t dimension : llvm::seq(type.rank()))
    if (!isCompact || (memref.layout() && layout.strides[dimension].isDynamic()))
      visit({stridesAt, dimension});
}

Types flatTypes(ArrayRef<Type> types, Convention convention) {
  Types flat;
  for (Type type : types)
    visitPassedParts(type, convention, [&](auto position) { flat.push_back(memberType(loweredType(type), position)); });
  return flat;
}

/// Several results are one struct.
Types packedResults(Context &context, ArrayRef<Type> results, Convention convention) {
  Types types =
      convention == Convention::Bare ? flatTypes(results, convention) : Types(llvm::map_range(results, loweredType));
  return types.size() > 1 ? Types{structType(context, types)} : types;
}

/// The arguments of a call, from lowered values of these original types.
ValueList flatten(Lowering &l, Values values, ArrayRef<Type> types, Convention convention = Convention::Whole) {
  ValueList flat;
  for (auto [value, type] : llvm::zip(values, types))
    visitPassedParts(type, convention, [&](auto position) { flat.push_back(l.member(value, position)); });
  return flat;
}

ValueList unflatten(Lowering &l, Values flat, ArrayRef<Type> types, Convention convention = Convention::Whole) {
  ValueList values;
  auto next = flat.begin();
  for (Type type : types) {
    Value value = convention == Convention::Whole ? l.poisonOf(loweredType(type)) : l.zeroOf(loweredType(type));
    visitPassedParts(type, convention, [&](auto position) { value = l.withMember(value, position, *next++); });
    // A descriptor that is passed on whole needs the parts that the type stands for too.
    if (auto memref = type.as<MemRefType>(); memref && convention != Convention::Whole) {
      Descriptor parts = l.unpack(value, memref);
      if (convention == Convention::Bare)
        parts.allocated = parts.aligned;
      value = l.pack(parts);
    }
    values.push_back(value);
  }
  return values;
}

Op callFunction(Lowering &l, Func callee, Values arguments) {
  return l.create(call, {SymbolRefAttr::get(callee.name()), arguments, functionType(callee).results()});
}

/// What a call returns, as lowered values of these original types.
ValueList unpackResults(Lowering &l, Op call, ArrayRef<Type> types, Convention convention) {
  ValueList results = types.size() <= 1 ? call.results().toList() : l.members(call);
  return convention == Convention::Bare ? unflatten(l, results, types, convention) : results;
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
  auto transferWhole = [&](Type part, Values given) {
    Value at = l.offsetBy(address, position, part.element());
    position += part.elementCount().value();
    if (!value)
      return l.loadFrom(at, part);
    l.storeTo(at, given[0]);
    return given[0];
  };
  return l.mapRows(type, value ? Values(value) : Values(), [&](Type row, Values rows) {
    bool isPadded = row.isVector() && row.element().width() != 8 * bytesOf(row.element());
    return isPadded ? l.mapLanes(row, rows, transferWhole) : transferWhole(row, rows);
  });
}

void addEntry(Lowering &outer, Func function, FunctionType original, Convention convention) {
  Func entry = declareFunction(outer, entryName(function.name().text()), outer.pointer, {});
  defineFunction(outer.module, entry, [&](Lowering &l, Values slots) {
    int64_t next = 0;
    auto nextSlot = [&] { return l.loadFrom(l.offsetBy(slots[0], next++, l.pointer), l.pointer); };
    ValueList values;
    for (Type type : original.inputs())
      values.push_back(transfer(l, nextSlot(), loweredType(type)));
    Op made = callFunction(l, function, flatten(l, values, original.inputs(), convention));
    for (Value result : unpackResults(l, made, original.results(), convention))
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
  Convention convention = conventionOf(op, outer.options());
  if (convention == Convention::Bare)
    requireBarePointersSuffice(op, type.children<Type>());
  auto signature = FunctionType::get(op.context(), flatTypes(type.inputs(), convention),
                                     packedResults(op.context(), type.results(), convention));
  Func function =
      Builder(op.context(), op.location()).create(func, {op.name(), op.visibility(), TypeAttr::get(signature)});
  function.setExtraAttrs(op.extraAttrs());
  function.body().takeBlocks(op.body());
  outer.replaceSymbol(op, function);

  if (!function.body().empty()) {
    Block &entry = function.entryBlock();
    ValueList originals = entry.arguments().toList();
    entry.addArguments(signature.inputs(), function.location());
    Lowering l(outer.module, function);
    l.moveToStart(entry);
    ValueList values = unflatten(l, entry.arguments().dropFront(originals.size()), type.inputs(), convention);
    for (auto [original, value] : llvm::zip(originals, values))
      l.map(original, value);
    l.retireArguments(entry, originals.size());
    l.lowerBody();
    l.finish();
  }
  if (function.findAttr(cInterfaceAttr) && convention != Convention::Bare)
    addCInterface(outer, function, type);
  if (function.findAttr(entryAttr))
    addEntry(outer, function, type, convention);
  return true;
}

bool lowerReturn(Op op, Lowering &l) {
  if (!op.parent().is(func))
    return false;
  ValueList values = l.lowered(op.operands());
  for (auto [value, original] : llvm::zip(values, op.operands()))
    if (original.type().is<UnrankedMemRefType>())
      value = moveDescriptor(l, value, true);
  if (conventionOf(op.parent(), l.options()) == Convention::Bare)
    values = flatten(l, values, op.operands().types(), Convention::Bare);
  if (values.size() > 1)
    values = {l.aggregate(functionType(op.parent()).results()[0], values)};
  l.create(return_, {values});
  return l.finish(op);
}

/// Without a callee, the first operand is the function.
bool lowerCall(Op op, Lowering &l, SymbolRefAttr callee) {
  if (l.options().usesRuntime && (!callee || l.module.recursive.contains(callee.leaf())))
    l.callExternal("shaleReserveStack", {l.integer(0), l.place()}, l.i64);
  Convention convention = conventionOf(callee ? findSymbol(l.module.table, callee.leaf()) : Op(), l.options());
  Types inputs = op.operands().types(), outputs = op.results().types();
  if (convention == Convention::Bare) {
    requireBarePointersSuffice(op, inputs);
    requireBarePointersSuffice(op, outputs);
  }
  ValueList arguments = flatten(l, l.lowered(op.operands()), inputs, convention);
  Op made = l.create(call, {callee, arguments, packedResults(l.context(), outputs, convention)});
  ValueList results = unpackResults(l, made, outputs, convention);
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
