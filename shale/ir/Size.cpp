// Checked arithmetic on sizes.
#include "shale/ir/Size.h"

namespace shale {
namespace {

Size checked(Size a, Size b, const char *sign, int64_t (*overflows)(int64_t, int64_t, int64_t &)) {
  if (a.isDynamic() || b.isDynamic())
    return Size::dynamic();
  int64_t result = 0;
  if (overflows(a.value(), b.value(), result) || Size(result).isDynamic())
    fail({}, "a size overflows: ", a, sign, b, " does not fit in 63 bits");
  return result;
}

} // namespace

Size operator+(Size a, Size b) { return checked(a, b, " + ", llvm::AddOverflow<int64_t>); }
Size operator-(Size a, Size b) { return checked(a, b, " - ", llvm::SubOverflow<int64_t>); }
Size operator*(Size a, Size b) { return checked(a, b, " * ", llvm::MulOverflow<int64_t>); }

llvm::raw_ostream &operator<<(llvm::raw_ostream &out, Size size) {
  return size.isDynamic() ? out << '?' : out << size.value();
}

Size elementCount(Shape shape) {
  if (!isStatic(shape))
    return Size::dynamic();
  if (llvm::is_contained(shape, Size(0)))
    return 0;
  int64_t count = 1;
  for (Size size : shape)
    if (llvm::MulOverflow(count, size.value(), count))
      fail({}, "the element count of the shape [", shape, "] overflows 63 bits, which is the limit");
  return count;
}

bool isStatic(Shape shape) { return !llvm::is_contained(shape, Size::dynamic()); }

unsigned countDynamic(Shape shape) { return llvm::count(shape, Size::dynamic()); }

bool mayEqual(Shape a, Shape b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](Size x, Size y) { return x.mayEqual(y); });
}

Sizes rowMajorStrides(Shape shape) {
  Sizes strides(shape.size(), 1);
  for (size_t i = shape.size(); i-- > 1;)
    strides[i - 1] = strides[i] * shape[i];
  return strides;
}

} // namespace shale
