// Reduces a line to a key, and copies the op that the key stood for before.
#include "shale/text/RepeatedOps.h"

#include "shale/ir/Verifier.h"
#include "shale/text/ParserState.h"

namespace shale {

/// An op's text up to its location or the end of its line.
struct RepeatedOps::Line {
  static constexpr size_t longestKey = 512, longestFollower = 16;

  /// Fails if the line is long or opens a region, or unless it names distinct values that are already defined.
  bool scan(Parser &p) {
    const char *dialect = p.state().defaultDialect.data();
    std::memcpy(buffer.data(), static_cast<const void *>(&dialect), sizeof dialect);
    keySize = sizeof dialect;
    std::array<const char *, mostOperands> names;
    const char *at = p.position();
    for (count = 0; (at = copyText(at)) && *at == '%'; at = chars::skipName(at + 1)) {
      if (count == mostOperands)
        return false;
      names[count++] = at;
      ++keySize;
    }
    if (!at || at[-1] == '{')
      return false;
    for (unsigned i = 0; i < count; ++i) {
      values[i] = knownValue(p.state(), names[i]);
      if (!values[i] || llvm::is_contained(ArrayRef(values.data(), i), values[i]))
        return false;
    }
    const char *start = p.position();
    p.seek(at);
    next = p.position();
    bool isKnown = addFollower(p);
    p.seek(start);
    return isKnown;
  }

  /// The default dialect, the text without the values' names, and what follows.
  StringRef key() const { return {buffer.data(), keySize}; }

  std::array<Value, mostOperands> values;
  unsigned count;
  /// The token after the line.
  const char *next;

private:
  /// Adds to the key up to a value, a location or the end of the line, and says where that is. Null if it is too far.
  const char *copyText(const char *at) {
    for (; keySize < longestKey; at += sizeof(Bytes16), keySize += sizeof(Bytes16)) {
      Bytes16 bytes = loadBytes(at);
      storeBytes(&buffer[keySize], bytes);
      auto opensLocation = (bytes == ' ') & (loadBytes(at + 1) == 'l') & (loadBytes(at + 4) == '(');
      if (unsigned stops =
              laneMask((bytes == '%') | (bytes == '\n') | (bytes == '\r') | (bytes == 0) | opensLocation)) {
        keySize += std::countr_zero(stops);
        return at + std::countr_zero(stops);
      }
    }
    return nullptr;
  }

  /// Whether an op goes on depends on the next token, but no syntax tells two names with a dot apart.
  bool addFollower(const Parser &p) {
    buffer[keySize++] = '\n';
    char first = p.peek();
    if (first == '%' || first == '}' || first == '^' || first == '"') {
      buffer[keySize++] = first;
      return true;
    }
    StringRef word = p.peekKeyword();
    if (word.contains('.'))
      return true;
    if (word.empty() || word.size() > longestFollower)
      return false;
    storeBytes(&buffer[keySize], loadBytes(word.data()));
    keySize += word.size();
    return true;
  }

  std::array<char, longestKey + 2 * sizeof(Bytes16) + longestFollower> buffer;
  size_t keySize;
};

Op RepeatedOps::Entry::copy(const Line &line) const {
  // The op around the model may have changed it since.
  if (!model || !model.data()->hasValidFields || key != line.key())
    return {};
  std::array<Value, mostOperands> operands;
  for (unsigned i = 0; i < line.count; ++i) {
    operands[i] = line.values[places[i]];
    if (operands[i].type() != model.operand(i).type())
      return {};
  }
  return model.copyWith(ArrayRef(operands.data(), line.count));
}

void RepeatedOps::Entry::remember(const Line &line, Op op) {
  ArrayRef<Value> named(line.values.data(), line.count);
  bool isPlain = op.edges().empty() && llvm::all_of(op.regions(), [](Region *region) { return region->empty(); });
  if (!isPlain || !std::is_permutation(named.begin(), named.end(), op.operands().begin(), op.operands().end()) ||
      !hasValidFields(op))
    return;
  for (unsigned i = 0; i < line.count; ++i)
    places[i] = llvm::find(named, op.operand(i)) - named.begin();
  hash = rivalHash;
  key = line.key();
  model = op;
}

Op RepeatedOps::parse(Parser &p, function_ref<Op()> parseAnew) {
  constexpr unsigned tableBits = 9, opsWorthATable = 32;
  if (entries.empty()) {
    if (++opsSeen < opsWorthATable)
      return parseAnew();
    entries.resize(1 << tableBits);
  }
  Line line;
  if (!line.scan(p))
    return parseAnew();
  uint64_t hash = hashPadded(line.key());
  Entry &entry = entries[hash >> (64 - tableBits)];
  if (Op copy = entry.hash == hash ? entry.copy(line) : Op()) {
    copy.setLocation(p.location());
    p.seek(line.next);
    return copy;
  }
  uint64_t expandedNodes = p.state().obligations.expandedNodes;
  Op op = parseAnew();
  // Each use of a large alias must count towards the limit.
  if (std::exchange(entry.rivalHash, hash) == hash && p.position() == line.next &&
      p.state().obligations.expandedNodes == expandedNodes)
    entry.remember(line, op);
  return op;
}

} // namespace shale
