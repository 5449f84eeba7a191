// vector.print.
#include "shale/dialect/vector/Ops.h"
#include "shale/text/Parser.h"
#include "shale/text/Printer.h"

namespace shale::vector {
namespace {

const EnumCases punctuations{{"no_punctuation", "newline", "comma", "open", "close"}};

/// A bare `vector.print` may be followed by the results of the next op, which are not its operand.
void parsePrinted(Parser &parser, OpState &state) {
  if (!parser.atOperand())
    return;
  const char *start = parser.position();
  parser.sigilName();
  bool startsNextOp = parser.at("=") || parser.at(",") || (parser.accept(":") && parser.atNumber());
  parser.seek(start);
  if (!startsNextOp)
    state.add(Print::sourceField, parser.typedValues());
}

void printPrinted(Print op, Printer &printer) {
  if (op.source())
    (printer << ' ').typedValues(op.source());
}

void verifyPrint(Print op) {
  op.require(!op.text() || (!op.source() && op.punctuation() == Punctuation::Newline),
             "prints a string alone, without a value or punctuation");
}

} // namespace

const NodeDef punctuationAttr({.name = "#vector.punctuation", .cases = &punctuations});

const Def<Print> print({
    .name = "vector.print",
    .syntax = "`` custom<Printed>($source, type($source)) oilist(`str` $text | `punctuation` $punctuation) attr-dict",
    .directives = {{"Printed", parsePrinted, printPrinted}},
    .rules = {{"source",
               {"a vector, integer, index or float",
                [](Type type) { return type.isVector() || type.isIntOrIndexOrFloat(); }}}},
    .verify = verifyPrint,
    .effects = [](Op, AddEffect add) { add(Effect::Write, {}); },
});

} // namespace shale::vector
