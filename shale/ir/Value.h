// SSA values, their use lists, and ranges of them.
#pragma once

#include "shale/ir/Context.h"

namespace shale {

class Block;
class Op;
class Region;
class Use;
struct OpData;
template <typename View> class Def;

/// An op's results follow its OpData.
struct ValueData {
  Type type;
  Use *firstUse;
  uint32_t id;
  uint32_t index : 31;
  uint32_t isArgument : 1;
};

struct ArgumentData : ValueData {
  Block *block;
  Location location;
};

/// Iterates over an intrusive list. It reads one link ahead, so the current element may be unlinked.
template <typename Element, typename Link, Link (*advance)(Link), Element (*view)(Link)> class LinkRange {
public:
  class Iterator {
  public:
    using iterator_category = std::forward_iterator_tag;
    using value_type = std::remove_reference_t<Element>;
    using difference_type = std::ptrdiff_t;
    using pointer = value_type *;
    using reference = Element;

    explicit Iterator(Link link = nullptr) : current(link), following(link ? advance(link) : nullptr) {}
    Element operator*() const { return view(current); }
    Iterator &operator++() { return *this = Iterator(following); }
    bool operator==(const Iterator &other) const { return current == other.current; }

  private:
    Link current;
    Link following;
  };

  explicit LinkRange(Link first) : first(first) {}
  Iterator begin() const { return Iterator(first); }
  Iterator end() const { return Iterator(); }
  bool empty() const { return first == nullptr; }

private:
  Link first;
};

namespace detail {
inline Use *nextUse(Use *use);
inline Use &viewUse(Use *use) { return *use; }
inline Op viewUser(Use *use);
} // namespace detail

/// A nullable handle to an op's result or a block's argument.
class Value {
public:
  constexpr Value() = default;
  explicit constexpr Value(ValueData *data) : pointer(data) {}
  explicit operator bool() const { return pointer != nullptr; }
  bool operator==(const Value &) const = default;
  ValueData *data() const { return pointer; }

  Type type() const { return pointer->type; }
  void setType(Type type) const;
  Context &context() const { return type().context(); }
  uint32_t id() const { return pointer->id; }
  bool isArgument() const { return pointer->isArgument; }
  /// Among its op's results or its block's arguments.
  unsigned index() const { return pointer->index; }
  /// The block that it is an argument of, or that holds its op.
  Block *block() const;
  Region *region() const;
  Location location() const;
  /// For an argument.
  void setLocation(Location location) const;

  /// Null for an argument.
  Op producer() const;
  /// Null unless an op of this definition produces it.
  template <typename View> View producer(const Def<View> &def) const;
  /// What a constant op gives it; otherwise null.
  Attr constant() const;
  /// The sign-extended value of a scalar integer or index constant that fits in 64 bits.
  std::optional<int64_t> constantInt() const;

  /// The newest use comes first.
  auto uses() const { return LinkRange<Use &, Use *, detail::nextUse, detail::viewUse>(pointer->firstUse); }
  /// An op comes once for each of its uses.
  LinkRange<Op, Use *, detail::nextUse, detail::viewUser> users() const;
  bool isUsed() const { return pointer->firstUse != nullptr; }
  bool hasOneUse() const { return isUsed() && !detail::nextUse(pointer->firstUse); }
  /// In a pattern, call the rewriter's in place of this.
  void replaceUsesWith(Value other) const;

private:
  ValueData *pointer = nullptr;
};

/// Writes the name that the value has in the source if it can be found, else describes it.
llvm::raw_ostream &operator<<(llvm::raw_ostream &out, Value value);

/// One operand of an op.
class Use {
public:
  Use(const Use &) = delete;
  Use &operator=(const Use &) = delete;

  Value get() const { return value; }
  void set(Value other);
  Op user() const;
  /// Among its user's operands.
  unsigned index() const;
  Use *next() const { return following; }

private:
  friend class Op;
  friend class OpState;
  void link(Value other) {
    value = other;
    previous = &other.data()->firstUse;
    following = *previous;
    if (following)
      following->previous = &following;
    *previous = this;
  }
  void unlink() {
    if (!value)
      return;
    *previous = following;
    if (following)
      following->previous = previous;
    value = {};
  }

  Value value; // First, so that Values can step through uses.
  Use *following;
  Use **previous; // The pointer that points here.
  OpData *owner;
};

using Uses = MutableArrayRef<Use>;
using ValueList = SmallVector<Value, 6>;

inline Use *detail::nextUse(Use *use) { return use->next(); }

/// A borrowed range of values: an array of them, some operands or some results. It is passed in two registers.
class Values {
public:
  /// The distance between elements, which also says what they are.
  enum Stride : uint32_t { OfValues = sizeof(Value), OfUses = sizeof(Use), OfResults = sizeof(ValueData) };
  static_assert(OfResults != OfValues && OfResults != OfUses);

  class Iterator : public llvm::iterator_facade_base<Iterator, std::random_access_iterator_tag, Value, std::ptrdiff_t,
                                                     const Value *, Value> {
  public:
    Iterator() = default;
    Iterator(const char *position, Stride stride) : position(position), stride(stride) {}
    Value operator*() const {
      return stride == OfResults ? Value(reinterpret_cast<ValueData *>(const_cast<char *>(position)))
                                 : *reinterpret_cast<const Value *>(position);
    }
    Iterator &operator+=(std::ptrdiff_t count) {
      position += count * stride;
      return *this;
    }
    Iterator &operator-=(std::ptrdiff_t count) { return *this += -count; }
    using iterator_facade_base::operator-;
    std::ptrdiff_t operator-(const Iterator &other) const { return (position - other.position) / stride; }
    bool operator==(const Iterator &other) const { return position == other.position; }
    bool operator<(const Iterator &other) const { return position < other.position; }

  private:
    const char *position = nullptr;
    Stride stride = OfValues;
  };

  Values() = default;
  Values(ArrayRef<Value> values) : Values(values.data(), values.size(), OfValues) {}
  Values(const SmallVectorImpl<Value> &values) : Values(ArrayRef(values)) {}
  Values(const std::vector<Value> &values) : Values(ArrayRef(values)) {}
  Values(std::initializer_list<Value> values) : Values(ArrayRef<Value>(values.begin(), values.size())) {}
  Values(const Value &value) : Values(ArrayRef(value)) {}
  Values(Uses uses) : Values(uses.data(), uses.size(), OfUses) {}
  /// The op's results.
  Values(const Op &op);

  Iterator begin() const { return {first, stride}; }
  Iterator end() const { return begin() + count; }
  size_t size() const { return count; }
  bool empty() const { return count == 0; }
  Value operator[](size_t index) const {
    assert(index < count);
    return *(begin() + std::ptrdiff_t(index));
  }
  Value front() const { return (*this)[0]; }
  Value back() const { return (*this)[count - 1]; }
  Values slice(size_t start, size_t length) const {
    assert(start + length <= count);
    return {first + start * stride, length, stride};
  }
  Values takeFront(size_t length) const { return slice(0, length); }
  Values takeBack(size_t length) const { return slice(count - length, length); }
  Values dropFront(size_t length = 1) const { return slice(length, count - length); }
  Values dropBack(size_t length = 1) const { return slice(0, count - length); }

  Types types() const;
  ValueList toList() const;
  bool equals(Values other) const;

private:
  Values(const void *first, size_t count, Stride stride)
      : first(static_cast<const char *>(first)), count(count), stride(stride) {}

  const char *first = nullptr;
  uint32_t count = 0;
  Stride stride = OfValues;
};

/// A size, offset or stride that is either written as a number or held in an index value.
class Mixed {
public:
  Mixed(int64_t literal = 0) : number(literal) {}
  Mixed(Value value) : held(value) {}
  Mixed(const Op &op);
  bool operator==(const Mixed &) const = default;

  bool isLiteral() const { return !held; }
  int64_t literal() const {
    assert(isLiteral());
    return number;
  }
  /// Null for a literal.
  Value value() const { return held; }
  /// Dynamic unless it is a literal.
  Size size() const { return held ? Size::dynamic() : Size(number); }
  /// The literal, or the value if that is a constant.
  std::optional<int64_t> known() const { return held ? held.constantInt() : number; }
  /// A literal if it is known.
  Mixed folded() const;
  /// The same value, or the same known number.
  bool provablyEquals(Mixed other) const { return folded() == other.folded(); }

private:
  Value held;
  int64_t number = 0;
};

using MixedList = SmallVector<Mixed, 4>;

/// Takes the next of `dynamics` for each dynamic size.
MixedList mix(Shape statics, Values dynamics);
Sizes staticsOf(ArrayRef<Mixed> list);
ValueList dynamicsOf(ArrayRef<Mixed> list);

/// What a result folds to: a constant, an existing value, or nothing.
struct Folded {
  Folded() = default;
  Folded(Attr constant) : constant(constant) {}
  Folded(Value value) : value(value) {}
  explicit operator bool() const { return constant || value; }

  Attr constant;
  Value value;
};

} // namespace shale

template <> struct llvm::DenseMapInfo<shale::Value> {
  using Pointer = DenseMapInfo<shale::ValueData *>;
  static shale::Value getEmptyKey() { return shale::Value(Pointer::getEmptyKey()); }
  static shale::Value getTombstoneKey() { return shale::Value(Pointer::getTombstoneKey()); }
  static unsigned getHashValue(shale::Value value) { return Pointer::getHashValue(value.data()); }
  static bool isEqual(shale::Value a, shale::Value b) { return a == b; }
};
