// Allocation, checks on accesses, and the algebra of views.
#include "shale/interpreter/Memory.h"

#include "shale/ir/OpDef.h"

namespace shale::interpreter {
namespace {

char *allocateZeros(int64_t size) {
  void *bytes = size <= budget.bytes ? std::calloc(std::max<int64_t>(size, 1), 1) : nullptr;
  if (!bytes)
    throw Stop{Ending::Exhausted, concat("needs ", size, " bytes, which is more memory than there is")};
  return static_cast<char *>(bytes);
}

[[noreturn, gnu::noinline]] void refuseIndex(unsigned dimension, int64_t index, int64_t size) {
  undefined("is out of bounds: index ", index, " is outside dimension ", dimension, ", whose size is ", size);
}

template <int64_t bytes> void copyEach(const char *from, int64_t fromStep, char *to, int64_t toStep, int64_t count) {
  for (int64_t lane = 0; lane < count; ++lane)
    std::memcpy(to + lane * toStep, from + lane * fromStep, bytes);
}

} // namespace

constinit thread_local Budget budget{};

const char *describe(uint8_t taint) { return taint & Poison ? "poison" : "uninitialised"; }

std::string describe(ArrayRef<int64_t> sizes) {
  return sizes.empty() ? "rank 0" : llvm::join(llvm::map_range(sizes, llvm::itostr), "x");
}

Indices dimensionsOf(size_t rank, ArrayRef<int64_t> except) {
  Indices dimensions;
  for (int64_t dimension : llvm::seq<int64_t>(int64_t(rank)))
    if (!llvm::is_contained(except, dimension))
      dimensions.push_back(dimension);
  return dimensions;
}

Indices joined(ArrayRef<int64_t> first, ArrayRef<int64_t> second) {
  Indices both(first);
  llvm::append_range(both, second);
  return both;
}

int64_t countOf(ArrayRef<int64_t> sizes) {
  int64_t count = 1;
  bool overflows = false;
  for (int64_t size : sizes) {
    if (size < 0)
      undefined("has a size of ", size, ", which is negative");
    overflows |= llvm::MulOverflow(count, size, count);
  }
  if (overflows && !llvm::is_contained(sizes, 0))
    throw Stop{Ending::Exhausted, concat("has sizes ", describe(sizes), ", whose product does not fit in 63 bits")};
  return count;
}

void forEachIndex(ArrayRef<int64_t> sizes, function_ref<void(ArrayRef<int64_t>)> visit) {
  int64_t count = countOf(sizes);
  spend(count);
  for (Indices index(sizes.size()); count > 0; --count) {
    visit(index);
    for (size_t dimension = sizes.size(); dimension-- > 0 && ++index[dimension] == sizes[dimension];)
      index[dimension] = 0;
  }
}

Buffer::Buffer(int64_t size, uint8_t taint) : size(size), ownData(allocateZeros(size)) {
  data = ownData.get();
  spend(size / 64);
  setTaint(0, size, taint);
}

uint8_t *Buffer::allTaints() {
  if (!taints) {
    ownTaints.reset(allocateZeros(size));
    taints = reinterpret_cast<uint8_t *>(ownTaints.get());
  }
  return taints;
}

void Buffer::settle() {
  if (taints && (size == 0 || (taints[0] == Clean && std::memcmp(taints, taints + 1, size - 1) == 0))) {
    ownTaints.reset();
    taints = nullptr;
  }
}

void Buffer::release(Op by) {
  releasedBy = by;
  ownData.reset();
  ownTaints.reset();
  taints = nullptr;
}

void Buffer::refuse(int64_t offset, int64_t length, bool writes) const {
  const char *verb = writes ? "writes" : "reads";
  Stop stop{Ending::Undefined};
  if (releasedBy) {
    stop.message = concat(verb, " memory after ", kind == Kind::Stack ? "its scope ended" : "it was freed");
    stop.notes.push_back({releasedBy.location(), kind == Kind::Stack ? "this is its scope" : "it was freed here"});
  } else if (writes && kind == Kind::Constant) {
    stop.message = "writes to a constant";
  } else {
    stop.message = concat(verb, " ", counted(length, "byte"), " at offset ", offset,
                          ", out of bounds for an allocation of ", size);
  }
  if (madeBy)
    stop.notes.push_back({madeBy.location(), "the memory comes from here"});
  throw stop;
}

View View::over(std::shared_ptr<Buffer> buffer, int64_t offset, int64_t elementBytes, ArrayRef<int64_t> sizes) {
  View view{std::move(buffer), offset, elementBytes, Indices(sizes), Indices(sizes.size())};
  for (int64_t dimension = view.rank() - int64_t{1}, stride = elementBytes; dimension >= 0; --dimension)
    view.strides[dimension] = std::exchange(stride, wrappingMultiply(stride, sizes[dimension]));
  return view;
}

View View::allocate(int64_t elementBytes, ArrayRef<int64_t> sizes, uint8_t taint) {
  return over(std::make_shared<Buffer>(countOf({countOf(sizes), elementBytes}), taint), 0, elementBytes, sizes);
}

bool View::isPacked() const {
  int64_t expected = elementBytes;
  for (auto [size, stride] : llvm::reverse(llvm::zip(sizes, strides))) {
    if (size != 1 && stride != expected)
      return isEmpty();
    expected = wrappingMultiply(expected, size);
  }
  return true;
}

bool View::isUniform() const {
  return !isEmpty() && llvm::all_of(llvm::seq(rank()), [&](unsigned at) { return sizes[at] == 1 || strides[at] == 0; });
}

void View::checkIndex(unsigned dimension, int64_t index) const {
  if (uint64_t(index) >= uint64_t(sizes[dimension])) [[unlikely]]
    refuseIndex(dimension, index, sizes[dimension]);
}

int64_t View::checkedOffsetOf(ArrayRef<int64_t> indices) const {
  for (unsigned dimension = 0; dimension < indices.size(); ++dimension)
    checkIndex(dimension, indices[dimension]);
  return offsetOf(indices);
}

std::pair<int64_t, int64_t> View::extent() const {
  int64_t first = offset, end = wrappingAdd(offset, elementBytes), length = 0;
  for (auto [size, stride] : llvm::zip(sizes, strides)) {
    int64_t reach = 0, &edge = stride < 0 ? first : end;
    if (llvm::MulOverflow(size - 1, stride, reach) || llvm::AddOverflow(edge, reach, edge) ||
        llvm::SubOverflow(end, first, length))
      undefined("is out of bounds: its strides reach past any address");
  }
  return {first, end};
}

void View::check(bool writes) const {
  if (isEmpty())
    return;
  auto [first, end] = extent();
  buffer->check(first, end - first, writes);
}

std::optional<std::pair<uint8_t, Indices>> View::findTaint() const {
  std::optional<std::pair<uint8_t, Indices>> found;
  if (buffer->taints)
    forEachIndex(sizes, [&](ArrayRef<int64_t> index) {
      if (uint8_t taint = buffer->taintAt(offsetOf(index)); taint != Clean && !found)
        found.emplace(taint, index);
    });
  return found;
}

View View::slice(ArrayRef<int64_t> starts, ArrayRef<int64_t> lengths, ArrayRef<int64_t> steps) const {
  View part = *this;
  part.offset = offsetOf(starts);
  part.sizes.assign(lengths);
  for (unsigned dimension = 0; dimension < rank(); ++dimension) {
    int64_t start = starts[dimension], length = lengths[dimension], step = steps.empty() ? 1 : steps[dimension];
    __int128 last = start + (__int128(length) - 1) * step;
    int64_t size = sizes[dimension];
    if (length < 0 || start < 0 || (length == 0 ? start > size : start >= size || last < 0 || last >= size))
      undefined("is out of bounds: a slice at offset ", start, " with size ", length, " and stride ", step,
                " is outside dimension ", dimension, ", whose size is ", size);
    part.strides[dimension] = wrappingMultiply(strides[dimension], step);
  }
  return part;
}

View View::at(ArrayRef<int64_t> indices) const {
  return {buffer,
          offsetOf(indices),
          elementBytes,
          Indices(ArrayRef(sizes).drop_front(indices.size())),
          Indices(ArrayRef(strides).drop_front(indices.size())),
          base};
}

View View::permuted(ArrayRef<int64_t> dimensions) const {
  View view{buffer, offset, elementBytes, {}, {}, base};
  for (int64_t dimension : dimensions) {
    view.sizes.push_back(sizes[dimension]);
    view.strides.push_back(strides[dimension]);
  }
  return view;
}

View View::without(const SmallBitVector &dropped) const {
  Indices kept;
  for (unsigned dimension = 0; dimension < rank(); ++dimension)
    if (dimension >= dropped.size() || !dropped[dimension])
      kept.push_back(dimension);
  return permuted(kept);
}

View View::spread(ArrayRef<int64_t> newSizes, ArrayRef<int64_t> dimensions) const {
  View view{buffer, offset, elementBytes, Indices(newSizes), Indices(newSizes.size())};
  for (auto [size, stride, dimension] : llvm::zip_equal(sizes, strides, dimensions))
    view.strides[dimension] += size == 1 ? 0 : stride;
  return view;
}

View View::broadcast(ArrayRef<int64_t> newSizes) const {
  return spread(newSizes, ArrayRef<int64_t>(dimensionsOf(newSizes.size())).take_back(rank()));
}

View View::reshaped(ArrayRef<int64_t> newSizes) const {
  if (countOf(newSizes) != count())
    undefined("cannot give the ", counted(count(), "element"), " of ", describe(sizes), " the shape ",
              describe(newSizes));
  if (count() > 1 && isUniform())
    return permuted({}).broadcast(newSizes);
  View whole = packed(), view = over(whole.buffer, whole.offset, elementBytes, newSizes);
  view.base = whole.base;
  return view;
}

View View::copied() const {
  View fresh = allocate(elementBytes, sizes);
  copy(*this, fresh);
  fresh.buffer->settle();
  return fresh;
}

View unshared(Datum datum) {
  if (!datum.view)
    undefined("updates a value that is ", describe(datum.taint));
  const View &view = *datum.view;
  bool isOwn = datum.view.use_count() == 1 && view.buffer.use_count() == 1 && view.buffer->kind == Buffer::Kind::Heap;
  return isOwn && view.isPacked() ? view : view.copied();
}

void copyLanes(const char *from, int64_t fromStep, char *to, int64_t toStep, int64_t count, int64_t bytes) {
  if (fromStep == bytes && toStep == bytes)
    return void(std::memcpy(to, from, count * bytes));
  switch (bytes) {
  case 1: return copyEach<1>(from, fromStep, to, toStep, count);
  case 4: return copyEach<4>(from, fromStep, to, toStep, count);
  case 8: return copyEach<8>(from, fromStep, to, toStep, count);
  default:
    for (int64_t lane = 0; lane < count; ++lane)
      std::memcpy(to + lane * toStep, from + lane * fromStep, bytes);
  }
}

void copy(const View &from, const View &to) {
  if (from.sizes != to.sizes)
    undefined("has sizes that disagree: ", describe(from.sizes), " and ", describe(to.sizes));
  from.check(false);
  to.check(true);
  if (from.isEmpty())
    return;
  if (from.isPacked() && to.isPacked()) {
    spend(from.count());
    return copyBytes(*from.buffer, from.offset, *to.buffer, to.offset, from.count() * from.elementBytes);
  }
  if (from.buffer == to.buffer)
    return copy(from.copied(), to);
  static constexpr char clean[Datum::inlineBytes] = {};
  int64_t length = from.sizes.back(), fromStep = from.strides.back(), toStep = to.strides.back();
  int64_t bytes = from.elementBytes;
  bool hasTaints = from.buffer->taints || to.buffer->taints;
  const uint8_t *taints =
      hasTaints && (from.buffer->taints || bytes > Datum::inlineBytes) ? from.buffer->allTaints() : nullptr;
  spend(from.count());
  forEachIndex(ArrayRef(from.sizes).drop_back(), [&](ArrayRef<int64_t> row) {
    int64_t source = from.offsetOf(row), target = to.offsetOf(row);
    copyLanes(from.buffer->data + source, fromStep, to.buffer->data + target, toStep, length, bytes);
    if (hasTaints)
      copyLanes(taints ? reinterpret_cast<const char *>(taints + source) : clean, taints ? fromStep : 0,
                reinterpret_cast<char *>(to.buffer->allTaints() + target), toStep, length, bytes);
  });
}

} // namespace shale::interpreter
