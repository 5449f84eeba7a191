// A hash table of names that are added and dropped in stack order, as the values of nested regions are.
#pragma once

#include "shale/support/Prelude.h"

#include <cstring>

namespace shale {

/// One to one, with the best bits at the top.
inline uint64_t hashWord(uint64_t word) { return word * 0x9E3779B97F4A7C15; }

/// Hashes a word at a time. Up to seven bytes after `text` must be readable.
inline uint64_t hashPadded(StringRef text) {
  uint64_t hash = 0, word;
  const char *p = text.begin();
  for (; std::memcpy(&word, p, 8), text.end() - p >= 8; p += 8)
    hash = std::rotl(hashWord(hash ^ word), 29);
  return hashWord(hash ^ (word & ~(~uint64_t{0} << 8 * (text.end() - p))));
}

/// Names outlive their entries. The caller hashes them, one to one if they are shorter than a word.
template <typename T> class NameTable {
public:
  struct Entry {
    uint64_t hash;
    const char *name;
    uint32_t length;
    uint32_t older; // In the same bucket, counted from 1.
    [[no_unique_address]] T value;
  };

  /// The newest entry of this name, unless that is among the `hidden` oldest.
  const Entry *find(StringRef name, uint64_t hash, size_t hidden = 0) const {
    for (uint32_t index = buckets[hash >> shift]; index > hidden; index = entries[index - 1].older) {
      const Entry &entry = entries[index - 1];
      // The hash of a name that fits in a word is one to one.
      if (entry.hash == hash && entry.length == name.size() &&
          (name.size() < 8 || !std::memcmp(entry.name, name.data(), name.size())))
        return &entry;
    }
    return nullptr;
  }
  void add(StringRef name, uint64_t hash, T value = {}) {
    if (2 * entries.size() == buckets.size()) [[unlikely]]
      grow();
    uint32_t older = std::exchange(buckets[hash >> shift], entries.size() + 1);
    entries.resize_for_overwrite(entries.size() + 1); // Filling it in place is faster than copying it there.
    entries.back() = {hash, name.data(), uint32_t(name.size()), older, value};
  }
  size_t size() const { return entries.size(); }
  ArrayRef<Entry> all() const { return entries; }
  void truncate(size_t count) {
    for (; entries.size() > count; entries.pop_back())
      buckets[entries.back().hash >> shift] = entries.back().older;
  }

private:
  void grow() {
    shift -= 2;
    buckets.assign(4 * buckets.size(), 0);
    for (auto [index, entry] : llvm::enumerate(entries))
      entry.older = std::exchange(buckets[entry.hash >> shift], index + 1);
  }

  static constexpr unsigned firstBucketBits = 10;
  SmallVector<Entry, 0> entries;
  unsigned shift = 64 - firstBucketBits;
  std::vector<uint32_t> buckets = std::vector<uint32_t>(1 << firstBucketBits);
};

} // namespace shale
