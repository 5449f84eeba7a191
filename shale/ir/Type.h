// The builtin types. Each `get` fails, with no location, on a type that is not valid.
#pragma once

#include "shale/ir/Node.h"
#include "shale/ir/Size.h"

namespace shale {

class Attr;
class AffineMap;

class Type : public Handle {
public:
  SHALE_VIEW_OF_KINDS(Handle, IntegerType, DialectType)

  bool isIndex() const { return kind() == NodeKind::IndexType; }
  bool isFloat() const { return kind() == NodeKind::FloatType; }
  bool isFloat(APFloat::Semantics format) const { return isFloat() && integer(0) == format; }
  bool isF16() const { return isFloat(APFloat::S_IEEEhalf); }
  bool isBF16() const { return isFloat(APFloat::S_BFloat); }
  bool isF32() const { return isFloat(APFloat::S_IEEEsingle); }
  bool isF64() const { return isFloat(APFloat::S_IEEEdouble); }
  bool isComplex() const { return kind() == NodeKind::ComplexType; }
  /// Of any signedness; not index.
  bool isInteger() const { return kind() == NodeKind::IntegerType; }
  bool isInteger(unsigned width) const { return isInteger() && integer(0) == width; }
  bool isSignless() const { return isInteger() && integer(1) == 0; }
  bool isSignless(unsigned width) const { return isSignless() && integer(0) == width; }
  bool isBool() const { return isSignless(1); }
  bool isIntOrIndex() const { return isInteger() || isIndex(); }
  bool isIntOrFloat() const { return isInteger() || isFloat(); }
  bool isIntOrIndexOrFloat() const { return isIntOrIndex() || isFloat(); }
  /// An integer, index, float or complex number.
  bool isScalar() const { return isIntOrIndexOrFloat() || isComplex(); }
  bool isVector() const { return kind() == NodeKind::VectorType; }
  /// Ranked or not.
  bool isTensor() const { return kind() == NodeKind::TensorType || kind() == NodeKind::UnrankedTensorType; }
  bool isMemRef() const { return kind() == NodeKind::MemRefType || kind() == NodeKind::UnrankedMemRefType; }
  bool isShaped() const { return kind() >= NodeKind::VectorType && kind() <= NodeKind::UnrankedMemRefType; }
  bool isRanked() const { return kind() >= NodeKind::VectorType && kind() <= NodeKind::MemRefType; }

  /// The bits in a scalar: 64 for index, both parts for complex.
  unsigned width() const { return isComplex() ? 2 * child<Type>(0).realWidth() : realWidth(); }

  // These treat a type that is not shaped as its own single element, of rank 0.
  Type element() const { return isShaped() ? child<Type>(0) : *this; }
  /// Empty for an unranked type too.
  Shape shape() const { return isRanked() ? asShape(integers()) : Shape(); }
  unsigned rank() const { return shape().size(); }
  Size size(unsigned dimension) const { return shape()[dimension]; }
  /// Dynamic for an unranked type. A scalable dimension counts as its least size.
  Size elementCount() const { return isShaped() && !isRanked() ? Size::dynamic() : shale::elementCount(shape()); }
  bool hasStaticShape() const { return isRanked() ? isStatic(shape()) : !isShaped(); }
  /// The same container around another element type.
  Type withElement(Type element) const;
  /// The same kind of container, ranked. A memref's layout and a vector's scalable flags stay if the rank does.
  Type withShape(Shape shape) const;

private:
  unsigned realWidth() const {
    assert(isIntOrIndexOrFloat());
    return isIndex() ? 64 : integer(isFloat() ? 1 : 0);
  }
};

using Types = SmallVector<Type, 4>;

enum class Signedness : uint8_t { Signless, Signed, Unsigned };

class IntegerType : public Type {
public:
  SHALE_VIEW_OF_KIND(Type, IntegerType)
  static IntegerType get(Context &context, uint64_t width, Signedness signedness = Signedness::Signless);
  Signedness signedness() const { return Signedness(integer(1)); }
  bool isSigned() const { return signedness() == Signedness::Signed; }
  bool isUnsigned() const { return signedness() == Signedness::Unsigned; }
};

class FloatType : public Type {
public:
  SHALE_VIEW_OF_KIND(Type, FloatType)
  static FloatType get(Context &context, APFloat::Semantics format);
  /// From a name such as "f8E4M3FN"; null if there is no such format.
  static FloatType named(Context &context, StringRef name);
  StringRef name() const;
  APFloat::Semantics format() const { return APFloat::Semantics(integer(0)); }
  const llvm::fltSemantics &semantics() const { return APFloat::EnumToSemantics(format()); }
};

class ComplexType : public Type {
public:
  SHALE_VIEW_OF_KIND(Type, ComplexType)
  static ComplexType get(Type part);
  Type part() const { return child<Type>(0); }
};

class TupleType : public Type {
public:
  SHALE_VIEW_OF_KIND(Type, TupleType)
  static TupleType get(Context &context, ArrayRef<Type> types);
  ArrayRef<Type> types() const { return children<Type>(); }
};

class FunctionType : public Type {
public:
  SHALE_VIEW_OF_KIND(Type, FunctionType)
  static FunctionType get(Context &context, ArrayRef<Type> inputs, ArrayRef<Type> results);
  ArrayRef<Type> inputs() const { return children<Type>().take_front(integer(0)); }
  ArrayRef<Type> results() const { return children<Type>().drop_front(integer(0)); }
};

class VectorType : public Type {
public:
  SHALE_VIEW_OF_KIND(Type, VectorType)
  /// `scalable` is empty or has a flag for each dimension.
  static VectorType get(Shape shape, Type element, ArrayRef<bool> scalable = {});
  ArrayRef<bool> scalable() const { return ArrayRef(reinterpret_cast<const bool *>(bytes().data()), rank()); }
  bool isScalable() const { return llvm::is_contained(scalable(), true); }
  /// A vector's sizes are all static.
  ArrayRef<int64_t> lengths() const { return integers(); }
  int64_t lanes() const { return elementCount().value(); }
};

/// A ranked tensor.
class TensorType : public Type {
public:
  SHALE_VIEW_OF_KIND(Type, TensorType)
  static TensorType get(Shape shape, Type element);
  static TensorType get(Shape shape, Type element, Attr encoding);
  Attr encoding() const;
};

class UnrankedTensorType : public Type {
public:
  SHALE_VIEW_OF_KIND(Type, UnrankedTensorType)
  static UnrankedTensorType get(Type element);
};

struct StridedLayout {
  Size offset;
  Sizes strides;
  bool operator==(const StridedLayout &) const = default;
};

/// A ranked memref. The identity layout and memory space 0 are stored as null.
class MemRefType : public Type {
public:
  SHALE_VIEW_OF_KIND(Type, MemRefType)
  static MemRefType get(Shape shape, Type element);
  static MemRefType get(Shape shape, Type element, Attr layout, Attr memorySpace);
  static MemRefType get(Shape shape, Type element, const StridedLayout &layout, Attr memorySpace);
  Attr memorySpace() const;
  /// Null, a StridedLayoutAttr, an AffineMap or another dialect's attribute.
  Attr layout() const;
  /// Its layout, as a map, is the identity.
  bool hasIdentityLayout() const;
  /// The layout as an affine map; dynamic offsets and strides become symbols.
  AffineMap layoutMap() const;
  /// Nothing if the layout is not strided.
  std::optional<StridedLayout> strided() const;
};

class UnrankedMemRefType : public Type {
public:
  SHALE_VIEW_OF_KIND(Type, UnrankedMemRefType)
  static UnrankedMemRefType get(Type element, Attr memorySpace);
};

/// Of a ranked or unranked memref.
Attr memorySpaceOf(Type memref);

/// Both are unshaped, or both are shaped and their sizes may be equal at run time.
bool shapesMayEqual(Type a, Type b);

} // namespace shale
