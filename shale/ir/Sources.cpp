// Indexes the lines of sources, and looks positions up in them.
#include "shale/ir/Sources.h"

namespace shale {
namespace {

void indexLines(Sources::Entry &source) {
  if (!source.lineStarts.empty())
    return;
  size_t start = 0;
  do
    source.lineStarts.push_back(start);
  while ((start = source.text.find('\n', start) + 1));
}

StringRef lineOf(const Sources::Entry &source, size_t index) {
  ArrayRef<size_t> starts = source.lineStarts;
  StringRef line = source.text.slice(starts[index], index + 1 < starts.size() ? starts[index + 1] - 1 : SIZE_MAX);
  while (line.ends_with("\r"))
    line = line.drop_back();
  return line;
}

/// The line that holds `offset`, searched for outwards from the line `near`.
size_t findLine(ArrayRef<size_t> starts, size_t offset, size_t near) {
  size_t low = near, high = near + 1;
  for (size_t step = 1; starts[low] > offset; step *= 2)
    high = std::exchange(low, low - std::min(low, step));
  for (size_t step = 1; high < starts.size() && starts[high] <= offset; step *= 2)
    low = std::exchange(high, std::min(high + step, starts.size()));
  return std::upper_bound(starts.begin() + low + 1, starts.begin() + high, offset) - starts.begin() - 1;
}

/// The first file position that a location mentions.
LocationAttr firstFileLocation(LocationAttr location, DenseSet<Handle> &seen) {
  if (location.kind() == NodeKind::FileLoc)
    return location;
  if (!seen.insert(location).second)
    return {};
  for (Handle child : location.children().drop_front(location.kind() == NodeKind::FusedLoc ? 1 : 0))
    if (auto inner = child.as<LocationAttr>())
      if (LocationAttr found = firstFileLocation(inner, seen))
        return found;
  return {};
}

} // namespace

const Source &Sources::add(StringRef name, StringRef text, unsigned firstLine, std::vector<SourcePosition> listed) {
  std::lock_guard guard(lock);
  uint64_t start = entries.empty() ? 0 : entries.back().end();
  return entries.emplace_back(Entry{{names.emplace_back(name), text, start, firstLine}, std::move(listed)});
}

void Sources::addAll(const Sources &other) {
  llvm::StringMap<StringRef> copies; // The names of listed files belong to the other context.
  for (const Entry &entry : other.entries) {
    std::vector<SourcePosition> listed = entry.listed;
    for (SourcePosition &position : listed) {
      auto [copy, isNew] = copies.try_emplace(position.file);
      position.file = isNew ? copy->second = names.emplace_back(position.file) : copy->second;
    }
    add(entry.name, entry.text, entry.firstLine, std::move(listed));
  }
}

const Sources::Entry *Sources::entryAt(uint64_t offset) {
  std::lock_guard guard(lock);
  auto found = llvm::partition_point(entries, [&](const Entry &entry) { return entry.end() <= offset; });
  if (found == entries.end())
    return nullptr;
  indexLines(*found);
  return &*found;
}

StringRef Sources::lineAt(SourcePosition position) {
  std::lock_guard guard(lock);
  for (Entry &entry : llvm::reverse(entries)) {
    if (entry.name != position.file)
      continue;
    indexLines(entry);
    if (position.line - entry.firstLine < entry.lineStarts.size())
      return lineOf(entry, position.line - entry.firstLine);
  }
  return {};
}

std::optional<SourcePosition> PositionFinder::find(Location location) {
  if (!location.isOffset())
    return std::nullopt;
  if (!source || location.offset() < source->start || location.offset() >= source->end()) {
    source = context.sources().entryAt(location.offset());
    line = 0;
  }
  if (!source)
    return std::nullopt;
  size_t offset = location.offset() - source->start;
  if (offset < source->listed.size())
    return source->listed[offset];
  line = findLine(source->lineStarts, offset, line);
  return SourcePosition{source->name, unsigned(source->firstLine + line),
                        unsigned(offset - source->lineStarts[line] + 1), lineOf(*source, line)};
}

StringAttr PositionFinder::fileAttr(SourcePosition position) {
  if (!file || position.file.data() != fileName.data() || position.file.size() != fileName.size())
    file = StringAttr::get(context, fileName = position.file);
  return file;
}

LocationAttr PositionFinder::attr(Location location) {
  if (location.node())
    return LocationAttr(location.node());
  std::optional<SourcePosition> position = find(location);
  return position ? LocationAttr::file(fileAttr(*position), {position->line, position->column})
                  : LocationAttr::unknown(context);
}

LocationAttr LocationAttr::get(Context &context, Location location) { return PositionFinder(context).attr(location); }

const Source &Context::addSource(StringRef name, StringRef text, unsigned firstLine) {
  return sources().add(name, text, firstLine);
}

std::optional<SourcePosition> Context::position(Location location) {
  if (!location.node())
    return PositionFinder(*this).find(location);
  DenseSet<Handle> seen;
  LocationAttr file = firstFileLocation(LocationAttr(location.node()), seen);
  if (!file)
    return std::nullopt;
  auto number = [&](unsigned index) { return index < file.integers().size() ? unsigned(file.integer(index)) : 0; };
  SourcePosition position{file.child(0).bytes(), number(0), number(1), {}};
  position.lineText = sources().lineAt(position);
  return position;
}

} // namespace shale
