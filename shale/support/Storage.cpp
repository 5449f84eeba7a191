// Keeps files and lasting constants.
#include "shale/support/Storage.h"

#include <llvm/Support/Alignment.h>

namespace shale {

void Storage::keep(std::shared_ptr<InputFile> file) {
  std::lock_guard guard(lock);
  files.push_back(std::move(file));
}

char *Storage::allocate(size_t bytes) {
  constexpr size_t cacheLine = 64;
  std::lock_guard guard(lock);
  char *start = pages.take(bytes + cacheLine);
  start += llvm::offsetToAlignedAddr(start, llvm::Align(cacheLine));
  allocations.insert(start);
  return start;
}

bool Storage::holds(StringRef bytes) const {
  std::lock_guard guard(lock);
  return allocations.contains(bytes.data()) ||
         llvm::any_of(files, [&](const auto &file) { return file->contains(bytes); });
}

void Storage::release(StringRef bytes) const {
  std::lock_guard guard(lock);
  for (const auto &file : files)
    file->release(bytes);
}

void Storage::releaseFiles() const {
  std::lock_guard guard(lock);
  for (const auto &file : files)
    file->release(file->bytes());
}

} // namespace shale
