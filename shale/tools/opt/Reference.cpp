// Writes a table of the passes, and one for each dialect.
#include "shale/tools/opt/Reference.h"

#include "shale/rewrite/Pass.h"

#include <llvm/ADT/SmallVectorExtras.h>

namespace shale::opt {
namespace {

constexpr StringRef introduction = R"(# Passes and ops

`shale-opt --print-reference` writes this page from the definitions, and `make docs` updates it.

An op's fields are in the order that its builder takes them. `?` marks an optional field and `...` any number. Its
syntax is in MLIR's declarative format, or is left blank where code reads and writes it.
)";

constexpr std::pair<Trait, StringRef> shownTraits[] = {
    {Pure, "pure"},
    {Commutative, "commutative"},
    {ConstantLike, "constant"},
    {Elementwise, "elementwise"},
    {DestinationStyle, "destination style"},
    {ViewLike, "view"},
    {Loop, "loop"},
    {Terminator, "terminator"},
    {Symbol, "symbol"},
    {IsolatedFromAbove, "isolated"},
};

std::string row(ArrayRef<std::string> cells) {
  std::string line = "|";
  for (StringRef cell : cells)
    line += concat(" ", llvm::join(llvm::split(cell, '|'), "\\|"), " |");
  return line + "\n";
}

std::string heading(StringRef title, ArrayRef<std::string> columns) {
  return concat("\n## ", title, "\n\n", row(columns), row(std::vector<std::string>(columns.size(), "---")));
}

/// Syntax strings hold runs of one or two backticks.
std::string code(StringRef text) {
  return text.empty() ? "" : text.contains('`') ? concat("``` ", text, " ```") : concat("`", text, "`");
}

std::string describePass(const PassDef &pass) {
  std::vector<std::string> options;
  for (const PassOption &option : pass.options)
    options.push_back(concat(code(concat(option.name, "=", option.initial)), option.summary.empty() ? "" : ": ",
                             option.summary, option.choices.empty() ? "" : concat(" (", option.choices, ")")));
  return row({code(pass.name), pass.summary.str(), llvm::join(options, "<br>")});
}

std::string describeRule(const OpDef &def, const Field &field) {
  if (field.kind == FieldKind::Attribute)
    return "attribute";
  if (holdsRegions(field.kind) || holdsSuccessors(field.kind))
    return holdsRegions(field.kind) ? "region" : "block";
  if (const char *description = def.typeRule(field).description)
    return description;
  return field.link.from ? concat(field.link.derive ? "follows from " : "like ", code(field.link.from)) : "";
}

std::string describeField(const OpDef &def, const Field &field) {
  using enum FieldKind;
  bool isMany = llvm::is_contained({Operands, MixedList, Results, Regions, Successors}, field.kind);
  bool isOptional =
      field.presence == Presence::Optional || field.kind == OptionalOperand || field.kind == OptionalResult;
  std::string rule = describeRule(def, field);
  return concat(holdsResults(field.kind) ? "→ " : "",
                code(concat(field.name, isMany       ? "..."
                                        : isOptional ? "?"
                                                     : "")),
                rule.empty() ? "" : concat(" (", rule, ")"));
}

std::string describeOp(const OpDef &def) {
  auto fields = llvm::map_to_vector(def.fields, [&](const Field &field) { return describeField(def, field); });
  SmallVector<StringRef> traits;
  for (auto [trait, name] : shownTraits)
    if (def.has(trait))
      traits.push_back(name);
  return row({code(def.name), concat(fields), concat(traits), code(def.syntax)});
}

std::string describeNode(const NodeDef &def) {
  SmallVector<std::string> cases;
  for (StringRef name : def.cases ? ArrayRef(def.cases->names) : ArrayRef<StringRef>())
    if (!name.empty())
      cases.push_back(code(name));
  return row({code(def.name), concat(cases)});
}

template <typename Definition> std::vector<const Definition *> byName() {
  std::vector<const Definition *> all = Definition::all();
  llvm::sort(all, [](const Definition *a, const Definition *b) { return a->name < b->name; });
  return all;
}

} // namespace

std::string reference() {
  std::string page = concat(introduction, heading("Passes", {"Pass", "Does", "Options, with their defaults"}));
  for (const PassDef *pass : PassDef::all())
    page += describePass(*pass);
  page += heading("The dialects' types and attributes", {"Name", "Cases"});
  for (const NodeDef *def : byName<NodeDef>())
    page += describeNode(*def);
  StringRef dialect;
  for (const OpDef *def : byName<OpDef>()) {
    if (std::exchange(dialect, def->dialect()) != def->dialect())
      page += heading(dialect, {"Op", "Fields", "Traits", "Syntax"});
    page += describeOp(*def);
  }
  return page;
}

} // namespace shale::opt
