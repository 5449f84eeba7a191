// Conversions between numbers, their text and their stored bytes.
#include "shale/text/Numbers.h"

#include "shale/ir/Context.h"

namespace shale {

constexpr unsigned wordDigits = 19;
constexpr uint64_t wordPowerOfTen = 10'000'000'000'000'000'000U;

APInt integerFromText(StringRef digits) {
  if (digits.consume_front("0x")) {
    SmallVector<uint64_t> words;
    for (; !digits.empty(); digits = digits.drop_back(digits.take_back(16).size()))
      digits.take_back(16).getAsInteger(16, words.emplace_back());
    return {unsigned(64 * words.size()), words};
  }
  if (digits.size() > mostDecimalDigits)
    fail({}, "this number has ", digits.size(), " digits; past ", mostDecimalDigits, ", write it in hexadecimal");
  APInt value(64 * (digits.size() / wordDigits + 1), 0);
  for (size_t count = (digits.size() - 1) % wordDigits + 1; !digits.empty(); count = wordDigits) {
    uint64_t word = 0;
    digits.take_front(count).getAsInteger(10, word);
    digits = digits.drop_front(count);
    (value *= wordPowerOfTen) += word;
  }
  return value;
}

std::string integerText(const APInt &value, bool isSigned) {
  bool isNegative = isSigned && value.isNegative();
  APInt rest = isNegative ? -value : value;
  rest = rest.zextOrTrunc(std::max(rest.getActiveBits(), 64U));
  bool isHex = rest.getBitWidth() > 3 * mostDecimalDigits;
  SmallVector<uint64_t> words; // Least significant first.
  if (isHex)
    words.assign(rest.getRawData(), rest.getRawData() + rest.getNumWords());
  else
    do
      APInt::udivrem(rest, wordPowerOfTen, rest, words.emplace_back());
    while (!rest.isZero());
  std::string text = std::string(isNegative ? "-" : "") + (isHex ? "0x" : "");
  for (uint64_t &word : llvm::reverse(words)) {
    std::string digits = isHex ? llvm::utohexstr(word) : llvm::utostr(word);
    text.append(&word == &words.back() ? 0 : (isHex ? 16 : wordDigits) - digits.size(), '0') += digits;
  }
  return text;
}

llvm::SmallString<32> floatText(const APFloat &value) {
  llvm::SmallString<32> digits;
  if (value.isFinite()) {
    value.toString(digits, /*FormatPrecision=*/6, /*FormatMaxPadding=*/0, /*TruncateZero=*/false);
    if (!APFloat(value.getSemantics(), digits).bitwiseIsEqual(value)) {
      digits.clear();
      value.toString(digits);
    }
  }
  if (!digits.str().contains('.')) {
    digits.clear();
    value.bitcastToAPInt().toString(digits, 16, /*Signed=*/false, /*formatAsCLiteral=*/true);
  }
  return digits;
}

StringRef packedBytes(DenseAttr attr) {
  StringRef bytes = attr.isSplat() ? attr.elementBytes(0) : attr.blob()->bytes();
  if (!attr.type().element().isInteger(1))
    return bytes;
  if (attr.isSplat())
    return StringRef(bytes[0] ? "\xFF" : "\0", 1);
  return Blob::create(attr.context(), llvm::divideCeil(bytes.size(), 8),
                      [&](char *packed) {
                        for (auto [index, bit] : llvm::enumerate(bytes))
                          packed[index / 8] |= char(bit << index % 8);
                      })
      ->bytes();
}

DenseAttr fromPackedBytes(Type type, const Blob *blob) {
  Type element = type.element(), part = element.isComplex() ? element.child<Type>(0) : element;
  uint64_t count = type.elementCount().value(), each = storageBytes(element);
  bool isBool = element.isInteger(1);
  uint64_t wanted = isBool ? llvm::divideCeil(count, 8) : llvm::SaturatingMultiply(count, each);
  bool isSplat = blob->size() == each && (!isBool || count == 1 || blob->byte(0) == 0 || blob->byte(0) == 0xFF);
  if (!isSplat && blob->size() != wanted)
    fail({}, "this constant has ", counted(blob->size(), "byte"), ", but ", type, " takes ", wanted);
  if (part.width() % 8 == 0)
    return DenseAttr::get(type, blob);

  StringRef bytes = blob->bytes();
  size_t size = isBool && !isSplat ? count : bytes.size(), partBytes = storageBytes(part);
  return DenseAttr::get(type, Blob::create(type.context(), size, [&](char *data) {
                          for (size_t i = 0; i < size; ++i)
                            data[i] = isBool                ? bytes[i / 8] >> i % 8 & 1
                                      : (i + 1) % partBytes ? bytes[i]
                                                            : bytes[i] & ((1 << part.width() % 8) - 1);
                        }));
}

} // namespace shale
