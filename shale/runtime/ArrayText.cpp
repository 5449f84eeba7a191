// Prints arrays as NumPy shows them.
#include "shale/ir/Context.h"
#include "shale/runtime/Array.h"

#include <llvm/Support/Format.h>

namespace shale {
namespace {

std::string spell(Attr scalar) {
  if (auto parts = scalar.as<ArrayAttr>()) {
    std::string imaginary = spell(parts[1]);
    return spell(parts[0]) + (imaginary[0] == '-' ? "" : "+") + imaginary + "j";
  }
  if (auto number = scalar.as<FloatAttr>()) {
    std::string text = concat(llvm::format("%.*g", number.type().width() > 32 ? 15 : 6, number.toDouble()));
    return text.find_first_of(".en") == std::string::npos ? text + "." : text;
  }
  APInt value = scalar.cast<IntegerAttr>().value();
  if (scalar.type().isBool())
    return value.isOne() ? "true" : "false";
  auto type = scalar.type().as<IntegerType>();
  return llvm::toString(value, 10, !type || !type.isUnsigned());
}

/// Visits the part of an array that is shown: punctuation, and the text of each element.
void layOut(const Array &array, unsigned dimension, int64_t position, function_ref<void(StringRef, bool)> emit) {
  constexpr int64_t mostShown = 200, edge = 3;
  if (dimension == array.rank())
    return emit(spell(array.at(position)), true);
  int64_t size = array.sizes[dimension];
  unsigned inner = array.rank() - dimension - 1;
  std::string separator = inner ? "," + std::string(inner, '\n') + std::string(dimension + 1, ' ') : ", ";
  emit("[", false);
  for (int64_t i = 0; i < size; ++i) {
    emit(i ? separator : "", false);
    if (i == edge && size > 2 * edge && array.count() > mostShown) {
      emit("..." + separator, false);
      i = size - edge;
    }
    layOut(array, dimension + 1, position * size + i, emit);
  }
  emit("]", false);
}

} // namespace

llvm::raw_ostream &operator<<(llvm::raw_ostream &out, const Array &array) {
  if (array.count() == 0)
    return out << "[]";
  size_t width = 0;
  layOut(array, 0, 0, [&](StringRef text, bool isElement) { width = std::max(width, isElement ? text.size() : 0); });
  layOut(array, 0, 0, [&](StringRef text, bool isElement) { out << llvm::right_justify(text, isElement ? width : 0); });
  return out;
}

} // namespace shale
