// Conversions between numbers and their text.
#include "shale/text/Numbers.h"

#include <charconv>
#include <cmath>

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

namespace {

constexpr unsigned shortDigits = 6;

/// The magnitude `digits` times ten to `exponent`.
struct Decimal {
  llvm::SmallString<24> digits;
  int exponent;

  int leadingExponent() const { return exponent + int(digits.size()) - 1; }
};

/// An unsigned integer of 256 bits which, unlike APInt, allocates nothing.
struct Wide {
  constexpr Wide operator*(uint64_t factor) const {
    Wide product = *this;
    for (__uint128_t carry = 0; uint64_t &word : product.words)
      word = uint64_t(carry = (carry >> 64) + __uint128_t(word) * factor);
    return product;
  }

  int width() const {
    int top = 3;
    while (top > 0 && words[top] == 0)
      --top;
    return 64 * top + std::bit_width(words[top]);
  }

  /// The 64 bits from `bit` up.
  uint64_t wordAt(int bit) const {
    __uint128_t above = bit / 64 < 3 ? words[bit / 64 + 1] : 0;
    return uint64_t((above << 64 | words[bit / 64]) >> bit % 64);
  }

  /// Least significant first.
  std::array<uint64_t, 4> words;
};

/// The digits that APFloat::toString gives, without its arbitrary precision. It cuts the exact decimal to a few more
/// than `count` digits, or sometimes to just `count`, and rounds half up. Nothing for very large or small numbers.
std::optional<Decimal> roundAsAPFloat(double magnitude, unsigned count) {
  static constexpr auto powersOfFive = [] {
    std::array<Wide, 87> powers{Wide{{1}}};
    for (size_t i = 1; i < powers.size(); ++i)
      powers[i] = powers[i - 1] * 5;
    return powers;
  }();
  int binaryExponent;
  auto odd = uint64_t(std::ldexp(std::frexp(magnitude, &binaryExponent), 53));
  int places = 53 - binaryExponent - std::countr_zero(odd);
  odd >>= std::countr_zero(odd);
  if (places >= int(powersOfFive.size()) || binaryExponent > 53)
    return std::nullopt;
  if (places < 0)
    odd <<= -std::exchange(places, 0);
  // The exact decimal is odd * 5^places, with `places` digits after the point.
  int spareBits = (powersOfFive[places] * odd).width() - int(count * 196 + 58) / 59;
  int cut = std::max(spareBits, 0) * 59 / 196;
  if (cut > places)
    return std::nullopt;
  uint64_t kept = (powersOfFive[places - cut] * odd).wordAt(cut);
  int exponent = cut - places;
  uint64_t limit = powersOfFive[count].wordAt(0) << count;
  bool roundsUp = false;
  for (; kept >= limit; kept /= 10, ++exponent)
    roundsUp = kept % 10 >= 5;
  for (kept += roundsUp; kept % 10 == 0; kept /= 10)
    ++exponent;
  return Decimal{StringRef(llvm::utostr(kept)), exponent};
}

template <typename Float> bool readsBackAs(StringRef text, double number) {
  Float read;
  return std::from_chars(text.begin(), text.end(), read).ec == std::errc() && read == number;
}

/// As floatText, for the common formats and sizes. Returns false for the rest.
bool appendCommonFloat(llvm::SmallString<32> &text, const APFloat &value) {
  const llvm::fltSemantics &format = value.getSemantics();
  bool isSingle = &format == &APFloat::IEEEsingle(), isDouble = &format == &APFloat::IEEEdouble();
  // Six digits always identify a number of the two short formats.
  if (!(isSingle || isDouble || &format == &APFloat::IEEEhalf() || &format == &APFloat::BFloat()) ||
      !value.isFiniteNonZero())
    return false;
  double number = isSingle ? value.convertToFloat() : value.convertToDouble();
  std::optional<Decimal> decimal = roundAsAPFloat(std::abs(number), shortDigits);
  if (!decimal)
    return false;
  auto startScientific = [&] {
    text.append({number < 0 ? "-" : "", decimal->digits.str().take_front(), ".", decimal->digits.substr(1)});
  };
  startScientific();
  text.append(shortDigits + 1 - decimal->digits.size(), '0');
  int power = decimal->leadingExponent();
  text.append({power < 0 ? "e-" : "e+", std::abs(power) < 10 ? "0" : "", llvm::utostr(std::abs(power))});
  if (isSingle ? readsBackAs<float>(text, number) : !isDouble || readsBackAs<double>(text, number))
    return true;

  text.clear();
  decimal = roundAsAPFloat(std::abs(number), isSingle ? 9 : 17);
  if (!decimal || decimal->exponent >= 0 || decimal->digits.size() == 1)
    return false;
  constexpr int mostLeadingZeros = 3;
  if (power = decimal->leadingExponent(); power < -mostLeadingZeros) {
    startScientific();
    text.append({"E-", llvm::utostr(-power)});
  } else {
    if (power < 0)
      decimal->digits.insert(decimal->digits.begin(), -power, '0');
    StringRef digits = decimal->digits;
    text.append(
        {number < 0 ? "-" : "", digits.drop_back(-decimal->exponent), ".", digits.take_back(-decimal->exponent)});
  }
  return true;
}

} // namespace

llvm::SmallString<32> floatText(const APFloat &value) {
  llvm::SmallString<32> digits;
  if (appendCommonFloat(digits, value))
    return digits;
  if (value.isFinite()) {
    value.toString(digits, shortDigits, /*FormatMaxPadding=*/0, /*TruncateZero=*/false);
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
