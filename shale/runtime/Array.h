// The values that go into and come out of programs, compiled or interpreted.
#pragma once

#include "shale/ir/Elements.h"

namespace shale {

/// A strided view of elements that are laid out as in a DenseAttr. A tensor, memref or vector is an array of its
/// shape, and a scalar is one of rank 0. Copying an Array shares its elements.
struct Array {
  /// A scalar type.
  Type element;
  SmallVector<int64_t, 6> sizes;
  /// In bytes.
  SmallVector<int64_t, 6> strides;
  /// The element whose indices are all 0.
  char *data = nullptr;
  /// Keeps `data` alive. Null if someone else does.
  std::shared_ptr<void> owner;
  bool writable = true;

  /// Row-major zeros, aligned to 64. Fails if there is not enough memory.
  static Array zeros(Type element, ArrayRef<int64_t> sizes);
  /// A row-major view of `data`.
  static Array view(Type element, ArrayRef<int64_t> sizes, void *data, std::shared_ptr<void> owner = nullptr);
  /// A copy of a dense constant, or of one element as DenseAttr has them.
  static Array of(Attr constant);
  /// Floats from a standard normal distribution, integers from 0 to 9, or bools.
  static Array random(Type element, ArrayRef<int64_t> sizes, uint64_t seed);

  unsigned rank() const { return sizes.size(); }
  Shape shape() const { return asShape(sizes); }
  int64_t count() const { return elementCount(shape()).value(); }
  size_t elementBytes() const { return storageBytes(element); }
  bool isRowMajor() const;
  /// Every stride is a multiple of the element's size.
  bool hasWholeStrides() const;
  /// As in "2x3xf32" or "i64".
  std::string describe() const;

  /// The element at a row-major position.
  char *address(int64_t position) const;
  Attr at(int64_t position) const;
  /// The bytes of a row-major array.
  StringRef bytes() const { return {data, count() * elementBytes()}; }

  /// A row-major array with elements of its own.
  Array copy() const;
  /// Overwrites the elements with those of an array of the same shape and element size.
  void assign(const Array &source) const;
};

/// The nearest value of a float type. Unlike an attribute, it takes no memory in the context.
APInt roundedBits(Type type, double value);

/// Writes the elements much as NumPy does, leaving out the middle of a large array.
llvm::raw_ostream &operator<<(llvm::raw_ostream &out, const Array &array);

/// Whether `given` has a shape and element type that suit an argument of type `wanted`. Signless integers accept
/// either signedness, and index accepts 64 bits.
bool accepts(Type wanted, const Array &given);
/// Fails, with no location, unless it does. `what` names the argument.
void checkArgument(StringRef what, Type wanted, const Array &given);

} // namespace shale
