// --one-shot-bufferize: converts each function after those that it calls.
#include "shale/dialect/func/Attributes.h"
#include "shale/dialect/memref/Ops.h"
#include "shale/ir/Remarks.h"
#include "shale/passes/bufferize/Buffers.h"
#include "shale/passes/bufferize/Expand.h"
#include "shale/rewrite/Pass.h"
#include "shale/rewrite/RegionCleanup.h"

namespace shale::bufferize {
namespace {

void dropHints(func::Func function) {
  if (!function.argumentAttrs())
    return;
  SmallVector<Attr> lists;
  for (DictAttr list : function.argumentAttrs().elements<DictAttr>())
    lists.push_back(list.with(list.context(), "bufferization.writable", {})
                        .with(list.context(), "bufferization.buffer_layout", {}));
  function.setAttribute(function.argumentAttrsField, func::attrLists(function.context(), lists));
}

class Driver {
public:
  explicit Driver(const Options &options) : options(options), program{options} {}

  void run(Op root) {
    std::vector<Op> scopes;
    root.walk([&](Op op) {
      if (op == root || op.has(IsolatedFromAbove))
        scopes.push_back(op);
    });
    Rewriter rewriter(root.context());
    eraseUnreachableBlocks(root, rewriter);
    if (!options.allowsUnknownOps && options.dialects.empty())
      expandOpsWithoutBufferForm(root);
    for (Op scope : scopes)
      convertWithCallees(scope);
    if (options.deallocates)
      for (Op scope : scopes)
        if (auto function = scope.as(func::func))
          deallocate(function, &managed);
  }

private:
  struct Visit {
    Op scope;
    std::vector<func::Func> callees;
  };

  Visit enter(Op scope) {
    Visit visit{scope, {}};
    auto function = scope.as(func::func);
    if (function && options.convertsSignatures)
      beginSignature(function);
    if (options.convertsSignatures)
      scope.walkPreorder([&](Op op) {
        if (auto call = op.as(func::call))
          visit.callees.push_back(call.target());
        return op != scope && op.has(IsolatedFromAbove) ? Walk::SkipRegions : Walk::Continue;
      });
    return visit;
  }

  void convertWithCallees(Op start) {
    if (!isOpen.try_emplace(start, true).second)
      return;
    std::vector<Visit> path{enter(start)};
    while (!path.empty()) {
      if (path.back().callees.empty()) {
        convert(path.back().scope);
        path.pop_back();
        continue;
      }
      func::Func callee = path.back().callees.back();
      path.back().callees.pop_back();
      if (auto [state, isNew] = isOpen.try_emplace(callee, true); isNew)
        path.push_back(enter(callee));
      else if (state->second)
        recursive.insert(callee);
    }
  }

  /// Gives the function a signature and a summary that hold whatever its body does.
  void beginSignature(func::Func function) {
    program.summaries[function] = worstCase(function);
    Layouts layouts = options.boundaries == Layouts::Identity ? Layouts::Identity : Layouts::Dynamic;
    Types inputs(function.type().inputs()), results(function.type().results());
    for (auto [index, type] : llvm::enumerate(inputs)) {
      Attr layout = function.argumentAttr(index, "bufferization.buffer_layout");
      if (type.isTensor())
        type = layout && type.isRanked() ? MemRefType::get(type.shape(), type.element(), layout, {})
                                         : bufferType(type, layouts);
    }
    SmallBitVector &wasTensor = managed.results[function];
    for (Type &type : results) {
      wasTensor.push_back(type.isTensor());
      if (type.isTensor())
        type = bufferType(type, layouts);
    }
    function.setType(FunctionType::get(function.context(), inputs, results));
  }

  void finishSignature(func::Func function) {
    SmallVector<Op> returns;
    for (Block &block : function.body().blocks())
      if (block.back().is(func::return_))
        returns.push_back(block.back());
    Buffers b(function.context(), options, globals, managed);
    Types results(function.type().results());
    for (unsigned index : managed.results[function].set_bits()) {
      for (Op op : returns) {
        b.moveBefore(op);
        b.location = op.location();
        op.setOperand(index, b.as(op.operand(index), results[index]));
      }
      // As in MLIR, the casts that this looks through stay behind, unused.
      auto uncast = [&](Op op) {
        Value value = op.operand(index);
        while (auto cast = value.producer(memref::cast))
          value = cast.source();
        return value;
      };
      if (options.boundaries != Layouts::Inferred || recursive.contains(function) || returns.empty() ||
          llvm::any_of(returns, [&](Op op) { return uncast(op).type() != uncast(returns.front()).type(); }))
        continue;
      for (Op op : returns)
        op.setOperand(index, uncast(op));
      results[index] = returns.front().operand(index).type();
    }
    function.setType(FunctionType::get(function.context(), function.type().inputs(), results));
  }

  void convert(Op scope) {
    isOpen[scope] = false;
    auto function = scope.as(func::func);
    if (!function || !function.isDeclaration())
      rewrite(scope, analyze(scope, program), program, globals, managed);
    if (function && options.convertsSignatures) {
      finishSignature(function);
      dropHints(function);
    }
  }

  const Options &options;
  Program program;
  Globals globals;
  Managed managed;
  /// True while a function waits for those that it calls.
  DenseMap<Op, bool> isOpen;
  DenseSet<Op> recursive;
};

Layouts layoutsNamed(StringRef name) {
  if (name == "identity-layout-map")
    return Layouts::Identity;
  return name == "infer-layout-map" ? Layouts::Inferred : Layouts::Dynamic;
}

void runPass(Op root, const PassOptions &given) {
  Options options{.convertsSignatures = given.flag("bufferize-function-boundaries"),
                  .boundaries = layoutsNamed(given.text("function-boundary-type-conversion")),
                  .unknown = layoutsNamed(given.text("unknown-type-conversion")),
                  .allowsUnknownOps = given.flag("allow-unknown-ops"),
                  .copiesBeforeWrites = given.flag("copy-before-write"),
                  .dialects = given.list("dialect-filter"),
                  .alignment = given.integer("buffer-alignment"),
                  .deallocates = given.flag("deallocate")};
  if (given.flag("explain"))
    options.explain = [&](const Error &why) { printRemark(llvm::errs(), root.context(), why); };
  if (options.convertsSignatures)
    root.require(root.has(SymbolTable), "is not a module, so bufferize-function-boundaries cannot run on it");
  run(root, options);
}

const PassDef pass({
    .name = "one-shot-bufferize",
    .summary = "Replace tensors by memrefs, in place where that is safe",
    .scope = PassScope::Whole,
    .options = {{"bufferize-function-boundaries", "Convert signatures, calls and returns too", "false"},
                {"function-boundary-type-conversion",
                 "The layouts in signatures",
                 "infer-layout-map",
                 {"infer-layout-map", "identity-layout-map", "fully-dynamic-layout-map"}},
                {"unknown-type-conversion",
                 "The layouts of tensors from ops that are left alone",
                 "fully-dynamic-layout-map",
                 {"identity-layout-map", "fully-dynamic-layout-map"}},
                {"allow-unknown-ops", "Leave ops that have no form on buffers alone", "false"},
                {"allow-return-allocs-from-loops", "Accepted; loops may always yield new buffers", "false"},
                {"analysis-heuristic", "Accepted; the analysis always runs in program order", ""},
                {"copy-before-write", "Never write in place", "false"},
                {"dialect-filter", "Convert only these dialects' ops", ""},
                {"buffer-alignment", "The alignment of new buffers, in bytes", "64"},
                {"deallocate", "Also free the buffers that stand for tensors", "false"},
                {"explain", "Say why each copy is made", "false"}},
    .run = runPass,
});

} // namespace

void run(Op root, const Options &options) { Driver(options).run(root); }

} // namespace shale::bufferize
