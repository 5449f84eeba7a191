// --buffer-results-to-out-params: has callers allocate the memrefs that functions return.
#include "shale/dialect/func/Ops.h"
#include "shale/dialect/memref/Ops.h"
#include "shale/ir/Symbols.h"
#include "shale/rewrite/Pass.h"

namespace shale::bufferize {
namespace {

/// The entries of a list of attribute dictionaries, which may be absent.
SmallVector<Attr> dictionaries(ArrayAttr list, size_t count, Context &context) {
  return list ? llvm::to_vector(list.elements()) : SmallVector<Attr>(count, DictAttr::get(context, {}));
}

void convertSignature(func::Func function, bool marksResults) {
  Context &context = function.context();
  FunctionType type = function.type();
  Types inputs(type.inputs()), results;
  SmallVector<Attr> inputAttrs = dictionaries(function.argumentAttrs(), inputs.size(), context), resultAttrs;
  for (auto [result, attrs] :
       llvm::zip(type.results(), dictionaries(function.resultAttrs(), type.results().size(), context))) {
    bool moves = result.is<MemRefType>();
    function.require(!moves || !result.cast<MemRefType>().layout() || result == shaped::withDynamicLayout(result),
                     "returns ", result,
                     ", but a caller can only allocate for the identity layout or a fully dynamic one");
    (moves ? inputs : results).push_back(result);
    (moves ? inputAttrs : resultAttrs)
        .push_back(moves && marksResults
                       ? attrs.cast<DictAttr>().with(context, "bufferize.result", UnitAttr::get(context))
                       : attrs);
    if (moves)
      function.entryBlock().addArgument(result, function.location());
  }
  function.setType(FunctionType::get(context, inputs, results));
  function.setAttribute(function.argumentAttrsField, func::attrLists(context, inputAttrs));
  function.setAttribute(function.resultAttrsField, func::attrLists(context, resultAttrs));
}

/// For each result of a function, the arguments that give its dynamic sizes. Empty where they are not known.
using ResultSizes = SmallVector<SmallVector<unsigned, 2>, 1>;

/// The allocation that a returned value is, if the caller could make it instead.
memref::Alloc hoistableAlloc(Use &returned, const PassOptions &options) {
  memref::Alloc alloc = returned.get().producer(memref::alloc);
  if (!alloc || !alloc.parentRegion()->hasOneBlock() ||
      !options.flag(alloc.dynamicSizes().empty() ? "hoist-static-allocs" : "hoist-dynamic-allocs"))
    return {};
  return llvm::all_of(alloc.dynamicSizes(), [](Value size) { return size.isArgument(); }) ? alloc : memref::Alloc();
}

void convertReturn(Op op, Values outParams, const PassOptions &options, ResultSizes &sizes) {
  SmallVector<memref::Alloc> allocs;
  for (Use &use : op.operandUses())
    if (allocs.emplace_back(hoistableAlloc(use, options)))
      for (Value size : allocs.back().dynamicSizes())
        sizes[use.index()].push_back(size.index());

  unsigned next = 0;
  for (auto [use, alloc] : llvm::zip(op.operandUses(), allocs)) {
    if (!use.get().type().is<MemRefType>())
      continue;
    Value out = outParams[next++];
    if (alloc && !alloc.isErased()) {
      alloc.result().replaceUsesWith(out);
      alloc.erase();
    } else {
      Builder(op).create(memref::copy, {use.get(), out});
    }
  }
  op.eraseOperands([&](unsigned index) { return op.operand(index).type().is<MemRefType>(); });
}

void convertCall(func::Call call, const ResultSizes &sizes) {
  Builder b(call);
  ValueList arguments = call.arguments().toList(), kept;
  for (auto [result, positions] : llvm::zip(call.results(), sizes)) {
    Type type = result.type();
    if (!type.is<MemRefType>()) {
      kept.push_back(result);
      continue;
    }
    call.require(countDynamic(type.shape()) == positions.size(), "gives ", type,
                 ", which cannot be allocated before the call");
    ValueList dynamicSizes;
    for (unsigned position : positions)
      dynamicSizes.push_back(call.operand(position));
    arguments.push_back(shaped::castTo(b, b.create(memref::alloc, {shaped::withoutLayout(type), dynamicSizes}), type));
    result.replaceUsesWith(arguments.back());
  }
  for (auto [old, result] : llvm::zip(kept, func::createCall(b, call.target(), arguments).results()))
    old.replaceUsesWith(result);
  call.erase();
}

ResultSizes convertFunction(func::Func function, const PassOptions &options) {
  size_t inputs = function.type().inputs().size();
  ResultSizes sizes(function.type().results().size());
  convertSignature(function, options.flag("add-result-attr"));
  for (Block &block : function.body().blocks())
    if (block.back().is(func::return_))
      convertReturn(block.back(), function.body().arguments().dropFront(inputs), options, sizes);
  return sizes;
}

void run(Op root, const PassOptions &options) {
  std::vector<func::Func> functions;
  std::vector<func::Call> calls;
  DenseSet<Op> usedAsValues; // Their callers cannot be found.
  root.walk([&](Op op) {
    if (op.is(func::func))
      functions.emplace_back(op);
    else if (op.is(func::call))
      calls.emplace_back(op);
    else if (auto address = op.as(func::constant))
      usedAsValues.insert(resolveSymbol(address, address.value()));
  });
  bool convertsPublic = options.flag("modify-public-functions");
  DenseMap<Op, ResultSizes> converted;
  for (func::Func function : functions)
    if (!function.isDeclaration() && (convertsPublic || !function.isPublic()) && !usedAsValues.contains(function) &&
        llvm::any_of(function.type().results(), [](Type type) { return type.is<MemRefType>(); }))
      converted[function] = convertFunction(function, options);
  for (func::Call call : calls)
    if (auto found = converted.find(call.target()); found != converted.end())
      convertCall(call, found->second);
}

const PassDef pass({
    .name = "buffer-results-to-out-params",
    .summary = "Turn memref results into arguments that the caller allocates",
    .scope = PassScope::Whole,
    .options = {{"add-result-attr", "Mark the new arguments with bufferize.result", "false"},
                {"hoist-static-allocs", "Write straight into the argument in place of a static allocation", "false"},
                {"hoist-dynamic-allocs", "The same for an allocation whose sizes are arguments", "false"},
                {"modify-public-functions", "Convert public functions too", "false"}},
    .run = run,
});

} // namespace
} // namespace shale::bufferize
