// The wave dialect, for audio: a type, an attribute, three ops and a lowering. Each registers itself.
#include "shale/dialect/arith/Ops.h"
#include "shale/ir/Evaluator.h"
#include "shale/rewrite/Pass.h"
#include "shale/text/Parser.h"
#include "shale/text/Printer.h"

namespace wave {
using namespace shale;

/// `!wave.track<44100>`: samples at some rate.
const NodeDef trackType({
    .name = "!wave.track",
    .parse =
        [](Parser &parser) {
          parser.expect("<");
          auto rate = parser.attribute<IntegerAttr>("a rate", parser.context.i64);
          parser.expect(">");
          return trackType.get(parser.context, {}, {rate.signedValue()});
        },
    .print = [](Handle type, Printer &printer) { printer << '<' << type.integer(1) << '>'; },
});

/// `#wave.phase<inverted>`.
enum class Phase : uint8_t { Normal, Inverted };
const EnumCases phases{{"normal", "inverted"}};
const NodeDef phaseAttr({.name = "#wave.phase", .cases = &phases});

constexpr TypeRule Track{"a track", [](Type type) { return trackType.defines(type); }};
constexpr TypeRule Samples{"f32, or a ranked tensor of it", [](Type type) {
                             return (type.isScalar() || type.is<TensorType>()) && type.element() == type.context().f32;
                           }};

/// `base + gain * signal`, or with the signal inverted. A scalar or a 0-D tensor stands for every element.
struct Mix : Op {
  SHALE_FIELDS(Mix, (Enum<Phase>, phase, attrOf(phaseAttr)), (Operand, base, Samples), (Operand, signal, Samples),
               (Operand, gain, Samples), (Result, result, Samples))
};

const Evaluator mixing = [] {
  Evaluator evaluator = Evaluator::exact([](auto base, auto signal, auto gain, Lane &lane) {
    auto scaled = gain * signal;
    return Phase(lane.modifiers().variant) == Phase::Inverted ? base - scaled : base + scaled;
  });
  evaluator.modifiers = [](Op op) { return Modifiers{.variant = int64_t(Mix(op).phase())}; };
  return evaluator;
}();

const Def<Mix> mix({
    .name = "wave.mix",
    .traits = Pure | Elementwise,
    .syntax = "$phase $base `,` $signal `,` $gain attr-dict `:` functional-type(operands, results)",
    .size =
        [](Mix op, unsigned, unsigned dimension, SizeTerms &terms) {
          for (Value operand : op.operands())
            if (operand.type().isShaped() && operand.type().rank() > 0)
              return terms.dimension(operand, dimension);
          return AffineExpr();
        },
    .evaluator = &mixing,
});

struct Record : Op {
  SHALE_FIELDS(Record, (Operand, samples, Samples), (Result, track, Track))
};

const Def<Record> record({
    .name = "wave.record",
    .traits = Pure,
    .syntax = "$samples attr-dict `:` type($samples) `to` qualified(type($track))",
});

struct Play : Op {
  SHALE_FIELDS(Play, (Operand, track, Track), (Result, samples, Samples))
};

const Def<Play> play({
    .name = "wave.play",
    .traits = Pure,
    .syntax = "$track attr-dict `:` qualified(type($track)) `to` type($samples)",
    .fold = [](Play op) -> Folded {
      Record recorded = op.track().producer(record);
      return recorded ? recorded.samples() : Value();
    },
});

bool lowerScalarMix(Mix op, Rewriter &rewriter) {
  Value scaled = rewriter.create(arith::mulF, {op.gain(), op.signal()}).result();
  return rewriter.replace(op, op.phase() == Phase::Inverted ? arith::subF : arith::addF, {op.base(), scaled});
}

const PassDef lowering({
    .name = "lower-wave",
    .summary = "Turn wave.mix into linalg and arith",
    .run =
        [](Op root, const PassOptions &) {
          runPasses(root, "convert-elementwise-to-linalg");
          applyGreedily(root, PatternSet().add(mix, lowerScalarMix));
        },
});

} // namespace wave
