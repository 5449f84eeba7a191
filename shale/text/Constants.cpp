// Makes and checks constants from their stored parts.
#include "shale/text/Constants.h"

namespace shale {

const Blob *packedBlob(DenseAttr attr) {
  if (!attr.type().element().isInteger(1))
    return attr.blob();
  StringRef bytes = attr.blob()->bytes();
  if (attr.isSplat())
    return Blob::borrow(attr.context(), StringRef(bytes[0] ? "\xFF" : "\0", 1));
  return Blob::create(attr.context(), llvm::divideCeil(bytes.size(), 8), [&](char *packed) {
    for (auto [index, bit] : llvm::enumerate(bytes))
      packed[index / 8] |= char(bit << index % 8);
  });
}

DenseAttr fromPackedBytes(Type type, const Blob *blob) {
  Type element = type.element(), part = element.isComplex() ? element.child<Type>(0) : element;
  uint64_t count = type.elementCount().value(), each = storageBytes(element);
  bool isBool = element.isInteger(1);
  uint64_t wanted = isBool ? llvm::divideCeil(count, 8) : llvm::SaturatingMultiply(count, each);
  bool isSplat = blob->size() == each && (!isBool || count == 1 || blob->byte(0) == 0 || blob->byte(0) == 0xFF);
  if (!isSplat && blob->size() != wanted)
    fail({}, "this constant has ", counted(blob->size(), "byte"), ", but ", type, " takes ", wanted);
  if (part.width() % 8 == 0)
    return DenseAttr::get(type, blob);

  StringRef bytes = blob->bytes();
  size_t size = isBool && !isSplat ? count : bytes.size(), partBytes = storageBytes(part);
  return DenseAttr::get(type, Blob::create(type.context(), size, [&](char *data) {
                          for (size_t i = 0; i < size; ++i)
                            data[i] = isBool                ? bytes[i / 8] >> i % 8 & 1
                                      : (i + 1) % partBytes ? bytes[i]
                                                            : bytes[i] & ((1 << part.width() % 8) - 1);
                        }));
}

Attr denseStringAttr(Type type, ArrayRef<Handle> strings) {
  SmallVector<Handle> parts{type};
  llvm::append_range(parts, llvm::all_equal(strings) ? strings.take_front() : strings);
  return Attr(intern(type.context(), NodeKind::DenseStringAttr, parts));
}

Attr sparseAttr(Type type, DenseAttr indices, Attr values) {
  Shape shape = indices.type().shape();
  int64_t rank = type.rank();
  bool fits = indices.type().element().isSignless(64) &&
              (shape.size() == 2 ? shape[1] == rank : shape.size() == 1 && rank == 1);
  if (!fits || !(values.is<DenseAttr>() || values.kind() == NodeKind::DenseStringAttr) ||
      values.type() != TensorType::get(shape[0], type.element()))
    fail({}, "a sparse constant of ", type, " needs a row of ", rank, " indices for each value, but has the indices ",
         indices, " and the values ", values);
  for (int64_t i = 0, count = indices.isSplat() ? rank : indices.size(); i < count; ++i)
    if (indices.bits(i).uge(type.size(i % rank).value()))
      fail({}, "the index ", indices.bits(i).getSExtValue(), " is outside dimension ", i % rank, " of ", type);
  return Attr(intern(type.context(), NodeKind::SparseAttr, {type, indices, values}));
}

void checkResourceSize(ResourceAttr attr, Location location) {
  const Blob *blob = attr.resource()->blob;
  Type type = attr.type();
  if (!blob || !type.element().isScalar() || !type.hasStaticShape())
    return;
  uint64_t wanted = llvm::SaturatingMultiply<uint64_t>(type.elementCount().value(), storageBytes(type.element()));
  if (blob->size() != wanted)
    fail(location, "the resource '", attr.resource()->name, "' has ", counted(blob->size(), "byte"), ", but ", type,
         " takes ", wanted);
}

void checkArrayElement(Type element) {
  if (!element.isIntOrFloat() || !element.width() || (element.width() % 8 && !element.isInteger(1)))
    fail({}, "an array holds i1, or integers or floats of whole bytes, not ", element);
}

} // namespace shale
