// Turns the offsets in locations into files, lines and columns.
#pragma once

#include "shale/ir/Context.h"

#include <deque>

namespace shale {

/// A context's sources, in the order of their offsets. Thread-safe.
class Sources {
public:
  /// Text, or else a list of positions that each take one offset.
  struct Entry : Source {
    std::vector<SourcePosition> listed;
    /// The offset at which each line starts; found when first needed.
    std::vector<size_t> lineStarts;

    uint64_t end() const { return start + text.size() + listed.size() + 1; }
  };

  const Source &add(StringRef name, StringRef text, unsigned firstLine, std::vector<SourcePosition> listed = {});
  void addAll(const Sources &other);
  /// Null if no source has this offset.
  const Entry *entryAt(uint64_t offset);
  /// The text of the line that a position is on; empty if its file is not among the sources.
  StringRef lineAt(SourcePosition position);

private:
  std::mutex lock;
  std::deque<Entry> entries;
  std::deque<std::string> names;
};

/// For one thread. It is fastest when each location is near the one before.
class PositionFinder {
public:
  explicit PositionFinder(Context &context) : context(context) {}

  /// Nothing unless the location is an offset into a source.
  std::optional<SourcePosition> find(Location location);
  /// As LocationAttr::get.
  LocationAttr attr(Location location);
  StringAttr fileAttr(SourcePosition position);

private:
  Context &context;
  const Sources::Entry *source = nullptr;
  size_t line = 0;
  StringRef fileName;
  StringAttr file;
};

} // namespace shale
