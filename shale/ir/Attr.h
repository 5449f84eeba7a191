// The builtin attributes, but for those that hold a shaped type's elements (Elements.h) and affine ones (Affine.h).
#pragma once

#include "shale/ir/Type.h"

namespace shale {

class Attr : public Handle {
public:
  SHALE_VIEW_OF_KINDS(Handle, UnitAttr, FusedLoc)
  /// The type of a number, a typed string or a shaped constant; otherwise null.
  Type type() const;
};

class UnitAttr : public Attr {
public:
  SHALE_VIEW_OF_KIND(Attr, UnitAttr)
  static UnitAttr get(Context &context);
};

/// An integer, index or bool.
class IntegerAttr : public Attr {
public:
  SHALE_VIEW_OF_KIND(Attr, IntegerAttr)
  /// Truncates or sign-extends `value` to the type's width.
  static IntegerAttr get(Type type, int64_t value);
  static IntegerAttr get(Type type, const APInt &value);
  static IntegerAttr getBool(Context &context, bool value);
  Type type() const { return child<Type>(0); }
  APInt value() const;
  /// The low 64 bits, sign-extended: true is -1.
  int64_t signedValue() const;
  /// The low 64 bits.
  uint64_t unsignedValue() const { return integer(0); }
};

class FloatAttr : public Attr {
public:
  SHALE_VIEW_OF_KIND(Attr, FloatAttr)
  /// Rounds `value` to the type.
  static FloatAttr get(Type type, double value);
  static FloatAttr get(Type type, const APFloat &value);
  static FloatAttr fromBits(Type type, const APInt &bits);
  FloatType type() const { return child<FloatType>(0); }
  APInt bits() const;
  APFloat value() const { return {type().semantics(), bits()}; }
  double toDouble() const;
};

class StringAttr : public Attr {
public:
  SHALE_VIEW_OF_KIND(Attr, StringAttr)
  static StringAttr get(Context &context, StringRef text, Type type = {});
  StringRef text() const { return bytes(); }
};

class TypeAttr : public Attr {
public:
  SHALE_VIEW_OF_KIND(Attr, TypeAttr)
  static TypeAttr get(Type type);
  Type value() const { return child<Type>(0); }
};

class ArrayAttr : public Attr {
public:
  SHALE_VIEW_OF_KIND(Attr, ArrayAttr)
  static ArrayAttr get(Context &context, ArrayRef<Attr> elements);
  /// `[1, 2]`, as i64 attributes.
  static ArrayAttr ofIntegers(Context &context, ArrayRef<int64_t> values);
  template <typename View = Attr> ArrayRef<View> elements() const { return children<View>(); }
  /// Every element must be an IntegerAttr.
  SmallVector<int64_t> toIntegers() const;
  size_t size() const { return node()->numChildren; }
  Attr operator[](unsigned index) const { return child<Attr>(index); }
  const Attr *begin() const { return elements().begin(); }
  const Attr *end() const { return elements().end(); }
};

struct NamedAttr {
  StringAttr name;
  Attr value;
};

/// A null dictionary reads as an empty one.
class DictAttr : public Attr {
public:
  SHALE_VIEW_OF_KIND(Attr, DictAttr)
  /// Sorts the entries. Fails if a name repeats.
  static DictAttr get(Context &context, ArrayRef<NamedAttr> entries);
  ArrayRef<NamedAttr> entries() const {
    return *this ? ArrayRef(reinterpret_cast<const NamedAttr *>(node()->children()), node()->numChildren / 2)
                 : ArrayRef<NamedAttr>();
  }
  bool empty() const { return entries().empty(); }
  Attr lookup(StringRef name) const;
  /// With `name` set, or removed if `value` is null.
  DictAttr with(Context &context, StringRef name, Attr value) const;
};

class SymbolRefAttr : public Attr {
public:
  SHALE_VIEW_OF_KIND(Attr, SymbolRefAttr)
  static SymbolRefAttr get(ArrayRef<StringAttr> path);
  static SymbolRefAttr get(Context &context, StringRef name) { return get(StringAttr::get(context, name)); }
  ArrayRef<StringAttr> path() const { return children<StringAttr>(); }
  StringAttr leaf() const { return path().back(); }
  bool isFlat() const { return path().size() == 1; }
};

/// `array<i64: 1, 2>`. An i1 takes a byte.
class DenseArrayAttr : public Attr {
public:
  SHALE_VIEW_OF_KIND(Attr, DenseArrayAttr)
  static DenseArrayAttr get(Type element, size_t count, StringRef bytes);
  static DenseArrayAttr ofI64(Context &context, ArrayRef<int64_t> values);
  static DenseArrayAttr ofI32(Context &context, ArrayRef<int32_t> values);
  Type element() const { return child<Type>(0); }
  size_t size() const { return integer(0); }
  /// Empty for null.
  template <typename T> ArrayRef<T> values() const {
    return *this ? ArrayRef(reinterpret_cast<const T *>(bytes().data()), size()) : ArrayRef<T>();
  }
};

class StridedLayoutAttr : public Attr {
public:
  SHALE_VIEW_OF_KIND(Attr, StridedLayoutAttr)
  static StridedLayoutAttr get(Context &context, Size offset, Shape strides);
  Size offset() const { return integer(0); }
  Shape strides() const { return asShape(integers().drop_front()); }
};

class DistinctAttr : public Attr {
public:
  SHALE_VIEW_OF_KIND(Attr, DistinctAttr)
  /// Unequal to every earlier attribute.
  static DistinctAttr create(Attr referenced);
  Attr referenced() const { return child<Attr>(0); }
};

/// An explicit location. NodeKind gives the parts of each kind.
class LocationAttr : public Attr {
public:
  SHALE_VIEW_OF_KINDS(Attr, UnknownLoc, FusedLoc)
  static LocationAttr unknown(Context &context);
  static LocationAttr file(StringAttr name, ArrayRef<int64_t> position);
  static LocationAttr named(StringAttr name, LocationAttr child);
  static LocationAttr callSite(LocationAttr callee, LocationAttr caller);
  /// Drops unknown and repeated locations and flattens fused ones with the same metadata, so may not be fused.
  static LocationAttr fused(Context &context, ArrayRef<LocationAttr> locations, Attr metadata = {});
  /// Turns an offset into its file, line and column.
  static LocationAttr get(Context &context, Location location);
  operator Location() const { return Location::fromNode(node()); }
};

/// The attribute of an enumeration whose NodeDef has `cases`.
inline Attr enumAttr(Context &context, const NodeDef &def, int64_t value) { return def.get<Attr>(context, {}, value); }
/// The value of such an attribute, or of an integer attribute that stands for an enumeration.
inline int64_t enumValue(Attr attr) { return attr.integer(attr.kind() == NodeKind::IntegerAttr ? 0 : 1); }

inline Attr TensorType::encoding() const { return child<Attr>(1); }
inline Attr MemRefType::memorySpace() const { return child<Attr>(1); }
inline Attr MemRefType::layout() const { return child<Attr>(2); }
inline Attr memorySpaceOf(Type memref) { return memref.child<Attr>(1); }

} // namespace shale
