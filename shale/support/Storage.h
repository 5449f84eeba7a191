// The files that were read, and the constants that compiled code reads. They can outlast the IR that refers to them.
#pragma once

#include "shale/support/Arena.h"
#include "shale/support/Files.h"

namespace shale {

/// Thread-safe.
class Storage {
public:
  void keep(std::shared_ptr<InputFile> file);
  /// Zeros, aligned to a cache line.
  char *allocate(size_t bytes);
  /// Whether `bytes` are in a kept file, or start what `allocate` gave.
  bool holds(StringRef bytes) const;

  /// Gives back the memory under `bytes` if they are in a mapped file. They stay readable.
  void release(StringRef bytes) const;
  /// The same for all of every file.
  void releaseFiles() const;

private:
  mutable std::mutex lock;
  std::vector<std::shared_ptr<InputFile>> files;
  Pages pages;
  DenseSet<const char *> allocations;
};

} // namespace shale
