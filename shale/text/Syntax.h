// The small program that an op's syntax string compiles to. The parser and the printer each run it.
#pragma once

#include "shale/ir/OpDef.h"

namespace shale {

/// A bit for each of an op's fields.
using FieldSet = uint32_t;

struct SyntaxStep {
  enum Kind : uint8_t {
    Literal,
    Newline,
    /// A field's operands, attribute, mixed list, regions or successors.
    Operand,
    Operands,
    Attribute,
    MixedList,
    Regions,
    Successors,
    /// The types of one field, or of all operands or results.
    Types,
    /// Its two children are Types.
    FunctionalType,
    AttrDict,
    AttrDictWithKeyword,
    Custom,
    /// Its children are present or not as its anchor is; `otherwise` stands in their place.
    Optional,
    /// Its children are Optionals that may come in any order.
    AnyOrder,
  };
  /// In place of a field: `operands` or `regions`; and `results`.
  static constexpr uint8_t all = OpDef::maxFields, allResults = all + 1;

  Kind kind;
  uint8_t field = 0;
  bool isQualified = false;
  /// A unit attribute that stands only for the presence of its group.
  bool isSilent = false;
  /// Of a Literal; empty for a space.
  StringRef token;
  /// What is written before the step, or for a Literal all that is written. Its capacity is padding enough.
  std::string text;
  /// The fields that it mentions; for an Optional, those of its anchor.
  FieldSet fields = 0;
  const Directive *directive = nullptr;
  std::vector<SyntaxStep> children, otherwise;
};

/// The type of `field` is that of `source`, or fixed if there is no source, and then goes through `derive`.
struct TypeInference {
  uint8_t field;
  std::optional<uint8_t> source;
  Type (*derive)(Type) = nullptr;
};

struct SyntaxProgram {
  std::vector<SyntaxStep> steps;
  /// The fields whose types are written, and the attributes that are written outside the dictionary.
  FieldSet typed = 0;
  SmallVector<FieldId, 4> spelledAttrs;
  bool hasAllOperands = false, typesResults = false;
  /// In an order in which each source is known.
  std::vector<TypeInference> inferences;
};

const SyntaxProgram &compileSyntax(const OpDef &def);

inline const SyntaxProgram &syntaxOf(const OpDef &def) {
  const SyntaxProgram *program = def.program.load(std::memory_order_acquire);
  return program ? *program : compileSyntax(def);
}

} // namespace shale
