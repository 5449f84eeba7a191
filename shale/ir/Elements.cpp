// Stores dense constants once each, without reading the whole of a large one.
#include "shale/ir/Interner.h"
#include "shale/support/Storage.h"

#include <llvm/Support/xxhash.h>

namespace shale {
namespace {

/// Larger blobs are hashed by a sample of their bytes.
constexpr size_t fullyHashedBytes = 4096;

uint64_t sampleHash(const Blob &blob) {
  constexpr size_t run = 4; // All of a float, and not only its exponent.
  std::array<uint8_t, 512> sample;
  size_t step = blob.size() / (sample.size() / run);
  for (size_t i = 0; i < sample.size(); ++i)
    sample[i] = blob.byte(i / run * step + i % run);
  return llvm::xxh3_64bits(sample) + blob.size();
}

const Blob *uniqueSmall(Context &context, StringRef bytes) {
  return Interner::of(context).uniqueBlob(
      llvm::xxh3_64bits(bytes),
      [&](const Blob *other) { return other->size() == bytes.size() && other->bytes() == bytes; },
      [&] { return Blob::copy(context, bytes); });
}

const Blob *uniqueLarge(Context &context, const Blob *blob) {
  auto equals = [&](const Blob *other) {
    return other == blob || (other->size() == blob->size() && ((!blob->hex().empty() && other->hex() == blob->hex()) ||
                                                               other->bytes() == blob->bytes()));
  };
  return Interner::of(context).uniqueBlob(sampleHash(*blob), equals, [&] { return blob; });
}

bool repeats(StringRef bytes, size_t period) { return bytes.drop_front(period) == bytes.drop_back(period); }

bool repeats(const Blob &blob, size_t period) {
  if (blob.hex().empty())
    return repeats(blob.bytes(), period);
  return blob.hex().drop_front(2 * period).equals_insensitive(blob.hex().drop_back(2 * period));
}

DenseAttr internDense(Type type, const Blob *blob) {
  bool isSplat = type.elementCount() != 0 && blob->size() == storageBytes(type.element());
  return DenseAttr(
      intern(type.context(), NodeKind::DenseAttr, type, {int64_t(reinterpret_cast<intptr_t>(blob)), isSplat}));
}

Type partOf(Type element) { return element.isComplex() ? element.cast<ComplexType>().part() : element; }

void appendBits(SmallVectorImpl<char> &bytes, const APInt &bits) {
  const auto *raw = reinterpret_cast<const char *>(bits.getRawData());
  bytes.append(raw, raw + std::max<size_t>(1, llvm::divideCeil(bits.getBitWidth(), 8)));
}

void appendElement(SmallVectorImpl<char> &bytes, Attr element) {
  if (auto parts = element.as<ArrayAttr>()) {
    for (Attr part : parts)
      appendElement(bytes, part);
  } else {
    appendBits(bytes, element.is<FloatAttr>() ? element.cast<FloatAttr>().bits() : element.cast<IntegerAttr>().value());
  }
}

DenseAttr sparseToDense(Attr sparse) {
  Type type = sparse.type();
  auto indices = sparse.child(1).as<DenseAttr>(), values = sparse.child(2).as<DenseAttr>();
  if (!indices || !values)
    return {};
  size_t width = storageBytes(type.element());
  auto fill = [&](char *bytes) {
    // The first of several values for one position wins.
    for (int64_t entry = values.size(); entry-- > 0;) {
      int64_t position = 0;
      for (auto [dimension, size] : llvm::enumerate(type.shape()))
        position = position * size.value() + indices.bits(entry * type.rank() + dimension).getSExtValue();
      llvm::copy(values.elementBytes(entry), bytes + position * width);
    }
  };
  return DenseAttr::get(type, Blob::create(type.context(), (type.elementCount() * int64_t(width)).value(), fill));
}

/// Copies a box of elements to where other strides put them.
class Transposer {
public:
  /// The strides are in bytes.
  struct Axis {
    size_t size, sourceStride, targetStride;
  };
  /// The axes are in the source's order.
  Transposer(const Blob &source, size_t width, MutableArrayRef<Axis> axes) : source(source), width(width), axes(axes) {}

  /// Halves the box, which has `bytes` in it, until both ends of the copy fit in the cache.
  void copyInTiles(size_t bytes, size_t from, char *to) {
    constexpr size_t tileBytes = 4096;
    Axis &longest = *llvm::max_element(axes, [](const Axis &a, const Axis &b) { return a.size < b.size; });
    if (bytes <= tileBytes || longest.size == 1)
      return copyRows(axes, from, to);
    size_t whole = longest.size, half = whole / 2;
    longest.size = half;
    copyInTiles(bytes / whole * half, from, to);
    longest.size = whole - half;
    copyInTiles(bytes / whole * longest.size, from + half * longest.sourceStride, to + half * longest.targetStride);
    longest.size = whole;
  }

private:
  void copyRows(ArrayRef<Axis> inner, size_t from, char *to) {
    auto [size, sourceStride, targetStride] = inner.front();
    const char *row = inner.size() == 1 ? source.part(from, size * width, buffer).data() : nullptr;
    for (size_t i = 0; i < size; ++i, to += targetStride)
      if (!row)
        copyRows(inner.drop_front(), from + i * sourceStride, to);
      else if (width == sizeof(float)) // A constant size saves a call.
        std::memcpy(to, row + i * sizeof(float), sizeof(float));
      else
        std::memcpy(to, row + i * width, width);
  }

  const Blob &source;
  size_t width;
  MutableArrayRef<Axis> axes;
  SmallVector<char, 0> buffer;
};

} // namespace

size_t storageBytes(Type element) {
  return std::max<size_t>(1, llvm::divideCeil(partOf(element).width(), 8)) * (element.isComplex() ? 2 : 1);
}

DenseAttr DenseAttr::get(Type type, const Blob *blob) {
  if (blob->size() <= fullyHashedBytes)
    return fromBytes(type, blob->bytes());
  if (size_t width = storageBytes(type.element()); blob->size() > width && repeats(*blob, width)) {
    SmallVector<char, 16> buffer;
    return fromBytes(type, blob->part(0, width, buffer));
  }
  return internDense(type, uniqueLarge(type.context(), blob));
}

DenseAttr DenseAttr::fromBytes(Type type, StringRef bytes) {
  assert(type.isShaped() && type.hasStaticShape());
  if (size_t width = storageBytes(type.element()); bytes.size() > width && repeats(bytes, width))
    bytes = bytes.take_front(width);
  Context &context = type.context();
  return internDense(type, bytes.size() <= fullyHashedBytes ? uniqueSmall(context, bytes)
                                                            : uniqueLarge(context, Blob::copy(context, bytes)));
}

DenseAttr DenseAttr::fromBuffer(Type type, SmallVectorImpl<char> &&bytes) {
  constexpr size_t mostCopied = size_t{64} << 10;
  StringRef all(bytes.data(), bytes.size());
  if (all.size() <= mostCopied || repeats(all, storageBytes(type.element())))
    return fromBytes(type, all);
  return get(type, Blob::adopt(type.context(), std::move(bytes)));
}

DenseAttr DenseAttr::get(Type type, ArrayRef<Attr> elements) {
  SmallVector<char, 64> bytes;
  for (Attr element : elements)
    appendElement(bytes, element);
  return fromBuffer(type, std::move(bytes));
}

DenseAttr DenseAttr::fromIntegers(Type type, ArrayRef<int64_t> values) {
  SmallVector<char, 64> bytes;
  for (int64_t value : values)
    appendBits(bytes, APInt(type.element().width(), value, true, true));
  return fromBuffer(type, std::move(bytes));
}

DenseAttr DenseAttr::fromBits(Type type, ArrayRef<APInt> bits) {
  SmallVector<char, 64> bytes;
  for (const APInt &value : bits)
    appendBits(bytes, value);
  return fromBuffer(type, std::move(bytes));
}

StringRef DenseAttr::elementBytes(int64_t index) const {
  size_t width = storageBytes(type().element());
  return blob()->bytes().substr(isSplat() ? 0 : index * width, width);
}

APInt DenseAttr::bits(int64_t index, unsigned complexPart) const {
  Type part = partOf(type().element());
  size_t width = storageBytes(part);
  SmallVector<uint64_t, 2> words(llvm::divideCeil(width, 8));
  llvm::copy(elementBytes(index).substr(complexPart * width, width), reinterpret_cast<char *>(words.data()));
  return {part.width(), words};
}

Attr DenseAttr::element(int64_t index) const {
  Type part = partOf(type().element());
  auto number = [&](unsigned which) -> Attr {
    if (part.isFloat())
      return FloatAttr::fromBits(part, bits(index, which));
    return IntegerAttr::get(part, bits(index, which));
  };
  return type().element().isComplex() ? ArrayAttr::get(context(), {number(0), number(1)}) : number(0);
}

SmallVector<int64_t> DenseAttr::toIntegers() const {
  SmallVector<int64_t> values;
  for (int64_t index = 0, count = size(); index < count; ++index)
    values.push_back(bits(index).sextOrTrunc(64).getSExtValue());
  return values;
}

DenseAttr DenseAttr::reshaped(Type other) const { return internDense(other, blob()); }

DenseAttr DenseAttr::slice(Type other, int64_t first) const {
  if (isSplat())
    return reshaped(other);
  size_t width = storageBytes(type().element());
  return get(other,
             Blob::borrow(context(), blob()->bytes().substr(first * width, other.elementCount().value() * width)));
}

DenseAttr DenseAttr::transposed(Type other, ArrayRef<int64_t> permutation) const {
  if (isSplat() || size() == 0 || llvm::is_sorted(permutation))
    return reshaped(other);
  size_t width = storageBytes(type().element());
  Sizes from = rowMajorStrides(type().shape()), to = rowMajorStrides(other.shape());
  SmallVector<Transposer::Axis, 4> axes(permutation.size());
  for (auto [target, source] : llvm::enumerate(permutation))
    axes[source] = {size_t(other.size(target).value()), from[source].value() * width, to[target].value() * width};
  const Blob *result = Blob::create(context(), blob()->size(), [&](char *bytes) {
    Transposer(*blob(), width, axes).copyInTiles(blob()->size(), 0, bytes);
  });
  context().storage().release(blob()->hex().empty() ? blob()->bytes() : blob()->hex());
  return get(other, result);
}

ResourceAttr ResourceAttr::get(Type type, const Resource *resource) {
  return ResourceAttr(
      intern(type.context(), NodeKind::ResourceAttr, type, int64_t(reinterpret_cast<intptr_t>(resource))));
}

DenseAttr toDense(Attr attr) {
  if (auto resource = attr.as<ResourceAttr>()) {
    const Blob *blob = resource.resource()->blob;
    Type type = resource.type();
    bool fits = blob && type.element().isScalar() && type.hasStaticShape() &&
                blob->size() / storageBytes(type.element()) == size_t(type.elementCount().value());
    return fits ? DenseAttr::get(type, blob) : DenseAttr();
  }
  return attr && attr.kind() == NodeKind::SparseAttr ? sparseToDense(attr) : attr.as<DenseAttr>();
}

Attr scalarOrSplat(Attr attr) {
  if (auto dense = attr.as<DenseAttr>())
    return dense.isSplat() ? dense.element(0) : Attr();
  return attr.is<IntegerAttr, FloatAttr, ArrayAttr>() ? attr : Attr();
}

Attr splatLike(Type type, Attr scalar) {
  if (!type.isShaped())
    return scalar;
  return type.hasStaticShape() && scalar ? DenseAttr::splat(type, scalar) : Attr();
}

Attr zeroOf(Type type) {
  Type element = type.element();
  if (element.isComplex())
    return splatLike(type, ArrayAttr::get(type.context(), {zeroOf(partOf(element)), zeroOf(partOf(element))}));
  if (element.isFloat())
    return splatLike(type, FloatAttr::fromBits(element, APInt::getZero(element.width())));
  return element.isIntOrIndex() ? splatLike(type, IntegerAttr::get(element, 0)) : Attr();
}

} // namespace shale
