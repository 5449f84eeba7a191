// Defines ml_program's globals, loads and stores.
#include "shale/dialect/ml_program/Ops.h"

#include "shale/ir/Symbols.h"
#include "shale/text/Parser.h"
#include "shale/text/Printer.h"

namespace shale::mlprogram {
namespace {

void parseVisibility(Parser &parser, OpState &state) {
  for (StringRef word : {"public", "private", "nested"})
    if (parser.accept(word))
      return state.set(Global::visibilityField, StringAttr::get(parser.context, word));
}

void printVisibility(Global op, Printer &printer) { printer << (op.visibility() ? op.visibility().text() : "public"); }

void verifyGlobal(Global op) {
  Type type = op.typeAttr().value();
  op.require(type.isTensor() && type.hasStaticShape(), "needs a tensor with a static shape, but has ", type);
  op.require(op.value() || op.isMutable(), "needs a value, since it is not mutable");
  op.require(!op.value() || op.value().type() == type, "needs a value of type ", type);
}

Global accessed(auto op, Type type) {
  Global target = resolveSymbol(op, op.global()).as(global);
  op.require(bool(target), "names ", op.global(), ", which is not an ml_program.global");
  op.require(target.typeAttr().value() == type, "uses ", op.global(), " as ", type, ", but it is ",
             target.typeAttr().value());
  return target;
}

constexpr StringRef loadSyntax = "$global `:` type($result) attr-dict";

} // namespace

const Def<Global> global({
    .name = "ml_program.global",
    .traits = Symbol,
    .syntax =
        "custom<Visibility>($visibility) (`mutable` $isMutable^)? $name (`(` $value^ `)`)? `:` $typeAttr attr-dict",
    .directives = {{"Visibility", parseVisibility, printVisibility}},
    .verify = verifyGlobal,
});

const Def<Load> load({
    .name = "ml_program.global_load",
    .traits = SymbolUser,
    .syntax = loadSyntax,
    .verify = [](Load op) { accessed(op, op.result().type()); },
    .effects = [](Op, AddEffect add) { add(Effect::Read, {}); },
});

const Def<Load> loadConstant({
    .name = "ml_program.global_load_const",
    .traits = Pure | SymbolUser,
    .syntax = loadSyntax,
    .verify = [](Load op) { op.require(!accessed(op, op.result().type()).isMutable(), "names a mutable global"); },
});

const Def<Store> store({
    .name = "ml_program.global_store",
    .traits = SymbolUser,
    .syntax = "$global `=` $value `:` type($value) attr-dict",
    .verify = [](Store op) { op.require(accessed(op, op.value().type()).isMutable(), "names an immutable global"); },
    .effects = [](Op, AddEffect add) { add(Effect::Write, {}); },
});

} // namespace shale::mlprogram
