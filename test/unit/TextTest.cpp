// The text of numbers.
#include "shale/text/Numbers.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace shale {
namespace {

/// The rule that floatText has a fast path for.
std::string byAPFloat(const APFloat &value) {
  llvm::SmallString<32> text;
  value.toString(text, 6, 0, false);
  if (!APFloat(value.getSemantics(), text).bitwiseIsEqual(value)) {
    text.clear();
    value.toString(text);
  }
  return text.str().contains('.') ? text.str().str() : "0x" + llvm::toString(value.bitcastToAPInt(), 16, false);
}

TEST(Text, FloatsHaveAPFloatsDigits) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 6000; ++i) {
    double anyDigits = std::ldexp(double(int64_t(random())), int(random() % 140) - 150);
    double fewDigits = double(random() % 2'000'000) * std::pow(10.0, int(random() % 16) - 12);
    for (const llvm::fltSemantics *format :
         {&APFloat::IEEEhalf(), &APFloat::BFloat(), &APFloat::IEEEsingle(), &APFloat::IEEEdouble()}) {
      APFloat value(i % 2 ? anyDigits : fewDigits);
      bool losesInfo;
      value.convert(*format, APFloat::rmNearestTiesToEven, &losesInfo);
      if (value.isFinite()) {
        ASSERT_EQ(floatText(value).str().str(), byAPFloat(value));
      }
    }
  }
}

TEST(Text, WideIntegersReadBack) {
  std::string decimal = "1" + std::string(40, '0') + "7", hex = "0x1" + std::string(90'000, '0') + "F";
  EXPECT_EQ(integerFromText("18446744073709551617").zextOrTrunc(65), APInt(65, {1, 1}));
  EXPECT_EQ(integerText(integerFromText(decimal), false), decimal);
  EXPECT_EQ(integerText(integerFromText(hex), false), hex);
  EXPECT_EQ(integerText(APInt::getSignedMinValue(65), true), "-18446744073709551616");
}

} // namespace
} // namespace shale
