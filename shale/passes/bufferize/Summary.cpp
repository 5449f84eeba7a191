// Sums up a function for its callers: what it reads and writes, and which buffers it returns.
#include "shale/passes/bufferize/Aliases.h"

namespace shale::bufferize {

Summary worstCase(ArrayRef<Type> inputs, ArrayRef<Type> results, func::Func function) {
  Summary summary{SmallBitVector(inputs.size(), true), SmallBitVector(inputs.size(), true), {}};
  SmallVector<unsigned, 1> tensors;
  for (auto [index, input] : llvm::enumerate(inputs)) {
    if (auto access = (function ? function.argumentAttr(index, "bufferization.access") : Attr()).as<StringAttr>()) {
      summary.reads[index] = access.text().contains("read");
      summary.writes[index] = access.text().contains("write");
    }
    if (input.isTensor())
      tensors.push_back(index);
  }
  unsigned first = llvm::find_if(results, [](Type result) { return result.isTensor(); }) - results.begin();
  summary.results.assign(results.size(), {.firstAlias = first});
  if (first < summary.results.size())
    summary.results[first].aliasedArguments = tensors;
  return summary;
}

Summary summarize(func::Func function, Aliases &aliases, function_ref<bool(Value)> isRead) {
  SmallVector<std::optional<Tensor>> returned(function.type().results().size());
  for (Block &block : function.body().blocks())
    if (block.back().is(func::return_))
      for (auto [tensor, value] : llvm::zip(returned, block.back().operands()))
        if (isTensor(value))
          tensor = aliases.either(tensor.value_or(aliases.tensorOf(value)), aliases.tensorOf(value));

  Values arguments = function.body().arguments();
  Summary summary{SmallBitVector(arguments.size()), SmallBitVector(arguments.size()), {}};
  // What reaches a block's argument is not followed, so there a read-only result may be any read-only argument.
  auto groupOf = [&](const Tensor &tensor) {
    return function.body().hasOneBlock() || classOf(tensor).isWritable ? &classOf(tensor) : nullptr;
  };
  DenseMap<AliasClass *, SmallVector<unsigned, 1>> argumentsIn;
  DenseMap<const Place *, unsigned> argumentAt;
  for (Value argument : llvm::make_filter_range(arguments, isTensor)) {
    const Tensor &tensor = aliases.tensors[argument];
    summary.reads[argument.index()] = isRead(argument);
    summary.writes[argument.index()] = classOf(tensor).isWritten;
    argumentsIn[groupOf(tensor)].push_back(argument.index());
    argumentAt[tensor.place] = argument.index();
  }
  DenseMap<AliasClass *, unsigned> firstResultIn;
  for (auto [index, tensor] : llvm::enumerate(returned)) {
    Summary::Result &result = summary.results.emplace_back();
    if (!tensor)
      continue;
    result.isWritable = classOf(*tensor).isWritable;
    result.firstAlias = firstResultIn.try_emplace(groupOf(*tensor), index).first->second;
    if (result.firstAlias == index)
      result.aliasedArguments = argumentsIn.lookup(groupOf(*tensor));
    if (auto equal = argumentAt.find(tensor->place); equal != argumentAt.end())
      result.equalArgument = equal->second;
  }
  return summary;
}

} // namespace shale::bufferize
