// Defines the builtin ops.
#include "shale/dialect/builtin/Ops.h"

#include "shale/text/Parser.h"
#include "shale/text/Printer.h"

namespace shale::builtin {
namespace {

void verifyModule(Module op) {
  for (NamedAttr entry : op.extraAttrs().entries())
    op.require(entry.name.text().contains('.'), "has the attribute '", entry.name.text(),
               "', whose name must start with a dialect's and a dot");
}

/// A cast that undoes another.
bool foldRoundTrip(UnrealizedCast op, SmallVectorImpl<Folded> &results) {
  UnrealizedCast first = op.inputs().empty() ? UnrealizedCast() : op.inputs().front().producer(unrealizedCast);
  if (!first || !first.outputs().equals(op.inputs()) || first.inputs().types() != op.outputs().types())
    return false;
  results.append(first.inputs().begin(), first.inputs().end());
  return true;
}

} // namespace

const Def<Module> module({
    .name = "builtin.module",
    .traits = IsolatedFromAbove | NoTerminator | SingleBlock | NoRegionArguments | GraphRegions | AffineScope | Symbol |
              SymbolTable,
    .parse =
        [](Parser &parser, OpState &state) {
          state.set(Module::nameField, parser.optionalSymbol());
          parser.attrDictWithKeyword(state);
          parser.region(state.region());
          if (state.region().empty())
            state.region().addBlock();
        },
    .print =
        [](Module op, Printer &printer) {
          if (op.name())
            (printer << ' ').symbol(op.name().text());
          (printer.attrDictWithKeyword(op, Module::nameField) << ' ').region(op.body());
        },
    .defaultDialect = "builtin",
    .verify = verifyModule,
});

const Def<UnrealizedCast> unrealizedCast({
    .name = "builtin.unrealized_conversion_cast",
    .traits = Pure | CastLike,
    .syntax = "($inputs^ `:` type($inputs))? `to` type($outputs) attr-dict",
    .verify = [](UnrealizedCast op) { op.require(!op.outputs().empty(), "needs at least one result"); },
    .foldAll = foldRoundTrip,
});

Module createModule(Context &context, Location location) {
  Module op = Builder(context, location).create(module);
  op.body().addBlock();
  return op;
}

} // namespace shale::builtin
