// The ops that stand between tensors and buffers.
#include "shale/dialect/bufferization/Ops.h"

#include "shale/dialect/memref/Ops.h"
#include "shale/dialect/shaped/Specs.h"
#include "shale/dialect/tensor/Patterns.h"
#include "shale/ir/Verifier.h"
#include "shale/text/Parser.h"
#include "shale/text/Printer.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>

namespace shale::bufferization {
namespace {

using namespace shaped;

/// How many users, or ops in a block, a pattern looks at. It keeps the time linear.
constexpr unsigned searchLimit = 1024;

void checkHint(Op op, NamedAttr hint, bool isOnArgument) {
  StringRef name = hint.name.text(), key = name.split('.').second;
  auto expect = [&](bool holds, const char *what) { op.require(holds, "has '", name, "', which must be ", what); };
  if (!isOnArgument && key == "manual_deallocation") {
    bool manages = false;
    visitEffects(op, [&](Effect effect, Value) { manages |= effect == Effect::Allocate || effect == Effect::Free; });
    expect(manages, "on an op that allocates or frees");
  } else if (isOnArgument && key == "writable") {
    expect(hint.value.is<IntegerAttr>() && hint.value.type().isBool(), "true or false");
    expect(!op.region().empty(), "on a function with a body");
  } else if (isOnArgument && key == "access") {
    static constexpr StringRef choices[] = {"none", "read", "write", "read-write"};
    expect(hint.value.is<StringAttr>() && llvm::is_contained(choices, hint.value.bytes()),
           "none, read, write or read-write");
  } else if (isOnArgument && key == "buffer_layout") {
    expect(hint.value.is<AffineMap, StridedLayoutAttr>(), "a layout");
  } else {
    op.fail("has '", name, "', which bufferization does not define for ", isOnArgument ? "arguments" : "ops");
  }
}

const DialectAttrCheck hints("bufferization.", checkHint);

void verifyAllocTensor(AllocTensor op) {
  if (op.copy())
    op.require(op.dynamicSizes().empty(), "takes its sizes from the copied tensor, so cannot list any");
  else
    requireDynamicSizes(op, op.result().type(), op.dynamicSizes());
}

void parseAllocTensor(Parser &parser, OpState &state) {
  state.add(AllocTensor::dynamicSizesField, parser.resolve(parser.operands("(", ")"), parser.context.index));
  OperandRef copy;
  if (parser.accept("copy")) {
    parser.expect("(");
    copy = parser.operand();
    parser.expect(")");
  }
  if (parser.accept("size_hint")) {
    parser.expect("=");
    state.add(AllocTensor::sizeHintField, parser.value(parser.context.index));
  }
  parser.attrDict(state);
  state.resultTypes = {parser.colonType()};
  if (copy)
    state.add(AllocTensor::copyField, parser.resolve(copy, state.resultTypes.front()));
}

void printAllocTensor(AllocTensor op, Printer &printer) {
  printer << '(' << op.dynamicSizes() << ')';
  if (op.copy())
    printer << " copy(" << op.copy() << ')';
  if (op.sizeHint())
    printer << " size_hint=" << op.sizeHint();
  printer.attrDict(op) << " : " << op.result().type();
}

AffineExpr allocatedSize(AllocTensor op, unsigned, unsigned dim, SizeTerms &terms) {
  return op.copy() ? terms.dimension(op.copy(), dim)
                   : terms.of(mix(op.result().type().shape(), op.dynamicSizes())[dim]);
}

const ExtraPattern dimOfTensor(tensor::dim, [](Dim op, Rewriter &rewriter) {
  if (ToTensor source = op.source().producer(toTensor))
    return rewriter.replace(op, memref::dim, {source.buffer(), op.index()});
  std::optional<unsigned> dimension = op.source().producer(allocTensor) ? knownDimension(op) : std::nullopt;
  return dimension && rewriter.replace(op, rewriter.materialize(*resolveSize(rewriter, op.source(), *dimension)));
});

const ExtraPattern dimOfBuffer(memref::dim, [](Dim op, Rewriter &rewriter) {
  ToBuffer source = op.source().producer(toBuffer);
  return source && rewriter.replace(op, tensor::dim, {source.tensor(), op.index()});
});

/// Whether `user` neither writes to `buffer` nor hands it on, except as a view or to the function's caller.
bool onlyReads(Op user, Value buffer) {
  if (user.has(Terminator))
    return user.parent().has(FunctionLike) && user.has(ReturnLike);
  auto isMemRef = [](Value value) { return value.type().isMemRef(); };
  if (user.def().flows || (!user.has(ViewLike) && llvm::any_of(user.results(), isMemRef)))
    return false;
  bool reads = false, changes = false;
  bool areKnown = visitOwnEffects(user, [&](Effect effect, Value on) {
    if (!on || on == buffer)
      (effect == Effect::Read ? reads : changes) = true;
  });
  return areKnown && !changes && (reads || isEffectFree(user));
}

/// Whether nothing writes to the buffer, directly or through a view.
bool isOnlyRead(ToBuffer op) {
  if (op.isReadOnly())
    return true;
  unsigned seen = 0;
  for (ValueList views{op.result()}; !views.empty();) {
    Value view = views.pop_back_val();
    for (Op user : view.users()) {
      if (++seen > searchLimit || !onlyReads(user, view))
        return false;
      if (user.has(ViewLike) && user.operand(0) == view)
        views.push_back(user.result(0));
    }
  }
  return true;
}

const ExtraPattern loadOfBuffer(memref::load, [](memref::Load op, Rewriter &rewriter) {
  ToBuffer source = op.memref().producer(toBuffer);
  return source && isOnlyRead(source) && rewriter.replace(op, tensor::extract, {source.tensor(), op.indices()});
});

void verifyCounterparts(Op op, Type tensor, Type buffer) {
  op.require(tensor.isRanked() == buffer.isRanked() && tensor.shape() == buffer.shape() &&
                 tensor.element() == buffer.element(),
             "needs one shape and one element type, but has ", tensor, " and ", buffer);
}

bool bufferOfProducer(ToBuffer op, Rewriter &rewriter) {
  Type type = op.result().type();
  if (Cast cast = op.tensor().producer(tensor::cast); cast && cast.source().type().isRanked()) {
    Type exact = type.withShape(cast.source().type().shape());
    return areCastCompatible(exact, type) &&
           rewriter.replace(op, memref::cast,
                            {rewriter.create(toBuffer, {cast.source(), exact, op.isReadOnly()}), type});
  }
  ToTensor source = op.tensor().producer(toTensor);
  if (!source)
    return false;
  Value buffer = type.isRanked() ? castOrCopy(rewriter, source.buffer(), type.cast<MemRefType>()) : Value();
  return buffer && rewriter.replace(op, buffer);
}

void verifyMaterialize(MaterializeInDestination op) {
  Type source = op.source().type(), dest = op.dest().type();
  op.require(!dest.isVector(), "needs a tensor or a memref as its destination, but has ", dest);
  op.require(dest.isTensor() ? op.result() && op.result().type() == dest : !op.result(),
             "needs a result, of the destination's type, exactly if that is a tensor");
  op.require(op.isWritable() == dest.isMemRef(), "needs `writable` exactly if its destination is a memref");
  op.require(!op.isRestrict() || dest.isMemRef(), "can have `restrict` only if its destination is a memref");
  op.require(source.element() == dest.element() && source.isRanked() == dest.isRanked() && shapesMayEqual(source, dest),
             "needs one shape and one element type, but has ", source, " and ", dest);
}

using Buffers = llvm::SmallSetVector<Value, 4>;

/// Adds the values that a select or structured control flow, in or at `op`, may give one of these buffers to.
void addAliases(Op op, Buffers &buffers) {
  auto flow = [&](Value from, Value to) {
    if (from.type().isMemRef() && buffers.contains(memref::skipViews(from)))
      buffers.insert(to);
  };
  for (size_t known = 0; std::exchange(known, buffers.size()) != buffers.size();)
    op.walk([&](Op inner) {
      if (inner.is(arith::select))
        for (Value choice : inner.operands())
          flow(choice, inner.result());
      else if (inner.def().flows)
        inner.def().flows(inner, [&](Uses from, Values to) {
          for (auto [use, target] : llvm::zip(from, to))
            flow(use.get(), target);
        });
    });
}

/// Whether `op` is known to free anything, or to write to one of these buffers, whose aliases it adds.
bool disturbs(Op op, Buffers &buffers) {
  addAliases(op, buffers);
  bool found = op.is(dealloc);
  visitEffects(op, [&](Effect effect, Value on) {
    found |= includes(effect, Effect::Free) ||
             (includes(effect, Effect::Write) && on && buffers.contains(memref::skipViews(on)));
  });
  return found;
}

/// The op that frees `buffer`: null if none does, and nothing if several may.
std::optional<Op> onlyDealloc(Value buffer) {
  Op found;
  unsigned seen = 0;
  for (Op user : buffer.users())
    if (++seen > searchLimit || user.is(memref::realloc, dealloc) ||
        (user.is(memref::dealloc) && std::exchange(found, user)))
      return std::nullopt;
  return found;
}

/// A clone can be its source if one of the two is freed in this block, before anything else is and before either
/// is written to.
bool dropClone(Clone op, Rewriter &rewriter) {
  if (!op.isUsed())
    return rewriter.erase(op);
  Type from = op.source().type(), to = op.result().type();
  std::optional<Op> ofClone = onlyDealloc(op.result()), ofSource = onlyDealloc(memref::skipViews(op.source()));
  if ((from != to && !areCastCompatible(from, to)) || !ofClone || !ofSource ||
      (*ofClone && *ofSource && ofClone->block() == ofSource->block()))
    return false;
  Op redundant = *ofClone && ofClone->block() == op.block() ? *ofClone : *ofSource;
  if (!redundant || redundant.block() != op.block())
    return false;
  Buffers buffers(llvm::from_range, ValueList{op.result(), memref::skipViews(op.source())});
  unsigned seen = 0;
  for (Op between = op.next(); between != redundant; between = between.next())
    if (!between || ++seen > searchLimit || disturbs(between, buffers))
      return false;
  replaceWithCast(op, rewriter, op.source());
  return rewriter.erase(redundant);
}

bool setFreed(Dealloc op, Rewriter &rewriter, Values memrefs, Values conditions) {
  if (op.memrefs().equals(memrefs) && op.conditions().equals(conditions))
    return false;
  op.setOperands(Dealloc::memrefsField, memrefs);
  op.setOperands(Dealloc::conditionsField, conditions);
  return rewriter.changed(op);
}

bool mergeFreed(Dealloc op, Rewriter &rewriter) {
  llvm::SmallMapVector<Value, Value, 8> merged;
  for (auto [memref, condition] : llvm::zip(op.memrefs(), op.conditions()))
    if (Value &entry = merged.try_emplace(memref, condition).first->second; entry != condition)
      entry = rewriter.create(arith::orI, {entry, condition});
  return setFreed(op, rewriter, ValueList(merged.keys()), ValueList(merged.values()));
}

bool mergeRetained(Dealloc op, Rewriter &rewriter) {
  llvm::SmallMapVector<Value, unsigned, 8> positions;
  for (Value memref : op.retained())
    positions.try_emplace(memref, positions.size());
  if (positions.size() == op.numResults())
    return false;
  Dealloc fresh = rewriter.create(dealloc, {op.memrefs(), op.conditions(), ValueList(positions.keys())});
  ValueList results;
  for (Value memref : op.retained())
    results.push_back(fresh.result(positions[memref]));
  return rewriter.replace(op, results);
}

bool eraseIdleDealloc(Dealloc op, Rewriter &rewriter) {
  return op.memrefs().empty() && rewriter.replace(op, ValueList(op.numResults(), arith::boolean(rewriter, false)));
}

/// Leaves out what is never freed, or is allocated only to be freed; and names an allocation, not its base.
bool pruneFreed(Dealloc op, Rewriter &rewriter) {
  ValueList memrefs, conditions;
  SmallVector<Op> unused;
  for (auto [memref, condition] : llvm::zip(op.memrefs(), op.conditions())) {
    auto parts = memref.producer(memref::extractStridedMetadata);
    if (arith::is(condition, arith::Special::Zero))
      continue;
    if (memref.producer().is(memref::alloc, clone) && memref.hasOneUse()) {
      unused.push_back(memref.producer());
      continue;
    }
    memrefs.push_back(parts && parts.source().producer(memref::alloc) ? parts.source() : memref);
    conditions.push_back(condition);
  }
  bool changed = setFreed(op, rewriter, memrefs, conditions);
  for (Op allocation : unused)
    rewriter.erase(allocation);
  return changed;
}

} // namespace

Type tensorTypeOf(Type memref) {
  return memref.isRanked() ? Type(TensorType::get(memref.shape(), memref.element()))
                           : UnrankedTensorType::get(memref.element());
}

Value castOrCopy(Builder &builder, Value buffer, MemRefType type) {
  Type from = buffer.type();
  if (from == type)
    return buffer;
  if (!from.isRanked() || from.element() != type.element() || !shapesMayEqual(from, type))
    return {};
  if (areCastCompatible(from, type) && isAtLeastAsStatic(from.withShape(type.shape()), type))
    return castTo(builder, buffer, type);
  // A new buffer is dense, so a layout that it cannot be cast to is allocated as it is, if that needs no symbols.
  Type fresh =
      areCastCompatible(withoutLayout(type), type) && type.layoutMap().numSymbols() > 0 ? withoutLayout(type) : type;
  if (!fresh.cast<MemRefType>().hasIdentityLayout() && type.layoutMap().numSymbols() > 0)
    return {};
  ValueList sizes;
  for (auto [dimension, size] : llvm::enumerate(type.shape()))
    if (size.isDynamic())
      sizes.push_back(createDim(builder, buffer, dimension));
  Value copy = builder.create(memref::alloc, {fresh, sizes});
  builder.create(memref::copy, {buffer, copy});
  return castTo(builder, copy, type);
}

const Def<AllocTensor> allocTensor({
    .name = "bufferization.alloc_tensor",
    .parse = parseAllocTensor,
    .print = printAllocTensor,
    .verify = verifyAllocTensor,
    .size = allocatedSize,
    .simplify = {makeSizesStatic<AllocTensor>},
});

const Def<DeallocTensor> deallocTensor({
    .name = "bufferization.dealloc_tensor",
    .syntax = "$tensor attr-dict `:` type($tensor)",
});

const Def<ToTensor> toTensor({
    .name = "bufferization.to_tensor",
    .syntax =
        "$buffer (`restrict` $isRestrict^)? (`writable` $isWritable^)? attr-dict `:` type($buffer) `to` type($result)",
    .infer = [](OpState &state) { state.resultTypes = {tensorTypeOf(state.operands().front().type())}; },
    .verify = [](ToTensor op) { verifyCounterparts(op, op.result().type(), op.buffer().type()); },
    .fold =
        [](ToTensor op) {
          // Anything between the two might write to the buffer.
          ToBuffer source = op.buffer().producer(toBuffer);
          return source && source.next() == op ? source.tensor() : Value();
        },
});

const Def<ToBuffer> toBuffer({
    .name = "bufferization.to_buffer",
    .traits = Pure,
    .syntax = "$tensor (`read_only` $isReadOnly^)? attr-dict `:` type($tensor) `to` type($result)",
    .verify = [](ToBuffer op) { verifyCounterparts(op, op.tensor().type(), op.result().type()); },
    .fold =
        [](ToBuffer op) {
          ToTensor source = op.tensor().producer(toTensor);
          return source && source.buffer().type() == op.result().type() ? source.buffer() : Value();
        },
    .simplify = {bufferOfProducer},
});

const Def<MaterializeInDestination> materializeInDestination({
    .name = "bufferization.materialize_in_destination",
    .traits = DestinationStyle,
    .syntax = "$source `in` (`restrict` $isRestrict^)? (`writable` $isWritable^)? $dest attr-dict `:` "
              "functional-type(operands, results)",
    .infer =
        [](OpState &state) {
          if (Type dest = state.operands().back().type(); dest.isTensor())
            state.resultTypes = {dest};
        },
    .verify = verifyMaterialize,
    .size = [](MaterializeInDestination op, unsigned, unsigned dim,
               SizeTerms &terms) { return terms.dimension(op.dest(), dim); },
    .inits = [](MaterializeInDestination op) { return op.operandUses(MaterializeInDestination::destField); },
    .simplify = {tensor::updateBeforeCasts},
});

const Def<Clone> clone({
    .name = "bufferization.clone",
    .syntax = castSyntax,
    .effects = [](Clone op, AddEffect add) { add(Effect::Write, op.result()); },
    .foldInPlace = skipMemRefCasts,
    .simplify = {dropClone},
});

const Def<Dealloc> dealloc({
    .name = "bufferization.dealloc",
    .syntax = "(` ` `(` $memrefs^ `:` type($memrefs) `)` `if` ` ` `(` $conditions `)`)? "
              "(`retain` ` ` `(` $retained^ `:` type($retained) `)`)? attr-dict",
    .infer =
        [](OpState &state) { state.resultTypes.assign(state.get(Dealloc::retainedField).size(), state.context.i1); },
    .verify =
        [](Dealloc op) {
          op.require(op.memrefs().size() == op.conditions().size(), "needs a condition for each of its ",
                     op.memrefs().size(), " memrefs, but has ", op.conditions().size());
          op.require(op.retained().size() == op.numResults(), "needs a result for each of its ", op.retained().size(),
                     " retained memrefs, but has ", op.numResults());
        },
    .simplify = {mergeFreed, mergeRetained, eraseIdleDealloc, pruneFreed},
});

} // namespace shale::bufferization
