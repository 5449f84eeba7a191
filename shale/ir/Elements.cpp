// Stores dense constants once each, without reading the whole of a large one.
#include "shale/ir/Interner.h"
#include "shale/support/Storage.h"

#include <llvm/Support/xxhash.h>

namespace shale {
namespace {

/// Larger blobs are hashed by a sample of their bytes.
constexpr size_t fullyHashedBytes = 4096;

char *allocateBytes(Context &context, size_t size) {
  size_t alignment = size >= 64 ? 64 : 8;
  char *start = context.arena().allocate<char>(size + alignment);
  return start + (-reinterpret_cast<uintptr_t>(start) & (alignment - 1));
}

uint64_t sampleHash(const Blob &blob) {
  std::array<uint8_t, 512> sample;
  size_t step = blob.size() / (sample.size() / 4);
  for (size_t i = 0; i < sample.size(); ++i)
    sample[i] = blob.byte(i / 4 * step + i % 4);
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

} // namespace

const Blob *Blob::borrow(Context &context, StringRef bytes) {
  auto *blob = context.arena().allocate<Blob>();
  blob->context = &context;
  blob->length = bytes.size();
  blob->data = bytes.empty() ? "" : bytes.data();
  return blob;
}

const Blob *Blob::borrowHex(Context &context, StringRef digits) {
  auto *blob = context.arena().allocate<Blob>();
  blob->context = &context;
  blob->length = digits.size() / 2;
  blob->digits = digits.data();
  return blob;
}

const Blob *Blob::create(Context &context, size_t size, function_ref<void(char *)> fill) {
  char *bytes = allocateBytes(context, size);
  fill(bytes);
  return borrow(context, {bytes, size});
}

const Blob *Blob::createLasting(Context &context, size_t size, function_ref<void(char *)> fill) {
  char *bytes = context.storage().allocate(size);
  fill(bytes);
  return borrow(context, {bytes, size});
}

const Blob *Blob::copy(Context &context, StringRef bytes) {
  return create(context, bytes.size(), [&](char *target) { llvm::copy(bytes, target); });
}

uint8_t Blob::byte(size_t index) const {
  return digits ? llvm::hexFromNibbles(digits[2 * index], digits[2 * index + 1]) : data.load()[index];
}

StringRef Blob::bytes() const {
  const char *decoded = data.load(std::memory_order_acquire);
  if (!decoded) {
    // Threads that race here each decode, and one copy is used.
    char *__restrict target = allocateBytes(*context, length);
    const char *__restrict source = digits;
    auto nibble = [](char digit) { return (digit & 15) + 9 * (digit >> 6); };
    for (size_t i = 0, end = length; i < end; ++i)
      target[i] = char(nibble(source[2 * i]) << 4 | nibble(source[2 * i + 1]));
    context->storage().release(hex());
    if (data.compare_exchange_strong(decoded, target))
      decoded = target;
  }
  return {decoded, length};
}

size_t storageBytes(Type element) {
  return std::max<size_t>(1, llvm::divideCeil(partOf(element).width(), 8)) * (element.isComplex() ? 2 : 1);
}

DenseAttr DenseAttr::get(Type type, const Blob *blob) {
  if (blob->size() <= fullyHashedBytes)
    return fromBytes(type, blob->bytes());
  if (size_t width = storageBytes(type.element()); blob->size() > width && repeats(*blob, width))
    return fromBytes(type, blob->bytes().take_front(width));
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

DenseAttr DenseAttr::get(Type type, ArrayRef<Attr> elements) {
  SmallVector<char, 64> bytes;
  for (Attr element : elements)
    appendElement(bytes, element);
  return fromBytes(type, {bytes.data(), bytes.size()});
}

DenseAttr DenseAttr::fromIntegers(Type type, ArrayRef<int64_t> values) {
  SmallVector<char, 64> bytes;
  for (int64_t value : values)
    appendBits(bytes, APInt(type.element().width(), value, true, true));
  return fromBytes(type, {bytes.data(), bytes.size()});
}

DenseAttr DenseAttr::fromBits(Type type, ArrayRef<APInt> bits) {
  SmallVector<char, 64> bytes;
  for (const APInt &value : bits)
    appendBits(bytes, value);
  return fromBytes(type, {bytes.data(), bytes.size()});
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

DenseAttr DenseAttr::gathered(Type other, function_ref<int64_t(int64_t)> source) const {
  if (isSplat())
    return reshaped(other);
  size_t width = storageBytes(type().element());
  int64_t count = other.elementCount().value();
  const char *from = blob()->bytes().data();
  auto fill = [&](char *to) {
    // With the positions known ahead, the reads of a batch wait for memory together.
    std::array<const char *, 64> batch;
    for (int64_t start = 0; start < count; start += batch.size()) {
      MutableArrayRef<const char *> elements(batch.data(), std::min<size_t>(batch.size(), count - start));
      for (auto [offset, element] : llvm::enumerate(elements))
        __builtin_prefetch(element = from + source(start + int64_t(offset)) * width);
      for (const char *element : elements)
        to = std::copy_n(element, width, to);
    }
  };
  return get(other, Blob::create(context(), count * width, fill));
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
