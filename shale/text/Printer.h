// What the print hooks of ops, types and attributes write text with.
#pragma once

#include "shale/ir/Affine.h"
#include "shale/ir/OpDef.h"

#include <cstring>

namespace shale {

struct PrinterState;

/// What `Printer::region` writes of a region.
struct RegionStyle {
  /// The entry block's label and arguments, if it has any.
  bool entryArguments = true;
  /// The op that ends each block, if it is a terminator.
  bool terminators = true;
  /// The label of an entry block that has no ops.
  bool emptyBlock = false;
};

/// Nothing writes a space before or after itself unless its comment shows one.
class Printer {
public:
  explicit Printer(PrinterState &state) : shared(state) {}
  Printer(const Printer &) = delete;

  [[gnu::always_inline]] Printer &operator<<(StringRef text) {
    if (text.size() > size_t(limit - cursor)) [[unlikely]]
      grow(text.size());
    cursor = std::copy_n(text.data(), text.size(), cursor);
    return *this;
  }
  [[gnu::always_inline]] Printer &operator<<(const char *text) { return *this << StringRef(text); }
  Printer &operator<<(const std::string &text) { return *this << StringRef(text); }
  Printer &operator<<(char c) { return *this << StringRef(&c, 1); }
  Printer &operator<<(bool flag) { return flag ? *this << "true" : *this << "false"; }
  template <std::integral Integer> Printer &operator<<(Integer number) {
    return number < 0 ? (*this << '-').decimal(-uint64_t(number)) : decimal(number);
  }
  /// "?" if dynamic.
  Printer &operator<<(Size size) { return size.isDynamic() ? *this << '?' : *this << size.value(); }
  /// A type, an attribute (by its alias, such as `#map`, if it has one) or an affine expression.
  Printer &operator<<(Handle handle);
  Printer &operator<<(Value value);
  Printer &operator<<(Mixed size) { return size.isLiteral() ? *this << size.literal() : *this << size.value(); }
  /// `^bb1`.
  Printer &operator<<(const Block *block);
  Printer &operator<<(Block *block) { return *this << static_cast<const Block *>(block); }
  /// A range of any of the above, with commas.
  template <typename Range>
    requires(!std::derived_from<Range, Handle> && !std::convertible_to<Range, StringRef>) &&
            requires(const Range &range) { range.begin(); }
  Printer &operator<<(const Range &range) {
    return commaList(range, [&](const auto &element) { *this << element; });
  }
  template <typename Range, typename Item> Printer &commaList(const Range &range, Item &&item) {
    bool isFirst = true;
    for (auto &&element : range) {
      if (!std::exchange(isFirst, false))
        *this << ", ";
      item(element);
    }
    return *this;
  }

  /// In quotes, with escapes.
  Printer &string(StringRef text);
  Printer &keywordOrString(StringRef text);
  /// `@name`.
  Printer &symbol(StringRef name) { return (*this << '@').keywordOrString(name); }
  /// Starts a line at the current indentation.
  Printer &newline();
  /// By a number of levels, which may be negative.
  Printer &indent(int levels);

  // Types.
  /// The types of the values, with commas.
  Printer &types(Values values);
  /// `a` or `(a, b)`, as after a function type's arrow.
  Printer &resultTypes(ArrayRef<Type> types);
  /// ` -> a`, ` -> (a, b)`, or nothing for no types.
  Printer &optionalArrowTypes(ArrayRef<Type> types) {
    return types.empty() ? *this : (*this << " -> ").resultTypes(types);
  }
  /// `(a, b) -> c`.
  Printer &functionType(ArrayRef<Type> inputs, ArrayRef<Type> results) {
    return (*this << '(' << inputs << ") -> ").resultTypes(results);
  }
  /// The same for the types of the values.
  Printer &functionTypeOf(Values inputs, Values results);
  Printer &functionType(Op op) { return functionTypeOf(op.operands(), op.results()); }

  // Attributes.
  /// A number or constant without `: type`.
  Printer &withoutType(Attr attr);
  /// A dialect's type or attribute without its name: `<nsw>`.
  Printer &stripped(Handle handle);
  /// An attribute field, as `$field` is in a syntax string.
  Printer &field(Op op, FieldId field);
  /// ` {a = 1, b}` in the order given, or nothing for no entries.
  Printer &attrDict(ArrayRef<NamedAttr> entries);
  /// The same for the op's inherent and extra attributes, sorted, but for `elided`, those that have their default
  /// value, the static halves of mixed lists, and segment sizes. `more` are sorted in among them.
  Printer &attrDict(Op op, ArrayRef<FieldId> elided = {}, ArrayRef<NamedAttr> more = {});
  /// ` attributes {a = 1, b}`, or nothing.
  Printer &attrDictWithKeyword(Op op, ArrayRef<FieldId> elided = {}, ArrayRef<NamedAttr> more = {});

  // Operands.
  /// `%a, %b : i32, f32`, or nothing.
  Printer &typedValues(Values values) { return values.empty() ? *this : (*this << values << " : ").types(values); }
  /// `[%i, 4]`; an entry whose flag is set goes in square brackets.
  Printer &mixedList(ArrayRef<Mixed> list, StringRef open = "[", StringRef close = "]", ArrayRef<bool> scalable = {});
  /// `^bb1`, or `^bb1(%a : i32)`.
  Printer &successor(const Block *block, Values operands);

  // Affine expressions.
  /// `(d0)[s0] -> (d0 + s0)`.
  Printer &affineMap(AffineMap map);
  /// The results with commas, as `%i + 1, symbol(%n)`, with no brackets. `operands` has dimensions first.
  Printer &affineMapOfValues(AffineMap map, Values operands);
  Printer &affineExprOfValues(AffineExpr expr, Values dims, Values symbols);

  // Regions.
  /// `%name: type`, then its attributes, and its location if those are being written.
  Printer &argument(Value argument, DictAttr attrs = {}, bool withType = true);
  /// `(%a = %x, %b = %y)`.
  Printer &assignments(Values arguments, Values initial);
  /// `(%arg0: i32 {attrs}) -> f32`, without names if `body` is empty. Either list may be null.
  Printer &signature(FunctionType type, const Region &body, ArrayAttr argumentAttrs, ArrayAttr resultAttrs,
                     bool isVariadic = false);
  /// `{ ... }`: `p.region(body, {.entryArguments = false})`.
  Printer &region(const Region &region, RegionStyle style = {});
  /// An op inside the one being written, on the same line: its name and syntax, without its results or location.
  Printer &opWithoutResults(Op op);
  /// Gives the entry arguments of `region` the names of `values`, for a region that is read with `shadows`.
  void shadowArguments(const Region &region, Values values);

  /// For the files of this folder.
  PrinterState &state() const { return shared; }

private:
  friend struct PrinterState;
  Printer &decimal(uint64_t number);
  void grow(size_t needed);

  char *cursor = nullptr;
  char *limit = nullptr;
  PrinterState &shared;
};

} // namespace shale
