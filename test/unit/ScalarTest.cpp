// The evaluator, the interpreter's API, and the integer rewrites against both.
#include "shale/bytecode/Load.h"
#include "shale/dialect/arith/Family.h"
#include "shale/interpreter/Interpreter.h"
#include "shale/ir/Symbols.h"
#include "shale/rewrite/Greedy.h"

#include <gtest/gtest.h>

#include <random>

namespace shale {
namespace {

using interpreter::Ending;

const Def<arith::IntBinary>
    average(arith::intBinary({.name = "scalar_test.average", .evaluate = Evaluator::of([](Int a, Int b) {
                                                               return llvm::APIntOps::avgFloorS(a, b);
                                                             })}));

Op functionIn(Context &context, StringRef text) { return findSymbol(loadString(context, text), "f"); }

TEST(Evaluator, OneRowFoldsAndRunsAnotherDialectsOp) {
  Context context;
  Op function = functionIn(context, R"(func.func @f() -> vector<2xi8> {
    %a = arith.constant dense<[127, -3]> : vector<2xi8>
    %b = arith.constant dense<125> : vector<2xi8>
    %r = scalar_test.average %a, %b : vector<2xi8>
    return %r : vector<2xi8>
  })");
  EXPECT_EQ(interpret(function, {})[0].bytes(), (std::string{126, 61}));
  canonicalize(function);
  EXPECT_EQ(function.entryBlock().back().operand(0).constant().cast<DenseAttr>().toIntegers(),
            (SmallVector<int64_t>{126, 61}));
}

TEST(Evaluator, QuickPathsForNarrowFloatsRoundAsFoldingDoes) {
  Context context;
  std::mt19937_64 random;
  auto check = [&](const OpDef &def, ArrayRef<Type> inputs, Type output) {
    Evaluator slow = *def.evaluator;
    slow.f32 = slow.f64 = nullptr;
    Evaluation quickly(*def.evaluator, inputs, output), slowly(slow, inputs, output);
    for (int trial = 0; trial < 20000; ++trial) {
      // Every other number ends in zeros, so that there are ties.
      uint64_t bits[] = {random() << (trial % 2 * random() % 56), random()}, results[2] = {};
      Lanes lanes[] = {{reinterpret_cast<char *>(bits)}, {reinterpret_cast<char *>(bits + 1)}};
      char *to[] = {reinterpret_cast<char *>(results), reinterpret_cast<char *>(results + 1)};
      uint8_t taint = Clean;
      quickly.run(1, lanes, to, &taint);
      slowly.run(1, lanes, to + 1, &taint);
      auto isNaN = [&](uint64_t result) {
        return FloatAttr::fromBits(output, Int(output.width(), result)).value().isNaN();
      };
      ASSERT_TRUE(results[0] == results[1] || (isNaN(results[0]) && isNaN(results[1])))
          << concat(def.name, " of ", bits[0], ", ", bits[1], " to ", output);
    }
  };
  for (Type narrow : {context.f16, context.bf16}) {
    for (const OpDef *def : {&arith::addF, &arith::mulF, &arith::divF})
      check(*def, {narrow, narrow}, narrow);
    check(arith::extF, narrow, context.f32);
    check(arith::truncF, context.f32, narrow);
  }
  check(arith::extF, context.f32, context.f64);
  check(arith::truncF, context.f64, context.f32);
}

TEST(Interpreter, TellsEndingsApart) {
  Context context;
  auto endingOf = [&](StringRef body) {
    return interpreter::run(functionIn(context, concat("func.func private @g() func.func @f() {", body, "}")), {},
                            {.maxSteps = 1000})
        .ending;
  };
  EXPECT_EQ(endingOf("return"), Ending::Returned);
  EXPECT_EQ(endingOf("ub.unreachable"), Ending::Undefined);
  EXPECT_EQ(endingOf("call @g() : () -> () return"), Ending::Unsupported);
  EXPECT_EQ(endingOf("cf.br ^again ^again: cf.br ^again"), Ending::Exhausted);
}

TEST(Interpreter, ReportsOutputAndTheTaintsOfMemRefArguments) {
  Context context;
  Op function = functionIn(context, R"(func.func @f(%m: memref<2xi8, strided<[3], offset: 5>>) {
    %poison = ub.poison : i8
    affine.store %poison, %m[1] : memref<2xi8, strided<[3], offset: 5>>
    %first = affine.load %m[0] : memref<2xi8, strided<[3], offset: 5>>
    vector.print %first : i8
    return
  })");
  char bytes[] = {7, 8};
  interpreter::Outcome outcome =
      interpreter::run(function, Array::view(context.i8, 2, bytes), {.capturesOutput = true});
  EXPECT_EQ(outcome.printout, "7\n");
  EXPECT_EQ(outcome.arguments.at(0)->taints, (std::vector<uint8_t>{Clean, Poison}));
}

/// A short chain of ops on two i3 arguments, from a few kinds of op so that patterns match often.
std::string randomChain(std::mt19937 &random) {
  auto pick = [&](ArrayRef<std::string> choices) { return choices[random() % choices.size()]; };
  // A and B stand for operands, @ for the last result, F for flags, and P and Q for predicates.
  static const std::vector<std::vector<std::string>> kinds = {
      {"arith.addi A, B F : i3", "arith.subi A, B F : i3"},
      {"arith.muli A, B F : i3", "arith.addi A, B F : i3", "arith.shli A, B F : i3"},
      {"arith.muli A, B F : i3", "arith.divsi A, B : i3", "arith.divui A, B exact : i3", "arith.remsi A, B : i3"},
      {"arith.andi A, B : i3", "arith.ori A, B : i3", "arith.xori A, B : i3"},
      {"arith.maxsi A, B : i3", "arith.minui A, B : i3", "arith.ceildivsi A, B : i3", "arith.shrsi A, B : i3"},
      {"arith.cmpi P, A, B : i3; arith.select @, A, B : i3", "arith.cmpi P, A, B : i3; arith.extui @ : i1 to i3"},
      {"arith.trunci A F : i3 to i2; arith.trunci @ F : i2 to i1; arith.extsi @ : i1 to i3",
       "arith.extsi A : i3 to i6; arith.trunci @ F : i6 to i2; arith.extui @ : i2 to i3",
       "arith.extui A : i3 to i6; arith.trunci @ F : i6 to i2; arith.extsi @ : i2 to i3",
       "arith.shrsi A, B : i3; arith.trunci @ F : i3 to i2; arith.extsi @ : i2 to i3"},
      {"arith.sitofp A : i3 to f16; arith.cmpf Q, @, %bound : f16; arith.extui @ : i1 to i3",
       "arith.uitofp A : i3 to f16; arith.cmpf Q, @, %bound : f16; arith.extui @ : i1 to i3"},
  };
  const std::vector<std::string> &kind = kinds[random() % kinds.size()];
  std::string last = "%x", text = concat("func.func @f(%x: i3, %y: i3) -> i3 {\n%c = arith.constant ", random() % 8,
                                         " : i3\n%d = arith.constant ", random() % 8, " : i3\n%bound = arith.constant ",
                                         (int(random() % 28) - 12) / 2.0, " : f16\n");
  for (unsigned link = 0, count = 0; link < 2; ++link) {
    std::string a = last, b = pick({"%x", "%y", "%c", "%d", "%c", "%d"}), ops = pick(kind);
    if (random() % 3 == 0)
      std::swap(a, b);
    for (StringRef op : llvm::split(ops, "; ")) {
      std::string previous = std::exchange(last, concat("%v", count++));
      text += last + " = ";
      for (char letter : op)
        switch (letter) {
        case 'A': text += a; break;
        case 'B': text += b; break;
        case '@': text += previous; break;
        case 'F': text += pick({"", "overflow<nsw>", "overflow<nuw>", "overflow<nsw, nuw>"}); break;
        case 'P': text += arith::intPredicates.spell(int64_t(random() % 10)); break;
        case 'Q': text += arith::floatPredicates.spell(int64_t(random() % 16)); break;
        default: text += letter;
        }
      text += "\n";
    }
  }
  return text + "return " + last + " : i3\n}";
}

TEST(Arith, RewritesKeepEveryDefinedResult) {
  withDeepStack([] {
    // Other chains with --gtest_shuffle.
    std::mt19937 random(testing::UnitTest::GetInstance()->random_seed() * GTEST_FLAG_GET(shuffle));
    for (int trial = 0; trial < 600; ++trial) {
      Context context;
      std::string text = randomChain(random);
      Op before = functionIn(context, text), after = functionIn(context, text);
      canonicalize(after);
      Type i3 = IntegerType::get(context, 3);
      for (int inputs = 0; inputs < (before.entryBlock().argument(1).isUsed() ? 64 : 8); ++inputs) {
        Array arguments[] = {Array::of(IntegerAttr::get(i3, inputs % 8)), Array::of(IntegerAttr::get(i3, inputs / 8))};
        interpreter::Outcome expected = interpreter::run(before, arguments);
        if (expected.error || !expected.results[0].isDefined(0))
          continue;
        interpreter::Outcome actual = interpreter::run(after, arguments);
        ASSERT_TRUE(!actual.error && actual.results[0].isDefined(0) &&
                    actual.results[0].array.at(0) == expected.results[0].array.at(0))
            << text << "\nwith x = " << inputs % 8 << " and y = " << inputs / 8;
      }
    }
  });
}

} // namespace
} // namespace shale
