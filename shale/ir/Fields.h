// An op's field list: the one description behind its accessors, builder, syntax, generic form and bytecode.
//
//   struct Load : Op {
//     SHALE_FIELDS(Load, (Operand, memref, RankedMemRef, reads), (Operands, indices, Index),
//                  (Bool, isNontemporal, "nontemporal", defaultsTo(0)), (Result, result, elementOf("memref")))
//   };
//
// A field is (kind, accessor, options...). The kinds are the classes in namespace `field` below. Options come in any
// order: a TypeRule, TypeLink or AttrRule (Rules.h), an attribute's name in the IR if that is not the accessor's, and
// those at the end of namespace `field`. Each field gives an accessor `x()`, an id `xField`, and a member of
// `Arguments`, which Builder::create takes in the same order. Leave out trailing arguments that are optional, have a
// default or can be inferred, so list those, and regions, last.
#pragma once

#include "shale/ir/Op.h"
#include "shale/ir/Rules.h"

namespace shale {

enum class FieldKind : uint8_t {
  Operand,
  OptionalOperand,
  Operands,
  MixedList,
  Attribute,
  Result,
  OptionalResult,
  Results,
  Region,
  Regions,
  Successor,
  Successors,
};

constexpr bool holdsOperands(FieldKind kind) { return kind <= FieldKind::MixedList; }
constexpr bool holdsAttribute(FieldKind kind) { return kind == FieldKind::MixedList || kind == FieldKind::Attribute; }
constexpr bool holdsResults(FieldKind kind) { return kind >= FieldKind::Result && kind <= FieldKind::Results; }
constexpr bool holdsRegions(FieldKind kind) { return kind == FieldKind::Region || kind == FieldKind::Regions; }
constexpr bool holdsSuccessors(FieldKind kind) { return kind >= FieldKind::Successor; }

/// Bits for what an op does to memory.
enum class Effect : uint8_t { None = 0, Read = 1, Write = 2, ReadWrite = 3, Allocate = 4, Free = 8 };

enum class Presence : uint8_t { Required, Optional };
/// How many blocks a region has.
enum class Blocks : uint8_t { Any, One, AtMostOne, AtLeastOne };

/// The value that an attribute has when none is given. `attr-dict` leaves out an attribute that has it.
struct Default {
  bool exists = false;
  /// Whether an op that is given none stores it, so that the generic form shows it.
  bool isStored = true;
  /// For an integer, bool or enumeration.
  int64_t number = 0;
  /// For anything else.
  Attr (*make)(Context &) = nullptr;
};

struct Field {
  template <typename... Options>
  constexpr Field(FieldKind kind, const char *name, const Options &...options) : kind(kind), name(name), irName(name) {
    (set(options), ...);
  }

  /// The attribute for an integer, bool or enumeration value of this field.
  Attr attrFor(Context &context, int64_t number) const;
  /// Null if it has none.
  Attr defaultAttr(Context &context) const;

  FieldKind kind;
  /// The accessor's, which syntax strings and type links use.
  StringRef name;
  /// The attribute's, in the generic form.
  StringRef irName;
  TypeRule type;
  TypeLink link;
  AttrRule attr;
  Default initial;
  Effect effect = Effect::None;
  Presence presence = Presence::Required;
  Blocks blocks = Blocks::Any;

private:
  constexpr void set(const char *option) { irName = option; }
  constexpr void set(const TypeRule &option) { type = option; }
  constexpr void set(const TypeLink &option) { link = option; }
  constexpr void set(const AttrRule &option) { attr = option; }
  constexpr void set(Effect option) { effect = option; }
  constexpr void set(Presence option) { presence = option; }
  constexpr void set(Blocks option) { blocks = option; }
  constexpr void set(const Default &option) {
    initial = option;
    presence = Presence::Optional;
  }
};

constexpr FieldId fieldId(const FieldKind *kinds, unsigned index) {
  FieldId id{uint8_t(index), 0, 0};
  for (unsigned earlier = 0; earlier < index; ++earlier) {
    FieldKind a = kinds[earlier], b = kinds[index];
    id.slot += (holdsOperands(a) && holdsOperands(b)) || (holdsResults(a) && holdsResults(b)) ||
               (holdsRegions(a) && holdsRegions(b)) || (holdsSuccessors(a) && holdsSuccessors(b));
    id.attrSlot += holdsAttribute(a);
  }
  return id;
}

/// One argument of Builder::create. It borrows, so lives no longer than the call.
struct FieldValue {
  enum class Form : uint8_t { Absent, Value, Values, Handle, Number, Flag, Array };

  FieldValue() = default;
  FieldValue(Form form, const void *pointer, int64_t number = 0) : form(form), pointer(pointer), number(number) {}
  explicit FieldValue(Handle handle) : FieldValue(handle ? Form::Handle : Form::Absent, handle.node()) {}
  explicit FieldValue(Values values) : form(Form::Values), values(values) {}
  template <typename T>
  explicit FieldValue(ArrayRef<T> array) : FieldValue(Form::Array, array.data(), int64_t(array.size())) {}
  template <typename T> ArrayRef<T> array() const { return ArrayRef(static_cast<const T *>(pointer), size_t(number)); }

  Form form = Form::Absent;
  const void *pointer = nullptr;
  int64_t number = 0;
  Values values;
};

/// The value of an integer, bool or enumeration field, or its default.
int64_t numberIn(Op op, FieldId field);

namespace field {
using namespace rule;

template <typename T> struct ArrayArgument : FieldValue {
  ArrayArgument() = default;
  ArrayArgument(ArrayRef<T> list) : FieldValue(list) {}
  ArrayArgument(const SmallVectorImpl<T> &list) : FieldValue(ArrayRef<T>(list)) {}
  ArrayArgument(std::initializer_list<T> list) : FieldValue(ArrayRef<T>(list.begin(), list.size())) {}
};

template <typename T> struct NumberArgument : FieldValue {
  NumberArgument() = default;
  NumberArgument(T number) : FieldValue(Form::Number, nullptr, int64_t(number)) {}
  NumberArgument(std::optional<T> number)
      : FieldValue(number ? Form::Number : Form::Absent, nullptr, number ? int64_t(*number) : 0) {}
};

template <FieldKind fieldKind> struct Kind {
  static constexpr FieldKind kind = fieldKind;
  static constexpr AttrRule implied{};
  static constexpr Presence presence = Presence::Required;
};

struct Operand : Kind<FieldKind::Operand> {
  static Value get(Op op, FieldId id) { return op.operandUses(id).front().get(); }
  struct Argument : FieldValue {
    Argument() = default;
    Argument(Value value) : FieldValue(value ? Form::Value : Form::Absent, value.data()) {}
    Argument(Op op) : Argument(op ? op.result() : Value()) {}
  };
};

struct OptionalOperand : Kind<FieldKind::OptionalOperand> {
  static Value get(Op op, FieldId id) { return op.operandUses(id).empty() ? Value() : Operand::get(op, id); }
  using Argument = Operand::Argument;
};

struct Operands : Kind<FieldKind::Operands> {
  static Values get(Op op, FieldId id) { return op.operandUses(id); }
  struct Argument : FieldValue {
    Argument() = default;
    Argument(std::initializer_list<Value> values) : FieldValue(Values(values)) {}
    template <std::convertible_to<Values> Range> Argument(const Range &values) : FieldValue(Values(values)) {}
  };
};

/// Index operands and an `array<i64>`, whose IR name must be given, with the dynamic marker for each operand.
/// `$field` is `[%a, 4]`. Op::statics and Op::operandUses give the halves.
struct Mixeds : Kind<FieldKind::MixedList> {
  static constexpr AttrRule implied = I64Array;
  static MixedList get(Op op, FieldId id) { return mix(op.statics(id), op.operandUses(id)); }
  using Argument = ArrayArgument<Mixed>;
};

template <typename View = Attr> struct Attribute : Kind<FieldKind::Attribute> {
  static constexpr AttrRule implied{"of another kind", isAttr<View>};
  static View get(Op op, FieldId id) { return View(op.attribute(id).node()); }
  struct Argument : FieldValue {
    Argument() = default;
    Argument(View attr) : FieldValue(attr) {}
  };
};

/// An i64, unless a rule says otherwise.
struct Integer : Kind<FieldKind::Attribute> {
  static constexpr AttrRule implied = I64Attr;
  static int64_t get(Op op, FieldId id) { return numberIn(op, id); }
  using Argument = NumberArgument<int64_t>;
};

struct OptionalInteger : Integer {
  static constexpr Presence presence = Presence::Optional;
  static std::optional<int64_t> get(Op op, FieldId id) {
    return op.attribute(id) ? std::optional(numberIn(op, id)) : std::nullopt;
  }
};

/// `true` or `false`.
struct Bool : Kind<FieldKind::Attribute> {
  static constexpr AttrRule implied = BoolAttr;
  static bool get(Op op, FieldId id) { return numberIn(op, id) != 0; }
  using Argument = NumberArgument<bool>;
};

/// A unit attribute that is there or not.
struct Flag : Kind<FieldKind::Attribute> {
  static constexpr AttrRule implied{"a unit attribute", isAttr<UnitAttr>};
  static constexpr Presence presence = Presence::Optional;
  static bool get(Op op, FieldId id) { return bool(op.attribute(id)); }
  struct Argument : FieldValue {
    Argument(bool isSet = false) : FieldValue(isSet ? Form::Flag : Form::Absent, nullptr) {}
  };
};

/// Needs the rule attrOf(...) or integerEnum(...).
template <typename Enumeration> struct Enum : Kind<FieldKind::Attribute> {
  static Enumeration get(Op op, FieldId id) { return Enumeration(numberIn(op, id)); }
  using Argument = NumberArgument<Enumeration>;
};

/// An `array<i64>`; empty if absent.
struct Integers : Kind<FieldKind::Attribute> {
  static constexpr AttrRule implied = I64Array;
  static ArrayRef<int64_t> get(Op op, FieldId id) { return encoded(op.statics(id)); }
  using Argument = ArrayArgument<int64_t>;
};

struct Result : Kind<FieldKind::Result> {
  static Value get(Op op, FieldId id) { return id.slot == 0 ? op.result() : op.results(id).front(); }
  struct Argument : FieldValue {
    Argument() = default;
    Argument(Type type) : FieldValue(type) {}
  };
};

struct OptionalResult : Kind<FieldKind::OptionalResult> {
  static Value get(Op op, FieldId id) { return op.results(id).empty() ? Value() : op.results(id).front(); }
  using Argument = Result::Argument;
};

/// Several such fields in one op are equally long.
struct Results : Kind<FieldKind::Results> {
  static Values get(Op op, FieldId id) { return op.results(id); }
  using Argument = ArrayArgument<Type>;
};

/// A region, which the builder leaves empty.
struct Body : Kind<FieldKind::Region> {
  static Region &get(Op op, FieldId id) { return op.region(id.slot); }
  using Argument = FieldValue;
};

/// The last regions. The builder takes their number.
struct Bodies : Kind<FieldKind::Regions> {
  static ArrayRef<Region *> get(Op op, FieldId id) { return op.regions().drop_front(id.slot); }
  using Argument = NumberArgument<unsigned>;
};

struct Successor : Kind<FieldKind::Successor> {
  static Block *get(Op op, FieldId id) { return op.successor(id.slot); }
  struct Argument : FieldValue {
    Argument(Block *block = nullptr) : FieldValue(Form::Value, block) {}
  };
};

/// The last successors.
struct Successors : Kind<FieldKind::Successors> {
  static MutableArrayRef<Edge> get(Op op, FieldId id) { return op.edges().drop_front(id.slot); }
  using Argument = ArrayArgument<Block *>;
};

// Effects hold only where the field's value is a memref, so one op can serve tensors too.
inline constexpr Effect reads = Effect::Read;
inline constexpr Effect writes = Effect::Write;
inline constexpr Effect readsAndWrites = Effect::ReadWrite;
inline constexpr Effect allocates = Effect::Allocate;
inline constexpr Effect frees = Effect::Free;
inline constexpr Presence optional = Presence::Optional;
inline constexpr Blocks oneBlock = Blocks::One;
inline constexpr Blocks atMostOneBlock = Blocks::AtMostOne;
inline constexpr Blocks atLeastOneBlock = Blocks::AtLeastOne;
/// A default that is stored, and so shown in the generic form.
template <typename Number> constexpr Default defaultsTo(Number number) { return {true, true, int64_t(number)}; }
constexpr Default defaultsToAttr(Attr (*make)(Context &)) { return {true, true, 0, make}; }
/// A default that an absent attribute merely stands for.
template <typename Number> constexpr Default absentMeans(Number number) { return {true, false, int64_t(number)}; }
constexpr Default absentMeansAttr(Attr (*make)(Context &)) { return {true, false, 0, make}; }

} // namespace field
} // namespace shale

// NOLINTBEGIN(bugprone-macro-parentheses)
#define SHALE_PARENS ()
#define SHALE_RESCAN(...) SHALE_RESCAN4(SHALE_RESCAN4(SHALE_RESCAN4(SHALE_RESCAN4(__VA_ARGS__))))
#define SHALE_RESCAN4(...) SHALE_RESCAN1(SHALE_RESCAN1(SHALE_RESCAN1(__VA_ARGS__)))
#define SHALE_RESCAN1(...) __VA_ARGS__
#define SHALE_EACH(macro, ...) __VA_OPT__(SHALE_RESCAN(SHALE_EACH_STEP(macro, __VA_ARGS__)))
#define SHALE_EACH_STEP(macro, first, ...) macro first __VA_OPT__(SHALE_EACH_AGAIN SHALE_PARENS(macro, __VA_ARGS__))
#define SHALE_EACH_AGAIN() SHALE_EACH_STEP

#define SHALE_FIELD_INDEX(Kind, name, ...) name##Position,
#define SHALE_FIELD_KIND(Kind, name, ...) ::shale::field::Kind::kind,
#define SHALE_FIELD_ENTRY(Kind, name, ...)                                                                             \
  ::shale::Field(::shale::field::Kind::kind, #name, ::shale::field::Kind::implied,                                     \
                 ::shale::field::Kind::presence __VA_OPT__(, ) __VA_ARGS__),
#define SHALE_FIELD_ACCESSOR(Kind, name, ...)                                                                          \
  static constexpr ::shale::FieldId name##Field = ::shale::fieldId(fieldKinds, name##Position);                        \
  decltype(auto) name() const { return ::shale::field::Kind::get(*this, name##Field); }
#define SHALE_FIELD_ARGUMENT(Kind, name, ...) ::shale::field::Kind::Argument name{};
#define SHALE_FIELD_ADDRESS(Kind, name, ...) &name,

/// Makes the class that it stands in, which derives from Op, a view of ops with these fields.
#define SHALE_FIELDS(View, ...)                                                                                        \
  constexpr View() = default;                                                                                          \
  explicit View(::shale::OpData *data) { static_cast<::shale::Op &>(*this) = ::shale::Op(data); }                      \
  explicit View(::shale::Op op) : View(op.data()) {}                                                                   \
  enum : uint8_t { SHALE_EACH(SHALE_FIELD_INDEX, __VA_ARGS__) fieldCount };                                            \
  static constexpr ::shale::FieldKind fieldKinds[] = {SHALE_EACH(SHALE_FIELD_KIND, __VA_ARGS__){}};                    \
  static ::llvm::ArrayRef<::shale::Field> fields() {                                                                   \
    using namespace ::shale::field;                                                                                    \
    static const ::shale::Field list[] = {SHALE_EACH(SHALE_FIELD_ENTRY, __VA_ARGS__){{}, ""}};                         \
    return {list, size_t{fieldCount}};                                                                                 \
  }                                                                                                                    \
  SHALE_EACH(SHALE_FIELD_ACCESSOR, __VA_ARGS__)                                                                        \
  struct Arguments {                                                                                                   \
    SHALE_EACH(SHALE_FIELD_ARGUMENT, __VA_ARGS__)                                                                      \
    std::array<const ::shale::FieldValue *, fieldCount> erased() const {                                               \
      return {SHALE_EACH(SHALE_FIELD_ADDRESS, __VA_ARGS__)};                                                           \
    }                                                                                                                  \
  };
// NOLINTEND(bugprone-macro-parentheses)
