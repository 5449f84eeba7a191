// Values, ranges of them, and mixed lists.
#include "shale/ir/OpDef.h"

namespace shale {

void Value::setType(Type type) const {
  pointer->type = type;
  if (Op owner = isArgument() ? block()->parent() : producer())
    owner.data()->markChanged();
  for (Op user : users())
    user.data()->markChanged();
}

Location Value::location() const {
  return isArgument() ? static_cast<ArgumentData *>(pointer)->location : producer().location();
}

void Value::setLocation(Location location) const {
  assert(isArgument());
  static_cast<ArgumentData *>(pointer)->location = location;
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
  types.resize_for_overwrite(count);
  llvm::transform(*this, types.begin(), [](Value value) { return value.type(); });
  return types;
}

ValueList Values::toList() const {
  ValueList list;
  list.resize_for_overwrite(count);
  for (size_t index = 0; index < count; ++index)
    list[index] = (*this)[index];
  return list;
}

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
