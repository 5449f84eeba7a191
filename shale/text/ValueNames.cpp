// Numbers and names values and blocks.
#include "shale/text/ValueNames.h"

#include "shale/text/Lexer.h"

#include <llvm/ADT/SmallString.h>

#include <charconv>

namespace shale {

static void appendNumber(SmallVectorImpl<char> &text, uint32_t number) {
  size_t size = text.size();
  text.resize_for_overwrite(size + 10);
  text.truncate(std::to_chars(&text[size], text.end(), number).ptr - text.data());
}

ValueNames::ValueNames(Op root, bool isGeneric) : isGeneric(isGeneric) {
  table = memory.allocate<ValueName>(root.context().idLimit() + 1);
  nameResults(root);
  if (!isGeneric)
    return;
  for (SmallVector<Region *> regions(root.regions()); !regions.empty();) {
    Region &region = *regions.pop_back_val();
    nameRegion(region);
    for (Block &block : region.blocks())
      for (Op op : block.ops())
        llvm::append_range(regions, op.regions());
  }
}

ValueNames::ValueNames(const ValueNames *outer)
    : table(outer->table), outer(outer), isGeneric(outer->isGeneric), next(outer->next) {}

std::optional<unsigned> ValueNames::numberOf(const Block &block) const {
  uint64_t fromOne = table[block.id()].bits;
  return fromOne ? std::optional<unsigned>(fromOne - 1) : std::nullopt;
}

void ValueNames::rewind() {
  next = current.counters;
  taken.truncate(current.numTaken);
}

void ValueNames::open(const Region &region) {
  if (isGeneric || std::exchange(current.opened, &region) == &region)
    return;
  rewind();
  nameRegion(region);
}

void ValueNames::openRegionOf(Value value) {
  if (Region *region = value.region(); region && region->parent() == current.op)
    open(*region);
}

void ValueNames::nameRegion(const Region &region) {
  if (Op op = region.parent(); !isGeneric && op.def().nameValues && !region.arguments().empty())
    op.def().nameValues(op, [&](Value value, StringRef name) {
      if (value.isArgument() && value.region() == &region)
        table[value.id()] = suggested(name);
    });
  uint64_t numBlocks = 0;
  for (Block &block : region.blocks()) {
    table[block.id()].bits = ++numBlocks;
    for (Value argument : block.arguments()) {
      // A region that is opened again keeps its names, but must count them again.
      ValueName &name = table[argument.id()];
      if (!block.isEntry())
        name = numbered("%", next.value++);
      else if (!name || name.text().starts_with("%arg"))
        name = numbered("%arg", next.argument++);
    }
    for (Op op : block.ops())
      nameResults(op);
  }
}

void ValueNames::nameResults(Op op) {
  unsigned count = op.numResults();
  if (!count)
    return;
  ValueName *names = &table[op.result().id()];
  std::fill_n(names, count, ValueName());
  const OpDef &def = op.def();
  if (!isGeneric && !def.resultName.empty())
    names[0] = suggested(def.resultName);
  else if (!isGeneric && def.nameValues)
    def.nameValues(op, [&](Value value, StringRef name) {
      if (!value.isArgument())
        names[value.index()] = suggested(name);
    });
  if (!names[0])
    names[0] = numbered("%", next.value++);

  // Results without a name join the one before them: %name#0, %name#1.
  for (unsigned first = 0, end = 1; end < count; first = end++) {
    while (end < count && !names[end])
      ++end;
    ValueName group = names[first];
    for (unsigned i = first; i < end && end - first > 1; ++i)
      names[i] = numbered((group.text() + "#").str(), i - first);
  }
}

ValueName ValueNames::make(StringRef text) {
  if (text.size() >= sizeof(ValueName))
    return {reinterpret_cast<uintptr_t>(new (memory.allocate<StringRef>()) StringRef(memory.copy(text)))};
  uint64_t bits = uint64_t(text.size()) << 56;
  for (size_t i = 0; i < text.size(); ++i)
    bits |= uint64_t(uint8_t(text[i])) << 8 * i;
  return {bits};
}

ValueName ValueNames::numbered(StringRef prefix, uint32_t number) {
  llvm::SmallString<32> text(prefix);
  appendNumber(text, number);
  return make(text);
}

ValueName ValueNames::suggested(StringRef suggestion) {
  if (suggestion.empty())
    return numbered("%", next.value++);
  llvm::SmallString<64> text(llvm::isDigit(suggestion[0]) ? "%_" : "%");
  for (char c : suggestion)
    if (chars::is(c, chars::Suffix) || c == ' ')
      text.push_back(c == ' ' ? '_' : c);
    else
      text += llvm::utohexstr(uint8_t(c));

  for (size_t stemLength = text.size();; appendNumber(text, next.conflict++)) {
    text.reserve(text.size() + sizeof(uint64_t));
    uint64_t hash = hashPadded(text);
    if (!taken.find(text, hash) && !(outer && outer->taken.find(text, hash))) {
      ValueName name = make(text);
      // The table does not look at the text of a short name.
      taken.add(name.isShort() ? text.str() : name.text(), hash);
      return name;
    }
    text.truncate(stemLength);
    text.push_back('_');
  }
}

} // namespace shale
