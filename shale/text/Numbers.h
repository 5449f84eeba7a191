// Integers and floats of any width, from and to text.
#pragma once

#include "shale/support/Error.h"

#include <llvm/ADT/SmallString.h>

namespace shale {

/// Decimal conversion is quadratic, so longer numbers are read and written only in hexadecimal.
inline constexpr unsigned mostDecimalDigits = 100000;

/// The digits, which may start with 0x, in as many bits as they need or more.
APInt integerFromText(StringRef digits);
std::string integerText(const APInt &value, bool isSigned);
/// Text that reads back as the same bits: a short decimal, a full one, or the bits in hexadecimal.
llvm::SmallString<32> floatText(const APFloat &value);

} // namespace shale
