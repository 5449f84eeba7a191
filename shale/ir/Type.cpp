// Makes and checks the builtin types.
#include "shale/ir/Affine.h"
#include "shale/ir/Context.h"
#include "shale/support/Limits.h"

namespace shale {
namespace {

constexpr std::pair<llvm::StringLiteral, APFloat::Semantics> floatFormats[] = {
    {"f32", APFloat::S_IEEEsingle},
    {"f64", APFloat::S_IEEEdouble},
    {"f16", APFloat::S_IEEEhalf},
    {"bf16", APFloat::S_BFloat},
    {"tf32", APFloat::S_FloatTF32},
    {"f80", APFloat::S_x87DoubleExtended},
    {"f128", APFloat::S_IEEEquad},
    {"f8E5M2", APFloat::S_Float8E5M2},
    {"f8E4M3", APFloat::S_Float8E4M3},
    {"f8E4M3FN", APFloat::S_Float8E4M3FN},
    {"f8E5M2FNUZ", APFloat::S_Float8E5M2FNUZ},
    {"f8E4M3FNUZ", APFloat::S_Float8E4M3FNUZ},
    {"f8E4M3B11FNUZ", APFloat::S_Float8E4M3B11FNUZ},
    {"f8E3M4", APFloat::S_Float8E3M4},
    {"f8E8M0FNU", APFloat::S_Float8E8M0FNU},
    {"f6E2M3FN", APFloat::S_Float6E2M3FN},
    {"f6E3M2FN", APFloat::S_Float6E3M2FN},
    {"f4E2M1FN", APFloat::S_Float4E2M1FN},
};

bool isForeign(Type type) { return type.kind() == NodeKind::OpaqueType || type.kind() == NodeKind::DialectType; }

void checkShape(Shape shape) {
  for (Size size : shape)
    if (size.isStatic() && size.value() < 0)
      fail({}, "a size cannot be negative, but this shape has ", size);
  elementCount(shape);
}

Type tensorElement(Type element) {
  if (!element.isScalar() && !element.isVector() && !isForeign(element))
    fail({}, "a tensor holds numbers, vectors or a dialect's types, not ", element);
  return element;
}

Type memrefElement(Type element) {
  if (!element.isScalar() && !element.isVector() && !element.isMemRef() && element.kind() != NodeKind::DialectType)
    fail({}, "a memref holds numbers, vectors or memrefs, not ", element);
  return element;
}

Attr normalMemorySpace(Attr space) {
  if (!space || (space.is<IntegerAttr>() && space.cast<IntegerAttr>().value().isZero()))
    return {};
  if (!space.is<IntegerAttr, StringAttr, DictAttr>() && space.kind() != NodeKind::DialectAttr &&
      space.kind() != NodeKind::OpaqueAttr)
    fail({}, "a memory space is an integer, a string, a dictionary or a dialect's attribute, not ", space);
  return space;
}

/// Adds `expr * factor` to a layout. False if it is not a sum of multiples of dimensions.
bool addToLayout(AffineExpr expr, Size factor, StridedLayout &layout) {
  auto sizeOf = [](AffineExpr e) { return e.isConstant() ? Size(e.value()) : Size::dynamic(); };
  for (AffineExpr term : expr.terms()) {
    if (term.isDim()) {
      layout.strides[term.position()] = layout.strides[term.position()] + factor;
    } else if (term.isProduct() && !term.isSymbolicOrConstant()) {
      bool isLeftFactor = term.lhs().isSymbolicOrConstant();
      AffineExpr scale = isLeftFactor ? term.lhs() : term.rhs(), rest = isLeftFactor ? term.rhs() : term.lhs();
      if (!scale.isSymbolicOrConstant() || !addToLayout(rest, factor * sizeOf(scale), layout))
        return false;
    } else if (term.isBinary() && !term.isProduct()) {
      return false;
    } else {
      layout.offset = layout.offset + factor * sizeOf(term);
    }
  }
  return true;
}

} // namespace

Type Type::withElement(Type element) const {
  switch (kind()) {
  case NodeKind::VectorType: return VectorType::get(shape(), element, cast<VectorType>().scalable());
  case NodeKind::TensorType: return TensorType::get(shape(), element, cast<TensorType>().encoding());
  case NodeKind::MemRefType:
    return MemRefType::get(shape(), element, cast<MemRefType>().layout(), memorySpaceOf(*this));
  case NodeKind::UnrankedTensorType: return UnrankedTensorType::get(element);
  case NodeKind::UnrankedMemRefType: return UnrankedMemRefType::get(element, memorySpaceOf(*this));
  default: return element;
  }
}

Type Type::withShape(Shape sizes) const {
  assert(isShaped());
  bool keepsRank = isRanked() && rank() == sizes.size();
  if (isVector())
    return VectorType::get(sizes, element(), keepsRank ? cast<VectorType>().scalable() : ArrayRef<bool>());
  if (isTensor())
    return TensorType::get(sizes, element(), isRanked() ? cast<TensorType>().encoding() : Attr());
  return MemRefType::get(sizes, element(), keepsRank ? cast<MemRefType>().layout() : Attr(), memorySpaceOf(*this));
}

IntegerType IntegerType::get(Context &context, uint64_t width, Signedness signedness) {
  if (width > limits::integerWidth)
    fail({}, "an integer type has at most ", limits::integerWidth, " bits, but this has ", width);
  return IntegerType(intern(context, NodeKind::IntegerType, {}, {int64_t(width), int64_t(signedness)}));
}

FloatType FloatType::get(Context &context, APFloat::Semantics format) {
  int64_t width = APFloat::semanticsSizeInBits(APFloat::EnumToSemantics(format));
  return FloatType(intern(context, NodeKind::FloatType, {}, {int64_t(format), width}));
}

FloatType FloatType::named(Context &context, StringRef name) {
  for (auto [spelling, format] : floatFormats)
    if (spelling == name)
      return get(context, format);
  return {};
}

StringRef FloatType::name() const {
  return llvm::find_if(floatFormats, [&](const auto &entry) { return entry.second == format(); })->first;
}

ComplexType ComplexType::get(Type part) {
  if (!part.isIntOrFloat())
    fail({}, "the parts of a complex number are integers or floats, not ", part);
  return ComplexType(intern(part.context(), NodeKind::ComplexType, part));
}

TupleType TupleType::get(Context &context, ArrayRef<Type> types) {
  return TupleType(intern(context, NodeKind::TupleType, viewAs(types)));
}

FunctionType FunctionType::get(Context &context, ArrayRef<Type> inputs, ArrayRef<Type> results) {
  SmallVector<Handle, 8> types(inputs.begin(), inputs.end());
  llvm::append_range(types, results);
  return FunctionType(intern(context, NodeKind::FunctionType, types, int64_t(inputs.size())));
}

VectorType VectorType::get(Shape shape, Type element, ArrayRef<bool> scalable) {
  if (!element.isIntOrIndexOrFloat() && element.kind() != NodeKind::DialectType)
    fail({}, "a vector holds integers, indices or floats, not ", element);
  for (Size size : shape)
    if (size.isDynamic() || size.value() <= 0)
      fail({}, "a vector's sizes must be static and at least 1, but this has ", size);
  shale::elementCount(shape);
  assert(scalable.empty() || scalable.size() == shape.size());
  SmallVector<char, 8> flags(scalable.begin(), scalable.end());
  flags.resize(shape.size());
  return VectorType(
      intern(element.context(), NodeKind::VectorType, element, encoded(shape), {flags.data(), flags.size()}));
}

TensorType TensorType::get(Shape shape, Type element) { return get(shape, element, {}); }

TensorType TensorType::get(Shape shape, Type element, Attr encoding) {
  checkShape(shape);
  return TensorType(
      intern(element.context(), NodeKind::TensorType, {tensorElement(element), encoding}, encoded(shape)));
}

UnrankedTensorType UnrankedTensorType::get(Type element) {
  return UnrankedTensorType(intern(element.context(), NodeKind::UnrankedTensorType, tensorElement(element)));
}

MemRefType MemRefType::get(Shape shape, Type element) { return get(shape, element, Attr(), {}); }

MemRefType MemRefType::get(Shape shape, Type element, Attr layout, Attr memorySpace) {
  checkShape(shape);
  if (auto map = layout.as<AffineMap>()) {
    if (map.numDims() != shape.size())
      fail({}, "a memref of rank ", shape.size(), " cannot have a layout of ", counted(map.numDims(), "dimension"));
    if (map.isIdentity())
      layout = {};
  } else if (auto strided = layout.as<StridedLayoutAttr>(); strided && strided.strides().size() != shape.size()) {
    fail({}, "a memref of rank ", shape.size(), " cannot have ", counted(strided.strides().size(), "stride"));
  }
  if (!layout)
    rowMajorStrides(shape);
  return MemRefType(intern(element.context(), NodeKind::MemRefType,
                           {memrefElement(element), normalMemorySpace(memorySpace), layout}, encoded(shape)));
}

MemRefType MemRefType::get(Shape shape, Type element, const StridedLayout &layout, Attr memorySpace) {
  return get(shape, element, StridedLayoutAttr::get(element.context(), layout.offset, layout.strides), memorySpace);
}

bool MemRefType::hasIdentityLayout() const {
  return !layout() || (layout().is<AffineMap, StridedLayoutAttr>() && layoutMap().isIdentity());
}

AffineMap MemRefType::layoutMap() const {
  auto strided = layout().as<StridedLayoutAttr>();
  if (!strided)
    return layout().is<AffineMap>() ? layout().cast<AffineMap>() : AffineMap::identity(context(), rank());
  unsigned symbols = 0;
  auto term = [&](Size size) {
    return size.isStatic() ? AffineExpr::constant(context(), size.value()) : AffineExpr::symbol(context(), symbols++);
  };
  AffineExpr sum = term(strided.offset());
  for (auto [dimension, stride] : llvm::enumerate(strided.strides()))
    sum = sum + AffineExpr::dim(context(), dimension) * term(stride);
  return AffineMap::get(rank(), symbols, sum);
}

std::optional<StridedLayout> MemRefType::strided() const {
  if (auto strided = layout().as<StridedLayoutAttr>())
    return StridedLayout{strided.offset(), Sizes(strided.strides())};
  auto map = layout().as<AffineMap>();
  if (!layout() || (map && map.isIdentity())) {
    // In the types of MLIR's views, the strides outside a size of 0 are dynamic.
    Sizes sizes(shape());
    std::replace(sizes.begin(), sizes.end(), Size(0), Size::dynamic());
    return StridedLayout{0, rowMajorStrides(sizes)};
  }
  StridedLayout result{0, Sizes(rank(), 0)};
  if (!map || map.numResults() != 1 || !addToLayout(map.result(0).simplified(), 1, result))
    return std::nullopt;
  return result;
}

UnrankedMemRefType UnrankedMemRefType::get(Type element, Attr memorySpace) {
  return UnrankedMemRefType(intern(element.context(), NodeKind::UnrankedMemRefType,
                                   {memrefElement(element), normalMemorySpace(memorySpace)}));
}

bool shapesMayEqual(Type a, Type b) {
  if (!a.isShaped() || !b.isShaped())
    return a.isShaped() == b.isShaped();
  return !a.isRanked() || !b.isRanked() || mayEqual(a.shape(), b.shape());
}

} // namespace shale
