// Native code against the interpreter on edge values, and how arrays are passed.
#include "shale/api/Program.h"
#include "shale/bytecode/Load.h"
#include "shale/interpreter/Interpreter.h"
#include "shale/ir/Evaluator.h"
#include "shale/text/Text.h"

#include <gtest/gtest.h>
#include <llvm/Support/FormatVariadic.h>

#include <cmath>
#include <thread>

namespace shale {
namespace {

/// Every value of a narrow type, and otherwise edge values, ties for narrower formats, and ordinary numbers.
std::vector<Attr> samples(Type type, bool few) {
  std::vector<Attr> values;
  if (type.isComplex()) {
    Type part = type.child<Type>(0);
    for (double re : {0.0, 1.0, -2.5, 0.3, 1e-5, 9.0})
      for (double im : {0.0, -0.75, 2.0, 1e-4})
        values.push_back(ArrayAttr::get(type.context(), {FloatAttr::get(part, re), FloatAttr::get(part, im)}));
  } else if (!type.isFloat()) {
    for (int64_t value : {1, 2, 3, 7, 100, 127, -2, -3, -7, -127})
      values.push_back(IntegerAttr::get(type, value));
  } else if (type.width() <= 8) {
    for (unsigned bits = 0; bits < 1U << type.width(); bits += few ? 5 : 1)
      values.push_back(FloatAttr::fromBits(type, APInt(type.width(), bits)));
  } else {
    for (double value : {0.0, 1.0, 0.3, 2.5, 448.0, 465.0, 65520.0, 1e-40, 3.4e38, double(INFINITY), double(NAN)})
      llvm::append_values(values, FloatAttr::get(type, value), FloatAttr::get(type, -value));
    for (int exponent = -26; exponent < 18 && !few; ++exponent)
      for (double fraction : {1.0, 1.25, 1.5, 1.0625, 1.1875, 1.00390625, 1.01171875, 1.7})
        values.push_back(FloatAttr::get(type, std::ldexp(exponent % 2 ? fraction : -fraction, exponent)));
  }
  return values;
}

bool agree(Attr actual, Attr expected) {
  if (auto parts = expected.as<ArrayAttr>()) {
    auto at = [](Attr number, int part) { return number.child<FloatAttr>(part).toDouble(); };
    double size = std::hypot(at(parts, 0), at(parts, 1));
    return !std::isfinite(size) ||
           std::hypot(at(actual, 0) - at(parts, 0), at(actual, 1) - at(parts, 1)) <= 1e-5 * size;
  }
  auto isNaN = [](Attr number) { return number.is<FloatAttr>() && number.cast<FloatAttr>().value().isNaN(); };
  return actual == expected || (isNaN(actual) && isNaN(expected));
}

/// One function for each op, which applies it to every sample of %a, and of %b if there is one.
class Differential {
public:
  void add(const std::string &op, StringRef result, StringRef a, StringRef b = "i1") {
    text += llvm::formatv(
        R"(func.func @f{0}(%as: memref<?x{1}>, %bs: memref<?x{2}>, %out: memref<?x?x{3}>, %n: index, %m: index) {{
      affine.for %i = 0 to %n {{ affine.for %j = 0 to %m {{
        %a = affine.load %as[%i] : memref<?x{1}>
        %b = affine.load %bs[%j] : memref<?x{2}>
        %r = {4}
        affine.store %r, %out[%i, %j] : memref<?x?x{3}>
      } } return })",
        ops.size(), a, b, result, op);
    ops.push_back(op);
  }

  void run() {
    Op reference = loadString(context, text);
    Program program(loadString(context, text), {.checked = false, .strictFp = true});
    for (auto [op, function] : llvm::zip(ops, program.functions())) {
      ArrayRef<Type> types = function.type.inputs();
      bool isBinary = StringRef(op).contains("%b");
      auto list = [&](Type type, bool isUsed) {
        std::vector<Attr> values = samples(type.element(), isBinary);
        values.resize(isUsed ? values.size() : 1);
        return Array::of(DenseAttr::get(TensorType::get(Size(std::ssize(values)), type.element()), values));
      };
      Array a = list(types[0], true), b = list(types[1], isBinary),
            out = Array::zeros(types[2].element(), {a.count(), b.count()});
      auto index = [&](int64_t value) { return Array::of(IntegerAttr::get(context.index, value)); };
      std::vector<Array> arguments = {a, b, out, index(a.count()), index(b.count())};
      interpreter::Outcome outcome = interpreter::run(findSymbol(reference, function.name), arguments);
      ASSERT_FALSE(outcome.error) << op << ": " << outcome.error->message;
      program.call(function, arguments);
      const interpreter::Observed &expected = *outcome.arguments[2];
      for (int64_t i = 0; i < out.count(); ++i)
        if (expected.isDefined(i) && !agree(out.at(i), expected.array.at(i))) {
          ADD_FAILURE() << concat(op, " of ", a.at(i / b.count()), " and ", b.at(i % b.count()), " gives ", out.at(i),
                                  ", not ", expected.array.at(i));
          break;
        }
    }
  }

private:
  Context context;
  std::string text;
  std::vector<std::string> ops;
};

TEST(Native, ConvertsAndComputesInEveryFloatFormat) {
  Differential test;
  for (StringRef type :
       {"f16", "bf16", "tf32", "f8E5M2", "f8E4M3FN", "f8E4M3FNUZ", "f8E3M4", "f8E8M0FNU", "f6E3M2FN", "f4E2M1FN"}) {
    test.add(concat("arith.extf %a : ", type, " to f32"), "f32", type);
    test.add(concat("arith.truncf %a : f32 to ", type), type, "f32");
    for (StringRef mode : {"to_nearest_even", "downward", "toward_zero", "to_nearest_away"})
      if (type != "f8E8M0FNU")
        test.add(concat("arith.truncf %a ", mode, " : f64 to ", type), type, "f64");
    test.add(concat("arith.mulf %a, %b : ", type), type, type, type);
    test.add(concat("arith.cmpf ule, %a, %b : ", type), "i1", type, type);
    test.add(concat("arith.uitofp %a : i8 to ", type), type, "i8");
  }
  test.add("arith.scaling_extf %a, %b : f4E2M1FN, f8E8M0FNU to f32", "f32", "f4E2M1FN", "f8E8M0FNU");
  test.add("arith.scaling_truncf %a, %b : f32, f8E8M0FNU to f8E5M2", "f8E5M2", "f32", "f8E8M0FNU");
  test.add("math.fpowi %a, %b : f64, i32", "f64", "f64", "i32");
  for (StringRef predicate : {"false", "oge", "ord", "ueq", "une", "uno", "true"})
    test.add(concat("arith.cmpf ", predicate, ", %a, %b : f32"), "i1", "f32", "f32");
  for (StringRef op : {"arith.maximumf", "arith.remf", "math.atan2", "math.copysign"})
    test.add(concat(op, " %a, %b : f32"), "f32", "f32", "f32");
  test.run();
}

TEST(Native, ComputesWithIntegersOfAnyWidth) {
  Differential test;
  for (StringRef type : {"i8", "i24", "i128"})
    for (StringRef op : {"arith.ceildivsi", "arith.ceildivui", "arith.floordivsi", "arith.remsi", "math.ipowi"})
      test.add(concat(op, " %a, %b : ", type), type, type, type);
  test.run();
}

TEST(Native, ComputesWithComplexNumbers) {
  Differential test;
  StringRef type = "complex<f64>";
  for (StringRef op :
       {"neg", "conj", "sign", "sqrt", "rsqrt", "exp", "expm1", "log", "log1p", "sin", "cos", "tan", "tanh"})
    test.add(concat("complex.", op, " %a : ", type), type, type);
  for (StringRef op : {"add", "sub", "mul", "div", "pow"})
    test.add(concat("complex.", op, " %a, %b : ", type), type, type, type);
  test.add("complex.bitcast %a : complex<f32> to i64", "i64", "complex<f32>");
  test.add("complex.bitcast %a : f64 to complex<f32>", "complex<f32>", "f64");
  test.run();
}

constexpr StringRef scaling = R"(
  func.func @scale(%t: tensor<?x?xi32>, %m: memref<2x2xi32>, %d: i32) -> (tensor<?x?xi32>, memref<2x2xi32>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %e = tensor.extract %t[%c0, %c1] : tensor<?x?xi32>
    %q = arith.divsi %e, %d : i32
    %u = tensor.insert %q into %t[%c0, %c0] : tensor<?x?xi32>
    memref.store %q, %m[%c0, %c1] : memref<2x2xi32>
    return %u, %m : tensor<?x?xi32>, memref<2x2xi32>
  })";

TEST(Native, ReadsStridedTensorsAndWritesStridedMemRefs) {
  Context context;
  Program program(loadString(context, scaling));
  int32_t tensor[] = {2, 4, 6, 8}, memref[] = {0, 0, 0, 0};
  auto transposed = [&](int32_t *data) { return Array{context.i32, {2, 2}, {4, 8}, reinterpret_cast<char *>(data)}; };
  std::vector<Array> results = program.call(
      program.entry("scale"), {transposed(tensor), transposed(memref), Array::of(IntegerAttr::get(context.i32, 2))});
  EXPECT_EQ(concat(results[0], results[1]), "[[3, 6],\n [4, 8]][[0, 3],\n [0, 0]]");
  EXPECT_EQ(concat(ArrayRef(tensor), "; ", ArrayRef(memref)), "2, 4, 6, 8; 0, 0, 3, 0");
}

TEST(Native, AFailedCheckIsAnErrorOnEachThread) {
  Context context;
  Program program(loadString(context, scaling));
  Array matrix = Array::zeros(context.i32, {2, 2}), zero = Array::zeros(context.i32, {});
  auto divideByZero = [&] {
    for (int i = 0; i < 100; ++i)
      EXPECT_THROW(program.call(program.entry("scale"), {matrix, matrix, zero}), Error);
  };
  std::thread other(divideByZero);
  divideByZero();
  other.join();
}

} // namespace
} // namespace shale
