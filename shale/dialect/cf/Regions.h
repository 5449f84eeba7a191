// What the loops and conditionals of affine and scf share: syntax, flows of values, and patterns.
#pragma once

#include "shale/rewrite/Rewriter.h"
#include "shale/text/Parser.h"
#include "shale/text/Printer.h"

namespace shale::cf {

/// An optional `keyword(%a = %x) -> (types)`. Appends the block's arguments, and sets the inits and result types.
inline void parseCarried(Parser &parser, OpState &state, StringRef keyword, FieldId inits, RegionArguments &arguments) {
  if (!parser.accept(keyword))
    return;
  OperandRefs initial;
  parser.assignments(arguments, initial);
  state.resultTypes = initial.empty() ? parser.optionalArrowTypes() : parser.arrowTypes();
  if (initial.size() != state.resultTypes.size())
    fail(state.location, "the loop carries ", counted(initial.size(), "value"), ", but has ",
         counted(state.resultTypes.size(), "result type"));
  state.add(inits, parser.resolve(initial, state.resultTypes));
  for (auto [argument, type] : llvm::zip(MutableArrayRef(arguments).take_back(initial.size()), state.resultTypes))
    argument.type = type;
}

inline void printCarried(Printer &printer, StringRef keyword, Values carried, Values inits) {
  if (!inits.empty())
    ((printer << ' ' << keyword).assignments(carried, inits) << " -> (").types(inits) << ')';
}

/// Completes the definition of a loop that has one block, and a result for each init.
template <typename View> OpSpec loopOp(OpSpec spec) {
  spec.traits = spec.traits | RecursiveEffects | SingleBlock | Loop | AllocationScope;
  spec.infer = [](OpState &state) { state.resultTypes = state.get(View::initsField).types(); };
  return spec;
}

template <typename View> void loopFlows(View loop, AddFlow add) {
  for (Uses from : {loop.operandUses(View::initsField), loop.yield().operandUses()}) {
    add(from, loop.carried());
    add(from, loop.results());
  }
}

/// The flows of an op whose results are what any of its blocks yields.
inline void yieldFlows(Op op, AddFlow add) {
  for (Region *region : op.regions())
    for (Block &block : region->blocks())
      if (!block.empty() && block.back().has(ReturnLike))
        add(block.back().operandUses(), op.results());
}

/// ` -> (types) { ... } else { ... } {attributes}`, for either kind of if.
inline void parseBranches(Parser &parser, OpState &state) {
  state.resultTypes = parser.optionalArrowTypes();
  parser.body(state);
  if (parser.accept("else"))
    parser.body(state);
  else
    state.addRegion();
  parser.attrDict(state);
}

inline void printBranches(Op op, Printer &printer) {
  RegionStyle style{.entryArguments = false, .terminators = op.numResults() != 0};
  (printer << ' ').region(op.region(0), style);
  if (!op.region(1).empty())
    (printer << " else ").region(op.region(1), style);
}

inline void verifyBranches(Op op) {
  op.require(op.numResults() == 0 || !op.region(1).empty(), "has results, so it needs an else region");
}

inline bool dropEmptyElse(Op op, Rewriter &rewriter) {
  Region &otherwise = op.region(1);
  if (op.numResults() != 0 || otherwise.empty() || !otherwise.front().hasOneOp())
    return false;
  rewriter.eraseBlock(otherwise.front());
  return rewriter.changed(op);
}

} // namespace shale::cf
