// Reading input files, and writing output files so that no failure loses an earlier one.
#pragma once

#include "shale/support/Error.h"

namespace shale {

/// The bytes of a file, followed by `padding` zeros so that a scanner may read ahead.
class InputFile {
public:
  static constexpr size_t padding = 64;

  /// "-" is standard input. Fails if the file cannot be read.
  static std::shared_ptr<InputFile> open(StringRef path);
  static std::shared_ptr<InputFile> copyOf(StringRef bytes);
  InputFile(const InputFile &) = delete;
  ~InputFile();

  StringRef bytes() const { return contents; }
  /// Gives back the memory under `part`, if it is long. It stays readable.
  void release(StringRef part) const;

private:
  friend class OutputFile;
  InputFile() = default;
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

  /// Long parts of this file go from file to file, without being brought into memory.
  const InputFile *source = nullptr;

private:
  void write_impl(const char *data, size_t size) override;
  uint64_t current_pos() const override { return written; }
  size_t preferred_buffer_size() const override;
  void check(bool succeeded) const;
  void nameTemporary(function_ref<bool(const char *)> create);

  std::string path, target, temporary;
  int descriptor = -1;
  int firstError = 0;
  uint64_t written = 0;
};

} // namespace shale
