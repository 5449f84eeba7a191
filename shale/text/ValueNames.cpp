// Numbers and names values and blocks.
#include "shale/text/ValueNames.h"

#include "shale/text/Lexer.h"

#include <llvm/ADT/SmallString.h>

#include <llvm/Support/xxhash.h>

namespace shale {

constexpr ValueName valuePrefix = ValueName::ofShort("%"), argumentPrefix = ValueName::ofShort("%arg");

ValueNames::ValueNames(Op root, const PrintOptions &options, Pages &pages)
    : isGeneric(options.generic), memory(&pages) {
  table = memory.allocate<ValueName>(root.context().idLimit() + 1);
  nameResults(root);
  if (options.generic || options.uniqueNames)
    nameAll(root);
}

ValueNames::ValueNames(const ValueNames &outer, Pages &pages)
    : table(outer.table), outer(&outer), isGeneric(outer.isGeneric), isAllNamed(outer.isAllNamed), next(outer.next),
      memory(&pages) {}

void ValueNames::nameAll(Op root) {
  // A suggested name is taken only within its own region, whose end is marked by how many were taken before it.
  SmallVector<std::pair<Region *, size_t>> pending;
  auto addRegions = [&](Op op) {
    for (Region *region : op.regions())
      pending.emplace_back(region, taken.size());
  };
  for (addRegions(root); !pending.empty();) {
    auto [region, numTaken] = pending.pop_back_val();
    taken.truncate(numTaken);
    nameRegion(*region);
    for (Block &block : region->blocks())
      llvm::for_each(block.ops(), addRegions);
  }
  isAllNamed = true;
}

std::optional<unsigned> ValueNames::numberOf(const Block &block) const {
  uint64_t fromOne = table[block.id()].bits;
  return fromOne ? std::optional<unsigned>(fromOne - 1) : std::nullopt;
}

void ValueNames::rewind() {
  next = current.counters;
  taken.truncate(current.numTaken);
}

void ValueNames::open(const Region &region) {
  if (isAllNamed || std::exchange(current.opened, &region) == &region)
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
        name = numbered(valuePrefix, next.value++);
      else if (!name || name.text().starts_with("%arg"))
        name = numbered(argumentPrefix, next.argument++);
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
  const OpDef &def = op.def();
  if (count == 1 && (isGeneric || (def.resultName.empty() && !def.nameValues))) {
    names[0] = numbered(valuePrefix, next.value++);
    return;
  }
  std::fill_n(names, count, ValueName());
  if (!isGeneric && !def.resultName.empty())
    names[0] = suggested(def.resultName);
  else if (!isGeneric && def.nameValues)
    def.nameValues(op, [&](Value value, StringRef name) {
      if (!value.isArgument())
        names[value.index()] = suggested(name);
    });
  if (!names[0])
    names[0] = numbered(valuePrefix, next.value++);

  // Results without a name join the one before them: %name#0, %name#1.
  for (unsigned first = 0, end = 1; end < count; first = end++) {
    while (end < count && !names[end])
      ++end;
    ValueName group = names[first];
    for (unsigned i = first; i < end && end - first > 1; ++i)
      names[i] = numbered(extended(group, '#'), i - first);
  }
}

ValueName ValueNames::make(StringRef text) {
  if (text.size() <= ValueName::longestShort)
    return ValueName::ofShort(text);
  return {reinterpret_cast<uintptr_t>(new (memory.allocate<StringRef>()) StringRef(memory.copy(text)))};
}

ValueName ValueNames::extended(ValueName name, char last) {
  if (name.isShort() && name.shortLength() < ValueName::longestShort)
    return name + ValueName::ofShort({&last, 1});
  return make(llvm::SmallString<32>({name.text(), StringRef(&last, 1)}));
}

ValueName ValueNames::numbered(ValueName prefix, uint32_t number) {
  uint64_t digits = 0, count = 0;
  uint32_t rest = number;
  do {
    digits = digits << 8 | ('0' + rest % 10);
    ++count;
  } while (rest /= 10);
  if (prefix.isShort() && prefix.shortLength() + count <= ValueName::longestShort)
    return prefix + ValueName{count << 56 | digits};
  return make(llvm::SmallString<32>({prefix.text(), llvm::utostr(number)}));
}

ValueName ValueNames::stemFor(StringRef suggestion) {
  bool startsWithDigit = llvm::isDigit(suggestion[0]);
  if (suggestion.size() < ValueName::longestShort && !startsWithDigit &&
      llvm::all_of(suggestion, [](char c) { return chars::is(c, chars::Suffix); }))
    return valuePrefix + ValueName::ofShort(suggestion);
  llvm::SmallString<64> text(startsWithDigit ? "%_" : "%");
  for (char c : suggestion)
    if (chars::is(c, chars::Suffix) || c == ' ')
      text.push_back(c == ' ' ? '_' : c);
    else
      text += llvm::utohexstr(uint8_t(c));
  return make(text);
}

ValueName ValueNames::suggested(StringRef suggestion) {
  if (suggestion.empty())
    return numbered(valuePrefix, next.value++);
  ValueName stem = stemFor(suggestion);
  for (ValueName name = stem;; name = numbered(extended(stem, '_'), next.conflict++)) {
    // The table does not look at the text of a short name.
    StringRef text = name.text();
    uint64_t hash = name.isShort() ? hashWord(name.bits) : llvm::xxh3_64bits(text);
    if (!taken.find(text, hash) && !(outer && outer->taken.find(text, hash))) {
      taken.add(text, hash);
      return name;
    }
  }
}

} // namespace shale
