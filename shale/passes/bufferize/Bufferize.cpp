// --one-shot-bufferize: converts each function after those that it calls.
#include "shale/dialect/memref/Ops.h"
#include "shale/passes/Retype.h"
#include "shale/passes/bufferize/Buffers.h"
#include "shale/passes/bufferize/Expand.h"
#include "shale/rewrite/Pass.h"
#include "shale/rewrite/RegionCleanup.h"

#include <llvm/ADT/MapVector.h>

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
    findScopes(root);
    std::vector<Op> functions;
    for (auto &[op, scope] : scopes)
      op.is(func::func) && op.parent() == root ? functions.push_back(op) : prepare(op);
    forEachInParallel(root, functions, [&](Op function) { prepare(function); });
    if (options.convertsSignatures)
      beginSignatures(root);
    if (!options.deallocates && !options.explain)
      forEachInParallel(root, functions, [&](Op function) {
        if (scopeOf(function).standsAlone)
          convert(function);
      });
    for (auto &[op, scope] : scopes)
      convertWithCallees(op);
    for (auto &[op, scope] : scopes)
      if (auto function = op.as(func::func); function && options.deallocates)
        deallocate(function, &managed);
  }

private:
  /// An isolated op, which is converted by itself.
  struct Scope {
    enum class State : uint8_t { Waiting, ConvertingCallees, Done };
    State state = State::Waiting;
    /// It is recursive or its address is taken, so its results' types cannot wait for its body.
    bool hasFixedSignature = false;
    /// It needs no other function and adds no global.
    bool standsAlone = true;
    std::vector<func::Func> callees;
    /// Its func.constant and func.call_indirect ops.
    std::vector<Op> indirections;
  };

  Scope &scopeOf(Op op) { return scopes.find(op)->second; }

  void findScopes(Op root) {
    root.walkPreorder([&](Op op) {
      if (op == root || op.has(IsolatedFromAbove))
        scopes.insert({op, {}});
      return op.is(func::func) ? Walk::SkipRegions : Walk::Continue;
    });
  }

  void prepare(Op root) {
    Scope &scope = scopeOf(root);
    bool hasBranches = false;
    std::vector<Op> onTensors;
    root.walkPreorder([&](Op op) {
      if (op != root && op.has(IsolatedFromAbove))
        return Walk::SkipRegions;
      if (auto call = op.as(func::call); call && options.convertsSignatures)
        scope.callees.push_back(call.target());
      if (op.is(func::constant, func::callIndirect))
        scope.indirections.push_back(op);
      hasBranches |=
          llvm::any_of(op.regions(), [](Region *region) { return !region->empty() && !region->hasOneBlock(); });
      scope.standsAlone &= !op.is(func::call) && !(op.has(ConstantLike) && isTensor(op.result()));
      if (hasTensors(op))
        onTensors.push_back(op);
      return Walk::Continue;
    });
    if (!options.allowsUnknownOps && options.dialects.empty())
      for (Op op : onTensors)
        if (!op.isErased())
          expandIfFormless(op);
    Rewriter rewriter(root.context());
    if (hasBranches)
      eraseUnreachableBlocks(root, rewriter);
  }

  void convertWithCallees(Op start) {
    std::vector<Op> path{start};
    while (!path.empty()) {
      Scope &scope = scopeOf(path.back());
      if (scope.state == Scope::State::Done || scope.callees.empty()) {
        if (scope.state != Scope::State::Done)
          convert(path.back());
        path.pop_back();
        continue;
      }
      scope.state = Scope::State::ConvertingCallees;
      Op callee = scope.callees.back();
      scope.callees.pop_back();
      if (scopeOf(callee).state == Scope::State::ConvertingCallees)
        scopeOf(callee).hasFixedSignature = true;
      else
        path.push_back(callee);
    }
  }

  Layouts signatureLayouts() const {
    return options.boundaries == Layouts::Identity ? Layouts::Identity : Layouts::Dynamic;
  }

  /// What a function that is a value takes and gives in place of tensors.
  Type withBuffers(Type type) const {
    auto function = type.as<FunctionType>();
    auto convertAll = [&](ArrayRef<Type> types) {
      return Types(
          llvm::map_range(types, [&](Type t) { return t.isTensor() ? bufferType(t, signatureLayouts()) : t; }));
    };
    return function ? FunctionType::get(type.context(), convertAll(function.inputs()), convertAll(function.results()))
                    : type;
  }

  void beginSignatures(Op root) {
    bool hasFunctionValues = false;
    for (auto &[op, scope] : scopes)
      for (Op indirect : scope.indirections) {
        hasFunctionValues = true;
        if (auto address = indirect.as(func::constant))
          scopeOf(resolveSymbol(address, address.value())).hasFixedSignature = true;
        else
          program.summaries[indirect] = worstCase(indirect.operands().types(), indirect.results().types());
      }
    if (hasFunctionValues)
      retype(root, [&](Type type) { return withBuffers(type); });
    for (auto &[op, scope] : scopes)
      if (auto function = op.as(func::func))
        locatingErrors(op.location(), [&] { beginSignature(function); });
  }

  /// Gives the function a signature and a summary that hold whatever its body does.
  void beginSignature(func::Func function) {
    program.summaries[function] = worstCase(function.type().inputs(), function.type().results(), function);
    // By MLIR's convention, a caller owns what it gets back. Native code does not count on that.
    for (Summary::Result &result : program.summaries[function].results)
      result.isWritable = function.isDeclaration() && !options.deallocates;
    Layouts layouts = signatureLayouts();
    Types inputs(function.type().inputs()), results(function.type().results());
    for (auto [index, type] : llvm::enumerate(inputs)) {
      Attr layout = function.argumentAttr(index, "bufferization.buffer_layout");
      if (type.isTensor())
        type = layout && type.isRanked() && !scopeOf(function).hasFixedSignature
                   ? MemRefType::get(type.shape(), type.element(), layout, {})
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
    for (unsigned index : managed.results.find(function)->second.set_bits()) {
      if (Attr space = returns.empty() ? Attr() : memorySpaceOf(returns.front().operand(index).type()))
        if (!scopeOf(function).hasFixedSignature)
          results[index] = bufferType(results[index], signatureLayouts(), space);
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
      if (options.boundaries != Layouts::Inferred || scopeOf(function).hasFixedSignature || returns.empty() ||
          llvm::any_of(returns, [&](Op op) { return uncast(op).type() != uncast(returns.front()).type(); }))
        continue;
      for (Op op : returns)
        op.setOperand(index, uncast(op));
      results[index] = returns.front().operand(index).type();
    }
    function.setType(FunctionType::get(function.context(), function.type().inputs(), results));
  }

  void convert(Op scope) {
    scopeOf(scope).state = Scope::State::Done;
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
  llvm::MapVector<Op, Scope> scopes;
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
                  .copyingFunctions = given.list("no-analysis-func-filter"),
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
                {"check-parallel-regions", "Accepted; parallel regions are always checked", "true"},
                {"copy-before-write", "Never write in place", "false"},
                {"no-analysis-func-filter", "The same in only these functions", ""},
                {"dialect-filter", "Convert only these dialects' ops", ""},
                {"buffer-alignment", "The alignment of new buffers, in bytes", "64"},
                {"deallocate", "Also free the buffers that stand for tensors", "false"},
                {"explain", "Say why each copy is made", "false"}},
    .run = runPass,
});

} // namespace

void run(Op root, const Options &options) { Driver(options).run(root); }

} // namespace shale::bufferize
