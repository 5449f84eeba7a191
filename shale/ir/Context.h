// The owner of all IR, interned nodes and source text.
#pragma once

#include "shale/ir/Elements.h"
#include "shale/support/Arena.h"
#include "shale/support/Threads.h"

namespace shale {

class OpDef;
class Interner;
class Sources;
class Storage;

/// Text or bytecode that was read. Offsets in locations count through all of a context's sources.
struct Source {
  StringRef name;
  StringRef text;
  uint64_t start;
  /// The line of the file that `text` begins on, for a piece of a split file.
  unsigned firstLine;
};

struct SourcePosition {
  StringRef file;
  unsigned line = 0;
  unsigned column = 0;
  /// Empty if the file is not among the sources.
  StringRef lineText;
};

/// Everything made in a context is freed with it, and not before. Only one thread may call into a context at a
/// time, but the workers of its parallelFor may all do so.
class Context {
public:
  Context();
  Context(const Context &) = delete;
  Context &operator=(const Context &) = delete;
  ~Context();

  bool allowsUnregisteredDialects = false;
  /// The most threads that parsing, passes and printing use.
  unsigned threads = availableCores();

  Type index, i1, i8, i16, i32, i64, f16, bf16, f32, f64, none;
  DictAttr emptyDictionary;

  /// How many threads a job on all of the IR is worth: one, while starting more would cost more than it saves.
  unsigned worthwhileThreads() const {
    constexpr uint32_t fewIds = 10000;
    return idLimit() < fewIds ? 1 : threads;
  }

  /// What the arenas share.
  Pages pages;
  /// This worker's arena.
  Arena &arena() { return workers[currentWorker].arena; }
  /// The first of `count` ids that no other op, value or block has.
  uint32_t takeIds(uint32_t count) {
    Worker &worker = workers[currentWorker];
    if (count > worker.endId - worker.nextId)
      reserveIds(worker, count);
    return std::exchange(worker.nextId, worker.nextId + count);
  }
  /// Above the id of every op, value and block so far.
  uint32_t idLimit() const { return reservedIds.load(std::memory_order_relaxed); }
  /// Above the id of every node so far.
  uint32_t nodeLimit() const;

  /// Keeps `object` alive until the context dies. Thread-safe.
  void keep(std::shared_ptr<void> object);

  Storage &storage();
  /// Takes on the sources and storage of `other`, which then outlast it.
  void inherit(Context &other);

  Sources &sources();
  /// `text` must outlive the context; its storage can see to that.
  const Source &addSource(StringRef name, StringRef text, unsigned firstLine = 1);
  /// The file position that a location stands for or first mentions. Thread-safe.
  std::optional<SourcePosition> position(Location location);

  /// The resource of this name, made without data on first use. Thread-safe.
  Resource &resource(StringRef name);
  /// The definition that stands for an op of a dialect that is not loaded. Thread-safe.
  const OpDef &unregisteredOp(StringRef name);

private:
  friend class Interner;
  struct alignas(64) Worker {
    Arena arena;
    uint32_t nextId = 0;
    uint32_t endId = 0;
  };
  struct Tables;
  void reserveIds(Worker &worker, uint32_t count);

  std::array<Worker, maxWorkers> workers;
  std::atomic<uint32_t> reservedIds = 0;
  std::unique_ptr<Interner> interner;
  std::unique_ptr<Tables> tables;
};

/// Writes `file:line:col: error: message`, the source line with a caret, and the notes.
void printError(llvm::raw_ostream &out, Context &context, const Error &error, bool colour = false);
/// The same for a message that is not an error.
void printRemark(llvm::raw_ostream &out, Context &context, const Error &remark, bool colour = false);

} // namespace shale
