// The interpreter's storage: buffers that know which bytes are defined, and strided views of them.
#pragma once

#include "shale/interpreter/Interpreter.h"
#include "shale/ir/Evaluator.h"
#include "shale/support/Cancel.h"

namespace shale::interpreter {

/// Ends a run. The message follows the name of the op that is running.
struct Stop {
  Ending ending;
  std::string message;
  std::vector<Note> notes;
  /// The op to blame, if it is not the one that is running.
  Op op;
};

template <typename... Parts> [[noreturn]] void undefined(const Parts &...parts) {
  throw Stop{Ending::Undefined, concat(parts...)};
}
template <typename... Parts> [[noreturn]] void unsupported(const Parts &...parts) {
  throw Stop{Ending::Unsupported, concat(parts...)};
}
/// "poison" or "uninitialised".
const char *describe(uint8_t taint);

/// What is left to the run on this thread.
struct Budget {
  int64_t steps, bytes;
};
extern constinit thread_local Budget budget;

inline void spend(int64_t steps) {
  throwIfCancelled();
  if (steps > budget.steps) [[unlikely]]
    throw Stop{Ending::Exhausted, "is past the limit on steps"};
  budget.steps -= steps;
}

using Indices = SmallVector<int64_t, 6>;

/// The numbers below `rank`, but for those in `except`.
Indices dimensionsOf(size_t rank, ArrayRef<int64_t> except = {});
Indices joined(ArrayRef<int64_t> first, ArrayRef<int64_t> second);
/// Fails if a size is negative, or if the product overflows.
int64_t countOf(ArrayRef<int64_t> sizes);
/// Visits every index in row-major order, at a step each.
void forEachIndex(ArrayRef<int64_t> sizes, function_ref<void(ArrayRef<int64_t>)> visit);
/// As in "2x3".
std::string describe(ArrayRef<int64_t> sizes);

inline int64_t wrappingAdd(int64_t a, int64_t b) { return int64_t(uint64_t(a) + uint64_t(b)); }
inline int64_t wrappingMultiply(int64_t a, int64_t b) { return int64_t(uint64_t(a) * uint64_t(b)); }

class Buffer {
public:
  enum class Kind : uint8_t { Heap, Stack, Global, Constant };

  Buffer(int64_t size, uint8_t taint);
  /// Borrows the bytes of a constant.
  explicit Buffer(StringRef bytes) : data(const_cast<char *>(bytes.data())), size(bytes.size()), kind(Kind::Constant) {}

  /// Of the element that starts at `offset`.
  uint8_t taintAt(int64_t offset) const { return taints ? taints[offset] : uint8_t{Clean}; }
  void setTaint(int64_t offset, int64_t length, uint8_t taint) {
    if (taints || taint != Clean)
      std::memset(allTaints() + offset, taint, length);
  }
  /// Makes them if there are none.
  uint8_t *allTaints();
  /// Drops the taints if all are clean, which makes later work quicker.
  void settle();
  void release(Op by);

  /// Fails unless these bytes are there to be read, or written.
  void check(int64_t offset, int64_t length, bool writes) const {
    if (releasedBy || (writes && kind == Kind::Constant) || offset < 0 || offset > size - length) [[unlikely]]
      refuse(offset, length, writes);
  }

  char *data;
  /// One for each byte; null while all are clean.
  uint8_t *taints = nullptr;
  int64_t size;
  Kind kind = Kind::Heap;
  Op madeBy, releasedBy;
  /// It counts among the machine's live buffers.
  bool isOwed = false;
  /// What the program sees as its address; 0 until it asks.
  int64_t address = 0;

private:
  [[noreturn]] void refuse(int64_t offset, int64_t length, bool writes) const;
  using Block = std::unique_ptr<char, decltype([](char *bytes) { std::free(bytes); })>;
  Block ownData, ownTaints;
};

/// A tensor, vector or memref. Only a memref's elements change while others share them. All distances are in bytes.
struct View {
  /// Row-major zeros.
  static View allocate(int64_t elementBytes, ArrayRef<int64_t> sizes, uint8_t taint = Clean);
  /// Row-major elements from `offset` on.
  static View over(std::shared_ptr<Buffer> buffer, int64_t offset, int64_t elementBytes, ArrayRef<int64_t> sizes);

  unsigned rank() const { return sizes.size(); }
  int64_t count() const { return countOf(sizes); }
  bool isEmpty() const { return llvm::is_contained(sizes, 0); }
  /// Row-major without gaps.
  bool isPacked() const;
  /// All its elements are one in memory.
  bool isUniform() const;
  char *data() const { return buffer->data + offset; }
  /// Leading indices, which are not checked.
  int64_t offsetOf(ArrayRef<int64_t> indices) const {
    int64_t at = offset;
    for (size_t dimension = 0; dimension < indices.size(); ++dimension)
      at = wrappingAdd(at, wrappingMultiply(indices[dimension], strides[dimension]));
    return at;
  }
  void checkIndex(unsigned dimension, int64_t index) const;
  /// As offsetOf, and fails unless each is inside its dimension.
  int64_t checkedOffsetOf(ArrayRef<int64_t> indices) const;
  /// The first byte of a view that is not empty, and the one after its last.
  std::pair<int64_t, int64_t> extent() const;
  /// Fails unless every element can be read, or written.
  void check(bool writes) const;
  /// The first element that is not clean, with its indices.
  std::optional<std::pair<uint8_t, Indices>> findTaint() const;

  /// Fails unless it lies inside this. No `steps` means steps of 1.
  View slice(ArrayRef<int64_t> starts, ArrayRef<int64_t> lengths, ArrayRef<int64_t> steps = {}) const;
  /// What these leading indices select.
  View at(ArrayRef<int64_t> indices) const;
  /// Dimension i of the result is `dimensions[i]` of this; those left out are at index 0.
  View permuted(ArrayRef<int64_t> dimensions) const;
  View without(const SmallBitVector &dropped) const;
  /// Dimension i of this becomes `dimensions[i]` of the result. It repeats along the others, and where its size is 1.
  View spread(ArrayRef<int64_t> newSizes, ArrayRef<int64_t> dimensions) const;
  /// The same, with this at the last dimensions.
  View broadcast(ArrayRef<int64_t> newSizes) const;
  /// The same elements in row-major order, copied if need be. Fails if their number differs.
  View reshaped(ArrayRef<int64_t> newSizes) const;
  View packed() const { return isPacked() ? *this : copied(); }
  View copied() const;

  std::shared_ptr<Buffer> buffer;
  int64_t offset = 0;
  int64_t elementBytes = 0;
  Indices sizes, strides;
  /// Where a memref's offset counts from.
  int64_t base = 0;
};

/// Copies bytes with their taints, unchecked.
inline void copyBytes(const Buffer &from, int64_t source, Buffer &to, int64_t target, int64_t length) {
  std::memmove(to.data + target, from.data + source, length);
  if (from.taints)
    std::memmove(to.allTaints() + target, from.taints + source, length);
  else
    to.setTaint(target, length, Clean);
}
/// Copies evenly spaced elements.
void copyLanes(const char *from, int64_t fromStep, char *to, int64_t toStep, int64_t count, int64_t bytes);
/// Fails unless the sizes agree. The two may overlap.
void copy(const View &from, const View &to);

/// A value of any type.
struct Datum {
  static constexpr int64_t inlineBytes = 16;

  Datum() = default;
  Datum(View view) : view(std::make_shared<const View>(std::move(view))) {}
  /// An index, an i64 or a bool.
  static Datum of(int64_t number, uint8_t taint = Clean) {
    Datum datum;
    datum.words[0] = number;
    datum.taint = taint;
    return datum;
  }

  // Of a scalar.
  const char *bytes() const { return view ? view->data() : reinterpret_cast<const char *>(words); }
  uint8_t scalarTaint() const { return view ? view->buffer->taintAt(view->offset) : taint; }

  /// A scalar that fits, or a function.
  int64_t words[2] = {};
  uint8_t taint = Clean;
  /// A shaped value, or a wider scalar as one of rank 0. Null for poison whose sizes are not known.
  std::shared_ptr<const View> view;
};

/// The elements of a tensor or vector, packed and copied if anything else can see them.
View unshared(Datum datum);

using Data = SmallVector<Datum, 4>;

} // namespace shale::interpreter
