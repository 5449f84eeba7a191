// Makes and reads the builtin attributes.
#include "shale/ir/Interner.h"

namespace shale {
namespace {

const Node *internBits(NodeKind kind, Type type, const APInt &bits) {
  assert(bits.getBitWidth() == type.width());
  ArrayRef words(reinterpret_cast<const int64_t *>(bits.getRawData()), std::max(1U, bits.getNumWords()));
  return intern(type.context(), kind, type, words);
}

APInt bitsOf(Attr number) {
  ArrayRef<int64_t> words = number.integers();
  return {number.child<Type>(0).width(), ArrayRef(reinterpret_cast<const uint64_t *>(words.data()), words.size())};
}

template <typename T> DenseArrayAttr denseArray(Type element, ArrayRef<T> values) {
  return DenseArrayAttr::get(element, values.size(),
                             {reinterpret_cast<const char *>(values.data()), values.size() * sizeof(T)});
}

bool byName(const NamedAttr &a, const NamedAttr &b) { return a.name.text() < b.name.text(); }

} // namespace

Type Attr::type() const {
  switch (kind()) {
  case NodeKind::IntegerAttr:
  case NodeKind::FloatAttr:
  case NodeKind::StringAttr: return child<Type>(0);
  case NodeKind::OpaqueAttr: return child<Type>(1);
  default: return isElements(*this) ? child<Type>(0) : Type();
  }
}

UnitAttr UnitAttr::get(Context &context) { return UnitAttr(intern(context, NodeKind::UnitAttr)); }

IntegerAttr IntegerAttr::get(Type type, int64_t value) {
  unsigned width = type.width();
  if (width > 64)
    return get(type, APInt(width, value, true));
  auto word = int64_t(value & llvm::maskTrailingOnes<uint64_t>(width));
  return IntegerAttr(intern(type.context(), NodeKind::IntegerAttr, type, word));
}

IntegerAttr IntegerAttr::get(Type type, const APInt &value) {
  return IntegerAttr(internBits(NodeKind::IntegerAttr, type, value));
}

IntegerAttr IntegerAttr::getBool(Context &context, bool value) { return get(context.i1, value); }

APInt IntegerAttr::value() const { return bitsOf(*this); }

int64_t IntegerAttr::signedValue() const { return llvm::SignExtend64(integer(0), std::min(type().width(), 64U)); }

FloatAttr FloatAttr::get(Type type, double value) { return get(type, APFloat(value)); }

FloatAttr FloatAttr::get(Type type, const APFloat &value) {
  APFloat rounded = value;
  bool losesInformation = false;
  if (const llvm::fltSemantics &wanted = type.cast<FloatType>().semantics(); &wanted != &value.getSemantics())
    rounded.convert(wanted, APFloat::rmNearestTiesToEven, &losesInformation);
  return fromBits(type, rounded.bitcastToAPInt());
}

FloatAttr FloatAttr::fromBits(Type type, const APInt &bits) {
  return FloatAttr(internBits(NodeKind::FloatAttr, type, bits));
}

APInt FloatAttr::bits() const { return bitsOf(*this); }

double FloatAttr::toDouble() const {
  APFloat wide = value();
  bool losesInformation = false;
  wide.convert(APFloat::IEEEdouble(), APFloat::rmNearestTiesToEven, &losesInformation);
  return wide.convertToDouble();
}

StringAttr StringAttr::get(Context &context, StringRef text, Type type) {
  return StringAttr(intern(context, NodeKind::StringAttr, type, {}, text));
}

TypeAttr TypeAttr::get(Type type) { return TypeAttr(intern(type.context(), NodeKind::TypeAttr, type)); }

ArrayAttr ArrayAttr::get(Context &context, ArrayRef<Attr> elements) {
  return ArrayAttr(intern(context, NodeKind::ArrayAttr, viewAs(elements)));
}

ArrayAttr ArrayAttr::ofIntegers(Context &context, ArrayRef<int64_t> values) {
  SmallVector<Attr> elements;
  for (int64_t value : values)
    elements.push_back(IntegerAttr::get(context.i64, value));
  return get(context, elements);
}

SmallVector<int64_t> ArrayAttr::toIntegers() const {
  SmallVector<int64_t> values;
  for (IntegerAttr element : elements<IntegerAttr>())
    values.push_back(element.signedValue());
  return values;
}

DictAttr DictAttr::get(Context &context, ArrayRef<NamedAttr> entries) {
  SmallVector<NamedAttr, 8> sorted(entries);
  if (!llvm::is_sorted(sorted, byName))
    llvm::sort(sorted, byName);
  for (size_t i = 1; i < sorted.size(); ++i)
    if (sorted[i].name == sorted[i - 1].name)
      fail({}, "the attribute '", sorted[i].name.text(), "' is given twice");
  ArrayRef parts(reinterpret_cast<const Handle *>(sorted.data()), 2 * sorted.size());
  return DictAttr(intern(context, NodeKind::DictAttr, parts));
}

Attr DictAttr::lookup(StringRef name) const {
  const NamedAttr *found = llvm::partition_point(entries(), [&](NamedAttr entry) { return entry.name.text() < name; });
  return found != entries().end() && found->name.text() == name ? found->value : Attr();
}

DictAttr DictAttr::with(Context &context, StringRef name, Attr value) const {
  SmallVector<NamedAttr, 8> changed(entries());
  llvm::erase_if(changed, [&](NamedAttr entry) { return entry.name.text() == name; });
  if (value)
    changed.push_back({StringAttr::get(context, name), value});
  return get(context, changed);
}

SymbolRefAttr SymbolRefAttr::get(ArrayRef<StringAttr> path) {
  return SymbolRefAttr(intern(path.front().context(), NodeKind::SymbolRefAttr, viewAs(path)));
}

DenseArrayAttr DenseArrayAttr::get(Type element, size_t count, StringRef bytes) {
  return DenseArrayAttr(intern(element.context(), NodeKind::DenseArrayAttr, element, int64_t(count), bytes));
}
DenseArrayAttr DenseArrayAttr::ofI64(Context &context, ArrayRef<int64_t> values) {
  return denseArray(context.i64, values);
}
DenseArrayAttr DenseArrayAttr::ofI32(Context &context, ArrayRef<int32_t> values) {
  return denseArray(context.i32, values);
}

StridedLayoutAttr StridedLayoutAttr::get(Context &context, Size offset, Shape strides) {
  Sizes all{offset};
  llvm::append_range(all, strides);
  return StridedLayoutAttr(intern(context, NodeKind::StridedLayoutAttr, {}, encoded(all)));
}

DistinctAttr DistinctAttr::create(Attr referenced) {
  Context &context = referenced.context();
  return DistinctAttr(intern(context, NodeKind::DistinctAttr, referenced, Interner::of(context).distinctCount++));
}

LocationAttr LocationAttr::unknown(Context &context) { return LocationAttr(intern(context, NodeKind::UnknownLoc)); }

LocationAttr LocationAttr::file(StringAttr name, ArrayRef<int64_t> position) {
  return LocationAttr(intern(name.context(), NodeKind::FileLoc, name, position));
}

LocationAttr LocationAttr::named(StringAttr name, LocationAttr child) {
  return LocationAttr(intern(name.context(), NodeKind::NameLoc, {name, child}));
}

LocationAttr LocationAttr::callSite(LocationAttr callee, LocationAttr caller) {
  return LocationAttr(intern(callee.context(), NodeKind::CallSiteLoc, {callee, caller}));
}

LocationAttr LocationAttr::fused(Context &context, ArrayRef<LocationAttr> locations, Attr metadata) {
  llvm::SmallSetVector<Handle, 4> distinct;
  for (LocationAttr location : locations) {
    if (location.kind() == NodeKind::FusedLoc && location.child<Attr>(0) == metadata)
      distinct.insert_range(location.children().drop_front());
    else if (location.kind() != NodeKind::UnknownLoc)
      distinct.insert(location);
  }
  if (distinct.empty())
    distinct.insert(unknown(context));
  if (distinct.size() == 1 && !metadata)
    return distinct.front().cast<LocationAttr>();
  SmallVector<Handle> parts{metadata};
  llvm::append_range(parts, distinct);
  return LocationAttr(intern(context, NodeKind::FusedLoc, parts));
}

} // namespace shale
