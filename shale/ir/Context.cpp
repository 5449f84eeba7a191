// A context's common types, ids, resources and unregistered ops.
#include "shale/ir/Interner.h"
#include "shale/ir/OpDef.h"
#include "shale/ir/Sources.h"
#include "shale/support/Storage.h"

namespace shale {

struct Context::Tables {
  std::mutex lock;
  std::shared_ptr<Storage> storage = std::make_shared<Storage>();
  std::vector<std::shared_ptr<void>> kept;
  Sources sources;
  llvm::StringMap<Resource> resources;
  llvm::StringMap<std::optional<Def<UnknownOp>>> unregisteredOps;
};

Context::Context() : interner(std::make_unique<Interner>(*this)), tables(std::make_unique<Tables>()) {
  for (Worker &worker : workers)
    worker.arena = Arena(&pages);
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
  emptyDictionary = DictAttr::get(*this, {});
}

Context::~Context() = default;

uint32_t Context::nodeLimit() const { return interner->size(); }

void Context::reserveIds(Worker &worker, uint32_t count) {
  constexpr uint32_t idsAtOnce = 1024; // So that threads seldom meet here, or in a table by id.
  count = std::max(count, idsAtOnce);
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
  sources().addAll(other.sources());
}

Sources &Context::sources() { return tables->sources; }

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
