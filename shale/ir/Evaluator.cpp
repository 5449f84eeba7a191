// Moves scalars between their stored form and evaluators' lambdas.
#include "shale/ir/Evaluator.h"

#include "shale/ir/OpDef.h"

#include <llvm/Support/Endian.h>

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

// Copies of a known size are inlined.
uint64_t loadWord(const char *from, unsigned bytes) {
  uint64_t word = 0;
  switch (bytes) {
  case 8: return llvm::support::endian::read64le(from);
  case 4: return llvm::support::endian::read32le(from);
  case 2: return llvm::support::endian::read16le(from);
  case 1: return uint8_t(*from);
  default: return std::memcpy(&word, from, bytes), word;
  }
}

void storeWords(const uint64_t *words, char *to, unsigned bytes) {
  switch (bytes) {
  case 8: std::memcpy(to, words, 8); break;
  case 4: std::memcpy(to, words, 4); break;
  case 2: std::memcpy(to, words, 2); break;
  case 1: std::memcpy(to, words, 1); break;
  default: std::memcpy(to, words, bytes);
  }
}

Int loadPart(const char *from, unsigned width, unsigned bytes) {
  if (bytes <= 8)
    return {width, loadWord(from, bytes), /*isSigned=*/false, /*implicitTrunc=*/true};
  SmallVector<uint64_t, 4> words(llvm::divideCeil(bytes, 8));
  std::memcpy(words.data(), from, bytes);
  return {width, words};
}

void storePart(const Int &bits, char *to, unsigned bytes) { storeWords(bits.getRawData(), to, bytes); }

Float loadFloat(const Encoding &encoding, const char *from, unsigned part) {
  return {*encoding.format, loadPart(from + size_t{part} * encoding.partBytes, encoding.partWidth, encoding.partBytes)};
}

/// Converts f16, bf16, f32 or f64 to double and back. Only the rare values go through APFloat, which is slow.
class Interchange {
public:
  static bool covers(const Encoding &encoding) {
    return encoding.parts == 1 &&
           llvm::is_contained({&Float::IEEEhalf(), &Float::BFloat(), &Float::IEEEsingle(), &Float::IEEEdouble()},
                              encoding.format);
  }

  explicit Interchange(const Encoding &encoding)
      : encoding(encoding), fractionBits(Float::semanticsPrecision(*encoding.format) - 1),
        bias(Float::semanticsMaxExponent(*encoding.format)), signBit(encoding.partWidth - 1),
        shift(doubleFractionBits - fractionBits), rebias((doubleBias - bias) << doubleFractionBits) {}

  double load(const char *from) const {
    uint64_t bits = loadWord(from, encoding.bytes), magnitude = bits & ~(uint64_t{1} << signBit);
    if (magnitude != 0 && !isNormal(magnitude))
      return convertFloat(loadFloat(encoding, from, 0), Float::IEEEdouble())->convertToDouble();
    return std::bit_cast<double>(bits >> signBit << 63 | (magnitude ? (magnitude << shift) + rebias : 0));
  }

  /// Rounds to nearest, and ties to even.
  void store(double value, char *to) const {
    uint64_t bits = std::bit_cast<uint64_t>(value), magnitude = bits << 1 >> 1;
    uint64_t half = shift ? (uint64_t{1} << (shift - 1)) - 1 + (magnitude >> shift & 1) : 0;
    uint64_t rounded = magnitude > rebias ? (magnitude - rebias + half) >> shift : 0;
    if (magnitude != 0 && (!isNormal(rounded) || !isNormal((magnitude - rebias) >> shift)))
      return encoding.storeBits(convertFloat(Float(value), *encoding.format)->bitcastToAPInt(), to);
    rounded |= bits >> 63 << signBit;
    storeWords(&rounded, to, encoding.bytes);
  }

private:
  static constexpr uint64_t doubleFractionBits = 52, doubleBias = 1023;
  bool isNormal(uint64_t magnitude) const { return (magnitude >> fractionBits) - 1 < 2 * bias; }

  const Encoding &encoding;
  uint64_t fractionBits, bias, signBit, shift, rebias;
};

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
  if (kernel && (!results[0].format || results[0].format == format))
    return;
  // One operation on narrower numbers rounds to the same through double. A fused one may not.
  widens = evaluator.f64 && evaluator.generalIsExact && numOperands <= 2 && numResults == 1 &&
           modifiers.rounding == Float::rmNearestTiesToEven &&
           llvm::all_of(ArrayRef(operands, numOperands), Interchange::covers) && Interchange::covers(results[0]);
  kernel = widens ? evaluator.f64 : evaluator.general;
}

void Evaluation::runAsDoubles(Lane &lane) const {
  constexpr size_t batch = 64;
  double inputs[2][batch], outputs[batch];
  char *to = reinterpret_cast<char *>(outputs);
  Lanes wide[] = {{reinterpret_cast<char *>(inputs[0]), sizeof(double)},
                  {reinterpret_cast<char *>(inputs[1]), sizeof(double)}};
  for (size_t first = 0; first < lane.count; first += batch) {
    size_t count = std::min(batch, lane.count - first);
    for (unsigned operand = 0; operand < numOperands; ++operand) {
      Interchange format(operands[operand]);
      Lanes from = lane.operands[operand];
      for (size_t index = 0; index < count; ++index)
        inputs[operand][index] = format.load(from.data + int64_t(first + index) * from.step);
    }
    uint8_t taints[batch];
    Lane part(*this, count, wide, &to, taints);
    kernel(part);
    Interchange format(results[0]);
    for (size_t index = 0; index < count; ++index) {
      lane.index = first + index;
      format.store(outputs[index], lane.results[0] + lane.index * results[0].bytes);
      lane.taint(part.isTainted ? taints[index] : uint8_t{Clean});
    }
  }
}

Evaluation::Evaluation(Op op)
    : Evaluation(*op.def().evaluator, op.operands().types(), op.results().types(),
                 op.def().evaluator->modifiers ? op.def().evaluator->modifiers(op) : Modifiers()) {}

void Evaluation::checkFinite(Lane &lane, ArrayRef<Lanes> lanes, const Encoding *encodings) const {
  for (auto [position, source] : llvm::enumerate(lanes)) {
    const Encoding &encoding = encodings[position];
    // A quick test for the usual formats: a finite number's exponent has a bit that is clear.
    uint64_t exponent =
        Interchange::covers(encoding) ? Float::getInf(*encoding.format).bitcastToAPInt().getZExtValue() : 0;
    for (lane.index = 0; encoding.format && lane.index < lane.count; ++lane.index)
      for (unsigned part = 0; part < encoding.parts; ++part) {
        const char *from = source.data + int64_t(lane.index) * source.step;
        if (exponent != 0 && (loadWord(from, encoding.bytes) & exponent) != exponent)
          continue;
        Float value = loadFloat(encoding, from, part);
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
  widens ? runAsDoubles(lane) : kernel(lane);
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
  const Blob *blobs[Evaluator::maxOperands] = {}; // Of the operands that vary.
  SmallVector<char, 16> buffers[Evaluator::maxOperands];
  for (auto [position, operand] : llvm::enumerate(operands)) {
    const Encoding &encoding = evaluation.operand(position);
    if (auto dense = operand.as<DenseAttr>(); dense && (dense.isSplat() || dense.size() == 1)) {
      lanes[position].data = dense.blob()->bytes().data();
    } else if (dense) {
      blobs[position] = dense.blob();
      count = dense.size();
    } else if (std::optional<Int> bits = scalarBits(operand)) {
      buffers[position].resize(encoding.bytes);
      encoding.storeBits(*bits, buffers[position].data());
      lanes[position].data = buffers[position].data();
    } else {
      return {};
    }
  }

  SmallVector<char, 16> bytes[Evaluator::maxResults];
  for (size_t result = 0; result < resultTypes.size(); ++result)
    bytes[result].reserve(count * evaluation.result(result).bytes);
  // A piece at a time, so that a large constant in hexadecimal is never held decoded.
  std::array<uint8_t, 4096> taints;
  for (size_t first = 0; first < count; first += taints.size()) {
    size_t length = std::min(taints.size(), count - first);
    for (size_t position = 0; position < operands.size(); ++position)
      if (auto width = evaluation.operand(position).bytes; blobs[position])
        lanes[position] = {blobs[position]->part(first * width, length * width, buffers[position]).data(), width};
    char *to[Evaluator::maxResults];
    for (size_t result = 0; result < resultTypes.size(); ++result) {
      bytes[result].resize((first + length) * evaluation.result(result).bytes);
      to[result] = bytes[result].data() + first * evaluation.result(result).bytes;
    }
    try {
      std::fill_n(taints.begin(), length, 0);
      if (evaluation.run(length, lanes, to, taints.data()))
        return {};
    } catch (const UndefinedLane &) {
      return {};
    }
  }
  SmallVector<Attr, 2> results;
  for (auto [result, type] : llvm::enumerate(resultTypes))
    results.push_back(type.isShaped() ? DenseAttr::fromBuffer(type, std::move(bytes[result]))
                                      : scalarFromBits(type, evaluation.result(result).loadBits(bytes[result].data())));
  return results;
}

} // namespace shale
