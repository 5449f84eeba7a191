// The memref ops that make, name and free buffers.
#include "shale/dialect/memref/Ops.h"
#include "shale/dialect/shaped/Specs.h"
#include "shale/ir/Symbols.h"
#include "shale/text/Parser.h"
#include "shale/text/Printer.h"

namespace shale::memref {
namespace {

using namespace shaped;

void verifyAlloc(Alloc op) {
  auto type = op.result().type().cast<MemRefType>();
  requireDynamicSizes(op, type, op.dynamicSizes());
  unsigned symbols = type.hasIdentityLayout() || !type.layoutMap() ? 0 : type.layoutMap().numSymbols();
  if (op.symbols().size() != symbols)
    op.fail("is given ", counted(op.symbols().size(), "symbol"), ", but the layout of ", type, " has ", symbols);
  op.require(op.is(alloc) || op.enclosing(AllocationScope),
             "must be inside a function, or another op that ends its lifetime");
}

/// A buffer that is only stored to and freed.
bool eraseUnread(Op op, Rewriter &rewriter) {
  Value buffer = op.result();
  auto ignoresContents = [&](Op user) { return user.is(dealloc) || (user.is(store) && user.operand(0) != buffer); };
  if (!llvm::all_of(buffer.users(), ignoresContents))
    return false;
  if (op.is(realloc) && llvm::any_of(buffer.users(), [](Op user) { return user.is(dealloc); }))
    rewriter.create(dealloc, {op.operand(0)});
  for (Op user : buffer.users())
    rewriter.erase(user);
  return rewriter.erase(op);
}

OpSpec allocOp(StringRef name) {
  return {.name = name,
          .syntax = "`(` $dynamicSizes `)` (`` `[` $symbols^ `]`)? attr-dict `:` type($result)",
          .resultName = name.split('.').second,
          .verify = verifyAlloc,
          .size = listedSize<Alloc>,
          .simplify = {makeSizesStatic<Alloc>, eraseUnread}};
}

void verifyRealloc(Realloc op) {
  auto from = op.source().type().cast<MemRefType>(), to = op.result().type().cast<MemRefType>();
  op.require(from.hasIdentityLayout() && to.hasIdentityLayout() && baseType(from) == baseType(to),
             "needs one element type, one memory space and no layout, but takes ", from, " to ", to);
  requireDynamicSizes(op, to, op.operandUses(Realloc::dynamicSizeField));
}

bool isLastBeforeTerminator(Op op) { return op.next() && !op.next().next() && op.parentRegion()->hasOneBlock(); }

/// Visits the ops inside `scope` whose stack allocations would end with it.
void visitInScope(Op scope, function_ref<void(Op)> visit) {
  scope.walkPreorder([&](Op op) {
    if (op != scope)
      visit(op);
    return op != scope && op.has(AllocationScope) ? Walk::SkipRegions : Walk::Continue;
  });
}

/// If it allocates nothing, or the scope around it ends when it does.
bool inlineScope(AllocaScope op, Rewriter &rewriter) {
  bool mayAllocate = false;
  visitInScope(op, [&](Op inner) {
    mayAllocate |= inner.is(alloca_) || (!inner.has(RecursiveEffects) && !visitOwnEffects(inner, [](Effect, Value) {}));
  });
  if (mayAllocate && !(op.parent().has(AllocationScope) && isLastBeforeTerminator(op)))
    return false;
  return rewriter.replace(op, rewriter.inlineBody(op.entryBlock(), op));
}

/// Moves allocations out to the scope around, if nothing runs between the ends of the two.
bool hoistFromScope(AllocaScope op, Rewriter &rewriter) {
  Op outermost = op;
  for (;; outermost = outermost.parent()) {
    if (!outermost.parent() || !isLastBeforeTerminator(outermost))
      return false;
    if (outermost.parent().has(AllocationScope))
      break;
  }
  SmallVector<Op> hoisted;
  if (outermost != op)
    visitInScope(op, [&](Op inner) {
      if (inner.is(alloca_) && llvm::none_of(inner.operands(), [&](Value size) { return outermost.encloses(size); }))
        hoisted.push_back(inner);
    });
  for (Op allocation : hoisted)
    rewriter.move(allocation, outermost);
  return !hoisted.empty();
}

void parseInitialValue(Parser &parser, OpState &state) {
  Location at = parser.location();
  auto type = parser.type<MemRefType>("a ranked memref type");
  if (!type.hasStaticShape())
    fail(at, "a global needs a static shape, but this is ", type);
  state.set(Global::typeAttrField, TypeAttr::get(type));
  if (parser.accept("="))
    state.set(Global::initialValueField, parser.accept("uninitialized")
                                             ? UnitAttr::get(parser.context)
                                             : parser.attribute(TensorType::get(type.shape(), type.element())));
}

void printInitialValue(Global op, Printer &printer) {
  printer << op.type();
  if (op.initialValue().is<UnitAttr>())
    printer << " = uninitialized";
  else if (!op.isExternal())
    (printer << " = ").withoutType(op.initialValue());
}

void verifyGlobal(Global op) {
  Type type = op.typeAttr().value();
  op.require(StaticMemRef.accepts(type), "needs ", StaticMemRef.description, ", but has ", type);
  Attr value = op.initialValue();
  if (!value || value.is<UnitAttr>())
    return;
  op.require(isElements(value), "needs a shaped constant or `uninitialized` as its value, but has ", value);
  op.require(value.type().shape() == type.shape() && value.type().element() == type.element(), "is a ", type,
             ", but its value is a ", value.type());
}

void verifyGetGlobal(GetGlobal op) {
  Global target = op.target();
  op.require(bool(target), "refers to ", op.name(), ", which is no memref.global");
  if (target.type() != op.result().type())
    throw op.error("gives ", op.result().type(), ", but ", op.name(), " is ", target.typeAttr())
        .note(target.location(), "the global is here");
}

} // namespace

Global GetGlobal::target() const { return resolveSymbol(*this, name()).as(global); }

Value createAlloc(Builder &builder, ArrayRef<Mixed> sizes, Type element, Attr memorySpace,
                  std::optional<int64_t> alignment) {
  return builder.create(
      alloc, {MemRefType::get(staticsOf(sizes), element, Attr(), memorySpace), dynamicsOf(sizes), {}, alignment});
}

const Def<Alloc> alloc(allocOp("memref.alloc"));
const Def<Alloc> alloca_(allocOp("memref.alloca"));

const Def<Realloc> realloc({
    .name = "memref.realloc",
    .syntax = "$source (`(` $dynamicSize^ `)`)? attr-dict `:` type($source) `to` type($result)",
    .verify = verifyRealloc,
    .simplify = {eraseUnread},
});

const Def<Dealloc> dealloc({
    .name = "memref.dealloc",
    .syntax = "$memref attr-dict `:` type($memref)",
    .foldInPlace = skipMemRefCasts,
});

const Def<AllocaScope> allocaScope({
    .name = "memref.alloca_scope",
    .traits = RecursiveEffects | AllocationScope | NoRegionArguments,
    .parse =
        [](Parser &parser, OpState &state) {
          state.resultTypes = parser.optionalArrowTypes();
          parser.body(state);
          parser.attrDict(state);
        },
    .print =
        [](AllocaScope op, Printer &printer) {
          printer << ' ';
          if (op.numResults() > 0)
            (printer << " -> (").types(op.results()) << ')';
          (printer << ' ')
              .region(op.body(), {.entryArguments = false, .terminators = op.numResults() > 0})
              .attrDict(op);
        },
    .terminator = &allocaScopeReturn,
    .flows = [](AllocaScope op, AddFlow flow) { flow(op.entryBlock().back().operandUses(), op.results()); },
    .simplify = {inlineScope, hoistFromScope},
});

const Def<AllocaScopeReturn> allocaScopeReturn({
    .name = "memref.alloca_scope.return",
    .traits = Pure | Terminator | ReturnLike,
    .syntax = "attr-dict ($values^ `:` type($values))?",
    .parents = {"memref.alloca_scope"},
});

const Def<Global> global({
    .name = "memref.global",
    .traits = Symbol,
    .syntax =
        "($visibility^)? (`constant` $isConstant^)? $name `:` custom<InitialValue>($typeAttr, $initialValue) attr-dict",
    .directives = {{"InitialValue", parseInitialValue, printInitialValue}},
    .verify = verifyGlobal,
});

const Def<GetGlobal> getGlobal({
    .name = "memref.get_global",
    .traits = Pure | SymbolUser,
    .syntax = "$name `:` type($result) attr-dict",
    .verify = verifyGetGlobal,
});

} // namespace shale::memref
