// --buffer-results-to-out-params: has callers allocate the memrefs that functions return.
#include "shale/dialect/func/Ops.h"
#include "shale/dialect/memref/Ops.h"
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
    if (moves && !function.isDeclaration())
      function.entryBlock().addArgument(result, function.location());
  }
  function.setType(FunctionType::get(context, inputs, results));
  function.setAttribute(function.argumentAttrsField, func::attrLists(context, inputAttrs));
  function.setAttribute(function.resultAttrsField, func::attrLists(context, resultAttrs));
}

void convertReturn(Op op, Values outParams, bool hoists) {
  ValueList returned = op.operands().toList();
  op.eraseOperands([&](unsigned index) { return returned[index].type().is<MemRefType>(); });
  llvm::erase_if(returned, [](Value value) { return !value.type().is<MemRefType>(); });
  for (auto [index, out] : llvm::enumerate(outParams)) {
    Value value = returned[index];
    if (hoists && value.producer(memref::alloc) && value.type().hasStaticShape() && op.parentRegion()->hasOneBlock()) {
      value.replaceUsesWith(out);
      value.producer().erase();
      llvm::replace(returned, value, out);
    } else {
      Builder(op).create(memref::copy, {value, out});
    }
  }
}

void convertCall(func::Call call) {
  Builder b(call);
  ValueList arguments = call.arguments().toList(), kept;
  for (Value result : call.results()) {
    Type type = result.type();
    if (!type.is<MemRefType>()) {
      kept.push_back(result);
      continue;
    }
    call.require(type.hasStaticShape(), "gives ", type, ", which cannot be allocated before the call");
    arguments.push_back(shaped::castTo(b, b.create(memref::alloc, {shaped::withoutLayout(type)}), type));
    result.replaceUsesWith(arguments.back());
  }
  for (auto [old, result] : llvm::zip(kept, func::createCall(b, call.target(), arguments).results()))
    old.replaceUsesWith(result);
  call.erase();
}

void convertFunction(func::Func function, const PassOptions &options) {
  size_t inputs = function.type().inputs().size();
  convertSignature(function, options.flag("add-result-attr"));
  for (Block &block : function.body().blocks())
    if (block.back().is(func::return_))
      convertReturn(block.back(), function.body().arguments().dropFront(inputs), options.flag("hoist-static-allocs"));
}

void run(Op root, const PassOptions &options) {
  bool convertsPublic = options.flag("modify-public-functions");
  DenseSet<Op> converted;
  root.walkPreorder([&](Op op) {
    auto function = op.as(func::func);
    if (function && !function.isDeclaration() && (convertsPublic || !function.isPublic()) &&
        llvm::any_of(function.type().results(), [](Type type) { return type.is<MemRefType>(); })) {
      convertFunction(function, options);
      converted.insert(function);
    }
    return function ? Walk::SkipRegions : Walk::Continue;
  });
  if (!converted.empty())
    forEachFunction(root, [&](Op function) {
      function.walk([&](Op op) {
        if (auto call = op.as(func::call); call && converted.contains(call.target()))
          convertCall(call);
      });
    });
}

const PassDef pass({
    .name = "buffer-results-to-out-params",
    .summary = "Turn memref results into arguments that the caller allocates",
    .scope = PassScope::Whole,
    .options = {{"add-result-attr", "Mark the new arguments with bufferize.result", "false"},
                {"hoist-static-allocs", "Write straight into the argument in place of a static allocation", "false"},
                {"modify-public-functions", "Convert public functions too", "false"}},
    .run = run,
});

} // namespace
} // namespace shale::bufferize
