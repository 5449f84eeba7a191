// Sizes, offsets and strides that are either known or dynamic.
#pragma once

#include "shale/support/Error.h"

namespace shale {

/// A 63-bit signed number, or dynamic. It never converts to a number implicitly.
/// Arithmetic is dynamic if either side is, and fails on overflow.
class Size {
public:
  constexpr Size() = default;
  constexpr Size(int64_t value) : bits(value) {}
  static constexpr Size dynamic() { return {std::numeric_limits<int64_t>::min()}; }

  bool isDynamic() const { return *this == dynamic(); }
  bool isStatic() const { return !isDynamic(); }
  int64_t value() const {
    assert(isStatic());
    return bits;
  }
  /// As MLIR's attributes store it; the constructor reads that form back.
  int64_t encoded() const { return bits; }

  /// Two dynamic sizes compare equal, as they do in types, though they may differ at run time.
  constexpr bool operator==(const Size &) const = default;
  /// False only if both are static and differ.
  bool mayEqual(Size other) const { return isDynamic() || other.isDynamic() || bits == other.bits; }

  friend Size operator+(Size a, Size b);
  friend Size operator-(Size a, Size b);
  friend Size operator*(Size a, Size b);

private:
  int64_t bits = 0;
};

/// Writes "?" for a dynamic size.
llvm::raw_ostream &operator<<(llvm::raw_ostream &out, Size size);

using Shape = ArrayRef<Size>;
using Sizes = SmallVector<Size, 6>;

/// Dynamic if any size is. Fails on overflow, which cannot happen for the shape of a type.
Size elementCount(Shape shape);
bool isStatic(Shape shape);
unsigned countDynamic(Shape shape);
/// The same rank, and no pair of static sizes that differ.
bool mayEqual(Shape a, Shape b);
/// The strides of a dense row-major array.
Sizes rowMajorStrides(Shape shape);

inline Shape asShape(ArrayRef<int64_t> encoded) {
  return {reinterpret_cast<const Size *>(encoded.data()), encoded.size()};
}
inline ArrayRef<int64_t> encoded(Shape shape) {
  return {reinterpret_cast<const int64_t *>(shape.data()), shape.size()};
}

} // namespace shale
