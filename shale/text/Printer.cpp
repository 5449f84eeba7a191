// The printer's buffer, its memory of printed text, and the small pieces that hooks write with.
#include "shale/text/Lexer.h"
#include "shale/text/PrinterState.h"

#include <charconv>

namespace shale {

void PrinterState::endFragment(Mention gap, const Blob *blob) {
  if (!gap.node && !blob && p.cursor == fragmentStart)
    return;
  draft.runs.back().push_back({StringRef(fragmentStart, p.cursor - fragmentStart), gap, blob});
  fragmentStart = p.cursor;
  ++numFragments;
}

void Printer::grow(size_t needed) {
  constexpr size_t firstChunk = 4 << 10, laterChunks = 60 << 10;
  shared.endFragment();
  size_t size = std::max(needed, limit ? laterChunks : firstChunk);
  shared.fragmentStart = cursor = shared.memory.allocate<char>(size + sizeof(Bytes16));
  limit = cursor + size;
}

LocationAttr PrinterState::locationOf(Context &context, Location location) {
  if (!options.locations)
    return {};
  return (positions ? *positions : positions.emplace(context)).attr(location);
}

bool PrinterState::needsGap(Handle node) {
  if (!node || resolution || node.is<AffineExpr>())
    return false;
  if (node.is<LocationAttr>())
    return true;
  if (!known(node).needsGap) {
    bool needs = !aliasStem(node).empty() || node.is<DistinctAttr, ResourceAttr>() ||
                 llvm::any_of(node.children(), [&](Handle child) { return needsGap(child); });
    known(node).needsGap = needs;
  }
  return *known(node).needsGap;
}

void PrinterState::note(Mention mention) {
  if (notesMentions && needsGap(mention.node) &&
      (mention.role != Role::Plain || !std::exchange(known(mention.node).isNoted, true)))
    draft.mentions.push_back(mention);
}

void PrinterState::mention(Mention mention) {
  Handle node = mention.node;
  if (needsGap(node)) {
    if (mention.role != Role::OpLocation)
      note(mention);
    return endFragment(mention);
  }
  if (mention.role == Role::WithoutType)
    return void(p.withoutType(node.cast<Attr>()));
  if (mention.role != Role::Plain)
    return printLocation(p, node.cast<LocationAttr>(), mention.role == Role::OpLocation);

  const char *start = p.cursor;
  size_t fragmentsBefore = numFragments;
  if (!printAlias(p, node))
    printNode(p, node);
  if (!remembersText || !start || numFragments != fragmentsBefore)
    return;
  known(node).text = start;
  known(node).length = p.cursor - start;
}

Printer &Printer::operator<<(Handle handle) {
  if (!handle)
    return *this << "<<null>>";
  if (handle.id() < shared.byNode.size() && shared.byNode[handle.id()].text)
    shared.writePadded({shared.byNode[handle.id()].text, shared.byNode[handle.id()].length});
  else if (--shared.budget >= 0)
    shared.mention({handle});
  return *this;
}

Printer &Printer::operator<<(Value value) {
  if (!value || !shared.names)
    return *this << "<<unknown value>>";
  shared.write(value);
  return *this;
}

Printer &Printer::operator<<(const Block *block) {
  std::optional<unsigned> number = block && shared.names ? shared.names->numberOf(*block) : std::nullopt;
  return number ? *this << "^bb" << *number : *this << "^unknown";
}

Printer &Printer::decimal(uint64_t number) {
  constexpr size_t mostDigits = 20;
  char *first = shared.append(mostDigits);
  cursor = std::to_chars(first, first + mostDigits, number).ptr;
  return *this;
}

Printer &Printer::string(StringRef text) {
  auto isPlain = [](char c) { return llvm::isPrint(c) && c != '"' && c != '\\'; };
  StringRef plain = text.take_while(isPlain);
  *this << '"' << plain;
  for (char c : text.drop_front(plain.size()))
    if (c == '\\')
      *this << "\\\\";
    else if (isPlain(c))
      *this << c;
    else
      *this << '\\' << llvm::hexdigit(uint8_t(c) >> 4) << llvm::hexdigit(c & 15);
  return *this << '"';
}

Printer &Printer::keywordOrString(StringRef text) {
  bool isKeyword = !text.empty() && chars::is(text[0], chars::WordStart) &&
                   llvm::all_of(text, [](char c) { return chars::is(c, chars::Word); });
  return isKeyword ? *this << text : string(text);
}

Printer &Printer::newline() {
  char *line = shared.append(1 + shared.indentation);
  for (size_t done = 0; done <= shared.indentation; done += sizeof(Bytes16))
    storeBytes(line + done, Bytes16{} + ' ');
  *line = '\n';
  return *this;
}

Printer &Printer::indent(int levels) { return shared.indentation += 2 * levels, *this; }

Printer &Printer::types(Values values) {
  return commaList(values, [&](Value value) { *this << (value ? value.type() : Type()); });
}

Printer &Printer::resultTypes(ArrayRef<Type> types) {
  return types.size() == 1 && !types[0].is<FunctionType>() ? *this << types[0] : *this << '(' << types << ')';
}

Printer &Printer::functionTypeOf(Values inputs, Values results) {
  (*this << '(').types(inputs) << ") -> ";
  return results.size() == 1 ? resultTypes(results[0].type()) : (*this << '(').types(results) << ')';
}

Printer &Printer::mixedList(ArrayRef<Mixed> list, StringRef open, StringRef close, ArrayRef<bool> scalable) {
  *this << open;
  commaList(llvm::seq(list.size()),
            [&](size_t i) { i < scalable.size() && scalable[i] ? *this << '[' << list[i] << ']' : *this << list[i]; });
  return *this << close;
}

Printer &Printer::successor(const Block *block, Values operands) {
  *this << block;
  return operands.empty() ? *this : (*this << '(').typedValues(operands) << ')';
}

Printer &Printer::argument(Value argument, DictAttr attrs, bool withType) {
  *this << argument;
  if (withType)
    *this << ": " << argument.type();
  // These attributes use aliases that exist, but cause none.
  bool notesMentions = std::exchange(shared.notesMentions, false);
  attrDict(attrs.entries());
  shared.notesMentions = notesMentions;
  if (LocationAttr location = shared.locationOf(argument.context(), argument.location())) {
    *this << ' ';
    shared.mention({location, Role::ArgumentLocation});
  }
  return *this;
}

Printer &Printer::assignments(Values arguments, Values initial) {
  *this << '(';
  return commaList(llvm::seq(initial.size()), [&](size_t i) { *this << arguments[i] << " = " << initial[i]; }) << ')';
}

Printer &Printer::signature(FunctionType type, const Region &body, ArrayAttr argumentAttrs, ArrayAttr resultAttrs,
                            bool isVariadic) {
  auto attrsOf = [](ArrayAttr list, size_t i) { return list ? list[i].as<DictAttr>() : DictAttr(); };
  ArrayRef<Type> inputs = type.inputs(), results = type.results();
  *this << '(';
  commaList(llvm::seq(inputs.size()), [&](size_t i) {
    DictAttr attrs = attrsOf(argumentAttrs, i);
    body.empty() ? (*this << inputs[i]).attrDict(attrs.entries()) : argument(body.arguments()[i], attrs);
  });
  *this << (!isVariadic ? ")" : inputs.empty() ? "...)" : ", ...)");
  if (results.empty() || (results.size() == 1 && attrsOf(resultAttrs, 0).empty()))
    return optionalArrowTypes(results);
  *this << " -> (";
  commaList(llvm::seq(results.size()),
            [&](size_t i) { (*this << results[i]).attrDict(attrsOf(resultAttrs, i).entries()); });
  return *this << ')';
}

void Printer::shadowArguments(const Region &region, Values values) {
  shared.names->open(region);
  for (auto [argument, value] : llvm::zip(region.arguments(), values))
    shared.names->rename(argument, value);
}

} // namespace shale
