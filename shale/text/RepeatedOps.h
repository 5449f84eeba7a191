// Most ops are written just like an earlier one but for the names of their operands. Those are copied, not parsed.
#pragma once

#include "shale/text/Parser.h"

namespace shale {

/// Remembers lines that are each all of one op, and that have come twice.
class RepeatedOps {
public:
  /// The op at the cursor, which `parseAnew` would read.
  Op parse(Parser &p, function_ref<Op()> parseAnew);

private:
  static constexpr unsigned mostOperands = 12;
  struct Line;
  struct Entry {
    uint64_t hash = 0;
    /// Of the last line that did not match. It takes the entry over if it is also the next.
    uint64_t rivalHash = 0;
    std::string key;
    Op model;
    /// For each operand, its place among the values that the line names.
    std::array<uint8_t, mostOperands> places;

    Op copy(const Line &line) const;
    void remember(const Line &line, Op op);
  };

  std::vector<Entry> entries;
  unsigned opsSeen = 0;
};

} // namespace shale
