// Takes ops and results out of a program for as long as it keeps failing.
#include "shale/dialect/func/Ops.h"
#include "shale/interpreter/generate/Generate.h"
#include "shale/ir/Verifier.h"
#include "shale/rewrite/Rewriter.h"

namespace shale::generator {
namespace {

std::vector<Op> opsIn(Op module) {
  std::vector<Op> ops;
  module.region().walk([&](Op op) { ops.push_back(op); });
  return ops;
}

/// Drops one result of the function that `main` calls, and so of `main`.
bool dropResult(Op module, unsigned index) {
  auto main = findSymbol(module, "main").as(func::func);
  auto call = main.entryBlock().back().previous() ? main.entryBlock().back().previous().as(func::call) : func::Call();
  if (!call || index >= call.numResults() || !main.entryBlock().back().operands().equals(call.results()))
    return false;
  for (func::Func function : {main, call.target()}) {
    Op exit = function.entryBlock().back();
    exit.eraseOperands([&](unsigned other) { return other == index; });
    function.setType(FunctionType::get(module.context(), function.type().inputs(), exit.operands().types()));
  }
  Rewriter rewriter(call);
  main.entryBlock().back().setOperands(func::createCall(rewriter, call.target(), call.arguments()).results());
  return rewriter.erase(call);
}

/// Erases an op, giving its users one of its operands in place of each result.
bool bypass(Op op) {
  if (op.has(Terminator) || (op.has(Symbol) && visibility(op) == Visibility::Public))
    return false;
  for (Value result : op.results()) {
    auto other = llvm::find_if(op.operands(), [&](Value operand) { return operand.type() == result.type(); });
    if (other != op.operands().end())
      result.replaceUsesWith(*other);
  }
  if (op.isUsed())
    return false;
  op.erase();
  return true;
}

} // namespace

Op shrink(Op module, function_ref<bool(Op)> stillFails) {
  auto attempt = [&](function_ref<bool(Op)> change) {
    Mapping mapping;
    Op copy = module.clone(mapping);
    try {
      if (!change(copy))
        return false;
      verify(copy);
    } catch (const Error &) {
      return false;
    }
    bool fails = stillFails(copy);
    module = fails ? copy : module;
    return fails;
  };
  for (bool isSmaller = true; isSmaller;) {
    isSmaller = false;
    for (size_t index = functionType(findSymbol(module, "main")).results().size(); index-- > 0;)
      isSmaller |= attempt([&](Op copy) { return dropResult(copy, index); });
    for (size_t index = opsIn(module).size(); index-- > 0;)
      isSmaller |= attempt([&](Op copy) {
        std::vector<Op> ops = opsIn(copy);
        return index < ops.size() && bypass(ops[index]);
      });
  }
  return module;
}

} // namespace shale::generator
