// Collects an op's parts, and lays them out in one allocation.
#include "shale/ir/Builder.h"

namespace shale {
namespace {

[[noreturn]] void failCount(const OpState &state, size_t found, size_t fixed, bool isVariadic, StringRef noun) {
  fail(state.location, "'", state.def.name, "' has ", counted(found, noun), ", but takes ",
       isVariadic ? "at least " : "", fixed);
}

void requireCount(const OpState &state, size_t found, size_t fixed, bool isVariadic, StringRef noun) {
  if (found < fixed || (found > fixed && !isVariadic)) [[unlikely]]
    failCount(state, found, fixed, isVariadic, noun);
}

} // namespace

OpState::OpState(Op op) : OpState(op.context(), op.def(), op.location()) {
  infersResults = false;
  resultTypes = op.results().types();
  operandList.assign(op.operands().begin(), op.operands().end());
  for (unsigned slot = 0; slot < def.numOperandFields; ++slot)
    groupEnds[slot] = op.data()->hasGroups ? op.data()->groupEnds()[slot] : slot + 1;
  for (unsigned slot = 0; slot < def.numAttributes; ++slot)
    attributes[slot] = op.data()->attribute(slot);
  llvm::append_range(extraAttrs, op.extraAttrs().entries());
  for (const Edge &edge : op.edges())
    successors.push_back(edge.target);
  if (!op.regions().empty())
    region(op.regions().size() - 1);
}

void OpState::add(FieldId field, Values values) {
  if (groupEnds[field.slot] != operandList.size())
    operandList.insert(operandList.begin() + groupEnds[field.slot], values.begin(), values.end());
  else
    for (Value value : values)
      operandList.push_back(value);
  for (unsigned slot = field.slot; slot < def.numOperandFields; ++slot)
    groupEnds[slot] += values.size();
}

void OpState::setOperands(FieldId field, Values values) {
  size_t count = get(field).size();
  if (count == 0 && values.empty())
    return;
  ValueList copy = values.toList();
  Value *end = operandList.begin() + groupEnds[field.slot];
  operandList.erase(end - count, end);
  for (unsigned slot = field.slot; slot < def.numOperandFields; ++slot)
    groupEnds[slot] -= count;
  add(field, copy);
}

void OpState::setOperands(Values values, std::optional<ArrayRef<int32_t>> segmentSizes) {
  unsigned fixed = def.numOperandFields - def.numVariadicOperands;
  if (segmentSizes && segmentSizes->size() != def.numOperandFields)
    fail(location, "'", def.name, "' has ", counted(segmentSizes->size(), "operand segment"), ", but takes ",
         unsigned(def.numOperandFields));
  if (!segmentSizes)
    requireCount(*this, values.size(), fixed, def.numVariadicOperands > 0, "operand");
  if (!segmentSizes && def.hasSegmentSizes() && values.size() > fixed)
    fail(location, "'", def.name, "' needs 'operandSegmentSizes' to say which operand is which");

  int64_t end = 0, spare = int64_t(values.size()) - fixed;
  for (const Field &field : def.fields) {
    if (!holdsOperands(field.kind))
      continue;
    unsigned slot = def.idOf(field).slot;
    int64_t count = field.kind == FieldKind::Operand ? 1 : std::exchange(spare, 0);
    if (segmentSizes)
      count = (*segmentSizes)[slot];
    if (count < 0)
      fail(location, "'", def.name, "' has an operand segment of negative size ", count);
    groupEnds[slot] = end += count;
  }
  if (end != int64_t(values.size()))
    fail(location, "'", def.name, "' has ", counted(values.size(), "operand"), ", but its segments add up to ", end);
  ValueList copy = values.toList();
  operandList.assign(copy.begin(), copy.end());
}

Values OpState::get(FieldId field) const {
  unsigned start = field.slot ? groupEnds[field.slot - 1] : 0;
  return ArrayRef(operandList).slice(start, groupEnds[field.slot] - start);
}

void OpState::setMixed(FieldId field, ArrayRef<Mixed> list) {
  set(field, DenseArrayAttr::ofI64(context, encoded(staticsOf(list))));
  setOperands(field, dynamicsOf(list));
}

void OpState::setAttr(StringAttr name, Attr value) {
  if (const Field *field = def.has(Unregistered) ? nullptr : def.attributeField(name.text()))
    set(def.idOf(*field), value);
  else
    extraAttrs.push_back({name, value});
}

Region &OpState::region(unsigned index) {
  while (regions.size() <= index)
    regions.push_back(&Region::create(context));
  return *regions[index];
}

void OpState::inferResults() {
  auto typeOf = [&](const Field &field) -> Type {
    FieldId id = def.idOf(field);
    if (holdsOperands(field.kind))
      return get(id).empty() ? Type() : get(id).front().type();
    if (holdsResults(field.kind))
      return id.slot < resultTypes.size() ? resultTypes[id.slot] : Type();
    return attribute(id) ? attribute(id).type() : Type();
  };
  auto follow = [&](const Field &result) -> Type {
    if (auto fixed = def.typeRule(result).fixed)
      return context.*fixed;
    if (Type source = result.link.from ? typeOf(def.linkSource(result)) : Type())
      return result.link.derive ? result.link.derive(source) : source;
    for (const Field &other : def.fields)
      if (other.link.from && !other.link.derive && &def.linkSource(other) == &result && typeOf(other))
        return typeOf(other);
    return {};
  };

  for (const Field &field : def.fields) {
    if (!holdsResults(field.kind))
      continue;
    Type type = field.kind == FieldKind::Result ? follow(field) : Type();
    if (type) {
      resultTypes.push_back(type);
    } else if (def.infer) {
      resultTypes.clear();
      return def.infer(*this);
    }
  }
}

Op OpState::create() {
  for (const Field &field : def.fields) {
    FieldId id = def.idOf(field);
    if (field.kind == FieldKind::Operand || field.kind == FieldKind::OptionalOperand) {
      size_t count = groupEnds[id.slot] - (id.slot ? groupEnds[id.slot - 1] : 0);
      if (count > 1 || (count == 0 && field.kind == FieldKind::Operand)) [[unlikely]]
        fail(location, "'", def.name, "' takes one value as '", field.name, "', but has ", count);
    } else if (field.initial.exists && field.initial.isStored && !attribute(id)) {
      set(id, field.defaultAttr(context));
    }
  }
  if (resultTypes.empty() && infersResults && def.numResultFields)
    inferResults();
  if (regions.size() < def.numFixedRegions && infersResults)
    region(def.numFixedRegions - 1);
  unsigned fixedResults = def.numResultFields - def.numVariadicResults;
  requireCount(*this, resultTypes.size(), fixedResults, def.numVariadicResults > 0, "result");
  requireCount(*this, regions.size(), def.numFixedRegions, def.hasVariadicRegions, "region");
  requireCount(*this, successors.size(), def.numFixedSuccessors, def.hasVariadicSuccessors, "successor");
  if (def.numVariadicResults > 1 && (resultTypes.size() - fixedResults) % def.numVariadicResults != 0)
    fail(location, "'", def.name, "' cannot share ", counted(resultTypes.size(), "result"), " equally among its lists");
  DictAttr extras = extraAttrs.empty() ? context.emptyDictionary : DictAttr::get(context, extraAttrs);

  bool hasGroups = def.numVariadicOperands > 0;
  size_t operandsOffset = sizeof(OpData) + resultTypes.size() * sizeof(ValueData) + regions.size() * sizeof(Region *) +
                          successors.size() * sizeof(Edge) +
                          (hasGroups ? llvm::alignTo(def.numOperandFields * sizeof(uint32_t), 8) : 0);
  size_t attributeBytes = def.numAttributes * sizeof(Attr);
  char *start = context.arena().allocate<char>(attributeBytes + operandsOffset + operandList.size() * sizeof(Use));
  auto *data = reinterpret_cast<OpData *>(start + attributeBytes);
  data->def = &def;
  data->operands = reinterpret_cast<Use *>(start + attributeBytes + operandsOffset);
  data->location = location;
  data->extraAttrs = extras;
  data->id = context.takeIds(1 + resultTypes.size());
  data->numOperands = operandList.size();
  data->numResults = resultTypes.size();
  data->numRegions = regions.size();
  data->numSuccessors = successors.size();
  data->hasGroups = hasGroups;

  for (unsigned slot = 0; slot < def.numAttributes; ++slot)
    data->attribute(slot) = attributes[slot];
  for (uint32_t index = 0; index < data->numResults; ++index)
    data->results()[index] = {resultTypes[index], nullptr, data->id + 1 + index, index, false};
  for (uint32_t index = 0; index < data->numRegions; ++index)
    (data->regions()[index] = regions[index])->owner = data;
  for (uint32_t index = 0; index < data->numSuccessors; ++index) {
    data->edges()[index].owner = data;
    data->edges()[index].set(successors[index]);
  }
  if (hasGroups)
    std::copy_n(groupEnds.begin(), def.numOperandFields, data->groupEnds());
  for (uint32_t index = 0; index < data->numOperands; ++index) {
    assert(operandList[index] && "an operand is null");
    data->operands[index].owner = data;
    data->operands[index].link(operandList[index]);
  }
  return Op(data);
}

} // namespace shale
