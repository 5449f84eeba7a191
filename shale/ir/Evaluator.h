// What scalar ops compute. One lambda for each op serves constant folding and the interpreter, many lanes at a time.
#pragma once

#include "shale/ir/Elements.h"

#include <cstring>

namespace shale {

class Op;

/// A lambda's view of an integer, or of the bits of any other scalar: for complex, the real part is the low half.
using Int = APInt;
/// A lambda's view of a float of any format. A result in another format than the op's is rounded to it.
using Float = APFloat;

/// Why a lane holds no definite value. The taints of operands are combined with `|`.
enum Taint : uint8_t { Clean = 0, Uninitialised = 1, Poison = 2 };

/// How one scalar is laid out, which is as in a Blob.
struct Encoding {
  Encoding() = default;
  explicit Encoding(Type scalar);

  Int loadBits(const char *from) const;
  void storeBits(const Int &bits, char *to) const;

  /// Of each part, for complex.
  const llvm::fltSemantics *format = nullptr;
  unsigned partWidth = 0;
  unsigned partBytes = 0;
  unsigned parts = 1;
  unsigned bytes = 0;
};

/// Evenly spaced elements. A step of 0 repeats one.
struct Lanes {
  const char *data = nullptr;
  int64_t step = 0;
  /// Null if every lane is clean.
  const uint8_t *taints = nullptr;
  int64_t taintStep = 0;

  uint8_t taint(size_t lane) const { return taints ? taints[int64_t(lane) * taintStep] : uint8_t{Clean}; }
};

/// What an op's attributes say about its result.
struct Modifiers {
  /// The op's own: a predicate, say.
  int64_t variant = 0;
  llvm::RoundingMode rounding = llvm::RoundingMode::NearestTiesToEven;
  // Promises. The result is poison if one is broken.
  bool noSignedWrap = false, noUnsignedWrap = false, exact = false, noNaNs = false, noInfinities = false;
};

/// Thrown when a lane has undefined behaviour.
struct UndefinedLane {
  size_t lane;
  /// Follows the op's name, as in "divides by zero".
  const char *reason;
};

class Evaluation;

/// The lane that is being computed. A lambda may take one, by reference, as its last parameter.
class Lane {
public:
  const Modifiers &modifiers() const;
  unsigned resultWidth() const;
  /// A format in which to build a Float result: the result's own, unless that lacks NaN, zero or a sign.
  const llvm::fltSemantics &resultFormat() const;
  void poisonIf(bool condition) {
    if (condition)
      taint(Poison);
  }
  void undefinedIf(bool condition, const char *reason) const {
    if (condition)
      throw UndefinedLane{index, reason};
  }
  /// For evaluators that set `choosesTaint`, and for operands whose taint is undefined behaviour.
  uint8_t taintOf(unsigned operand) const { return operands[operand].taint(index); }
  void taint(uint8_t taints);

private:
  friend class Evaluation;
  friend struct Evaluator;
  Lane(const Evaluation &evaluation, size_t count, const Lanes *operands, char *const *results, uint8_t *taints)
      : evaluation(evaluation), count(count), operands(operands), results(results), taints(taints) {}

  void load(unsigned operand, const char *from, std::optional<Int> &value) const;
  void load(unsigned operand, const char *from, std::optional<Float> &value) const;
  void load(unsigned operand, const char *from, long double *parts) const;
  void store(unsigned result, const Int &value);
  void store(unsigned result, Float value, unsigned part = 0);
  void store(unsigned result, const long double *parts);

  const Evaluation &evaluation;
  size_t count, index = 0;
  const Lanes *operands;
  char *const *results;
  uint8_t *taints;
  bool isTainted = false;
};

/// An op's meaning, made from a lambda without captures. It has a parameter for each operand and returns an Int, a
/// Float, a bool, a native number, or a std::pair of those for two results:
///
///     const Evaluator average = Evaluator::of([](Int a, Int b) { return llvm::APIntOps::avgFloorS(a, b); });
///     const Evaluator square = Evaluator::exact([](auto x) { return x * x; });
struct Evaluator {
  static constexpr unsigned maxOperands = 4, maxResults = 2;

  /// For a lambda over Int and Float.
  template <typename L> static constexpr Evaluator of(L) { return {.general = kernel<L>(&L::operator())}; }
  /// For a generic lambda that is correctly rounded on float, double and Float alike.
  template <typename L> static constexpr Evaluator exact(L lambda) { return over<float, double, Float>(lambda); }
  /// For a generic lambda that calls the C library. Formats other than f32 and f64 go through long double.
  template <typename L> static constexpr Evaluator library(L lambda) {
    return over<float, double, long double>(lambda);
  }
  /// The lambda's `auto` parameters take one of three types, by the format of the first operand.
  template <typename Single, typename Double, typename Other, typename L> static constexpr Evaluator over(L) {
    return {instance<L, Other>(), instance<L, Single>(), instance<L, Double>(), std::is_same_v<Other, Float>};
  }

  using Kernel = void (*)(Lane &);
  Kernel general = nullptr, f32 = nullptr, f64 = nullptr;
  /// `general` gives what the native kernels do, but with the same NaNs on every machine.
  bool generalIsExact = false;
  /// The result is tainted only if the lambda says so, rather than whenever an operand is.
  bool choosesTaint = false;
  /// Null if the op's attributes do not matter.
  Modifiers (*modifiers)(Op) = nullptr;

private:
  template <typename T>
  static constexpr bool isExtended =
      std::is_same_v<T, long double> || requires { requires std::is_same_v<typename T::value_type, long double>; };

  template <typename T> static decltype(auto) read(Lane &lane, unsigned operand, const Lanes *lanes, int64_t index) {
    if constexpr (std::is_same_v<T, Lane>) {
      return (lane);
    } else if constexpr (std::is_same_v<T, Int> || std::is_same_v<T, Float>) {
      std::optional<T> value;
      lane.load(operand, lanes[operand].data + index * lanes[operand].step, value);
      return T(std::move(*value));
    } else {
      T value;
      const char *from = lanes[operand].data + index * lanes[operand].step;
      if constexpr (isExtended<T>)
        lane.load(operand, from, reinterpret_cast<long double *>(&value));
      else
        std::memcpy(static_cast<void *>(&value), from, sizeof value);
      return T(value);
    }
  }

  template <typename T> static void write(Lane &lane, unsigned result, char *to, size_t index, const T &value) {
    if constexpr (requires { value.second; }) {
      write(lane, 0, to, index, value.first);
      write(lane, 1, lane.results[1], index, value.second);
    } else if constexpr (isExtended<T>) {
      lane.store(result, reinterpret_cast<const long double *>(&value));
    } else if constexpr (std::is_trivially_copyable_v<T>) {
      std::memcpy(to + index * sizeof value, &value, sizeof value);
    } else {
      lane.store(result, value);
    }
  }

  template <typename L, typename... Parameters, size_t... Positions>
  static void loop(Lane &lane, std::index_sequence<Positions...>) {
    constexpr size_t arity = (!std::is_same_v<Parameters, Lane> + ...);
    Lanes operands[arity]; // A copy that stores through `to` cannot alias.
    std::copy_n(lane.operands, arity, operands);
    char *to = lane.results[0];
    for (size_t index = 0, count = lane.count; index < count; ++index) {
      lane.index = index;
      write(lane, 0, to, index, L{}(read<Parameters>(lane, Positions, operands, index)...));
    }
  }

  template <typename L, typename Result, typename... Parameters>
  static constexpr Kernel kernel(Result (L::*)(Parameters...) const) {
    return [](Lane &lane) { loop<L, std::decay_t<Parameters>...>(lane, std::index_sequence_for<Parameters...>()); };
  }

  template <typename L, typename... Ts> static constexpr Kernel instance() {
    if constexpr (requires { &L::template operator()<Ts...>; })
      return kernel<L>(&L::template operator()<Ts...>);
    else
      return instance<L, Ts..., std::common_type_t<Ts...>>();
  }
};

/// An evaluator bound to element types, ready to run any number of times.
class Evaluation {
public:
  /// Shaped types stand for their elements, which must be scalars.
  Evaluation(const Evaluator &evaluator, ArrayRef<Type> operands, ArrayRef<Type> results, Modifiers modifiers = {});
  /// The op's definition must have an evaluator.
  explicit Evaluation(Op op);

  /// Writes `count` packed lanes of each result, which may overlay packed operands of its size. Returns whether any
  /// lane is tainted; only then do the `count` bytes at `taints` say which. Throws UndefinedLane.
  bool run(size_t count, const Lanes *operands, char *const *results, uint8_t *taints) const;

  const Encoding &operand(unsigned index) const { return operands[index]; }
  const Encoding &result(unsigned index) const { return results[index]; }

private:
  friend class Lane;
  void checkFinite(Lane &lane, ArrayRef<Lanes> lanes, const Encoding *encodings) const;

  void runAsDoubles(Lane &lane) const;

  Evaluator::Kernel kernel;
  /// The kernel takes and gives doubles, which the operands are widened to and the result is rounded from.
  bool widens = false;
  bool choosesTaint;
  unsigned numOperands, numResults;
  Modifiers modifiers;
  Encoding operands[Evaluator::maxOperands], results[Evaluator::maxResults];
};

/// The results for constant operands, which may be scalars, splats or dense. Empty if an operand is none of those, if
/// a lane is undefined or poison, or if the results' shape is not static.
SmallVector<Attr, 2> evaluateConstants(const Evaluator &evaluator, ArrayRef<Attr> operands, ArrayRef<Type> operandTypes,
                                       ArrayRef<Type> resultTypes, Modifiers modifiers = {});

/// The bits of an integer, a float or a pair of those, as Int lays them out; nothing for other attributes.
std::optional<Int> scalarBits(Attr scalar);
Attr scalarFromBits(Type type, const Int &bits);

/// `value` in another format; nothing if that has no way to write it.
std::optional<Float> convertFloat(Float value, const llvm::fltSemantics &format,
                                  llvm::RoundingMode rounding = llvm::RoundingMode::NearestTiesToEven);

inline const Modifiers &Lane::modifiers() const { return evaluation.modifiers; }
inline unsigned Lane::resultWidth() const { return evaluation.results[0].partWidth * evaluation.results[0].parts; }

} // namespace shale
