// Conversions between numbers and their text.
#include "shale/text/Numbers.h"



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

} // namespace shale
