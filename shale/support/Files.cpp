// Input and output files, over POSIX calls.
#include "shale/support/Files.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/Path.h>

#include <climits>
#include <cstring>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

namespace shale {

/// Less than this is not worth a system call of its own.
constexpr size_t block = size_t{64} << 10;

std::shared_ptr<InputFile> InputFile::copyOf(StringRef bytes) {
  std::shared_ptr<InputFile> file(new InputFile);
  file->reserve(bytes.size());
  llvm::copy(bytes, file->owned);
  file->setSize(bytes.size());
  return file;
}

std::shared_ptr<InputFile> InputFile::read(StringRef path) { return open(path, false); }
std::shared_ptr<InputFile> InputFile::open(StringRef path) { return open(path, true); }

std::shared_ptr<InputFile> InputFile::open(StringRef path, bool mayMap) {
  auto check = [&](bool succeeded) {
    if (!succeeded)
      fail({}, "cannot read '", path, "': ", std::strerror(errno));
  };
  std::shared_ptr<InputFile> file(new InputFile);
  int descriptor = file->descriptor =
      path == "-" ? dup(STDIN_FILENO) : ::open(path.str().c_str(), O_RDONLY | O_CLOEXEC);
  check(descriptor >= 0);

  struct stat status;
  check(fstat(descriptor, &status) == 0);

  size_t size = status.st_size;
  if (mayMap && S_ISREG(status.st_mode) && size > block && lseek(descriptor, 0, SEEK_CUR) == 0) {
    check(file->map(size));
    return file;
  }
  llvm::scope_exit closing([&file = *file] { close(std::exchange(file.descriptor, -1)); });
  size_t capacity = S_ISREG(status.st_mode) ? size + 1 : block;
  file->reserve(capacity);
  for (size = 0;;) {
    if (size == capacity)
      file->reserve(capacity *= 2);
    ssize_t count = ::read(descriptor, file->owned + size, capacity - size);
    if (count == 0)
      return file->setSize(size), file;
    check(count > 0 || errno == EINTR);
    size += std::max<ssize_t>(count, 0);
  }
}

std::shared_ptr<InputFile> InputFile::spool(function_ref<void(llvm::raw_ostream &)> write) {
  std::shared_ptr<InputFile> file(new InputFile);
  llvm::SmallString<64> folder;
  llvm::sys::path::system_temp_directory(true, folder);
  file->descriptor = ::open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  if (file->descriptor >= 0) {
    llvm::raw_fd_ostream out(file->descriptor, false);
    llvm::scope_exit forgetting([&] { out.flush(), out.clear_error(); });
    write(out);
    out.flush();
    if (!out.has_error() && file->map(out.tell())) {
      close(std::exchange(file->descriptor, -1));
      return file;
    }
  }
  std::string bytes;
  llvm::raw_string_ostream out(bytes);
  write(out);
  return copyOf(bytes);
}

bool InputFile::map(size_t size) {
  // The file is mapped over a slightly longer run of zeros.
  void *memory = mmap(nullptr, size + padding, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    return false;
  mappedSize = size + padding;
  contents = StringRef(static_cast<char *>(memory), size);
  return mmap(memory, size, PROT_READ, MAP_PRIVATE | MAP_FIXED, descriptor, 0) != MAP_FAILED;
}

void InputFile::reserve(size_t capacity) {
  // Unlike a container, realloc grows a large buffer without copying or clearing it.
  void *grown = std::realloc(owned, capacity + padding);
  if (!grown)
    throw std::bad_alloc();
  owned = static_cast<char *>(grown);
}

void InputFile::setSize(size_t size) {
  std::memset(owned + size, 0, padding);
  contents = StringRef(owned, size);
}

InputFile::~InputFile() {
  std::free(owned);
  if (descriptor >= 0)
    close(descriptor);
  if (mappedSize)
    munmap(const_cast<char *>(contents.data()), mappedSize);
}

std::optional<off_t> InputFile::offsetOf(StringRef part) const {
  bool isInside = mappedSize && part.size() >= block && contains(part);
  return isInside ? std::optional(part.begin() - contents.begin()) : std::nullopt;
}

void InputFile::release(StringRef part) const {
  if (std::optional<off_t> offset = offsetOf(part)) {
    size_t before = *offset % getpagesize();
    madvise(const_cast<char *>(part.data()) - before, before + part.size(), MADV_DONTNEED);
  }
}

static std::string folderOf(StringRef path) {
  StringRef folder = llvm::sys::path::parent_path(path);
  return folder.empty() ? "." : folder.str();
}

/// Where a chain of links ends, even if nothing is there. Empty if it passes through an open descriptor.
static std::string followLinks(std::string path) {
  constexpr unsigned mostLinks = 40;
  struct stat link, descriptors;
  for (unsigned i = 0; i < mostLinks && lstat(path.c_str(), &link) == 0 && S_ISLNK(link.st_mode); ++i) {
    std::string next(PATH_MAX, '\0');
    ssize_t length = readlink(path.c_str(), next.data(), next.size());
    if (length <= 0 || (stat("/proc/self/fd", &descriptors) == 0 && descriptors.st_dev == link.st_dev))
      return {};
    next.resize(length);
    path = next[0] == '/' ? next : folderOf(path) + "/" + next;
  }
  return path;
}

OutputFile::OutputFile(StringRef name) : path(name) {
  struct stat status;
  bool exists = path != "-" && stat(path.c_str(), &status) == 0;
  if (path != "-" && (exists ? S_ISREG(status.st_mode) : errno == ENOENT))
    target = followLinks(path);
  if (target.empty()) {
    descriptor = path == "-" ? dup(STDOUT_FILENO) : open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    check(descriptor >= 0);
    return;
  }
  check(!exists || access(target.c_str(), W_OK) == 0);
  // A file without a name leaves nothing behind if the process is killed. It is named through /proc.
  if (access("/proc/self/fd", X_OK) == 0)
    descriptor = open(folderOf(target).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  if (descriptor < 0)
    nameTemporary([&](const char *file) {
      return (descriptor = open(file, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666)) >= 0;
    });
  if (exists)
    fchmod(descriptor, status.st_mode & ACCESSPERMS);
}

OutputFile::~OutputFile() {
  flush();
  if (descriptor >= 0)
    close(descriptor);
  if (!temporary.empty())
    unlink(temporary.c_str());
}

void OutputFile::nameTemporary(function_ref<bool(const char *)> create) {
  for (unsigned attempt = 0; temporary.empty(); ++attempt) {
    std::string name = concat(folderOf(target), "/.shale-", getpid(), "-", attempt);
    if (create(name.c_str()))
      temporary = name;
    else
      check(errno == EEXIST);
  }
}

void OutputFile::check(bool succeeded) const {
  if (!succeeded)
    fail({}, "cannot write ", path == "-" ? "to standard output" : "'" + path + "'", ": ", std::strerror(errno));
}

void OutputFile::reserveUpTo(uint64_t end) {
  // Finding the space for a long write at once is cheaper than a page at a time. It may fail harmlessly.
  uint64_t start = std::max(written, reserved);
  if (end > start + 2 * block && !target.empty())
    fallocate(descriptor, FALLOC_FL_KEEP_SIZE, start, (reserved = end) - start);
}

void OutputFile::reserveExtraSpace(uint64_t size) { reserveUpTo(tell() + size); }

void OutputFile::write_impl(const char *data, size_t size) {
  reserveUpTo(written + size);
  written += size;
  while (size && !firstError) {
    std::optional<off_t> offset = source ? source->offsetOf({data, size}) : std::nullopt;
    ssize_t count = offset ? sendfile(descriptor, source->descriptor, &*offset, size) : 0;
    if (count <= 0)
      count = ::write(descriptor, data, size);
    if (count >= 0)
      data += count, size -= count;
    else if (errno != EINTR && errno != EAGAIN)
      firstError = errno;
  }
}

size_t OutputFile::preferred_buffer_size() const { return block; }

void OutputFile::commit() {
  flush();
  errno = firstError;
  check(!firstError);
  if (!target.empty() && temporary.empty()) {
    std::string self = concat("/proc/self/fd/", descriptor);
    nameTemporary([&](const char *file) { return !linkat(AT_FDCWD, self.c_str(), AT_FDCWD, file, AT_SYMLINK_FOLLOW); });
  }
  check(close(std::exchange(descriptor, -1)) == 0);
  check(target.empty() || rename(temporary.c_str(), target.c_str()) == 0);
  temporary.clear();
}

} // namespace shale
