// Joins, aligns and writes out runs of bytes.
#include "shale/bytecode/Output.h"

namespace shale::bytecode {

Output &Output::borrow(const Blob &data) {
  borrowed.emplace_back(small.size(), &data);
  borrowedSize += data.size();
  return *this;
}

Output &Output::append(const Output &other) {
  for (auto [position, data] : other.borrowed)
    borrowed.emplace_back(small.size() + position, data);
  borrowedSize += other.borrowedSize;
  return bytes(other.text());
}

Output &Output::align(uint64_t alignment) {
  neededAlignment = std::max(neededAlignment, alignment);
  small.append(-size() & (alignment - 1), paddingByte);
  return *this;
}

Output &Output::section(Section id, const Output &data) {
  bool isAligned = data.neededAlignment > 1;
  byte(uint8_t(id) | (isAligned ? alignedSection : 0)).number(data.size());
  if (isAligned)
    number(data.neededAlignment).align(data.neededAlignment);
  return append(data);
}

void Output::nestedSection(function_ref<void()> write) {
  constexpr unsigned lengthBytes = 5;
  byte(uint8_t(Section::Ops));
  size_t position = small.size();
  small.append(lengthBytes, 0);
  uint64_t start = size();
  write();
  uint64_t tagged = ((size() - start) << 1 | 1) << (lengthBytes - 1);
  std::memcpy(&small[position], &tagged, lengthBytes);
}

void Output::writeTo(llvm::raw_ostream &out) const {
  size_t done = 0;
  out.reserveExtraSpace(size());
  for (auto [position, data] : borrowed)
    data->writeBytes(out << text().slice(std::exchange(done, position), position));
  out << text().drop_front(done);
}

} // namespace shale::bytecode
