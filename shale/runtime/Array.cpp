// Making, copying and checking arrays.
#include "shale/runtime/Array.h"

#include "shale/ir/Context.h"
#include "shale/support/Random.h"

#include <llvm/Support/Alignment.h>

#include <cmath>
#include <numbers>

namespace shale {
namespace {

void copyElements(const Array &to, char *target, const Array &from, const char *source, unsigned dimension) {
  int64_t bytes = to.elementBytes();
  if (dimension == to.rank())
    return (void)std::memcpy(target, source, bytes);
  int64_t size = to.sizes[dimension], toStride = to.strides[dimension], fromStride = from.strides[dimension];
  if (dimension + 1 < to.rank())
    for (int64_t i = 0; i < size; ++i)
      copyElements(to, target + i * toStride, from, source + i * fromStride, dimension + 1);
  else if (toStride == bytes && fromStride == bytes)
    std::memcpy(target, source, size * bytes);
  else
    for (int64_t i = 0; i < size; ++i)
      std::memcpy(target + i * toStride, source + i * fromStride, bytes);
}

/// By the Box-Muller transform.
double normal(Random &random) {
  auto uniform = [&] { return double((random.next() >> 11) + 1) * 0x1p-53; };
  double radius = std::sqrt(-2 * std::log(uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

APInt randomBits(Random &random, Type type) {
  if (!type.isFloat())
    return APInt(64, random.next() % 10).zextOrTrunc(type.width());
  return type.isF32() ? APInt::floatToBits(float(normal(random))) : roundedBits(type, normal(random));
}

bool acceptsElement(Type wanted, Type given) {
  if (!wanted.isIntOrIndex() || !given.isIntOrIndex() || wanted.width() != given.width())
    return wanted == given;
  auto isUnsigned = [](Type type) { return type.isInteger() && type.cast<IntegerType>().isUnsigned(); };
  return wanted.isIndex() || wanted.isSignless() || isUnsigned(wanted) == isUnsigned(given);
}

} // namespace

APInt roundedBits(Type type, double value) {
  APFloat rounded(value);
  bool isInexact = false;
  rounded.convert(type.cast<FloatType>().semantics(), APFloat::rmNearestTiesToEven, &isInexact);
  return rounded.bitcastToAPInt();
}

Array Array::view(Type element, ArrayRef<int64_t> sizes, void *data, std::shared_ptr<void> owner) {
  Array array{element, SmallVector<int64_t, 6>(sizes), {}, static_cast<char *>(data), std::move(owner)};
  array.strides.resize(sizes.size());
  Size stride = int64_t(array.elementBytes());
  for (unsigned i = sizes.size(); i-- > 0; stride = stride * std::max<int64_t>(sizes[i], 1))
    array.strides[i] = stride.value();
  return array;
}

Array Array::zeros(Type element, ArrayRef<int64_t> sizes) {
  constexpr size_t alignment = 64;
  Array array = view(element, sizes, nullptr);
  void *memory = std::calloc(array.bytes().size() + alignment, 1);
  if (!memory)
    fail({}, "there is not enough memory for an array of type ", array.describe());
  array.owner.reset(memory, std::free);
  array.data = static_cast<char *>(memory) + llvm::offsetToAlignedAddr(memory, llvm::Align(alignment));
  return array;
}

Array Array::of(Attr constant) {
  auto dense = constant.as<DenseAttr>();
  if (!dense) {
    auto parts = constant.as<ArrayAttr>();
    dense =
        DenseAttr::splat(TensorType::get({}, parts ? ComplexType::get(parts[0].type()) : constant.type()), constant);
  }
  Array source =
      view(dense.type().element(), encoded(dense.type().shape()), const_cast<char *>(dense.blob()->bytes().data()));
  if (dense.isSplat())
    llvm::fill(source.strides, 0);
  return source.copy();
}

Array Array::random(Type element, ArrayRef<int64_t> sizes, uint64_t seed) {
  Array array = zeros(element, sizes);
  Type part = element.isComplex() ? element.cast<ComplexType>().part() : element;
  Random random(seed);
  size_t step = storageBytes(part);
  for (size_t at = 0, end = array.bytes().size(); at < end; at += step)
    std::memcpy(array.data + at, randomBits(random, part).getRawData(), step);
  return array;
}

bool Array::isRowMajor() const {
  int64_t expected = elementBytes();
  for (unsigned i = rank(); i-- > 0; expected *= sizes[i])
    if (sizes[i] > 1 && strides[i] != expected)
      return count() == 0;
  return true;
}

bool Array::hasWholeStrides() const {
  return llvm::all_of(strides, [bytes = int64_t(elementBytes())](int64_t stride) { return stride % bytes == 0; });
}

std::string Array::describe() const {
  std::string text;
  for (int64_t size : sizes)
    text += concat(size, "x");
  return concat(text, element);
}

char *Array::address(int64_t position) const {
  char *result = data;
  for (unsigned i = rank(); i-- > 0; position /= sizes[i])
    result += position % sizes[i] * strides[i];
  return result;
}

Attr Array::at(int64_t position) const {
  return DenseAttr::fromBytes(TensorType::get({}, element), {address(position), elementBytes()}).element(0);
}

Array Array::copy() const {
  Array result = zeros(element, sizes);
  result.assign(*this);
  return result;
}

void Array::assign(const Array &source) const {
  if (count() != 0)
    copyElements(*this, data, source, source.data, 0);
}

bool accepts(Type wanted, const Array &given) {
  bool anyShape = wanted.isShaped() && !wanted.isRanked();
  return acceptsElement(wanted.element(), given.element) && (anyShape || mayEqual(wanted.shape(), given.shape()));
}

void checkArgument(StringRef what, Type wanted, const Array &given) {
  if (!accepts(wanted, given))
    fail({}, what, " wants ", wanted, ", but got ", given.rank() ? "an array of " : "a scalar of type ",
         given.describe());
}

} // namespace shale
