// The passes that lower to the llvm dialect: a dialect at a time, or everything in the right order.
#include "shale/passes/lower/LowerToLLVM.h"

#include "shale/dialect/builtin/Ops.h"
#include "shale/dialect/check/Ops.h"
#include "shale/dialect/func/Ops.h"
#include "shale/dialect/llvm/Lowering.h"
#include "shale/dialect/math/Ops.h"
#include "shale/dialect/vector/Ops.h"

#include <llvm/ADT/StringSet.h>

namespace shale {
namespace {

/// What a module holds, so that a stage with nothing to do is skipped.
struct Census {
  explicit Census(Op module) {
    OpTable<char> seen;
    module.walk([&](Op op) {
      if (!std::exchange(seen[op.def()], true))
        dialects.insert(op.def().dialect());
      auto isTensor = [](Type type) { return type.isTensor(); };
      hasTensors |= llvm::any_of(op.results(), [&](Value result) { return isTensor(result.type()); }) ||
                    (op.has(FunctionLike) && llvm::any_of(functionType(op).children<Type>(), isTensor));
    });
  }
  llvm::StringSet<> dialects;
  bool hasTensors = false;
};

/// Rewrites the ops that have no direct counterpart in LLVM. No dialects means all.
void expand(Op root, ArrayRef<StringRef> dialects = {}) {
  auto isWanted = [&](StringRef dialect) { return dialects.empty() || llvm::is_contained(dialects, dialect); };
  PatternSet patterns;
  if (isWanted("vector"))
    addVectorExpansions(patterns);
  if (isWanted("complex"))
    addComplexExpansions(patterns);
  if (isWanted("arith") || isWanted("index") || isWanted("math")) {
    addScalarExpansions(patterns);
    addFloatEmulation(patterns);
  }
  applyOnce(root, patterns);
}

void convert(Op root, ArrayRef<StringRef> dialects) {
  expand(root, dialects);
  llvmir::lower(root, {.only = dialects});
}

void requireLowered(Op module) {
  Op firstCast;
  module.walkPreorder([&](Op op) {
    if (op.is(builtin::unrealizedCast))
      firstCast = firstCast ? firstCast : op;
    else if (op.def().dialect() != "llvm" && !op.is(builtin::module, check::check)) {
      Types types = op.has(FunctionLike) ? Types(functionType(op).children<Type>()) : op.operands().types();
      types.append(op.results().types());
      auto *culprit = llvm::find_if(types, [](Type type) { return !llvmir::loweredType(type); });
      op.fail("cannot run on a CPU", culprit == types.end() ? "" : concat(", which has no values of type ", *culprit));
    }
    return Walk::Continue;
  });
  if (firstCast)
    firstCast.fail("cannot run on a CPU: nothing says how to convert (", firstCast.operands().types(), ") to (",
                   firstCast.results().types(), ")");
}

/// Options that scripts pass to MLIR's passes, and that change nothing about what a program computes.
std::vector<PassOption> tolerated(StringRef dialect) {
  std::vector<PassOption> options = {{"index-bitwidth", "The width of index, which is always 64", "0", {"0", "64"}}};
  const std::pair<StringRef, StringRef> hints[] = {{"vector", "reassociate-fp-reductions"},
                                                   {"vector", "force-32bit-vector-indices"},
                                                   {"vector", "use-vector-alignment"},
                                                   {"memref", "use-aligned-alloc"},
                                                   {"math", "approximate-log1p"}};
  for (auto [owner, name] : hints)
    if (owner == dialect)
      options.push_back({name, "Accepted, and changes nothing", "false"});
  if (dialect == "vector")
    for (StringRef name : {"vector-contract-lowering", "vector-transpose-lowering"})
      options.push_back({name, "Accepted, and changes nothing", ""});
  return options;
}

template <size_t length> struct Name {
  constexpr Name(const char (&name)[length]) { std::copy_n(name, length, text); }
  char text[length];
};

template <Name dialect> PassSpec conversion(StringRef name, StringRef summary) {
  return {name, summary, PassScope::Whole, tolerated(dialect.text),
          [](Op root, const PassOptions &) { convert(root, StringRef(dialect.text)); }};
}

/// Vectors are unrolled, and formats narrower than f32 go through it.
bool callLibm(Op op, Rewriter &rewriter) {
  Type type = op.result().type(), element = type.element();
  Op table = op.enclosing(SymbolTable);
  if (type.isTensor() || !table || (type.isVector() && type.cast<VectorType>().isScalable()))
    return false;
  Type wide = element.width() < 32 ? op.context().f32 : element;
  std::string name = llvmir::libmName(op.opName(), wide);
  auto signature = FunctionType::get(op.context(), Types(op.numOperands(), wide), wide);
  Op callee = findSymbol(table, name);
  if (!callee) {
    Builder top = rewriter.atStart(table.entryBlock());
    callee = func::declare(top, name, signature);
    callee.setAttr("llvm.readnone", UnitAttr::get(op.context()));
  }
  if (!callee.is(func::func) || functionType(callee) != signature || !callee.region().empty())
    return false;
  SmallVector<ValueList, 2> lanes;
  for (Value operand : op.operands())
    lanes.push_back(type.isVector() ? rewriter.create(vector::toElements, {operand}).results().toList()
                                    : ValueList{operand});
  ValueList results;
  for (size_t lane : llvm::seq(lanes[0].size())) {
    auto arguments = llvm::map_to_vector(lanes, [&](Values all) { return arith::convert(rewriter, all[lane], wide); });
    results.push_back(arith::convert(rewriter, func::createCall(rewriter, func::Func(callee), arguments), element));
  }
  return type.isVector() ? rewriter.replace(op, vector::fromElements, {results, type}) : rewriter.replace(op, results);
}

const PassDef arithPass(conversion<"arith">("convert-arith-to-llvm", "Lower arith to the llvm dialect")),
    cfPass(conversion<"cf">("convert-cf-to-llvm", "Lower cf to the llvm dialect")),
    funcPass(conversion<"func">("convert-func-to-llvm", "Lower func to the llvm dialect")),
    indexPass(conversion<"index">("convert-index-to-llvm", "Lower index to the llvm dialect")),
    mathPass(conversion<"math">("convert-math-to-llvm", "Lower math to the llvm dialect")),
    complexPass(conversion<"complex">("convert-complex-to-llvm", "Lower complex to arith, math and the llvm dialect")),
    ubPass(conversion<"ub">("convert-ub-to-llvm", "Lower ub to the llvm dialect")),
    memrefPass(conversion<"memref">("finalize-memref-to-llvm", "Lower memref to the llvm dialect")),
    vectorPass(conversion<"vector">("convert-vector-to-llvm", "Lower vector to the llvm dialect"));

const PassDef allPass({
    .name = "convert-to-llvm",
    .summary = "Lower every op that needs no other lowering first to the llvm dialect",
    .scope = PassScope::Whole,
    .options = {{"filter-dialects", "Lower only these dialects", ""}},
    .run = [](Op root, const PassOptions &options) { convert(root, options.list("filter-dialects")); },
});

const PassDef libmPass({
    .name = "convert-math-to-libm",
    .summary = "Turn transcendental functions into calls of the C library",
    .scope = PassScope::Whole,
    .run =
        [](Op root, const PassOptions &) {
          PatternSet patterns;
          for (const OpDef *def : llvmir::libmOps())
            patterns.addErased(*def, callLibm);
          applyOnce(root, patterns);
        },
});

const PassDef wrappersPass({
    .name = "llvm-request-c-wrappers",
    .summary = "Ask for a _mlir_ciface_ wrapper of each function",
    .scope = PassScope::Whole,
    .run =
        [](Op root, const PassOptions &) {
          root.walk([](Op op) {
            if (op.is(func::func))
              op.setAttr(llvmir::cInterfaceAttr, UnitAttr::get(op.context()));
          });
        },
});

const PassDef reconcilePass({
    .name = "reconcile-unrealized-casts",
    .summary = "Remove unrealized casts that are unused or undo one another",
    .run = [](Op root, const PassOptions &) { llvmir::reconcileCasts(root); },
});

const PassDef everythingPass({
    .name = "lower-to-llvm",
    .summary = "Lower any mix of the dialects to the llvm dialect",
    .scope = PassScope::Whole,
    .run =
        [](Op root, const PassOptions &) {
          lowerTensors(root);
          lowerBuffers(root, false);
        },
});

} // namespace

void lowerTensors(Op module, bool explains) {
  if (Census(module).hasTensors)
    runPasses(module,
              concat("convert-elementwise-to-linalg,linalg-decompose,one-shot-bufferize{bufferize-function-boundaries "
                     "function-boundary-type-conversion=identity-layout-map deallocate",
                     explains ? " explain" : "", "},cse,canonicalize"));
}

void lowerBuffers(Op module, bool usesRuntime, bool strictFp) {
  const std::pair<StringRef, StringRef> stages[] = {
      {"bufferization", "convert-bufferization-to-memref"},
      {"linalg", "linalg-decompose,convert-linalg-to-loops"},
      {"affine", "lower-affine"},
      {"vector", "lower-vector-mask,lower-vector-multi-reduction,convert-vector-to-scf"},
      {"affine", "lower-affine"}};
  for (auto [dialect, passes] : stages)
    if (Census(module).dialects.contains(dialect))
      runPasses(module, passes);
  if (usesRuntime)
    outlineParallelLoops(module, strictFp);
  expand(module);
  // These hold one block, which branches would split.
  llvmir::lower(module, {{"memref.alloca_scope"}, usesRuntime});
  runPasses(module, "convert-scf-to-cf");
  llvmir::lower(module, {{}, usesRuntime});
  requireLowered(module);
}

} // namespace shale
