// Reads an op by running its syntax program.
#include "shale/text/ParserState.h"
#include "shale/text/Syntax.h"

#include <llvm/Support/SaveAndRestore.h>

namespace shale {
namespace {

using Step = SyntaxStep;

class SyntaxReader {
public:
  SyntaxReader(Parser &p, OpState &op, PendingFields &pending)
      : p(p), op(op), def(op.def), program(syntaxOf(def)), pending(pending) {}

  void read() {
    for (size_t i = 0; i < def.fields.size(); ++i) {
      pending.operands[i].clear();
      pending.types[i].clear();
    }
    run(program.steps);
    inferTypes();
    addOperands();
    if (program.typesResults)
      addResults();
  }

private:
  FieldId idOf(unsigned field) const { return def.idOf(def.fields[field]); }

  void run(ArrayRef<Step> steps) {
    for (const Step &step : steps)
      run(step);
  }

  void run(const Step &step) {
    switch (step.kind) {
    case Step::Literal:
      if (!step.token.empty() && !acceptLiteral(step))
        p.expect(step.token);
      return;
    case Step::Newline: return;
    case Step::Operand: return pending.operands[step.field].push_back(p.operand());
    case Step::Operands: return readOperands(step);
    case Step::Attribute: return readAttribute(step);
    case Step::MixedList: return op.setMixed(idOf(step.field), p.mixedList());
    case Step::Regions: return readRegions(step);
    case Step::Successors:
      if (def.fields[step.field].kind == FieldKind::Successor)
        op.successors.push_back(p.successor());
      else if (p.peek() == '^')
        p.commaList([&] { op.successors.push_back(p.successor()); });
      return;
    case Step::Types: return readTypes(step);
    case Step::FunctionalType: {
      FunctionType type = p.functionType();
      llvm::append_range(typesOf(step.children[0]), type.inputs());
      return llvm::append_range(typesOf(step.children[1]), type.results());
    }
    case Step::AttrDict: return p.attrDict(op);
    case Step::AttrDictWithKeyword: return p.attrDictWithKeyword(op);
    case Step::Custom: return step.directive->parse(p, op);
    case Step::Optional:
      if (!tryGroup(step))
        run(step.otherwise);
      return;
    case Step::AnyOrder: return readAnyOrder(step);
    }
  }

  bool acceptLiteral(const Step &step) {
    // A length that is known here makes the commonest comparison inline.
    return p.peek() == step.token[0] &&
           (step.token.size() == 1 ? p.accept({step.token.data(), 1}) : p.accept(step.token));
  }

  /// The group is present if its first step reads anything.
  bool tryGroup(const Step &group) {
    ArrayRef<Step> steps = ArrayRef(group.children).drop_while([](const Step &step) {
      return step.kind == Step::Newline || (step.kind == Step::Literal && step.token.empty());
    });
    const Step &first = steps[0];
    const char *before = p.position();
    if (first.kind == Step::Literal)
      acceptLiteral(first);
    else if (mayStart(first))
      run(first);
    if (p.position() == before)
      return false;
    run(steps.drop_front());
    return true;
  }

  bool mayStart(const Step &step) const {
    switch (step.kind) {
    case Step::Operand: return p.atOperand();
    case Step::MixedList: return p.at("[");
    case Step::Regions: return p.at("{");
    case Step::Attribute: return atField(def.fields[step.field].attr);
    default: return true;
    }
  }

  bool atField(const AttrRule &rule) const {
    if (const EnumCases *cases = rule.def && rule.def->bareCases ? rule.def->cases : rule.cases)
      return p.peek() == '"' || (!p.peekKeyword().empty() && cases->valueOf(p.peekKeyword()));
    if (rule.def)
      return p.peek() == '<' || p.peek() == '#';
    if (rule.syntax == AttrSyntax::SymbolName)
      return p.peek() == '@';
    if (rule.syntax == AttrSyntax::List)
      return p.peek() == '[';
    const char *before = p.position();
    Attr found = p.optionalAttribute(rule.syntax == AttrSyntax::Untyped ? p.context.*rule.fixed : Type());
    p.seek(before);
    return found && (!rule.accepts || rule.accepts(found));
  }

  void readAnyOrder(const Step &list) {
    SmallBitVector seen(list.children.size());
    for (size_t i = 0; i < list.children.size();) {
      const char *at = p.position();
      if (!tryGroup(list.children[i])) {
        ++i;
        continue;
      }
      if (seen[i])
        p.failAt(at, "'" + list.children[i].children[0].token + "' may be given only once");
      seen.set(std::exchange(i, 0));
    }
  }

  void readOperands(const Step &step) {
    if (step.field == Step::all)
      allOperands = p.operands();
    else if (def.fields[step.field].kind == FieldKind::Operands)
      pending.operands[step.field] = p.operands();
    else if (p.atOperand())
      pending.operands[step.field].push_back(p.operand());
  }

  void readAttribute(const Step &step) {
    const Field &field = def.fields[step.field];
    if (step.isSilent)
      op.set(idOf(step.field), UnitAttr::get(p.context));
    else if (field.presence == Presence::Required || atField(field.attr))
      p.field(op, idOf(step.field));
  }

  void readRegions(const Step &step) {
    auto readRegion = [&](Region &region) {
      p.region(region);
      if (def.terminator)
        ensureTerminator(region, *def.terminator, p.context, op.location);
      else if (region.empty() && def.has(SingleBlock))
        region.addBlock();
    };
    unsigned index = step.field == Step::all ? 0 : idOf(step.field).slot;
    if (step.field != Step::all && def.fields[step.field].kind == FieldKind::Region)
      readRegion(op.region(index));
    else if (p.at("{"))
      p.commaList([&] { readRegion(op.region(index++)); });
  }

  Types &typesOf(const Step &step) {
    if (step.field < Step::all)
      return pending.types[step.field];
    return step.field == Step::all ? allTypes.emplace() : op.resultTypes;
  }

  void readTypes(const Step &step) {
    Types &types = typesOf(step);
    FieldKind kind = step.field < Step::all ? def.fields[step.field].kind : FieldKind::Operands;
    if (kind == FieldKind::Operand || kind == FieldKind::Result)
      return types.push_back(p.type());
    if (kind == FieldKind::OptionalOperand || kind == FieldKind::OptionalResult) {
      if (Type type = p.optionalType())
        types.push_back(type);
    } else {
      types = p.types();
    }
  }

  /// The type of a field's first value, or of its attribute; null if there is none.
  Type firstType(unsigned index) const {
    if (!pending.types[index].empty())
      return pending.types[index][0];
    FieldKind kind = def.fields[index].kind;
    FieldId id = idOf(index);
    if (kind == FieldKind::Attribute)
      return op.attribute(id) ? op.attribute(id).type() : Type();
    ArrayRef<Type> listed = holdsResults(kind) ? op.resultTypes
                            : allTypes         ? ArrayRef<Type>(*allTypes)
                                               : ArrayRef<Type>();
    if (id.slot < listed.size())
      return listed[id.slot];
    return holdsOperands(kind) && !op.get(id).empty() ? op.get(id)[0].type() : Type();
  }

  void inferTypes() {
    for (auto [field, source, derive] : program.inferences) {
      Type type = source ? firstType(*source) : p.context.*def.typeRule(def.fields[field]).fixed;
      if (type && derive)
        type = derive(type);
      if (type)
        pending.types[field].push_back(type);
    }
  }

  void addOperands() {
    if (program.hasAllOperands && allTypes)
      return op.setOperands(p.resolve(allOperands, *allTypes));
    if (program.hasAllOperands)
      shareOperands();
    ArrayRef<Type> listed = allTypes ? ArrayRef<Type>(*allTypes) : ArrayRef<Type>();
    for (size_t i = 0; i < def.fields.size(); ++i) {
      if (!holdsOperands(def.fields[i].kind))
        continue;
      ArrayRef<OperandRef> refs = pending.operands[i];
      ArrayRef<Type> types = pending.types[i];
      if (allTypes) {
        types = listed.take_front(refs.size());
        listed = listed.drop_front(types.size());
      }
      if (refs.size() == 1 && types.size() == 1)
        op.add(idOf(i), p.resolve(refs[0], types[0]));
      else if (!(program.typed >> i & 1))
        op.add(idOf(i), p.resolve(refs, types.empty() ? Type() : types[0]));
      else if (!refs.empty() || (!types.empty() && op.get(idOf(i)).empty()))
        op.add(idOf(i), p.resolve(refs, types));
    }
    if (!listed.empty())
      fail({}, "'", def.name, "' is given ", counted(listed.size(), "type"), " more than it has operands");
  }

  /// Deals `operands` out to the fields, of which at most one is variadic.
  void shareOperands() {
    ArrayRef<OperandRef> rest = allOperands;
    size_t numSingle = def.numOperandFields - def.numVariadicOperands;
    if (rest.size() < numSingle || (rest.size() > numSingle && !def.numVariadicOperands))
      fail({}, "'", def.name, "' takes ", counted(numSingle, "operand"), ", but has ", rest.size());
    for (auto [i, field] : llvm::enumerate(def.fields))
      if (holdsOperands(field.kind)) {
        size_t count = field.kind == FieldKind::Operand ? 1 : allOperands.size() - numSingle;
        llvm::append_range(pending.operands[i], rest.take_front(count));
        rest = rest.drop_front(pending.operands[i].size());
      }
  }

  void addResults() {
    op.infersResults = false;
    if (!op.resultTypes.empty())
      return;
    for (size_t i = 0; i < def.fields.size(); ++i)
      if (holdsResults(def.fields[i].kind))
        op.resultTypes.append(pending.types[i]);
  }

  Parser &p;
  OpState &op;
  const OpDef &def;
  const SyntaxProgram &program;
  PendingFields &pending;
  OperandRefs allOperands;
  std::optional<Types> allTypes;
};

Attr parseField(Parser &p, const Field &field) {
  const AttrRule &rule = field.attr;
  if (rule.def)
    return p.stripped(*rule.def).cast<Attr>();
  if (rule.cases)
    return field.attrFor(p.context, p.enumCase(*rule.cases));
  if (rule.syntax == AttrSyntax::SymbolName)
    return p.symbol();
  if (rule.syntax == AttrSyntax::List && p.accept("["))
    return parseArrayElements(p, p.context.*rule.fixed, "]");
  return p.attribute(rule.syntax == AttrSyntax::Untyped ? p.context.*rule.fixed : Type());
}

} // namespace

void Parser::field(OpState &state, FieldId id) {
  const Field &field = state.def.fields[id.index];
  if (field.kind == FieldKind::MixedList)
    return state.setMixed(id, mixedList());
  Location where = location();
  Attr attr = parseField(*this, field);
  if (field.attr.accepts && !field.attr.def && !field.attr.cases && !field.attr.accepts(attr))
    fail(where, "the ", field.irName, " of '", state.def.name, "' cannot be ", attr);
  state.set(id, attr);
}

OperandRefs &Parser::pendingOperands(FieldId field) { return shared->pending->operands[field.index]; }
Types &Parser::pendingTypes(FieldId field) { return shared->pending->types[field.index]; }

void parseSyntax(Parser &p, OpState &op) {
  ParserState &state = p.state();
  while (state.pendingByDepth.size() <= state.nesting)
    state.pendingByDepth.push_back(std::make_unique<PendingFields>());
  llvm::SaveAndRestore restore(state.pending, state.pendingByDepth[state.nesting].get());
  SyntaxReader(p, op, *state.pending).read();
}

} // namespace shale
