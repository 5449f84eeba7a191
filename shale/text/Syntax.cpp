// Compiles syntax strings.
#include "shale/text/Syntax.h"

#include "shale/text/Bytes.h"

#include <deque>

namespace shale {
namespace {

using Steps = std::vector<SyntaxStep>;

class Compiler {
public:
  Compiler(const OpDef &def, SyntaxProgram &program) : def(def), program(program), rest(def.syntax) {
    program.steps = sequence();
    if (!rest.empty())
      reject("an element");
    placeSpaces(program.steps);
    for (const Field &field : def.fields) {
      if (field.kind == FieldKind::Attribute && (mentioned & bit(field)))
        program.spelledAttrs.push_back(def.idOf(field));
      program.typesResults |= holdsResults(field.kind) && (program.typed & bit(field));
    }
    planInferences();
  }

private:
  [[noreturn]] void reject(StringRef wanted) const {
    fail({}, "in the syntax string of '", def.name, "', expected ", wanted, " at \"", rest.take_front(30), "\"");
  }
  bool accept(StringRef token) { return (rest = rest.ltrim()).consume_front(token); }
  void expect(StringRef token) {
    if (!accept(token))
      reject(token);
  }
  StringRef word() {
    StringRef name = rest.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
    rest = rest.drop_front(name.size());
    return name;
  }
  uint8_t indexOf(const Field &field) const { return &field - def.fields.data(); }
  FieldSet bit(const Field &field) const { return 1U << indexOf(field); }
  FieldSet fieldsThat(bool (*holds)(FieldKind)) const {
    FieldSet set = 0;
    for (const Field &field : def.fields)
      set |= holds(field.kind) ? bit(field) : 0;
    return set;
  }

  /// Up to a closing parenthesis, a bar or the end.
  Steps sequence() {
    Steps steps;
    while (!(rest = rest.ltrim()).empty() && rest[0] != ')' && rest[0] != '|') {
      steps.push_back(element());
      if (accept("^")) {
        anchor = steps.back().fields;
        steps.back().isSilent = steps.size() > 1 && isFlag(steps.back());
      }
    }
    return steps;
  }

  bool isFlag(const SyntaxStep &step) const {
    return step.kind == SyntaxStep::Attribute && def.fields[step.field].attr.accepts == rule::isAttr<UnitAttr>;
  }

  SyntaxStep element() {
    if (accept("`"))
      return literal();
    if (accept("("))
      return optionalGroup();
    if (accept("attr-dict"))
      return {rest.consume_front("-with-keyword") ? SyntaxStep::AttrDictWithKeyword : SyntaxStep::AttrDict};
    if (accept("oilist("))
      return anyOrder();
    if (accept("custom<"))
      return custom();
    if (accept("qualified(")) {
      SyntaxStep step = element();
      step.isQualified = true;
      return expect(")"), step;
    }
    if (accept("ref(")) {
      element();
      return expect(")"), SyntaxStep{SyntaxStep::Literal};
    }
    if (accept("type(")) {
      SyntaxStep step = types();
      return expect(")"), step;
    }
    if (accept("functional-type(")) {
      Steps sides{types(), (expect(","), types())};
      return expect(")"), SyntaxStep{.kind = SyntaxStep::FunctionalType,
                                     .fields = sides[0].fields | sides[1].fields,
                                     .children = sides};
    }
    SyntaxStep step = variable();
    mentioned |= step.fields;
    program.hasAllOperands |= step.kind == SyntaxStep::Operands && step.field == SyntaxStep::all;
    return step;
  }

  SyntaxStep literal() {
    StringRef token;
    std::tie(token, rest) = rest.split('`');
    if (token == "\\n" || token == "\n")
      return {SyntaxStep::Newline};
    return {.kind = SyntaxStep::Literal, .token = token.trim(), .text = token.str()};
  }

  SyntaxStep variable() {
    if (accept("operands"))
      return {.kind = SyntaxStep::Operands, .field = SyntaxStep::all, .fields = fieldsThat(holdsOperands)};
    if (accept("results"))
      return {.kind = SyntaxStep::Types, .field = SyntaxStep::allResults, .fields = fieldsThat(holdsResults)};
    if (accept("regions"))
      return {.kind = SyntaxStep::Regions, .field = SyntaxStep::all, .fields = fieldsThat(holdsRegions)};
    expect("$");
    const Field *field = def.field(word());
    if (!field)
      reject("the name of a field just before");
    FieldKind kind = field->kind;
    return {.kind = kind == FieldKind::Operand     ? SyntaxStep::Operand
                    : kind == FieldKind::MixedList ? SyntaxStep::MixedList
                    : kind == FieldKind::Attribute ? SyntaxStep::Attribute
                    : holdsOperands(kind)          ? SyntaxStep::Operands
                    : holdsResults(kind)           ? SyntaxStep::Types
                    : holdsRegions(kind)           ? SyntaxStep::Regions
                                                   : SyntaxStep::Successors,
            .field = indexOf(*field),
            .fields = bit(*field)};
  }

  SyntaxStep types() {
    SyntaxStep step = variable();
    step.kind = SyntaxStep::Types;
    program.typed |= step.fields;
    return step;
  }

  SyntaxStep optionalGroup() {
    FieldSet outer = std::exchange(anchor, 0);
    SyntaxStep group{.kind = SyntaxStep::Optional, .children = sequence()};
    expect(")");
    if (!anchor)
      reject("an anchor in the group just before");
    group.fields = std::exchange(anchor, outer);
    if (accept(":")) {
      expect("(");
      group.otherwise = sequence();
      expect(")");
    }
    expect("?");
    return group;
  }

  SyntaxStep anyOrder() {
    SyntaxStep list{SyntaxStep::AnyOrder};
    do {
      SyntaxStep &clause = list.children.emplace_back(SyntaxStep{.kind = SyntaxStep::Optional, .children = sequence()});
      for (SyntaxStep &step : clause.children) {
        clause.fields |= step.fields;
        step.isSilent = isFlag(step);
      }
    } while (accept("|"));
    expect(")");
    return list;
  }

  SyntaxStep custom() {
    SyntaxStep step{SyntaxStep::Custom};
    StringRef name = word();
    for (const Directive &directive : def.directives)
      if (directive.name == name)
        step.directive = &directive;
    if (!step.directive)
      reject("the name of a directive just before");
    expect(">(");
    for (; !accept(")"); accept(","))
      step.fields |= element().fields;
    return step;
  }

  /// As MLIR's generated printers do, without regard to which optional groups are present.
  void placeSpaces(Steps &steps) {
    for (SyntaxStep &step : steps) {
      if (step.kind == SyntaxStep::Optional || step.kind == SyntaxStep::AnyOrder) {
        placeSpaces(step.children);
        placeSpaces(step.otherwise);
      } else if (step.kind == SyntaxStep::AttrDict || step.kind == SyntaxStep::AttrDictWithKeyword) {
        afterPunctuation = false;
      } else if (step.kind == SyntaxStep::Literal && step.token.empty()) {
        afterPunctuation = step.text.empty();
        wantsSpace = false;
      } else if (step.kind == SyntaxStep::Literal) {
        bool isOneCharacter = step.token.size() == 1;
        char first = step.token[0];
        if (wantsSpace && !(isOneCharacter && StringRef(afterPunctuation ? ">)}]," : "<>(){}[],").contains(first)))
          step.text.insert(0, " ");
        wantsSpace = !(isOneCharacter && StringRef("<({[").contains(first));
        afterPunctuation = first != '_' && !llvm::isAlpha(first);
      } else if (step.kind != SyntaxStep::Newline && !step.isSilent) {
        const NodeDef *attr = step.kind == SyntaxStep::Attribute ? def.fields[step.field].attr.def : nullptr;
        step.text = wantsSpace || !afterPunctuation || (attr && attr->bareCases) ? " " : "";
        wantsSpace = true;
        afterPunctuation = false;
      }
      step.text.reserve(step.text.size() + sizeof(Bytes16));
    }
  }

  void planInferences() {
    FieldSet known = program.typed | fieldsThat(holdsAttribute), before;
    auto infer = [&](const Field &field, std::optional<uint8_t> source, Type (*derive)(Type) = nullptr) {
      if (!(known & bit(field)) && (!source || (known >> *source & 1))) {
        program.inferences.push_back({indexOf(field), source, derive});
        known |= bit(field);
      }
    };
    do {
      before = known;
      for (const Field &field : def.fields) {
        if (def.typeRule(field).fixed)
          infer(field, std::nullopt);
        if (field.link.from)
          infer(field, indexOf(def.linkSource(field)), field.link.derive);
        if (field.link.from && !field.link.derive)
          infer(def.linkSource(field), indexOf(field));
      }
    } while (known != before);
  }

  const OpDef &def;
  SyntaxProgram &program;
  StringRef rest;
  FieldSet mentioned = 0, anchor = 0;
  bool wantsSpace = true, afterPunctuation = false;
};

} // namespace

const SyntaxProgram &compileSyntax(const OpDef &def) {
  // The programs live as long as the definitions do.
  static std::mutex mutex;
  static std::deque<SyntaxProgram> programs;
  std::lock_guard lock(mutex);
  if (const SyntaxProgram *program = def.program)
    return *program;
  if (def.syntax.empty())
    fail({}, "'", def.name, "' has no custom syntax; write it in generic form");
  SyntaxProgram &program = programs.emplace_back();
  Compiler(def, program);
  def.program = &program;
  return program;
}

} // namespace shale
