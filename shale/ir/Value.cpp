// Values, ranges of them, and mixed lists.
#include "shale/ir/OpDef.h"

namespace shale {

/// An argument's location is stored just after it.
static Location &argumentLocation(ValueData *argument) { return *reinterpret_cast<Location *>(argument + 1); }

void Value::setType(Type type) const {
  pointer->type = type;
  if (Op owner = isArgument() ? block()->parent() : producer())
    owner.data()->markChanged();
  for (Op user : users())
    user.data()->markChanged();
}

Location Value::location() const { return isArgument() ? argumentLocation(pointer) : producer().location(); }

void Value::setLocation(Location location) const {
  assert(isArgument());
  argumentLocation(pointer) = location;
}

Attr Value::constant() const {
  Op op = producer();
  return op && op.has(ConstantLike) ? op.data()->attribute(0) : Attr();
}

std::optional<int64_t> Value::constantInt() const {
  auto attr = constant().as<IntegerAttr>();
  if (!attr)
    return std::nullopt;
  return attr.integers().size() == 1 ? attr.signedValue() : attr.value().trySExtValue();
}

void Value::replaceUsesWith(Value other) const {
  if (other != *this)
    for (Use &use : uses())
      use.set(other);
}

Types Values::types() const {
  Types types;
  types.reserve(count);
  for (Value value : *this)
    types.push_back(value.type());
  return types;
}

ValueList Values::toList() const { return {begin(), end()}; }

bool Values::equals(Values other) const { return std::equal(begin(), end(), other.begin(), other.end()); }

Mixed Mixed::folded() const {
  std::optional<int64_t> number = known();
  // One number cannot be a literal, since it marks dynamic entries.
  return number && Size(*number).isStatic() ? Mixed(*number) : *this;
}

MixedList mix(Shape statics, Values dynamics) {
  MixedList list;
  unsigned next = 0;
  for (Size size : statics)
    list.push_back(size.isStatic() ? Mixed(size.value()) : Mixed(dynamics[next++]));
  return list;
}

Sizes staticsOf(ArrayRef<Mixed> list) {
  Sizes sizes;
  for (Mixed entry : list)
    sizes.push_back(entry.size());
  return sizes;
}

ValueList dynamicsOf(ArrayRef<Mixed> list) {
  ValueList values;
  for (Mixed entry : list)
    if (!entry.isLiteral())
      values.push_back(entry.value());
  return values;
}

void Mapping::map(Values from, Values to) {
  for (auto [source, target] : llvm::zip_equal(from, to))
    map(source, target);
}

ValueList Mapping::lookup(Values from) const {
  ValueList values;
  for (Value value : from)
    values.push_back((*this)[value]);
  return values;
}

} // namespace shale
