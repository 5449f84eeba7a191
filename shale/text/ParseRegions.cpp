// Reads values, blocks and regions, and keeps track of their names.
#include "shale/text/ReadAhead.h"

#include <llvm/Support/SaveAndRestore.h>

namespace shale {

/// The blocks of the region being read.
struct BlockLabels {
  struct Label {
    Block *block = nullptr;
    /// Its first use, until it is defined.
    const char *undefinedAt = nullptr;
  };
  // Most regions have no other label, and so need no table.
  StringRef entryName;
  Label entry;
  DenseMap<StringRef, Label> others;

  Label &operator[](StringRef name) { return name == entryName ? entry : others[name]; }
};

namespace {

/// `%name`, and the result number after it.
std::pair<StringRef, uint64_t> parseUse(Parser &p) {
  if (!p.atOperand())
    p.expected("a value such as %x");
  StringRef name = p.sigilName();
  if (p.peek() != '#' || !llvm::isDigit(p.position()[1]))
    return {name, 0};
  return {name, Literal{p.sigilName().drop_front()}.magnitude().value_or(UINT64_MAX)};
}

const NameTable<ParserState::Definition>::Entry *findValue(const ParserState &state, StringRef name) {
  return state.values.find(name, hashPadded(name), state.hiddenValues);
}

Value resultOf(Value first, uint64_t number) {
  return number ? first.producer().result(first.index() + number) : first;
}

[[noreturn]] void failOnType(Parser &p, const char *use, StringRef name, Type used, Type actual, const char *origin) {
  throw Error(p.locationOf(use), concat(name, " is used as ", used, ", but it is ", actual))
      .note(p.locationOf(origin), concat("it is ", actual, " here"));
}

[[noreturn]] void failOnNumber(Parser &p, const char *use, StringRef name, uint64_t number, uint32_t count) {
  fail(p.locationOf(use), name, " names ", counted(count, "value"), ", so it has no number ", number);
}

RegionArgument parseArgumentName(Parser &p) {
  if (!p.atOperand())
    p.expected("the name of an argument, such as %x");
  Location where = p.location();
  return {.name = p.sigilName(), .location = where};
}

void addArgument(Parser &p, Block &block, const RegionArgument &argument) {
  Value value = block.addArgument(argument.type, argument.location);
  defineValues(p, argument.name, value);
  if (!argument.locationAlias.empty())
    p.state().obligations.forwardLocations.push_back({{}, value, argument.locationAlias});
}

/// `^name(%a: i32):`, which begins a new block of `region`.
Block &parseLabel(Parser &p, Region &region) {
  BlockLabels &labels = *p.state().labels;
  StringRef name = p.sigilName();
  if (region.empty())
    labels.entryName = name;
  BlockLabels::Label &label = labels[name];
  if (label.block && !label.undefinedAt)
    p.failAt(name.data(), "this region already has a block " + name);
  Block &block = label.block ? *label.block : Block::create(p.context);
  label = {&block};
  region.insert(block);
  if (p.at("("))
    p.list("(", ")", [&] { addArgument(p, block, p.typedArgument()); });
  p.expect(":");
  return block;
}

/// The dictionaries as a list, or null if all are empty.
ArrayAttr listIfAny(Context &context, MutableArrayRef<Attr> dictionaries) {
  if (llvm::all_of(dictionaries, [](Attr attr) { return DictAttr(attr.node()).empty(); }))
    return {};
  llvm::replace(dictionaries, Attr(), Attr(DictAttr::get(context, {})));
  return ArrayAttr::get(context, dictionaries);
}

} // namespace

void defineValues(Parser &p, StringRef name, Value first, uint32_t count) {
  ParserState &state = p.state();
  uint64_t hash = hashPadded(name);
  if (const auto *earlier = state.values.find(name, hash, state.hiddenValues))
    throw Error(p.locationOf(name.data()), concat(name, " is already defined"))
        .note(p.locationOf(earlier->name), "it was defined here");
  state.values.add(name, hash, {first, count});
  if (state.forwardUses.empty())
    return;
  for (auto [number, use] : state.forwardUses.lookup(name)) {
    if (number >= count)
      failOnNumber(p, use.at, name, number, count);
    Value value = resultOf(first, number);
    if (value.type() != use.placeholder.type())
      failOnType(p, use.at, name, use.placeholder.type(), value.type(), name.data());
    use.placeholder.replaceUsesWith(value);
  }
  state.forwardUses.erase(name);
}

Value knownValue(const ParserState &state, const char *use) {
  const char *end = chars::skipName(use + 1);
  const auto *entry = findValue(state, StringRef(use, end - use));
  if (!entry || *end != '#')
    return entry ? entry->value.first : Value();
  uint32_t number;
  bool isInRange = !StringRef(end + 1, chars::skip(end + 1, chars::Digit) - end - 1).getAsInteger(10, number) &&
                   number < entry->value.count;
  return isInRange ? resultOf(entry->value.first, number) : Value();
}

OperandRef Parser::operand() {
  auto [name, number] = parseUse(*this);
  const auto *entry = findValue(*shared, name);
  return {name.data(), entry && number < entry->value.count ? resultOf(entry->value.first, number) : Value()};
}

Value Parser::resolveSlowly(OperandRef operand, Type type) {
  const char *resume = std::exchange(cursor, operand.at);
  auto [name, number] = parseUse(*this);
  cursor = resume;
  if (!type)
    failAt(operand.at, "nothing here gives the type of " + name);
  if (const auto *entry = findValue(*shared, name)) {
    if (number >= entry->value.count)
      failOnNumber(*this, operand.at, name, number, entry->value.count);
    Value value = resultOf(entry->value.first, number);
    if (value.type() != type)
      failOnType(*this, operand.at, name, type, value.type(), entry->name);
    return value;
  }
  if (!shared->placeholders)
    shared->placeholders = &Block::create(context);
  auto &uses = shared->forwardUses[name];
  if (uses.empty() || uses.back().first != number)
    uses.push_back({number, {shared->placeholders->addArgument(type), operand.at}});
  ForwardUse use = uses.back().second;
  if (use.placeholder.type() != type)
    failOnType(*this, operand.at, name, type, use.placeholder.type(), use.at);
  return use.placeholder;
}

OperandRefs Parser::operands() {
  OperandRefs list;
  while (atOperand()) {
    list.push_back(operand());
    const char *comma = cursor;
    if (!accept(",") || !atOperand()) {
      cursor = comma;
      break;
    }
  }
  return list;
}

OperandRefs Parser::operands(StringRef open, StringRef close) {
  OperandRefs refs;
  list(open, close, [&] { refs.push_back(operand()); });
  return refs;
}

ValueList Parser::resolve(ArrayRef<OperandRef> operands, Type type) {
  ValueList values;
  for (OperandRef operand : operands)
    values.push_back(resolve(operand, type));
  return values;
}

ValueList Parser::resolve(ArrayRef<OperandRef> operands, ArrayRef<Type> types) {
  if (operands.size() != types.size())
    fail(operands.empty() ? Location() : locationOf(operands[0].at), "expected a type for each of ",
         counted(operands.size(), "operand"), ", but found ", counted(types.size(), "type"));
  ValueList values;
  for (size_t i = 0; i < operands.size(); ++i)
    values.push_back(resolve(operands[i], types[i]));
  return values;
}

ValueList Parser::typedValues() {
  OperandRefs refs = operands();
  return refs.empty() ? ValueList() : resolve(refs, colonTypes());
}

MixedList Parser::mixedList(StringRef open, StringRef close, SmallVectorImpl<bool> *scalable) {
  MixedList entries;
  list(open, close, [&] {
    bool isScalable = scalable && scalable->emplace_back(accept("["));
    const char *at = cursor;
    if (!atOperand() && !atNumber())
      expected("a value or an integer");
    entries.push_back(atOperand() ? Mixed(value(context.index)) : Mixed(integer()));
    if (entries.back().isLiteral() && entries.back().size().isDynamic())
      failAt(at, "a size, offset or stride must fit in 63 bits");
    if (isScalable)
      expect("]");
  });
  return entries;
}

RegionArgument Parser::argument() {
  RegionArgument declared = parseArgumentName(*this);
  declared.locationAlias = parseTrailingLocation(*this, declared.location);
  return declared;
}

RegionArgument Parser::typedArgument(bool allowsAttrs) {
  RegionArgument declared = parseArgumentName(*this);
  declared.type = colonType();
  if (allowsAttrs)
    declared.attrs = optionalDictionary();
  declared.locationAlias = parseTrailingLocation(*this, declared.location);
  return declared;
}

RegionArguments Parser::arguments(Type type) {
  RegionArguments declared;
  list("(", ")", [&] { declared.emplace_back(argument()).type = type; });
  return declared;
}

void Parser::assignments(RegionArguments &arguments, OperandRefs &initial) {
  list("(", ")", [&] {
    arguments.push_back(argument());
    expect("=");
    initial.push_back(operand());
  });
}

Signature Parser::signature(bool allowsVariadic) {
  Signature read;
  Types inputs, results;
  SmallVector<Attr> inputAttrs, resultAttrs;
  list("(", ")", [&] {
    if (read.isVariadic)
      expected("')' after '...'");
    if ((read.isVariadic = allowsVariadic && accept("...")))
      return;
    if (!inputs.empty() && read.arguments[0].name.empty() == atOperand())
      failAt(cursor, "either every argument has a name or none has");
    RegionArgument argument = atOperand() ? typedArgument(true) : RegionArgument{{}, type(), optionalDictionary()};
    if (argument.name.empty())
      parseTrailingLocation(*this, argument.location);
    read.arguments.push_back(argument);
    inputs.push_back(argument.type);
    inputAttrs.push_back(argument.attrs);
  });
  if (accept("->")) {
    if (at("("))
      list("(", ")", [&] {
        results.push_back(type());
        resultAttrs.push_back(optionalDictionary());
      });
    else
      results.push_back(type());
  }
  read.type = FunctionType::get(context, inputs, results);
  read.argumentAttrs = listIfAny(context, inputAttrs);
  read.resultAttrs = listIfAny(context, resultAttrs);
  return read;
}

void Parser::region(Region &region, ArrayRef<RegionArgument> arguments, bool shadows) {
  Nested nested(*this);
  ParserState &state = *shared;
  BlockLabels labels;
  size_t outerValues = state.values.size();
  llvm::SaveAndRestore restoreLabels(state.labels, &labels);
  llvm::SaveAndRestore restoreHidden(state.hiddenValues, shadows ? outerValues : state.hiddenValues);

  expect("{");
  bool namesArguments = !arguments.empty() && !arguments[0].name.empty();
  if (namesArguments && peek() == '^')
    failAt(cursor, "the op has declared this block's arguments, so the block cannot have a label");
  Block *block = peek() == '^' || (at("}") && arguments.empty()) ? nullptr : &region.addBlock();
  if (namesArguments)
    for (const RegionArgument &argument : arguments)
      addArgument(*this, *block, argument);
  for (ReadAhead reader; !accept("}");) {
    if (peek() == '^')
      block = &parseLabel(*this, region);
    else
      reader.parseOps(*this, *block);
  }

  StringRef undefined;
  for (auto [name, label] : labels.others)
    if (label.undefinedAt && (undefined.empty() || name.data() < undefined.data()))
      undefined = name;
  if (!undefined.empty())
    failAt(undefined.data(), "this region has no block " + undefined);
  state.values.truncate(outerValues);
}

Region &Parser::body(OpState &state, ArrayRef<RegionArgument> arguments) {
  Region &added = state.addRegion();
  region(added, arguments);
  if (state.def.terminator)
    ensureTerminator(added, *state.def.terminator, context, state.location);
  return added;
}

Block *Parser::successor() {
  if (peek() != '^')
    expected("a block such as ^bb1");
  if (!shared->labels)
    failAt(cursor, "there are no blocks to branch to outside a region");
  StringRef name = sigilName();
  BlockLabels::Label &label = (*shared->labels)[name];
  if (!label.block)
    label = {&Block::create(context), name.data()};
  return label.block;
}

Block *Parser::successor(ValueList &operands) {
  Block *block = successor();
  if (accept("(")) {
    operands.append(typedValues());
    expect(")");
  }
  return block;
}

} // namespace shale
