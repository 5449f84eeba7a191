// What the parse hooks of ops, types and attributes read text with. Lexer.h has tokens, keywords, numbers and lists.
#pragma once

#include "shale/ir/Affine.h"
#include "shale/ir/Builder.h"
#include "shale/text/Lexer.h"

namespace shale {

struct ParserState;

/// A use of a value, as written. `Parser::resolve` gives it its type.
struct OperandRef {
  const char *at = nullptr;
  /// Null if the definition comes later.
  Value known;
  explicit operator bool() const { return at != nullptr; }
};
using OperandRefs = SmallVector<OperandRef, 4>;

/// An argument of a region's entry block that the op's own syntax declares.
struct RegionArgument {
  StringRef name;
  Type type;
  DictAttr attrs;
  Location location;
  /// The alias that gives its location, if that is defined later.
  StringRef locationAlias;
};
using RegionArguments = SmallVector<RegionArgument, 4>;

/// `(%a: i32 {attrs} loc(...), ...) -> (f32 {attrs})`. The names are empty in a declaration.
struct Signature {
  RegionArguments arguments;
  FunctionType type;
  /// A dictionary for each argument or result; null if all are empty.
  ArrayAttr argumentAttrs, resultAttrs;
  bool isVariadic = false;
};

/// Every function throws a located error unless the text fits. An `optionalX` reads nothing, and gives null, empty or
/// false, when the next token cannot start an X. An error thrown with no location is put at the op.
class Parser : public Lexer {
public:
  /// `text` is padded as an InputFile is, and begins at the source offset `start`.
  Parser(Context &context, StringRef text, uint64_t start);
  ~Parser();

  Context &context;

  // Types.
  Type type();
  Type optionalType() { return atType() ? type() : Type(); }
  /// `type<VectorType>("a vector type")`.
  template <typename View> View type(const char *description) {
    const char *at = position();
    return checked<View>(type(), at, description);
  }
  /// One or more, with commas.
  Types types();
  /// `: type`.
  Type colonType() { return expect(":"), type(); }
  Types colonTypes() { return expect(":"), types(); }
  Types optionalColonTypes() { return accept(":") ? types() : Types(); }
  /// `(a, b)`, `()`, or one type that is not a function.
  Types resultTypes();
  Types arrowTypes() { return expect("->"), resultTypes(); }
  Types optionalArrowTypes() { return accept("->") ? resultTypes() : Types(); }
  FunctionType functionType() { return type<FunctionType>("a function type"); }
  /// `4x?x`, up to an element type.
  Sizes dimensions();

  // Attributes.
  /// With `type`, a number or constant is written without its own.
  Attr attribute(Type type = {});
  Attr optionalAttribute(Type type = {}) { return atAttribute() ? attribute(type) : Attr(); }
  /// `attribute<ArrayAttr>("a list")`.
  template <typename View> View attribute(const char *description, Type type = {}) {
    const char *at = position();
    return checked<View>(attribute(type), at, description);
  }
  /// `{a = 1, b}`.
  DictAttr dictionary();
  DictAttr optionalDictionary() { return at("{") ? dictionary() : DictAttr(); }
  /// `@name`, as a string.
  StringAttr symbol() { return StringAttr::get(context, symbolName()); }
  StringAttr optionalSymbol() { return peek() == '@' ? symbol() : StringAttr(); }
  /// `[1, 2]`.
  SmallVector<int64_t> integers();
  /// A keyword or string, or for flags several with commas or bars between them.
  int64_t enumCase(const EnumCases &cases);
  /// A dialect's type or attribute, with or without its name: `<nsw>` or `#arith.overflow<nsw>`.
  Handle stripped(const NodeDef &def);
  /// An attribute field, as `$field` is in a syntax string.
  void field(OpState &state, FieldId field);
  /// An optional `{...}`. Each entry sets the field of its name, or else is an extra attribute.
  void attrDict(OpState &state) {
    if (at("{"))
      addAttributes(state);
  }
  /// An optional `attributes {...}`.
  void attrDictWithKeyword(OpState &state) {
    if (accept("attributes"))
      addAttributes(state);
  }

  // Operands.
  bool atOperand() const { return peek() == '%'; }
  OperandRef operand();
  OperandRef optionalOperand() { return atOperand() ? operand() : OperandRef(); }
  /// Any number, with commas. A comma that no operand follows is left unread.
  OperandRefs operands();
  /// `operands("[", "]")`.
  OperandRefs operands(StringRef open, StringRef close);
  OperandRefs optionalOperands(StringRef open, StringRef close) {
    return at(open) ? operands(open, close) : OperandRefs();
  }
  Value resolve(OperandRef operand, Type type) {
    return operand.known && operand.known.type() == type ? operand.known : resolveSlowly(operand, type);
  }
  ValueList resolve(ArrayRef<OperandRef> operands, Type type);
  /// Fails unless there is a type for each.
  ValueList resolve(ArrayRef<OperandRef> operands, ArrayRef<Type> types);
  /// An operand whose type is already known.
  Value value(Type type) { return resolve(operand(), type); }
  /// `%a, %b : i32, f32`, or nothing.
  ValueList typedValues();
  /// `[%i, 4]`, of index values. With `scalable`, an entry may be in square brackets, and a flag is added for each.
  MixedList mixedList(StringRef open = "[", StringRef close = "]", SmallVectorImpl<bool> *scalable = nullptr);
  /// Only in a custom directive: a field's operands or types, for the rest of the syntax string to resolve or use.
  /// A directive that knows both may add the values, or the result types, to the OpState instead.
  OperandRefs &pendingOperands(FieldId field);
  Types &pendingTypes(FieldId field);

  // Affine expressions.
  /// `(d0)[s0] -> (d0 + s0)`.
  AffineMap affineMap();
  /// Any number of expressions over index values, as in `[%i + 1, symbol(%n)]`. `operands` gets dimensions first.
  AffineMap affineMapOfValues(ValueList &operands, StringRef open = "[", StringRef close = "]");
  /// One such expression. A value that the lists lack is appended to one, and is numbered by its place there.
  AffineExpr affineExprOfValues(ValueList &dims, ValueList &symbols);

  // Regions and blocks.
  /// `%name`; the caller sets its type.
  RegionArgument argument();
  /// `%name: type`, then an optional dictionary if `allowsAttrs`, and an optional location.
  RegionArgument typedArgument(bool allowsAttrs = false);
  /// `(%a, %b)`, all of one type.
  RegionArguments arguments(Type type);
  /// `(%a = %x, %b = %y)`. Appends to both lists; the caller sets the types.
  void assignments(RegionArguments &arguments, OperandRefs &initial);
  Signature signature(bool allowsVariadic = false);
  /// `{...}`. With `arguments`, the entry block has those and no label. With `shadows`, outer names are hidden.
  /// `{}` without arguments has no block. Call ensureTerminator afterwards where one may be left out.
  void region(Region &region, ArrayRef<RegionArgument> arguments = {}, bool shadows = false);
  bool optionalRegion(Region &body, ArrayRef<RegionArgument> arguments = {}) {
    return at("{") && (region(body, arguments), true);
  }
  /// Reads the op's next region, and ends it with the definition's `terminator` if it has one.
  Region &body(OpState &state, ArrayRef<RegionArgument> arguments = {});
  /// `^name`.
  Block *successor();
  /// `^name`, or `^name(%a : i32)`, whose values are appended to `operands`.
  Block *successor(ValueList &operands);

  /// For the files of this folder.
  ParserState &state() const { return *shared; }

private:
  bool atType() const;
  bool atAttribute() const;
  void addAttributes(OpState &state);
  Value resolveSlowly(OperandRef operand, Type type);
  template <typename View> View checked(Handle handle, const char *at, const char *description) const {
    if (!handle.is<View>())
      fail(locationOf(at), "expected ", description, ", but found ", handle);
    return handle.cast<View>();
  }

  std::unique_ptr<ParserState> shared;
};

} // namespace shale
