// Reads values and views into a graph.
#include "shale/plan/Import.h"

#include "shale/dialect/bufferization/Ops.h"
#include "shale/dialect/memref/Ops.h"
#include "shale/dialect/scf/Ops.h"
#include "shale/dialect/tensor/Ops.h"

namespace shale::plan {
namespace {

/// How far to look through the ops that made a value from outside.
constexpr unsigned maxDepth = 24;

bool canPlan(Type type) {
  if (!type.isRanked() || type.isVector() || !type.element().isScalar() || type.rank() >= maxVars)
    return false;
  if (auto memref = type.as<MemRefType>())
    return !memref.memorySpace() && memref.strided();
  return !type.cast<TensorType>().encoding();
}

/// The tensor whose buffer a value will take over, if it is the result or an argument of a loop, or an updated init.
Value initOf(Value value) {
  Op op = value.producer() ? value.producer() : value.block()->parent();
  auto loop = op.as(scf::for_);
  auto forall = op.as(scf::forall);
  if (!loop && !forall)
    return value.producer() && op.has(DestinationStyle) ? op.def().inits(op)[value.index()].get() : Value();
  Values inits = loop ? loop.inits() : forall.inits();
  size_t counters = value.producer() ? 0 : value.block()->arguments().size() - inits.size();
  return inits[value.index() - counters];
}

/// Whether a tensor from outside may turn out to lie in a strided buffer, which a graph can only take a dense copy of.
bool mayBeStrided(Value value) {
  for (unsigned depth = 0; value && depth < maxDepth; ++depth) {
    Op op = value.producer();
    if (op.is(bufferization::toTensor))
      return !op.operand(0).type().is<MemRefType>() || !op.operand(0).type().cast<MemRefType>().hasIdentityLayout();
    if (op.is(tensor::extractSlice))
      return true;
    value = op.is(tensor::cast, tensor::expandShape, tensor::collapseShape) ? op.operand(0) : initOf(value);
  }
  return false;
}

} // namespace

Expr Importer::scalar(Value value, unsigned depth) {
  if (Expr known = knownScalars.lookup(value))
    return known;
  Op op = value.producer();
  Expr result;
  if (Attr constant = value.constant(); constant.is<IntegerAttr, FloatAttr>()) {
    result = pool.constant(constant);
  } else if (auto dim = op.as(tensor::dim)) {
    std::optional<int64_t> index = dim.index().constantInt();
    Tensor *source = index && depth < maxDepth ? tensorFor(dim.source(), depth + 1) : nullptr;
    if (source && uint64_t(*index) < source->sizes.size())
      dimensions.insert(result = source->sizes[*index]);
  } else if (value.type().isIndex()) {
    result = computedSize(value, depth);
  }
  return knownScalars[value] = result ? result : pool.symbol(value);
}

/// Null unless the value is an index, or an i64 that is computed from indices.
Expr Importer::sizeValue(Value value, unsigned depth) {
  if (value.type().isIndex())
    return scalar(value, depth);
  return value.type().isSignless(64) ? computedSize(value, depth) : Expr();
}

/// An index or i64 as a polynomial; null if it is no more than itself. Exporters compute shapes in i64, and guard
/// against negative sizes that cannot occur.
Expr Importer::computedSize(Value value, unsigned depth) {
  constexpr uint32_t maxWeight = 32;
  if (std::optional<int64_t> number = value.constantInt())
    return pool.index(*number);
  auto [entry, isNew] = computedSizes.try_emplace(value);
  Op op = value.producer();
  if (!isNew || !op || depth >= maxDepth)
    return entry->second;
  auto operand = [&](Op user, unsigned index) { return sizeValue(user.operand(index), depth + 1); };
  Expr result;
  if (op.is(arith::indexCast)) {
    result = operand(op, 0);
  } else if (op.is(arith::addI, arith::subI, arith::mulI)) {
    if (Expr a = operand(op, 0), b = operand(op, 1); a && b)
      result = op.is(arith::addI) ? a + b : op.is(arith::subI) ? a - b : a * b;
  } else if (auto test = op.is(arith::select) ? op.operand(0).producer(arith::cmpI) : arith::CmpI()) {
    if (test.predicate() == arith::IntPredicate::Slt && test.rhs().constantInt() == 0)
      if (Expr tested = operand(test, 0); tested && dimensions.contains(tested))
        result = operand(op, 2);
  }
  return computedSizes[value] = result && result->weight <= maxWeight ? result : Expr();
}

Exprs Importer::scalars(ArrayRef<Mixed> list) {
  return Exprs(llvm::map_range(
      list, [&](Mixed size) { return size.isLiteral() ? pool.index(size.literal()) : scalar(size.value()); }));
}

Expr Importer::canonical(Expr expr) {
  if (equalSizes.empty() || !expr)
    return expr;
  return Rewrite([&](Expr part, Rewrite &self) {
    Expr equal = equalSizes.lookup(part);
    return equal ? equalSizes[part] = self(equal) : Expr();
  })(expr);
}

void Importer::equate(Expr a, Expr b) {
  a = canonical(a);
  b = canonical(b);
  if (!a.is(Kind::Symbol) || (b.is(Kind::Symbol) && b->id > a->id))
    std::swap(a, b);
  if (a.is(Kind::Symbol) && !llvm::is_contained(collect(b, Kind::Symbol), a))
    equalSizes[a] = b;
}

Tensor *Importer::tensorFor(Value value, unsigned depth) {
  if (Tensor *known = tensors.lookup(value))
    return known;
  if (!canPlan(value.type()))
    return nullptr;
  Tensor *tensor =
      value.producer() && value.type().isTensor() && depth < maxDepth ? view(value.producer(), depth + 1) : nullptr;
  return tensors[value] = tensor ? tensor : external(value);
}

Tensor *Importer::external(Value value) {
  Type type = value.type();
  auto sizeOr = [&](Size known, function_ref<Value()> make) {
    return known.isStatic() ? pool.index(known.value()) : pool.symbol(make());
  };
  Tensor &tensor = graph.add(type.element(), {});
  tensor.input = value;
  if (type.isTensor()) {
    for (auto [dimension, size] : llvm::enumerate(type.shape()))
      tensor.sizes.push_back(
          sizeOr(size, [&] { return builder.create(tensor::dim, {value, builder.indexConstant(dimension)}); }));
    return &tensor;
  }
  StridedLayout layout = *type.cast<MemRefType>().strided();
  auto parts = builder.create(memref::extractStridedMetadata, {value});
  tensor.input = parts.base();
  tensor.start = sizeOr(layout.offset, [&] { return parts.offset(); });
  for (unsigned dimension = 0; dimension < type.rank(); ++dimension) {
    tensor.sizes.push_back(sizeOr(type.size(dimension), [&] { return parts.sizes()[dimension]; }));
    tensor.strides.push_back(sizeOr(layout.strides[dimension], [&] { return parts.strides()[dimension]; }));
  }
  return &tensor;
}

/// An op that computes nothing: it fills, or picks elements by their indices.
Tensor *Importer::view(Op op, unsigned depth) {
  if (op.numResults() != 1 || !op.result().type().isTensor() || !canPlan(op.result().type()))
    return nullptr;
  Type type = op.result().type();
  if (DenseAttr data = toDense(op.result().constant())) {
    Tensor &tensor = graph.add(type.element(), scalars(mix(type.shape(), {})));
    if (data.isSplat())
      tensor.body = pool.constant(data.element(0));
    else
      tensor.constant = data;
    return &tensor;
  }
  if (auto empty = op.as(tensor::empty)) {
    Tensor &tensor = graph.define(scalars(empty.sizes()), pool.constant(zeroOf(type.element())), op.location());
    tensor.isUndefined = true;
    return &tensor;
  }
  if (auto splat = op.as(tensor::splat))
    return &graph.define(scalars(splat.sizes()), scalar(splat.input()), op.location());
  if (op.is(linalg::fill) && op.operand(0).type() == type.element()) {
    Tensor *init = tensorFor(op.operand(1), depth);
    return init ? &graph.define(init->sizes, scalar(op.operand(0)), op.location()) : nullptr;
  }
  if (!op.is(tensor::cast, tensor::extractSlice, tensor::expandShape, tensor::collapseShape, tensor::reshape))
    return nullptr;
  Tensor *source = tensorFor(op.operand(0), depth);
  if (!source)
    return nullptr;
  if (op.is(tensor::cast)) {
    for (auto [size, wanted] : llvm::zip(source->sizes, type.shape()))
      if (wanted.isStatic())
        equate(size, pool.index(wanted.value()));
    return source;
  }
  if (auto anyShape = op.as(tensor::reshape)) {
    Exprs sizes = shapeOf(anyShape);
    return sizes.size() == type.rank() ? reshape(*source, sizes, op) : nullptr;
  }

  Exprs sizes, indices;
  if (auto slice = op.as(tensor::extractSlice)) {
    if (source->input && mayBeStrided(source->input)) // Then only the slice is copied.
      return nullptr;
    SmallBitVector dropped = slice.dropped();
    Exprs offsets = scalars(slice.offsets()), strides = scalars(slice.strides());
    for (auto [dimension, size] : llvm::enumerate(scalars(slice.sizes()))) {
      indices.push_back(offsets[dimension] + variable(sizes.size(), size) * strides[dimension]);
      if (!dropped[dimension])
        sizes.push_back(size);
    }
  } else if (auto expand = op.as(tensor::expandShape)) {
    sizes = scalars(expand.outputShape());
    for (auto [group, whole] : llvm::zip(expand.groups(), source->sizes)) {
      Expr index = pool.index(0);
      for (int64_t dimension : group)
        index = index * sizes[dimension] + variable(dimension, sizes[dimension]);
      indices.push_back(index);
      equate(whole, pool.product(ArrayRef(sizes).slice(group[0], group.size())));
    }
  } else {
    for (const shaped::Group &group : op.as(tensor::collapseShape).groups())
      sizes.push_back(pool.product(ArrayRef(source->sizes).slice(group[0], group.size())));
    return reshape(*source, sizes, op);
  }
  return &graph.define(sizes, graph.load(*source, indices), op.location());
}

/// Too few sizes if they are only in memory.
Exprs Importer::shapeOf(tensor::Reshape op) {
  auto elements = op.shape().producer(tensor::fromElements);
  Exprs sizes;
  for (auto [dimension, size] : llvm::enumerate(op.result().type().shape())) {
    if (size.isDynamic() && !elements)
      break;
    Value element = size.isStatic() ? Value() : elements.operand(dimension);
    Expr known = element ? sizeValue(element) : pool.index(size.value());
    sizes.push_back(known ? known : scalar(arith::convert(builder, element, pool.context.index)));
  }
  return sizes;
}

/// A view if each dimension of the source is cut into whole dimensions. Otherwise the source must be stored.
Tensor *Importer::reshape(Tensor &source, ArrayRef<Expr> sizes, Op op) {
  Exprs indices, vars = variablesFor(sizes);
  size_t next = 0;
  for (Expr whole : source.sizes) {
    Expr index = pool.index(0), covered = pool.index(1);
    for (; canonical(covered) != canonical(whole) && next < sizes.size(); ++next) {
      index = index * sizes[next] + vars[next];
      covered = covered * sizes[next];
    }
    if (canonical(covered) == canonical(whole))
      indices.push_back(index);
  }
  if (indices.size() == source.sizes.size() && !setOf(ArrayRef(vars).drop_front(next)))
    return &graph.define(sizes, graph.load(source, indices), op.location());
  if (source.isUniform())
    return &graph.define(sizes, source.body, op.location());
  return &graph.reshape(source, sizes, op.location());
}

bool Importer::absorb(Op op) {
  if (op.numResults() == 0 ||
      !llvm::all_of(op.results(), [](Value result) { return result.type().isTensor() && canPlan(result.type()); }))
    return false;
  builder = Builder(op);
  SmallVector<Tensor *, 2> results;
  auto structured = linalg::Structured::of(op);
  if (Tensor *viewed = view(op, 0)) {
    tensors[op.result()] = viewed;
    if (llvm::none_of(op.operands(), [&](Value operand) { return isPending(operand); }))
      return false;
    results = {viewed};
  } else if (structured) {
    for (unsigned init = 0; init < op.numResults() && !llvm::is_contained(results, nullptr); ++init)
      results.push_back(structured.isOnTensors() ? structuredResult(structured, init) : nullptr);
  } else if (auto generate = op.as(tensor::generate)) {
    Exprs sizes = scalars(generate.sizes()), yielded = translateBody(op.entryBlock(), variablesFor(sizes), {});
    results = {yielded.empty() ? nullptr : &graph.define(sizes, yielded[0], op.location())};
  } else {
    results = {assemble(op)};
  }
  if (llvm::is_contained(results, nullptr))
    return false;
  for (auto [value, tensor] : llvm::zip(op.results(), results))
    tensors[value] = tensor;
  return absorbed.insert(op);
}

Tensor *Importer::absorbOnBuffers(linalg::Structured op) {
  bool capturesTensor =
      !op.walkPreorder([](Op inner) { return inner.is(tensor::extract) ? Walk::Stop : Walk::Continue; });
  Tensor *computed = op.numInits() == 1 && !capturesTensor ? structuredResult(op, 0) : nullptr;
  if (!computed)
    return nullptr;
  const Tensor &init = *tensorFor(op.inits()[0]);
  Tensor &written = graph.addCopy(*computed);
  written.input = init.input;
  written.start = init.start;
  written.strides = init.strides;
  written.isResult = true;
  return &written;
}

SmallVector<Importer::Result> Importer::finish() {
  SmallVector<Result> results;
  for (Op op : absorbed)
    for (Value value : op.results()) {
      if (llvm::all_of(value.users(), [&](Op user) { return absorbed.contains(op.block()->ancestorOf(user)); }))
        continue;
      Tensor *tensor = tensors.lookup(value), *stored = &tensor->storage();
      if (stored->isResult || stored->input || stored->constant)
        stored = &graph.addCopy(*stored);
      stored->isResult = true;
      results.push_back({value, tensor->sizes, stored});
    }
  auto update = [&](MutableArrayRef<Expr> exprs) {
    for (Expr &expr : exprs)
      expr = canonical(expr);
  };
  for (Tensor &tensor : graph.tensors) {
    update(tensor.sizes);
    update(tensor.strides);
    update(tensor.body);
    for (Tensor::Piece &piece : tensor.pieces)
      update(piece.offsets);
  }
  for (Result &result : results)
    update(result.sizes);
  return results;
}

} // namespace shale::plan
