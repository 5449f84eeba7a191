// Writes ops as bytecode.
#include "shale/bytecode/Output.h"
#include "shale/text/Generic.h"

#include <llvm/Support/SaveAndRestore.h>

namespace shale {
namespace bytecode {
namespace {

class OpWriter {
public:
  OpWriter(Numbering &numbering, Output &out) : numbering(numbering), out(out) {}

  void write(Op op) {
    if (op.def().buildBody)
      op.def().buildBody(op);
    Output properties = propertiesFor(op);
    DictAttr attrs = dictionaryFor(op);
    out.number(numbering.of(op.def()));
    out.byte((attrs.empty() ? 0 : HasAttrs) | (properties.size() ? HasProperties : 0) |
             (op.numResults() ? HasResults : 0) | (op.numOperands() ? HasOperands : 0) |
             (op.edges().empty() ? 0 : HasSuccessors) | (op.regions().empty() ? 0 : HasRegions));
    out.number(numbering.of(op.location()));
    if (!attrs.empty())
      out.number(numbering.of(attrs));
    if (properties.size())
      out.number(numbering.ofProperties(properties.text()));
    writeAny(op.results(), [&](Value result) { return numbering.of(result.type()); });
    writeAny(op.operands(), [&](Value operand) { return numbers[operand]; });
    writeAny(op.edges(), [&](const Edge &edge) { return numbers[*edge.target]; });
    if (op.regions().empty())
      return;

    bool isIsolated = op.has(IsolatedFromAbove);
    llvm::SaveAndRestore restore(nextValue, isIsolated ? 0 : nextValue);
    auto writeRegions = [&] {
      for (Region *region : op.regions())
        write(*region);
    };
    out.numberAndFlag(op.regions().size(), isIsolated);
    isIsolated ? out.nestedSection(writeRegions) : writeRegions();
  }

private:
  /// A count and each item's number, or nothing.
  template <typename Range, typename NumberOf> void writeAny(const Range &range, NumberOf &&numberOf) {
    if (!range.empty())
      out.number(range.size());
    for (const auto &item : range)
      out.number(numberOf(item));
  }

  static DictAttr dictionaryFor(Op op) {
    DictAttr attrs = op.extraAttrs();
    if (op.has(NoProperties))
      for (const Field &field : op.def().fields)
        if (holdsAttribute(field.kind))
          attrs = attrs.with(op.context(), field.irName, op.attribute(op.def().idOf(field)));
    return attrs;
  }

  Output propertiesFor(Op op) {
    auto [layout, isNew] = layouts.try_emplace(&op.def());
    if (isNew)
      layout->second = propertiesOf(op.context(), op.def(), Latest);
    Output encoded;
    for (auto [how, field] : layout->second) {
      if (how == Property::SegmentSizes) {
        encoded.numberAndFlag(op.def().numOperandFields, false);
        for (int32_t size : segmentSizes(op))
          encoded.number(size);
      } else if (Attr attr = op.attribute(field); how == Property::Bool) {
        encoded.byte(attr.is<UnitAttr>() || (attr && enumValue(attr)));
      } else if (how == Property::Optional) {
        encoded.numberAndFlag(attr ? numbering.of(attr) : 0, bool(attr));
      } else if (attr) {
        encoded.number(numbering.of(attr));
      }
    }
    return encoded;
  }

  void write(const Region &region) {
    llvm::SaveAndRestore restore(nextValue);
    SmallVector<uint32_t, 4> opCounts;
    for (Block &block : region.blocks()) {
      numbers[block] = opCounts.size();
      uint32_t &opCount = opCounts.emplace_back();
      for (Value argument : block.arguments())
        numbers[argument] = nextValue++;
      for (Op op : block.ops()) {
        ++opCount;
        for (Value result : op.results())
          numbers[result] = nextValue++;
      }
    }
    out.number(opCounts.size());
    if (!opCounts.empty())
      out.number(nextValue - restore.get());
    for (Block &block : region.blocks()) {
      out.numberAndFlag(opCounts[numbers[block]], block.numArguments());
      if (block.numArguments()) {
        out.number(block.numArguments());
        for (Value argument : block.arguments())
          out.numberAndFlag(numbering.of(argument.type()), true).number(numbering.of(argument.location()));
        out.byte(0); // No use-list orders.
      }
      for (Op op : block.ops())
        write(op);
    }
  }

  Numbering &numbering;
  Output &out;
  DenseMap<const OpDef *, Properties> layouts;
  SideTable<uint32_t> numbers;
  uint32_t nextValue = 0;
};

} // namespace
} // namespace bytecode

void writeBytecode(llvm::raw_ostream &out, Op op, ArrayRef<ExternalResource> externals, bool withResourceData) {
  using namespace bytecode;
  withDeepStack([&] {
    Numbering numbering(op.context());
    Output ops, file;
    OpWriter(numbering, ops.numberAndFlag(1, false)).write(op);
    file.bytes(bytecodeMagic).number(Latest).bytes("Shale").byte(0).section(Section::Ops, ops);
    numbering.writeSections(file, externals, withResourceData);
    file.writeTo(out);
  });
}

} // namespace shale
