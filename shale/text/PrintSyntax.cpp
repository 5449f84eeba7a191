// Writes an op by running its syntax program.
#include "shale/text/PrinterState.h"
#include "shale/text/Syntax.h"

namespace shale {
namespace {

using Step = SyntaxStep;

class SyntaxWriter {
public:
  SyntaxWriter(Printer &p, Op op) : p(p), state(p.state()), op(op), def(op.def()), program(syntaxOf(def)) {}

  void write() { run(program.steps); }

private:
  FieldId idOf(unsigned field) const { return def.idOf(def.fields[field]); }

  Values valuesOf(unsigned field) const {
    if (field >= Step::all)
      return field == Step::all ? op.operands() : op.results();
    FieldKind kind = def.fields[field].kind;
    if (holdsOperands(kind))
      return op.operandUses(idOf(field));
    return def.numResultFields == 1 ? op.results() : op.results(idOf(field));
  }

  ArrayRef<Region *> regionsOf(unsigned field) const {
    if (field == Step::all)
      return op.regions();
    ArrayRef<Region *> rest = op.regions().drop_front(idOf(field).slot);
    return def.fields[field].kind == FieldKind::Region ? rest.take_front() : rest;
  }

  ArrayRef<Edge> edgesOf(unsigned field) const {
    ArrayRef<Edge> rest = op.edges().drop_front(idOf(field).slot);
    return def.fields[field].kind == FieldKind::Successor ? rest.take_front() : rest;
  }

  bool isAnyPresent(FieldSet fields) const {
    for (; fields; fields &= fields - 1) {
      unsigned index = std::countr_zero(fields);
      const Field &field = def.fields[index];
      if (field.kind == FieldKind::Attribute   ? isWorthWriting(op, field)
          : field.kind == FieldKind::MixedList ? !op.statics(idOf(index)).empty()
          : holdsRegions(field.kind) ? llvm::any_of(regionsOf(index), [](Region *region) { return !region->empty(); })
          : holdsSuccessors(field.kind) ? !edgesOf(index).empty()
                                        : !valuesOf(index).empty())
        return true;
    }
    return false;
  }

  void run(ArrayRef<Step> steps) {
    for (const Step &step : steps) {
      state.writePadded(step.text);
      // The commonest steps need no call.
      if (step.kind == Step::Operand)
        state.write(op.operandUses(idOf(step.field))[0].get());
      else if (step.kind != Step::Literal)
        run(step);
    }
  }

  void run(const Step &step) {
    switch (step.kind) {
    case Step::Literal:
    case Step::Operand: return;
    case Step::Newline: return void(p.newline());
    case Step::Operands: return void(p << valuesOf(step.field));
    case Step::Attribute:
    case Step::MixedList:
      if (!step.isSilent)
        step.isQualified ? p << attributeOrDefault(op, idOf(step.field)) : p.field(op, idOf(step.field));
      return;
    case Step::Regions:
      return void(p.commaList(regionsOf(step.field), [&](Region *region) {
        p.region(*region, {.terminators = !def.terminator || !endsPlainly(*region)});
      }));
    case Step::Successors: return void(p.commaList(edgesOf(step.field), [&](const Edge &edge) { p << edge.target; }));
    case Step::Types: return void(p.types(valuesOf(step.field)));
    case Step::FunctionalType:
      return void(p.functionTypeOf(valuesOf(step.children[0].field), valuesOf(step.children[1].field)));
    case Step::AttrDict:
      if (op.extraAttrs() || def.numAttributes > program.spelledAttrs.size())
        p.attrDict(op, program.spelledAttrs);
      return;
    case Step::AttrDictWithKeyword: return void(p.attrDictWithKeyword(op, program.spelledAttrs));
    case Step::Custom: return step.directive->print(op, p);
    case Step::Optional: return run(isAnyPresent(step.fields) ? step.children : step.otherwise);
    case Step::AnyOrder: return run(step.children);
    }
  }

  static bool endsPlainly(const Region &region) {
    Op last = region.empty() ? Op() : region.front().terminator();
    return last && !last.numOperands() && !last.numResults() && last.extraAttrs().empty();
  }

  Printer &p;
  PrinterState &state;
  Op op;
  const OpDef &def;
  const SyntaxProgram &program;
};

} // namespace

void printSyntax(Printer &p, Op op) { SyntaxWriter(p, op).write(); }

Printer &Printer::field(Op op, FieldId id) {
  const Field &field = op.def().fields[id.index];
  if (field.kind == FieldKind::MixedList)
    return mixedList(mix(op.statics(id), op.operandUses(id)));
  const AttrRule &rule = field.attr;
  Attr attr = attributeOrDefault(op, id);
  if (!attr)
    return *this;
  if (rule.def)
    return stripped(attr);
  if (rule.cases)
    return keywordOrString(rule.cases->spell(enumValue(attr)));
  switch (rule.syntax) {
  case AttrSyntax::Plain: return *this << attr;
  case AttrSyntax::Untyped: return withoutType(attr);
  case AttrSyntax::SymbolName: return symbol(attr.bytes());
  case AttrSyntax::List: return printArrayElements(*this << '[', attr.cast<DenseArrayAttr>()), *this << ']';
  }
  return *this;
}

} // namespace shale
