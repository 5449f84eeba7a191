// Draws and shrinks arguments.
#include "shale/interpreter/check/Inputs.h"

#include "shale/ir/Symbols.h"

#include <cmath>

namespace shale::checker {
namespace {

constexpr int64_t mostElements = int64_t{1} << 26;
constexpr unsigned mostShrinkSteps = 300;

/// A tensor or memref of vectors is passed as an array with the vectors' dimensions last.
Sizes arrayShape(Type type) {
  Sizes shape(type.shape());
  if (!type.isVector())
    llvm::append_range(shape, type.element().shape());
  return shape;
}

Type scalarOf(Type type) { return type.element().element(); }

SmallVector<Attr> troublesomeIntegers(Type type, Random &random) {
  unsigned width = type.width();
  SmallVector<Attr> values;
  for (int64_t small : {0, 1, -1, 2, -2, 3, 7, int(width) - 1, int(width)})
    values.push_back(IntegerAttr::get(type, small));
  if (width > 0)
    for (const APInt &extreme : {APInt::getSignedMinValue(width), APInt::getSignedMaxValue(width)})
      values.append({IntegerAttr::get(type, extreme), IntegerAttr::get(type, extreme.lshr(random.below(width)))});
  values.push_back(IntegerAttr::get(type, int64_t(random.next())));
  return values;
}

SmallVector<Attr> troublesomeFloats(FloatType type, Random &random) {
  SmallVector<Attr> values;
  const llvm::fltSemantics &format = type.semantics();
  bool isSigned = APFloat::semanticsHasSignedRepr(format);
  for (const APFloat &value : {APFloat::getLargest(format), APFloat::getSmallest(format), APFloat::getOne(format)}) {
    values.push_back(FloatAttr::get(type, value));
    if (isSigned)
      values.push_back(FloatAttr::get(type, -value));
  }
  SmallVector<double> others = {0.5, 0.1, 3, 1e10, double(random.below(1 << 20)) / 1024};
  if (isSigned)
    others.append({0.0, -0.0, -2.5});
  if (APFloat::semanticsHasInf(format))
    others.append({HUGE_VAL, -HUGE_VAL});
  if (APFloat::semanticsHasNaN(format))
    values.push_back(FloatAttr::get(type, APFloat::getNaN(format)));
  for (double value : others)
    values.push_back(FloatAttr::get(type, value));
  return values;
}

/// The first or last corner of the array that has these smaller sizes.
Array cornerOf(const Array &array, ArrayRef<int64_t> sizes, bool isLast) {
  Array corner = array;
  for (auto [size, wanted, stride] : llvm::zip(corner.sizes, sizes, corner.strides))
    corner.data += (std::exchange(size, wanted) - wanted) * (isLast ? stride : 0);
  return corner.copy();
}

} // namespace

Inputs::Inputs(Op function, uint64_t seed, bool tameFloats)
    : types(functionType(function).inputs()), random(seed), tameFloats(tameFloats) {
  int64_t elements = 0;
  for (Type type : types) {
    if (!scalarOf(type).isScalar())
      whyNot = "an argument's type has no values to try";
    Sizes shape = arrayShape(type);
    llvm::erase(shape, Size::dynamic());
    elements += std::min(elementCount(shape).value(), mostElements + 1);
  }
  if (elements > mostElements)
    whyNot = "its arguments are too large";

  auto note = [&](Type type) {
    for (Size size : type.shape())
      if (size.isStatic() && size.value() <= 1024)
        statedSizes.push_back(size.value());
  };
  llvm::for_each(types, note);
  function.walk([&](Op op) {
    for (Value result : op.results()) {
      note(result.type());
      if (std::optional<int64_t> bound = result.constantInt(); bound && *bound > 1 && *bound <= 1024)
        statedSizes.push_back(*bound);
    }
  });
  llvm::sort(statedSizes);
  statedSizes.erase(llvm::unique(statedSizes), statedSizes.end());
}

int64_t Inputs::pickSize() {
  if (!statedSizes.empty() && random.oneIn(2))
    return random.oneIn(3) ? statedSizes.back() : random.pick(statedSizes);
  return random.pick<int64_t>({0, 1, 1, 2, 3, 4, 5, 7, 8, 9, 16, 17, 32});
}

SmallVector<Attr> Inputs::palette(Type element, bool isCalm) {
  SmallVector<Attr> values;
  if (auto complex = element.as<ComplexType>()) {
    SmallVector<Attr> parts = palette(complex.part(), isCalm);
    for (Attr real : parts)
      values.push_back(ArrayAttr::get(element.context(), {real, random.pick(parts)}));
  } else if (auto format = element.as<FloatType>()) {
    if (!isCalm && !tameFloats)
      return troublesomeFloats(format, random);
    int64_t least = APFloat::semanticsHasSignedRepr(format.semantics()) ? -8 : 1;
    for (unsigned count = 0; count < 16; ++count)
      values.push_back(FloatAttr::get(element, double(random.between(least, 8)) / 4));
  } else if (!isCalm) {
    return troublesomeIntegers(element, random);
  } else {
    // These may be indices, bounds or steps.
    for (int64_t small = random.below(2), most = random.pick<int64_t>({0, 1, 1, 3, 8});
         small <= std::max<int64_t>(most, 1); ++small)
      values.push_back(IntegerAttr::get(element, std::min(small, most)));
  }
  return values;
}

Arguments Inputs::next() {
  // Sizes that must agree do so most often when they are all the same.
  constexpr int64_t firstSizes[] = {3, 1, 0, 8};
  int64_t common = drawn < std::size(firstSizes) ? firstSizes[drawn] : pickSize();
  bool sharesSizes = drawn < std::size(firstSizes) || !random.oneIn(3), isCalm = drawn == 0 || random.oneIn(3);
  int64_t unknownRank = random.below(3);
  ++drawn;

  Arguments arguments;
  for (Type type : types) {
    Sizes shape = type.isShaped() && !type.isRanked() ? Sizes(unknownRank, Size::dynamic()) : arrayShape(type);
    SmallVector<int64_t> sizes;
    int64_t count = 1;
    for (Size size : shape)
      count *= size.isStatic() ? size.value() : 1;
    for (Size size : shape) {
      int64_t chosen = sharesSizes ? common : pickSize();
      sizes.push_back(size.isStatic() ? size.value() : (count * chosen > mostElements / 16 ? 1 : chosen));
      count *= size.isStatic() ? 1 : sizes.back();
    }

    Type element = scalarOf(type);
    bool isPosition = element.isIndex() && !random.oneIn(8);
    SmallVector<Attr> values = palette(element, isCalm || isPosition);
    if (type.isIndex() && isPosition && random.oneIn(3))
      values = {IntegerAttr::get(element, sharesSizes ? common : pickSize())};
    Array choices = Array::of(DenseAttr::get(TensorType::get(Size(int64_t(values.size())), element), values));
    Array &array = arguments.emplace_back(Array::zeros(element, sizes));
    // A large array repeats a run of odd length.
    size_t width = array.elementBytes(), total = array.count() * width, run = std::min(total, 4099 * width);
    for (size_t offset = 0; offset < run; offset += width)
      std::memcpy(array.data + offset, choices.address(random.below(choices.count())), width);
    for (size_t offset = run; offset < total; offset += run)
      std::memcpy(array.data + offset, array.data, std::min(run, total - offset));
  }
  return arguments;
}

Arguments Inputs::shrink(Arguments failing, function_ref<bool(const Arguments &)> stillFails) const {
  unsigned steps = 0;
  auto attempt = [&](Arguments candidate) {
    bool fails = ++steps <= mostShrinkSteps && stillFails(candidate);
    if (fails)
      failing = std::move(candidate);
    return fails;
  };

  // Equal dynamic sizes shrink together.
  auto withSmaller = [&](int64_t from, int64_t to, bool keepsEnd) {
    Arguments candidate = failing;
    for (auto [array, type] : llvm::zip(candidate, types)) {
      SmallVector<int64_t> sizes(array.sizes);
      for (auto [dimension, size] : llvm::enumerate(sizes))
        if (size == from && (dimension < type.rank() ? type.size(dimension).isDynamic() : !type.isRanked()))
          size = to;
      array = cornerOf(array, sizes, keepsEnd);
    }
    return candidate;
  };
  auto shrinks = [&](int64_t size) {
    return llvm::any_of(std::array{int64_t{0}, (size + 1) / 2, size - 1}, [&](int64_t smaller) {
      return smaller >= 0 && smaller < size &&
             (attempt(withSmaller(size, smaller, false)) || attempt(withSmaller(size, smaller, true)));
    });
  };
  for (auto [index, type] : llvm::enumerate(types))
    for (unsigned dimension = 0; dimension < type.rank(); ++dimension)
      while (type.size(dimension).isDynamic() && shrinks(failing[index].sizes[dimension]))
        continue;

  for (size_t index = 0; index < failing.size(); ++index) {
    size_t width = failing[index].elementBytes();
    int64_t count = failing[index].count();
    for (int64_t length = count; length > 0 && steps < mostShrinkSteps; length /= 2) {
      for (int64_t start = 0; start < count && steps < mostShrinkSteps; start += length) {
        StringRef part = failing[index].bytes().substr(start * width, length * width);
        if (part.find_first_not_of('\0') == StringRef::npos)
          continue;
        Arguments candidate = failing;
        candidate[index] = failing[index].copy();
        std::memset(candidate[index].data + start * width, 0, part.size());
        attempt(std::move(candidate));
      }
    }
  }
  return failing;
}

} // namespace shale::checker
