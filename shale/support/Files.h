// Reading input files, and writing output files so that no failure loses an earlier one.
#pragma once

#include "shale/support/Error.h"

namespace shale {

/// The bytes of a file, followed by `padding` zeros so that a scanner may read ahead.
class InputFile {
public:
  static constexpr size_t padding = 64;

  /// A copy of what the file holds now. "-" is standard input. Fails if the file cannot be read.
  static std::shared_ptr<InputFile> read(StringRef path);
  /// As `read`, but a large file is mapped and must not change meanwhile. That suits commands, and not libraries.
  static std::shared_ptr<InputFile> open(StringRef path);
  static std::shared_ptr<InputFile> copyOf(StringRef bytes);
  /// What `write` writes, mapped from a nameless temporary file, so that it takes memory only while it is read.
  /// Where there is no room for such a file, `write` is called again and the bytes stay in memory.
  static std::shared_ptr<InputFile> spool(function_ref<void(llvm::raw_ostream &)> write);
  InputFile(const InputFile &) = delete;
  ~InputFile();

  StringRef bytes() const { return contents; }
  bool contains(StringRef part) const { return part.begin() >= contents.begin() && part.end() <= contents.end(); }
  /// Gives back the memory under `part`, if it is long. It stays readable.
  void release(StringRef part) const;

private:
  friend class OutputFile;
  InputFile() = default;
  static std::shared_ptr<InputFile> open(StringRef path, bool mayMap);
  bool map(size_t size);
  void reserve(size_t capacity);
  void setSize(size_t size);
  /// Where a long part is in the file, if it is mapped from there.
  std::optional<off_t> offsetOf(StringRef part) const;

  StringRef contents;
  char *owned = nullptr;
  size_t mappedSize = 0;
  int descriptor = -1;
};

/// A file that is written beside its target and takes the target's place on `commit`. Links are followed.
/// Devices, pipes and "-", which is standard output, are written directly.
class OutputFile : public llvm::raw_ostream {
public:
  explicit OutputFile(StringRef path);
  ~OutputFile() override;

  /// Fails if any write did.
  void commit();
  void reserveExtraSpace(uint64_t size) override;

  /// Long parts of this file go from file to file, without being brought into memory.
  const InputFile *source = nullptr;

private:
  void write_impl(const char *data, size_t size) override;
  uint64_t current_pos() const override { return written; }
  size_t preferred_buffer_size() const override;
  void check(bool succeeded) const;
  void reserveUpTo(uint64_t end);
  void nameTemporary(function_ref<bool(const char *)> create);

  std::string path, target, temporary;
  int descriptor = -1;
  int firstError = 0;
  uint64_t written = 0, reserved = 0;
};

} // namespace shale
