// Constants of shaped types: a type plus shared, immutable bytes.
#pragma once

#include "shale/ir/Attr.h"

namespace shale {

/// Immutable bytes that live as long as their context. Hexadecimal text is decoded only when it is first read.
class Blob {
public:
  static const Blob *copy(Context &context, StringRef bytes);
  /// `fill` writes the bytes, which start as zeros and are aligned to 64 if there are many.
  static const Blob *create(Context &context, size_t size, function_ref<void(char *)> fill);
  /// The same in the context's storage, for what compiled code reads.
  static const Blob *createLasting(Context &context, size_t size, function_ref<void(char *)> fill);
  /// Takes over the buffer.
  static const Blob *adopt(Context &context, SmallVectorImpl<char> &&bytes);
  /// `bytes` must outlive the context, as a source file's do.
  static const Blob *borrow(Context &context, StringRef bytes);
  /// `digits` are valid pairs of hexadecimal digits, and must outlive the context.
  static const Blob *borrowHex(Context &context, StringRef digits);

  size_t size() const { return length; }
  /// Thread-safe. Borrowed bytes need not be aligned.
  StringRef bytes() const;
  /// The digits that the blob was read from, if it was.
  StringRef hex() const { return digits ? StringRef(digits, 2 * length) : StringRef(); }

  // These keep no decoded copy.
  uint8_t byte(size_t index) const;
  /// Some of the bytes, which may be put in `buffer`.
  StringRef part(size_t start, size_t count, SmallVectorImpl<char> &buffer) const;
  void writeBytes(llvm::raw_ostream &out) const;
  /// In upper case.
  void writeHex(llvm::raw_ostream &out) const;

private:
  Context *context;
  size_t length;
  const char *digits;
  mutable std::atomic<const char *> data;
};

/// The bytes that one element takes in a blob: its width rounded up, for each part of a complex number.
size_t storageBytes(Type element);

/// Numbers in row-major order, little-endian, with unused high bits clear. A splat stores one element.
/// One element is an IntegerAttr, a FloatAttr, or for complex an ArrayAttr of two of those.
class DenseAttr : public Attr {
public:
  SHALE_VIEW_OF_KIND(Attr, DenseAttr)
  // The type must have a static shape. Equal elements become a splat.
  /// `blob` holds one element or all of them.
  static DenseAttr get(Type type, const Blob *blob);
  static DenseAttr get(Type type, ArrayRef<Attr> elements);
  static DenseAttr splat(Type type, Attr element) { return get(type, ArrayRef(element)); }
  static DenseAttr fromBytes(Type type, StringRef bytes);
  /// The same, but a large buffer is taken over and not copied.
  static DenseAttr fromBuffer(Type type, SmallVectorImpl<char> &&bytes);
  static DenseAttr fromIntegers(Type type, ArrayRef<int64_t> values);
  /// The bit pattern of each integer or float, or of each part of each complex number.
  static DenseAttr fromBits(Type type, ArrayRef<APInt> bits);

  Type type() const { return child<Type>(0); }
  const Blob *blob() const { return reinterpret_cast<const Blob *>(integer(0)); }
  int64_t size() const { return type().elementCount().value(); }
  /// Never true of a constant with no elements.
  bool isSplat() const { return integer(1) != 0; }

  // Each takes any index below size(), for a splat too.
  Attr element(int64_t index) const;
  StringRef elementBytes(int64_t index) const;
  APInt bits(int64_t index, unsigned complexPart = 0) const;
  /// Sign-extended.
  SmallVector<int64_t> toIntegers() const;

  /// The same storage under a type with the same element width, and the same count unless this is a splat.
  DenseAttr reshaped(Type type) const;
  // For these two a splat stays one, at no cost.
  /// As many elements as `type` has, from the one at `first` on.
  DenseAttr slice(Type type, int64_t first) const;
  /// Dimension d of `type` is dimension `permutation[d]` of this.
  DenseAttr transposed(Type type, ArrayRef<int64_t> permutation) const;
};

/// A named blob from a file's resource section. The context owns it.
struct Resource {
  StringRef name;
  /// Null if the file leaves the data out.
  const Blob *blob = nullptr;
  uint32_t alignment = 1;
};

class ResourceAttr : public Attr {
public:
  SHALE_VIEW_OF_KIND(Attr, ResourceAttr)
  static ResourceAttr get(Type type, const Resource *resource);
  Type type() const { return child<Type>(0); }
  const Resource *resource() const { return reinterpret_cast<const Resource *>(integer(0)); }
};

/// A dense, sparse or resource constant as a dense one, sharing storage where it can. Null for any other attribute,
/// for strings, and for a resource without data.
DenseAttr toDense(Attr attr);

/// A dense, sparse, string or resource constant.
inline bool isElements(Attr attr) {
  return attr && attr.kind() >= NodeKind::DenseAttr && attr.kind() <= NodeKind::ResourceAttr;
}

/// A scalar constant itself, or the element of a splat; otherwise null.
Attr scalarOrSplat(Attr attr);

/// `scalar` as a constant of `type`: itself, or a splat. Null if the type's shape is not static.
Attr splatLike(Type type, Attr scalar);

/// Zero of a scalar type or of a type with a static shape; otherwise null.
Attr zeroOf(Type type);

} // namespace shale
