// Walks a zip archive's directory, and inflates its members. The offsets are those of PKWARE's format.
#include "shale/runtime/Zip.h"

#include <zlib.h>

namespace shale {
namespace {

/// A 32-bit field with this value stands for a wider one elsewhere.
constexpr uint64_t widened = 0xFFFFFFFF;

std::string inflated(const CheckedBytes &file, uint64_t size) {
  constexpr uint64_t bestRatio = 1032, step = 1 << 30;
  if (size / bestRatio > file.bytes.size())
    file.refuse("the compressed data is damaged");
  std::string result(size, 0);
  z_stream stream = {};
  stream.next_in = reinterpret_cast<Bytef *>(const_cast<char *>(file.bytes.data()));
  stream.next_out = reinterpret_cast<Bytef *>(result.data());
  int status = inflateInit2(&stream, -MAX_WBITS);
  while (status == Z_OK) {
    stream.avail_in = std::min(step, file.bytes.size() - stream.total_in);
    stream.avail_out = std::min(step, size - stream.total_out);
    status = inflate(&stream, Z_NO_FLUSH);
  }
  inflateEnd(&stream);
  if (status != Z_STREAM_END)
    file.refuse("the compressed data is damaged");
  return result;
}

/// Reads the member whose entry in the archive's directory is at `entry`, and moves `entry` to the next.
void readMember(const CheckedBytes &zip, uint64_t &entry, function_ref<void(StringRef, const CheckedBytes &)> visit) {
  constexpr uint64_t zip64Field = 1, deflated = 8;
  uint64_t method = zip.number(entry + 10, 2), checksum = zip.number(entry + 16, 4);
  uint64_t packedSize = zip.number(entry + 20, 4), size = zip.number(entry + 24, 4), start = zip.number(entry + 42, 4);
  StringRef name = zip.slice(entry + 46, zip.number(entry + 28, 2));
  uint64_t extra = entry + 46 + name.size(), extraEnd = extra + zip.number(entry + 30, 2);
  entry = extraEnd + zip.number(entry + 32, 2);
  for (; extra + 4 <= extraEnd; extra += 4 + zip.number(extra + 2, 2)) {
    uint64_t next = extra + 4;
    for (uint64_t *field : {&size, &packedSize, &start})
      if (zip.number(extra, 2) == zip64Field && *field == widened)
        *field = zip.number(std::exchange(next, next + 8), 8);
  }
  start += 30 + zip.number(start + 26, 2) + zip.number(start + 28, 2);

  std::string title = concat(zip.name, ", member ", name), storage;
  CheckedBytes member{title, zip.slice(start, packedSize)};
  if (method == deflated)
    member.bytes = storage = inflated(member, size);
  else if (method != 0)
    member.refuse("it is compressed by a method other than deflate");
  if (crc32_z(0, member.bytes.bytes_begin(), member.bytes.size()) != checksum)
    member.refuse("the data is damaged: its checksum is wrong");
  visit(name, member);
}

} // namespace

void forEachZipMember(const CheckedBytes &zip, function_ref<void(StringRef, const CheckedBytes &)> visit) {
  size_t end = zip.bytes.rfind("PK\5\6");
  if (end == StringRef::npos)
    zip.refuse("the archive is truncated: its directory is missing");
  uint64_t entry = zip.number(end + 16, 4);
  if (entry == widened) // The zip64 locator comes just before, and points to a wider record.
    entry = zip.number(zip.number(end - 12, 8) + 48, 8);
  while (zip.slice(entry, 4) == "PK\1\2")
    readMember(zip, entry, visit);
}

} // namespace shale
