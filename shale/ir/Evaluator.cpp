// Moves scalars between their stored form and evaluators' lambdas.
#include "shale/ir/Evaluator.h"

#include "shale/ir/OpDef.h"

#include <cfloat>

namespace shale {
namespace {

const llvm::fltSemantics &longDoubleFormat() {
  return LDBL_MANT_DIG == 64    ? Float::x87DoubleExtended()
         : LDBL_MANT_DIG == 113 ? Float::IEEEquad()
                                : Float::IEEEdouble();
}

/// APFloat cannot do arithmetic in a format that lacks NaN, zero or a sign.
const llvm::fltSemantics &workingFormat(const llvm::fltSemantics &format) {
  bool isComplete = Float::semanticsHasNaN(format) && Float::semanticsHasZero(format);
  return isComplete ? format : Float::IEEEquad();
}

Int loadPart(const char *from, unsigned width, unsigned bytes) {
  if (bytes > 8) {
    SmallVector<uint64_t, 4> words(llvm::divideCeil(bytes, 8));
    std::memcpy(words.data(), from, bytes);
    return {width, words};
  }
  uint64_t word = 0;
  switch (bytes) { // Copies of a known size are inlined.
  case 8: std::memcpy(&word, from, 8); break;
  case 4: std::memcpy(&word, from, 4); break;
  case 1: std::memcpy(&word, from, 1); break;
  default: std::memcpy(&word, from, bytes);
  }
  return {width, word, /*isSigned=*/false, /*implicitTrunc=*/true};
}

void storePart(const Int &bits, char *to, unsigned bytes) {
  switch (bytes) {
  case 8: std::memcpy(to, bits.getRawData(), 8); break;
  case 4: std::memcpy(to, bits.getRawData(), 4); break;
  default: std::memcpy(to, bits.getRawData(), bytes);
  }
}

Float loadFloat(const Encoding &encoding, const char *from, unsigned part) {
  return {*encoding.format, loadPart(from + size_t{part} * encoding.partBytes, encoding.partWidth, encoding.partBytes)};
}

} // namespace

std::optional<Float> convertFloat(Float value, const llvm::fltSemantics &format, llvm::RoundingMode rounding) {
  if (&value.getSemantics() == &format)
    return value;
  if (value.isNaN() && !Float::semanticsHasNaN(format))
    return std::nullopt;
  if (value.isInfinity() && !Float::semanticsHasNaN(format))
    return Float::getLargest(format, value.isNegative());
  if (!Float::semanticsHasSignedRepr(format))
    value.clearSign();
  bool losesInfo = false;
  value.convert(format, rounding, &losesInfo);
  return value;
}

Encoding::Encoding(Type scalar) : parts(scalar.isComplex() ? 2 : 1), bytes(storageBytes(scalar)) {
  Type part = scalar.isComplex() ? scalar.cast<ComplexType>().part() : scalar;
  format = part.isFloat() ? &part.cast<FloatType>().semantics() : nullptr;
  partWidth = part.width();
  partBytes = bytes / parts;
}

Int Encoding::loadBits(const char *from) const {
  if (parts == 1)
    return loadPart(from, partWidth, partBytes);
  return loadPart(from + partBytes, partWidth, partBytes).concat(loadPart(from, partWidth, partBytes));
}

void Encoding::storeBits(const Int &bits, char *to) const {
  if (parts == 1)
    return storePart(bits, to, partBytes);
  storePart(bits.trunc(partWidth), to, partBytes);
  storePart(bits.extractBits(partWidth, partWidth), to + partBytes, partBytes);
}

const llvm::fltSemantics &Lane::resultFormat() const { return workingFormat(*evaluation.results[0].format); }

void Lane::taint(uint8_t taint) {
  if (taint == Clean)
    return;
  if (!std::exchange(isTainted, true))
    std::fill_n(taints, count, Clean);
  taints[index] |= taint;
}

void Lane::load(unsigned operand, const char *from, std::optional<Int> &value) const {
  value.emplace(evaluation.operands[operand].loadBits(from));
}

void Lane::load(unsigned operand, const char *from, std::optional<Float> &value) const {
  const Encoding &encoding = evaluation.operands[operand];
  value = convertFloat(loadFloat(encoding, from, 0), workingFormat(*encoding.format));
}

void Lane::load(unsigned operand, const char *from, long double *parts) const {
  const Encoding &encoding = evaluation.operands[operand];
  for (unsigned part = 0; part < encoding.parts; ++part) {
    Int bits = convertFloat(loadFloat(encoding, from, part), longDoubleFormat())->bitcastToAPInt();
    storePart(bits, reinterpret_cast<char *>(parts + part), bits.getBitWidth() / 8);
  }
}

void Lane::store(unsigned result, const Int &value) {
  const Encoding &encoding = evaluation.results[result];
  encoding.storeBits(value, results[result] + index * encoding.bytes);
}

void Lane::store(unsigned result, Float value, unsigned part) {
  const Encoding &encoding = evaluation.results[result];
  std::optional<Float> rounded = convertFloat(std::move(value), *encoding.format, modifiers().rounding);
  poisonIf(!rounded);
  storePart(rounded ? rounded->bitcastToAPInt() : Int::getZero(encoding.partWidth),
            results[result] + (index * encoding.parts + part) * encoding.partBytes, encoding.partBytes);
}

void Lane::store(unsigned result, const long double *parts) {
  unsigned width = Float::getSizeInBits(longDoubleFormat());
  for (unsigned part = 0; part < evaluation.results[result].parts; ++part)
    store(result, {longDoubleFormat(), loadPart(reinterpret_cast<const char *>(parts + part), width, width / 8)}, part);
}

Evaluation::Evaluation(const Evaluator &evaluator, ArrayRef<Type> operandTypes, ArrayRef<Type> resultTypes,
                       Modifiers modifiers)
    : choosesTaint(evaluator.choosesTaint), numOperands(operandTypes.size()), numResults(resultTypes.size()),
      modifiers(modifiers) {
  assert(numOperands <= Evaluator::maxOperands && numResults <= Evaluator::maxResults);
  auto encode = [](Type type) { return Encoding(type.element()); };
  llvm::transform(operandTypes, operands, encode);
  llvm::transform(resultTypes, results, encode);
  const llvm::fltSemantics *format = operands[0].format;
  kernel = format == &Float::IEEEsingle() ? evaluator.f32 : format == &Float::IEEEdouble() ? evaluator.f64 : nullptr;
  if (!kernel)
    kernel = evaluator.general;
}

Evaluation::Evaluation(Op op)
    : Evaluation(*op.def().evaluator, op.operands().types(), op.results().types(),
                 op.def().evaluator->modifiers ? op.def().evaluator->modifiers(op) : Modifiers()) {}

void Evaluation::checkFinite(Lane &lane, ArrayRef<Lanes> lanes, const Encoding *encodings) const {
  for (auto [position, source] : llvm::enumerate(lanes)) {
    const Encoding &encoding = encodings[position];
    for (lane.index = 0; encoding.format && lane.index < lane.count; ++lane.index)
      for (unsigned part = 0; part < encoding.parts; ++part) {
        Float value = loadFloat(encoding, source.data + int64_t(lane.index) * source.step, part);
        lane.poisonIf((modifiers.noNaNs && value.isNaN()) || (modifiers.noInfinities && value.isInfinity()));
      }
  }
}

bool Evaluation::run(size_t count, const Lanes *from, char *const *to, uint8_t *taints) const {
  Lane lane(*this, count, from, to, taints);
  for (unsigned operand = 0; operand < numOperands && !choosesTaint; ++operand)
    if (from[operand].taints)
      for (lane.index = 0; lane.index < count; ++lane.index)
        lane.taint(lane.taintOf(operand));
  bool promisesFinite = modifiers.noNaNs || modifiers.noInfinities;
  if (promisesFinite)
    checkFinite(lane, {from, numOperands}, operands);
  kernel(lane);
  for (unsigned result = 0; promisesFinite && result < numResults; ++result)
    checkFinite(lane, Lanes{to[result], results[result].bytes}, results + result);
  return lane.isTainted;
}

std::optional<Int> scalarBits(Attr scalar) {
  if (auto integer = scalar.as<IntegerAttr>())
    return integer.value();
  if (auto real = scalar.as<FloatAttr>())
    return real.bits();
  if (auto pair = scalar.as<ArrayAttr>(); pair && pair.size() == 2)
    if (auto real = scalarBits(pair[0]), imaginary = scalarBits(pair[1]); real && imaginary)
      return imaginary->concat(*real);
  return std::nullopt;
}

Attr scalarFromBits(Type type, const Int &bits) {
  if (auto complex = type.as<ComplexType>()) {
    unsigned width = complex.part().width();
    return ArrayAttr::get(type.context(), {scalarFromBits(complex.part(), bits.trunc(width)),
                                           scalarFromBits(complex.part(), bits.extractBits(width, width))});
  }
  return type.isFloat() ? Attr(FloatAttr::fromBits(type, bits)) : IntegerAttr::get(type, bits);
}

SmallVector<Attr, 2> evaluateConstants(const Evaluator &evaluator, ArrayRef<Attr> operands, ArrayRef<Type> operandTypes,
                                       ArrayRef<Type> resultTypes, Modifiers modifiers) {
  Type shape = resultTypes[0];
  if (!shape.hasStaticShape() || !shape.element().isScalar())
    return {};
  Evaluator portable = evaluator;
  if (portable.generalIsExact)
    portable.f32 = portable.f64 = nullptr;
  Evaluation evaluation(portable, operandTypes, resultTypes, modifiers);

  size_t count = 1;
  Lanes lanes[Evaluator::maxOperands];
  SmallVector<char, 16> scalars[Evaluator::maxOperands];
  for (auto [position, operand] : llvm::enumerate(operands)) {
    const Encoding &encoding = evaluation.operand(position);
    if (auto dense = operand.as<DenseAttr>()) {
      bool repeats = dense.isSplat() || dense.size() == 1;
      lanes[position] = {dense.blob()->bytes().data(), repeats ? 0 : encoding.bytes};
      count = repeats ? count : dense.size();
    } else if (std::optional<Int> bits = scalarBits(operand)) {
      scalars[position].resize(encoding.bytes);
      encoding.storeBits(*bits, scalars[position].data());
      lanes[position].data = scalars[position].data();
    } else {
      return {};
    }
  }

  SmallVector<char, 16> bytes[Evaluator::maxResults];
  char *to[Evaluator::maxResults];
  for (size_t result = 0; result < resultTypes.size(); ++result) {
    bytes[result].resize(count * evaluation.result(result).bytes);
    to[result] = bytes[result].data();
  }
  try {
    if (SmallVector<uint8_t> taints(count); evaluation.run(count, lanes, to, taints.data()))
      return {};
  } catch (const UndefinedLane &) {
    return {};
  }
  SmallVector<Attr, 2> results;
  for (auto [result, type] : llvm::enumerate(resultTypes))
    results.push_back(type.isShaped() ? DenseAttr::fromBytes(type, {to[result], bytes[result].size()})
                                      : scalarFromBits(type, evaluation.result(result).loadBits(to[result])));
  return results;
}

} // namespace shale
