// A context's sources, resources and ids.
#include "shale/ir/Interner.h"
#include "shale/ir/OpDef.h"
#include "shale/support/Storage.h"

#include <deque>

namespace shale {
namespace {

struct IndexedSource : Source {
  /// The offset at which each line starts; found when first needed.
  std::vector<size_t> lineStarts;

  ArrayRef<size_t> lines() {
    if (lineStarts.empty())
      for (size_t start = 0; start != 0 || lineStarts.empty(); start = text.find('\n', start) + 1)
        lineStarts.push_back(start);
    return lineStarts;
  }

  StringRef line(size_t index) { return text.substr(lines()[index]).split('\n').first.rtrim('\r'); }
};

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

struct Context::Tables {
  std::mutex lock;
  std::shared_ptr<Storage> storage = std::make_shared<Storage>();
  std::vector<std::shared_ptr<void>> kept;
  std::deque<IndexedSource> sources;
  llvm::StringMap<Resource> resources;
  llvm::StringMap<std::optional<Def<UnknownOp>>> unregisteredOps;
};

Context::Context() : interner(std::make_unique<Interner>(*this)), tables(std::make_unique<Tables>()) {
  index = Type(intern(*this, NodeKind::IndexType));
  none = Type(intern(*this, NodeKind::NoneType));
  i1 = IntegerType::get(*this, 1);
  i8 = IntegerType::get(*this, 8);
  i16 = IntegerType::get(*this, 16);
  i32 = IntegerType::get(*this, 32);
  i64 = IntegerType::get(*this, 64);
  f16 = FloatType::get(*this, APFloat::S_IEEEhalf);
  bf16 = FloatType::get(*this, APFloat::S_BFloat);
  f32 = FloatType::get(*this, APFloat::S_IEEEsingle);
  f64 = FloatType::get(*this, APFloat::S_IEEEdouble);
}

Context::~Context() = default;

uint32_t Context::nodeLimit() const { return interner->size(); }

void Context::reserveIds(Worker &worker, uint32_t count) {
  count = std::max(count, 1024U);
  worker.nextId = reservedIds.fetch_add(count, std::memory_order_relaxed);
  worker.endId = worker.nextId + count;
}

void Context::keep(std::shared_ptr<void> object) {
  std::lock_guard guard(tables->lock);
  tables->kept.push_back(std::move(object));
}

Storage &Context::storage() { return *tables->storage; }

void Context::inherit(Context &other) {
  keep(std::exchange(tables->storage, other.tables->storage));
  for (const Source &source : other.tables->sources)
    addSource(source.name, source.text, source.firstLine);
}

const Source &Context::addSource(StringRef name, StringRef text, unsigned firstLine) {
  std::lock_guard guard(tables->lock);
  auto &sources = tables->sources;
  uint64_t start = sources.empty() ? 0 : sources.back().start + sources.back().text.size() + 1;
  return sources.emplace_back(IndexedSource{{arena().copy(name), text, start, firstLine}, {}});
}

std::optional<SourcePosition> Context::position(Location location) {
  if (!location)
    return std::nullopt;
  std::lock_guard guard(tables->lock);
  if (location.isOffset()) {
    auto after = llvm::partition_point(tables->sources, [&](const Source &s) { return s.start <= location.offset(); });
    if (after == tables->sources.begin())
      return std::nullopt;
    IndexedSource &source = *std::prev(after);
    size_t offset = location.offset() - source.start;
    size_t line = llvm::upper_bound(source.lines(), offset) - source.lines().begin() - 1;
    size_t start = source.lines()[line];
    size_t end = line + 1 < source.lines().size() ? source.lines()[line + 1] - 1 : source.text.size();
    return SourcePosition{source.name, unsigned(source.firstLine + line), unsigned(offset - start + 1),
                          source.text.slice(start, end).rtrim('\r')};
  }

  DenseSet<Handle> seen;
  LocationAttr file = firstFileLocation(LocationAttr(location.node()), seen);
  if (!file)
    return std::nullopt;
  auto number = [&](unsigned index) { return index < file.integers().size() ? unsigned(file.integer(index)) : 0; };
  SourcePosition position{file.child(0).bytes(), number(0), number(1), {}};
  for (IndexedSource &source : tables->sources)
    if (source.name == position.file && position.line - source.firstLine < source.lines().size())
      position.lineText = source.line(position.line - source.firstLine);
  return position;
}

Resource &Context::resource(StringRef name) {
  std::lock_guard guard(tables->lock);
  auto &entry = *tables->resources.try_emplace(name).first;
  entry.second.name = entry.first();
  return entry.second;
}

const OpDef &Context::unregisteredOp(StringRef name) {
  std::lock_guard guard(tables->lock);
  auto &entry = *tables->unregisteredOps.try_emplace(name).first;
  return entry.second ? *entry.second : entry.second.emplace(OpSpec{.name = entry.first(), .traits = Unregistered});
}

} // namespace shale
