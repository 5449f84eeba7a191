// The structured view, and the verifier rules, effects and sizes that follow from it.
#include "shale/dialect/linalg/Family.h"
#include "shale/dialect/shaped/Specs.h"

namespace shale::linalg {

unsigned Structured::numInputs() const {
  if (def().numVariadicOperands == 2)
    return operandUses(Generic::inputsField).size();
  return is(reduce) ? numOperands() / 2 : numOperands() - 1;
}

static bool anyIs(Values values, bool (Type::*test)() const) {
  return llvm::any_of(values, [&](Value value) { return (value.type().*test)(); });
}

bool Structured::isOnTensors() const {
  return anyIs(operands(), &Type::isTensor) && !anyIs(operands(), &Type::isMemRef);
}
bool Structured::isOnBuffers() const {
  return anyIs(operands(), &Type::isMemRef) && !anyIs(operands(), &Type::isTensor);
}

ArrayRef<AffineMap> Structured::maps() const { return Family::of(*this).maps(*this).elements<AffineMap>(); }

unsigned Structured::numLoops() const {
  return is(generic) ? Generic(*this).iteratorTypes().size() : maps().back().numDims();
}

Iterators Structured::iterators() const {
  Iterators kinds;
  if (Generic op = as(generic)) {
    for (Attr kind : op.iteratorTypes())
      kinds.push_back(Iterator(enumValue(kind)));
    return kinds;
  }
  AffineMap output = maps().back();
  for (unsigned loop : llvm::seq(output.numDims()))
    kinds.push_back(is(elementwise) || output.usesDim(loop) ? Iterator::Parallel : Iterator::Reduction);
  return kinds;
}

static constexpr unsigned noOperand = ~0U;

static SmallVector<OperandDim, 8> findLoopSources(ArrayRef<AffineMap> maps, unsigned numLoops) {
  SmallVector<OperandDim, 8> sources(numLoops, {noOperand, 0});
  for (unsigned operand = 0; operand < maps.size(); ++operand)
    for (unsigned dimension = 0; AffineExpr expr : maps[operand].results()) {
      if (expr.isDim() && sources[expr.position()].operand == noOperand)
        sources[expr.position()] = {operand, dimension};
      ++dimension;
    }
  return sources;
}

SmallVector<OperandDim, 8> Structured::loopSources() const { return findLoopSources(maps(), numLoops()); }

Sizes Structured::staticLoopSizes() const {
  Sizes sizes(numLoops(), Size::dynamic());
  for (auto [value, map] : llvm::zip(operands(), maps()))
    for (auto [expr, size] : llvm::zip(map.results(), value.type().shape()))
      if (expr.isDim() && sizes[expr.position()].isDynamic())
        sizes[expr.position()] = size;
  return sizes;
}

MixedList Structured::loopSizes(Builder &builder) const {
  MixedList sizes;
  for (OperandDim source : loopSources())
    sizes.push_back(shaped::sizeOf(builder, operand(source.operand), source.dimension));
  return sizes;
}

Block &Structured::body() const {
  if (region().empty())
    buildFormula(*this);
  return entryBlock();
}

SmallVector<LoopIndex> Structured::indexOps() const {
  SmallVector<LoopIndex> found;
  for (Block &block : region().blocks())
    for (Op op : block.ops())
      if (op.is(index))
        found.emplace_back(op);
  return found;
}

bool Structured::readsElement(const Use &operand) const {
  if (!region().empty())
    return argument(operand).isUsed();
  Formula formula = Family::of(*this).formula;
  if (formula == Formula::Pool)
    return operand.index() != 1;
  return !isInit(operand) || formula == Formula::MultiplyAdd || formula == Formula::QuantizedMultiplyAdd;
}

bool Structured::covers(const Use &operand) const {
  AffineMap indexing = map(operand);
  SmallBitVector covering(indexing.numDims());
  for (auto [expr, size] : llvm::zip(indexing.results(), operand.get().type().shape())) {
    if (expr.isDim() && !covering.test(expr.position()))
      covering.set(expr.position());
    else if (!expr.isConstant(0) || size != 1)
      return false;
  }
  if (covering.all())
    return true;
  // Nothing is reached if one of the other loops is empty.
  Sizes sizes = staticLoopSizes();
  return llvm::all_of(llvm::seq(indexing.numDims()),
                      [&](unsigned loop) { return covering.test(loop) || !sizes[loop].mayEqual(0); });
}

ValueList Structured::cloneIteration(Builder &builder, Values elements, Values indices) const {
  Mapping mapping;
  mapping.map(body().arguments(), elements);
  for (Op op : body().ops()) {
    if (LoopIndex counter = op.as(index))
      mapping.map(op.result(), indices[counter.loop()]);
    else if (!op.is(yield))
      builder.clone(op, mapping);
  }
  return mapping.lookup(yielded());
}

ArrayAttr mapsAttr(Context &context, ArrayRef<AffineMap> maps) { return ArrayAttr::get(context, viewAs<Attr>(maps)); }

ArrayAttr iteratorsAttr(Context &context, ArrayRef<Iterator> iterators) {
  SmallVector<Attr, 8> kinds;
  for (Iterator iterator : iterators)
    kinds.push_back(enumAttr(context, iteratorAttr, int64_t(iterator)));
  return ArrayAttr::get(context, kinds);
}

Structured buildGeneric(Builder &builder, Values inputs, Values inits, ArrayRef<AffineMap> maps,
                        ArrayRef<Iterator> iterators, BodyFunction body) {
  Context &context = builder.context();
  Structured op(builder.create(generic, {inputs, inits, mapsAttr(context, maps), iteratorsAttr(context, iterators)}));
  if (body) {
    Block &block = op.region().addBlock();
    for (Value operand : op.operands())
      block.addArgument(elementInBody(operand.type()), builder.location);
    Builder inside = builder.atEnd(block);
    ValueList elements = body(inside, block.arguments());
    inside.create(yield, {elements});
  }
  return op;
}

static Maps identityMaps(Context &context, Values operands, unsigned rank) {
  Maps maps;
  for (Value operand : operands)
    maps.push_back(AffineMap::minorIdentity(context, rank, indexedShape(operand.type()).empty() ? 0 : rank));
  return maps;
}

Structured buildPointwise(Builder &builder, Values inputs, Values inits, BodyFunction body) {
  unsigned rank = inits.front().type().rank();
  Maps maps = identityMaps(builder.context(), inputs, rank);
  maps.append(inits.size(), AffineMap::identity(builder.context(), rank));
  return buildGeneric(builder, inputs, inits, maps, Iterators(rank, Iterator::Parallel), body);
}

ArrayAttr pointwiseMaps(Structured op) {
  unsigned rank = op.operands().back().type().rank();
  auto make = [&] { return mapsAttr(op.context(), identityMaps(op.context(), op.operands(), rank)); };
  // The key has a bit for each operand, behind a leading 1.
  if (op.numOperands() >= std::numeric_limits<uintptr_t>::digits)
    return make();
  uintptr_t scalars = 1;
  for (Value operand : op.operands())
    scalars = scalars << 1 | uintptr_t(indexedShape(operand.type()).empty());
  return remembered(op.context(), {0, rank, scalars}, make);
}

ArrayAttr remembered(Context &context, std::array<uintptr_t, 3> key, function_ref<ArrayAttr()> make) {
  using Table = DenseMap<std::tuple<uintptr_t, uintptr_t, uintptr_t>, ArrayAttr>;
  // The context owns the table, so a later context at the same address finds it expired.
  thread_local struct {
    Context *owner = nullptr;
    Table *table = nullptr;
    std::weak_ptr<Table> alive;
  } cache;
  if (cache.owner != &context || cache.alive.expired()) {
    auto table = std::make_shared<Table>();
    cache = {&context, table.get(), table};
    context.keep(std::move(table));
  }
  ArrayAttr &attr = (*cache.table)[{key[0], key[1], key[2]}];
  if (!attr)
    attr = make();
  return attr;
}

void addResultsFor(OpState &state, Values inits) {
  for (Value init : inits)
    if (init.type().isTensor())
      state.resultTypes.push_back(init.type());
}

void verifyDestinations(Op op, Values inits) {
  unsigned tensors = 0;
  for (Value init : inits) {
    Type type = init.type();
    op.require(TensorOrMemRef.accepts(type), "writes to ", type, ", but needs a ranked tensor or memref");
    if (type.isTensor() && tensors++ < op.numResults())
      op.require(op.result(tensors - 1).type() == type, "has a result of type ", op.result(tensors - 1).type(),
                 " for an init of type ", type);
  }
  if (tensors != op.numResults())
    op.fail("has ", counted(op.numResults(), "result"), " for ", counted(tensors, "tensor init"));
}

static std::string describe(Structured op, OperandDim place) {
  Value operand = op.operand(place.operand);
  return concat("dimension ", place.dimension, " of ", operand, " is ", operand.type().size(place.dimension));
}

std::optional<int64_t> indexOutside(AffineExpr subscript, int64_t size, ArrayRef<int64_t> lastIndices) {
  SmallVector<int64_t, 8> firstIndices(lastIndices.size(), 0);
  for (std::optional<int64_t> reached : {subscript.evaluate(firstIndices), subscript.evaluate(lastIndices)})
    if (reached && (*reached < 0 || *reached >= size))
      return reached;
  return std::nullopt;
}

/// As in MLIR, sizes are compared only if every loop has a static one; the rest is left to run time.
static void verifySizes(Structured op, ArrayRef<AffineMap> maps, ArrayRef<OperandDim> sources) {
  SmallVector<int64_t, 8> lastIndices;
  for (OperandDim source : sources) {
    Size size = op.operand(source.operand).type().size(source.dimension);
    if (size.isDynamic())
      return;
    lastIndices.push_back(size.value() - 1);
  }
  for (unsigned operand = 0; operand < maps.size(); ++operand) {
    Shape shape = op.operand(operand).type().shape();
    for (unsigned dimension = 0; dimension < maps[operand].numResults(); ++dimension) {
      AffineExpr expr = maps[operand].result(dimension);
      Size size = shape[dimension];
      if (size.isDynamic() || size == 0)
        continue;
      if (!expr.isDim()) {
        std::optional<int64_t> reached = indexOutside(expr, size.value(), lastIndices);
        if (reached && !llvm::is_contained(lastIndices, -1))
          op.fail("reaches index ", *reached, " through ", expr, ", but ", describe(op, {operand, dimension}));
      } else if (int64_t loopSize = lastIndices[expr.position()] + 1; size != loopSize) {
        bool contracts = op.iterators()[expr.position()] == Iterator::Reduction;
        throw op.error(contracts ? "contracts" : "pairs", " a dimension of ", loopSize, " with one of ", size)
            .note({}, concat(describe(op, sources[expr.position()]), ", and ", describe(op, {operand, dimension})));
      }
    }
  }
}

void verifyShapes(Structured op) {
  verifyDestinations(op, op.inits());
  op.require(op.numOperands() == 0 || op.isOnTensors() || op.isOnBuffers(),
             "must work on either tensors or memrefs, and not on both");
  ArrayRef<AffineMap> maps = op.maps();
  if (maps.size() != op.numOperands())
    op.fail("has ", counted(maps.size(), "indexing map"), " for ", counted(op.numOperands(), "operand"));
  unsigned numLoops = op.is(elementwise) ? op.inits().front().type().rank() : op.numLoops();
  for (unsigned operand = 0; operand < maps.size(); ++operand) {
    AffineMap map = maps[operand];
    Type type = op.operand(operand).type();
    op.require(map.numSymbols() == 0, "cannot have symbols in its indexing map ", map);
    if (map.numDims() != numLoops)
      op.fail("has ", counted(numLoops, "loop"), ", but its indexing map ", map, " takes ", map.numDims());
    op.require(type.isRanked() || !type.isShaped(), "needs ranked operands, but has one of type ", type);
    if (map.numResults() != indexedShape(type).size())
      op.fail("indexes operand ", operand, ", of type ", type, ", with ", counted(map.numResults(), "subscript"));
  }
  SmallVector<OperandDim, 8> sources = findLoopSources(maps, numLoops);
  for (unsigned loop = 0; loop < numLoops; ++loop)
    op.require(sources[loop].operand != noOperand, "has no size for loop d", loop,
               ", since no indexing map has it as a whole result");
  verifySizes(op, maps, sources);
  op.require(!op.region().empty() || Family::of(op).formula != Formula::Given, "needs a body");
}

void verifyArguments(Structured op) {
  Values arguments = op.region().arguments();
  if (arguments.size() != op.numOperands())
    op.fail("has a body of ", counted(arguments.size(), "argument"), " for ", counted(op.numOperands(), "operand"));
  for (unsigned operand = 0; operand < arguments.size(); ++operand)
    op.require(arguments[operand].type() == elementInBody(op.operand(operand).type()), "has a body argument of type ",
               arguments[operand].type(), " for operand ", operand, " of type ", op.operand(operand).type());
}

static void addEffects(Structured op, AddEffect add) {
  for (Use &operand : op.operandUses()) {
    if (!operand.get().type().isMemRef())
      continue;
    if (op.readsElement(operand))
      add(Effect::Read, operand.get());
    if (op.isInit(operand))
      add(Effect::Write, operand.get());
  }
}

static AffineExpr resultSize(Structured op, unsigned result, unsigned dimension, SizeTerms &terms) {
  Use &init = op.initUses()[result];
  if (std::optional<unsigned> loop = op.map(init).result(dimension).asDim())
    if (OperandDim source = op.loopSources()[*loop]; source.operand < op.numInputs())
      return terms.dimension(op.operand(source.operand), source.dimension);
  return terms.dimension(init.get(), dimension);
}

/// Whether it is on tensors whose sizes provably fit together: all are static, or none is compared with another.
static bool isSafe(Structured op) {
  if (!op.isOnTensors() || shaped::hasStaticShapes(op))
    return op.isOnTensors();
  SmallVector<OperandDim, 8> sources = op.loopSources();
  for (auto [operand, map] : llvm::zip(op.operands(), op.maps()))
    for (auto [dimension, expr] : llvm::enumerate(map.results())) {
      if (!expr.isDim())
        return false;
      OperandDim source = sources[expr.position()];
      Value sizer = op.operand(source.operand);
      Size size = operand.type().size(dimension);
      if (size != sizer.type().size(source.dimension) ||
          (size.isDynamic() && (sizer != operand || source.dimension != dimension)))
        return false;
    }
  return true;
}

OpSpec structuredSpec(const Family &family, OpSpec spec) {
  spec.traits = spec.traits | DestinationStyle | KnownEffects | RecursiveEffects | SingleBlock;
  spec.family = &family;
  spec.effects = addEffects;
  spec.size = resultSize;
  spec.simplify = structuredPatterns();
  spec.inits = [](Structured op) { return op.initUses(); };
  // Whoever asks goes on to the ops in the body, so they must exist.
  spec.speculatable = [](Structured op) { return isSafe(op) && !op.body().empty(); };
  spec.verifyRegions = [](Structured op) {
    if (op.region().empty())
      return;
    op.require(op.entryBlock().back().is(yield), "needs a body that ends with linalg.yield");
    verifyArguments(op);
  };
  if (!spec.infer)
    spec.infer = [](OpState &state) { addResultsFor(state, state.get(Generic::initsField)); };
  if (!spec.buildBody && family.formula != Formula::Given)
    spec.buildBody = [](Structured op) { op.body(); };
  return spec;
}

} // namespace shale::linalg
