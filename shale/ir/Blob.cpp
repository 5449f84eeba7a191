// Holds bytes, and converts them from and to hexadecimal a piece at a time.
#include "shale/ir/Context.h"
#include "shale/support/Storage.h"

#include <llvm/Support/Alignment.h>

namespace shale {
namespace {

/// Enough to be written in one system call, and little enough to stay in the cache until then.
constexpr size_t pieceBytes = size_t{128} << 10;

char *allocateBytes(Context &context, size_t size) {
  constexpr size_t cacheLine = 64;
  if (size < cacheLine)
    return context.arena().allocate<char>(size);
  char *start = context.arena().allocate<char>(size + cacheLine);
  return start + llvm::offsetToAlignedAddr(start, llvm::Align(cacheLine));
}

// Unlike LLVM's conversions, these two are vectorised.
void decodeHex(const char *__restrict digits, size_t count, char *__restrict bytes) {
  auto nibble = [](uint8_t digit) { return uint8_t((digit & 15) + (digit > '9' ? 9 : 0)); };
  for (size_t i = 0; i < count; ++i)
    bytes[i] = char(nibble(digits[2 * i]) << 4 | nibble(digits[2 * i + 1]));
}

void encodeHex(const char *__restrict bytes, size_t count, char *__restrict digits) {
  auto digit = [](uint8_t nibble) { return char(nibble + (nibble < 10 ? '0' : 'A' - 10)); };
  for (size_t i = 0; i < count; ++i) {
    digits[2 * i] = digit(uint8_t(bytes[i]) >> 4);
    digits[2 * i + 1] = digit(bytes[i] & 15);
  }
}

} // namespace

const Blob *Blob::borrow(Context &context, StringRef bytes) {
  auto *blob = context.arena().allocate<Blob>();
  blob->context = &context;
  blob->length = bytes.size();
  blob->data = bytes.empty() ? "" : bytes.data();
  return blob;
}

const Blob *Blob::borrowHex(Context &context, StringRef digits) {
  auto *blob = context.arena().allocate<Blob>();
  blob->context = &context;
  blob->length = digits.size() / 2;
  blob->digits = digits.data();
  return blob;
}

const Blob *Blob::create(Context &context, size_t size, function_ref<void(char *)> fill) {
  char *bytes = allocateBytes(context, size);
  fill(bytes);
  return borrow(context, {bytes, size});
}

const Blob *Blob::createLasting(Context &context, size_t size, function_ref<void(char *)> fill) {
  char *bytes = context.storage().allocate(size);
  fill(bytes);
  return borrow(context, {bytes, size});
}

const Blob *Blob::copy(Context &context, StringRef bytes) {
  return create(context, bytes.size(), [&](char *target) { llvm::copy(bytes, target); });
}

const Blob *Blob::adopt(Context &context, SmallVectorImpl<char> &&bytes) {
  auto kept = std::make_shared<SmallVector<char, 0>>(std::move(bytes));
  context.keep(kept);
  return borrow(context, {kept->data(), kept->size()});
}

uint8_t Blob::byte(size_t index) const {
  return digits ? llvm::hexFromNibbles(digits[2 * index], digits[2 * index + 1]) : data.load()[index];
}

StringRef Blob::bytes() const {
  const char *decoded = data.load(std::memory_order_acquire);
  if (!decoded) {
    // Threads that race here each decode, and one copy is used.
    char *target = allocateBytes(*context, length);
    decodeHex(digits, length, target);
    context->storage().release(hex());
    if (data.compare_exchange_strong(decoded, target))
      decoded = target;
  }
  return {decoded, length};
}

StringRef Blob::part(size_t start, size_t count, SmallVectorImpl<char> &buffer) const {
  if (const char *decoded = data.load(std::memory_order_acquire))
    return {decoded + start, count};
  buffer.resize_for_overwrite(count);
  decodeHex(digits + 2 * start, count, buffer.data());
  return {buffer.data(), count};
}

void Blob::writeBytes(llvm::raw_ostream &out) const {
  if (data.load(std::memory_order_acquire)) {
    out << bytes();
    return;
  }
  SmallVector<char, 0> buffer;
  for (size_t start = 0; start < length; start += pieceBytes)
    out << part(start, std::min(pieceBytes, length - start), buffer);
  context->storage().release(hex());
}

void Blob::writeHex(llvm::raw_ostream &out) const {
  if (digits) {
    out << hex();
    return;
  }
  SmallVector<char, 256> buffer;
  for (StringRef rest = bytes(); !rest.empty(); rest = rest.substr(pieceBytes)) {
    StringRef piece = rest.take_front(pieceBytes);
    buffer.resize_for_overwrite(2 * piece.size());
    encodeHex(piece.data(), piece.size(), buffer.data());
    out.write(buffer.data(), buffer.size());
  }
  context->storage().release(bytes());
}

} // namespace shale
