// An op's definition: constant data plus a few plain functions.
#pragma once

#include "shale/ir/Fields.h"

namespace shale {

class AffineExpr;
class OpState;
class Rewriter;
struct Evaluator;
struct SyntaxProgram;

/// A plain function or captureless lambda whose first parameter is Op or the op's own view.
template <typename Signature> class Hook;
template <typename Result, typename... Parameters> class Hook<Result(Op, Parameters...)> {
public:
  constexpr Hook() = default;
  constexpr Hook(std::nullptr_t) {}
  template <typename Returned, typename View>
  Hook(Returned (*target)(View, Parameters...))
      : function(reinterpret_cast<void (*)()>(target)), call([](void (*erased)(), Op op, Parameters... arguments) {
          return Result(reinterpret_cast<Returned (*)(View, Parameters...)>(erased)(View(op.data()), arguments...));
        }) {}
  template <typename Lambda>
    requires std::is_empty_v<Lambda>
  Hook(Lambda lambda) : Hook(+lambda) {}

  explicit operator bool() const { return function != nullptr; }
  Result operator()(Op op, Parameters... arguments) const { return call(function, op, arguments...); }

private:
  void (*function)() = nullptr;
  Result (*call)(void (*)(), Op, Parameters...) = nullptr;
};

/// Rewrites the op and returns true, or changes nothing and returns false. The rewriter starts before the op.
using Pattern = Hook<bool(Op, Rewriter &)>;

/// The code behind `custom<name>(...)` in a syntax string.
struct Directive {
  StringRef name;
  void (*parse)(Parser &, OpState &);
  Hook<void(Op, Printer &)> print;
};

/// Suggests a name for a result or a block argument, such as `%cst`.
using NameValue = function_ref<void(Value, StringRef)>;
/// Declares an effect on a memref, or with a null value on any memory.
using AddEffect = function_ref<void(Effect, Value)>;
/// Declares that control may carry each of `from` to the value at the same position of `to`.
using AddFlow = function_ref<void(Uses from, Values to)>;

/// The leaves of a shape function. A client gives each as a constant or a symbol, so that one function serves
/// static sizes, sizes in the IR and sizes at run time.
class SizeTerms {
public:
  virtual AffineExpr of(Mixed size) = 0;
  virtual AffineExpr dimension(Value shaped, unsigned index) = 0;

protected:
  ~SizeTerms() = default;
};

/// Hooks that meet an error throw. All but `parse`, `infer` and the two verifiers see only valid ops.
struct OpSpec {
  StringRef name;
  Trait traits = NoTraits;

  /// MLIR's declarative format, with its spacing: `literals` (`` and ` ` steer spaces), $field, type(...),
  /// qualified(...), functional-type(a, b), operands, results, regions, attr-dict, attr-dict-with-keyword,
  /// optional groups `( ... ^ ... )?` and `(...) : (...)?`, oilist, and custom<Name>($field, type($field)), whose
  /// directive reads and writes what it lists. Types left out follow from rules, links and `infer`.
  StringRef syntax;
  std::vector<Directive> directives;
  /// In place of a syntax string. Both start after the op's name. What any parser makes of its text may depend on
  /// the operands' types and on which are the same value, but on nothing else about them.
  void (*parse)(Parser &, OpState &) = nullptr;
  Hook<void(Op, Printer &)> print;
  /// The name of the first result, if it is always the same.
  StringRef resultName;
  /// Names results, and arguments of the op's own regions.
  Hook<void(Op, NameValue)> nameValues;
  /// The dialect whose prefix the ops directly inside leave out.
  StringRef defaultDialect;

  /// Replaces the type rules of a shared view's fields.
  std::vector<std::pair<StringRef, TypeRule>> rules;
  /// Sets the result types when none is given and links do not give them. Operands have not been verified.
  void (*infer)(OpState &) = nullptr;
  /// The names of the ops that it may be directly inside.
  std::vector<StringRef> parents;
  /// Ends each of its single-block regions. Syntax leaves it out when it has no operands or attributes.
  const OpDef *terminator = nullptr;
  /// Runs after the fields and traits have been checked, and before the ops inside are.
  Hook<void(Op)> verify;
  /// Runs after the ops inside are verified.
  Hook<void(Op)> verifyRegions;
  /// Fills its region, if that is empty and follows from the rest of the op. Run before generic output.
  Hook<void(Op)> buildBody;

  /// Effects beyond those in its fields.
  Hook<void(Op, AddEffect)> effects;
  /// Whether its preconditions provably hold, so that it may run where it would not have.
  Hook<bool(Op)> speculatable;
  /// One dimension of one result, in terms of its operands; null if that cannot be said.
  Hook<AffineExpr(Op, unsigned result, unsigned dimension, SizeTerms &)> size;
  /// With DestinationStyle: the operands that it updates, one for each tensor result.
  Hook<Uses(Op)> inits;
  /// How values pass into, between and out of its regions. The verifier checks that counts and types agree.
  Hook<void(Op, AddFlow)> flows;
  /// For a branch: the operands that become a successor's arguments, which the verifier checks; and their setter.
  Hook<Uses(Op, unsigned successor)> forwarded;
  Hook<void(Op, unsigned successor, Values)> setForwarded;
  /// The meaning of a scalar op.
  const Evaluator *evaluator = nullptr;
  /// Its row in its dialect's own table, for hooks that a family shares.
  const void *family = nullptr;
  /// For a constant op: whether it can hold this value as this type.
  bool (*holds)(Attr, Type) = nullptr;

  /// What its one result equals. It neither changes nor creates IR.
  Hook<Folded(Op)> fold;
  /// The same for any number of results: fills in one for each, or returns false.
  Hook<bool(Op, SmallVectorImpl<Folded> &)> foldAll;
  /// When neither gives anything: updates the op's own operands and attributes, and says whether it did.
  /// Unlike a pattern, it runs in every pass that folds.
  Hook<bool(Op)> foldInPlace;
  /// Its canonicalization patterns, tried in order.
  std::vector<Pattern> simplify;
};

/// A registered OpSpec, with what follows from its fields. Ops are of one kind when their definitions are one object.
class OpDef : public OpSpec {
public:
  /// Registers the definition, unless it has the Unregistered trait. It must then never move or die.
  OpDef(OpSpec spec, ArrayRef<Field> fields);
  OpDef(const OpDef &) = delete;
  OpDef &operator=(const OpDef &) = delete;

  static const OpDef *find(StringRef name);
  /// Indexed by `kind - 1`.
  static ArrayRef<const OpDef *> all();
  /// Whether any registered op's name starts with `dialect` and a dot.
  static bool hasDialect(StringRef dialect);

  bool has(Trait wanted) const { return (traits & wanted) == wanted; }
  StringRef dialect() const { return name.split('.').first; }
  FieldId idOf(const Field &field) const { return ids[&field - fields.data()]; }
  /// By accessor name; null if none.
  const Field *field(StringRef name) const;
  /// By the name in the IR; null if none.
  const Field *attributeField(StringRef irName) const;
  /// The field's type rule, or the one that replaces it.
  const TypeRule &typeRule(const Field &field) const {
    uint8_t replacement = ruleNumbers[&field - fields.data()];
    return replacement ? rules[replacement - 1].second : field.type;
  }
  /// The field that a field's type link names.
  const Field &linkSource(const Field &field) const { return fields[linkSources[&field - fields.data()]]; }
  /// Whether the generic form has `operandSegmentSizes`.
  bool hasSegmentSizes() const { return numVariadicOperands > 1 && !has(NoProperties); }

  static constexpr unsigned maxFields = 16;
  ArrayRef<Field> fields;
  /// Small and dense, for tables. Unregistered ops share kind 0.
  unsigned kind = 0;
  // Counts of fields; an optional one counts as variadic.
  uint8_t numOperandFields = 0, numVariadicOperands = 0, numResultFields = 0, numVariadicResults = 0;
  uint8_t numAttributes = 0, numFixedRegions = 0, numFixedSuccessors = 0;
  bool hasVariadicRegions = false, hasVariadicSuccessors = false;
  /// Whether a field or the `effects` hook declares any.
  bool declaresEffects = false;
  /// The syntax string, compiled on first use.
  mutable std::atomic<const SyntaxProgram *> program = nullptr;

private:
  std::array<FieldId, maxFields> ids{};
  std::array<uint8_t, maxFields> linkSources{};
  /// In `rules`, counted from 1.
  std::array<uint8_t, maxFields> ruleNumbers{};
};

/// The definition of an op with this view. Define one at namespace scope: `const Def<Load> load({.name = ...});`
template <typename ViewType> class Def : public OpDef {
public:
  using View = ViewType;
  explicit Def(OpSpec spec) : OpDef(std::move(spec), View::fields()) {}
};

/// The view of every unregistered op.
struct UnknownOp : Op {
  SHALE_FIELDS(UnknownOp, (Operands, inputs), (Attribute<>, properties, optional), (Results, outputs),
               (Successors, targets), (Bodies, bodies))
};

/// A value for each kind of op, such as a pass's handler. Kinds that were not set have a value-initialised one.
template <typename T> class OpTable {
public:
  T &operator[](const OpDef &def) {
    if (def.kind >= entries.size())
      entries.resize(def.kind + 1);
    return entries[def.kind];
  }
  const T &lookup(const OpDef &def) const { return def.kind < entries.size() ? entries[def.kind] : absent; }

private:
  std::vector<T> entries;
  T absent{};
};

inline StringRef Op::opName() const { return def().name; }
inline bool Op::has(Trait traits) const { return def().has(traits); }
inline Attr Value::constant() const {
  Op op = producer();
  return op && op.has(ConstantLike) ? op.data()->attribute(0) : Attr();
}
inline bool Op::hasFields(const void *fields) const { return def().fields.data() == fields; }

} // namespace shale
