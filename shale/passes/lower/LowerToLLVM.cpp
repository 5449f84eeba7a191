// The passes that lower to the llvm dialect: a dialect at a time, or everything in the right order.
#include "shale/passes/lower/LowerToLLVM.h"

#include "shale/dialect/builtin/Ops.h"
#include "shale/dialect/check/Ops.h"
#include "shale/dialect/complex/Ops.h"
#include "shale/dialect/func/Ops.h"
#include "shale/dialect/index/Ops.h"
#include "shale/dialect/llvm/Lowering.h"
#include "shale/dialect/math/Ops.h"
#include "shale/dialect/memref/Ops.h"
#include "shale/dialect/vector/Ops.h"
#include "shale/passes/Retype.h"
#include "shale/passes/lower/LargeVectors.h"

#include <llvm/ADT/StringSet.h>

namespace shale {
namespace {

bool hasNoStrides(Type type) {
  return type.is<MemRefType>() && type.cast<MemRefType>().layout() && !type.cast<MemRefType>().strided();
}

/// What a module holds, so that a stage with nothing to do is skipped.
struct Census {
  explicit Census(Op module) {
    OpTable<char> seen;
    module.walk([&](Op op) {
      if (!std::exchange(seen[op.def()], true))
        dialects.insert(op.def().dialect());
      hasAllocaScopes |= op.is(memref::allocaScope);
      for (Value result : op.results())
        count(result.type());
      for (Region *region : op.regions())
        for (Block &block : region->blocks())
          for (Value argument : block.arguments())
            count(argument.type());
      if (op.has(FunctionLike))
        count(functionType(op));
      else if (auto global = op.as(memref::global))
        count(global.type());
    });
  }

  void count(Type type) {
    if ((!type.isShaped() && !type.is<FunctionType>()) || !types.insert(type).second)
      return;
    hasTensors |= type.isTensor();
    hasLayoutsWithoutStrides |= hasNoStrides(type);
    for (Type part : type.isShaped() ? Types{type.element()} : Types(type.children<Type>()))
      count(part);
  }

  llvm::StringSet<> dialects;
  llvm::SmallDenseSet<Type, 16> types;
  bool hasTensors = false, hasLayoutsWithoutStrides = false, hasAllocaScopes = false;
};

/// Also rewrites the ops that have no direct counterpart in LLVM.
void convert(Op root, llvmir::LoweringOptions options) {
  static const PatternSet expansions = [] {
    PatternSet patterns;
    for (auto add : {addVectorExpansions, addComplexExpansions, addScalarExpansions, addFloatEmulation})
      add(patterns);
    return patterns;
  }();
  options.expansions = &expansions;
  llvmir::lower(root, options);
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

constexpr StringRef barePointers = "use-bare-ptr-memref-call-conv", genericAllocator = "use-generic-functions";

/// A pass that lowers one dialect. Scripts give MLIR's passes `hints` that change nothing about what is computed.
PassSpec conversion(StringRef name, StringRef summary, void (*run)(Op, const PassOptions &),
                    std::vector<PassOption> options = {}, ArrayRef<StringRef> hints = {}) {
  options.push_back({"index-bitwidth", "The width of index, which is always 64", "0", {"0", "64"}});
  for (StringRef hint : hints)
    options.push_back({hint, "Accepted, and changes nothing", ""});
  return {name, summary, PassScope::Whole, std::move(options), run};
}

/// Lowers the dialect of `member`.
template <const auto &member> void convertDialect(Op root, const PassOptions &) {
  convert(root, {.only = {member.dialect()}});
}

void convertFunctions(Op root, const PassOptions &options) {
  convert(root, {.only = {"func"}, .usesBarePointers = options.flag(barePointers)});
}

void convertMemRefs(Op root, const PassOptions &options) {
  convert(root, {.only = {"memref"}, .usesGenericAllocator = options.flag(genericAllocator)});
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

const PassDef conversions[] = {
    PassDef(conversion("convert-arith-to-llvm", "Lower arith to the llvm dialect", convertDialect<arith::constant>)),
    PassDef(conversion("convert-cf-to-llvm", "Lower cf to the llvm dialect", convertDialect<cf::br>)),
    PassDef(conversion("convert-index-to-llvm", "Lower index to the llvm dialect", convertDialect<indexes::constant>)),
    PassDef(conversion("convert-ub-to-llvm", "Lower ub to the llvm dialect", convertDialect<ub::poison>)),
    PassDef(conversion("convert-func-to-llvm", "Lower func to the llvm dialect", convertFunctions,
                       {{barePointers, "Pass each memref as a pointer to its elements", "false"}})),
    PassDef(conversion("convert-math-to-llvm", "Lower math to the llvm dialect", convertDialect<math::exp>, {},
                       {"approximate-log1p"})),
    PassDef(conversion("convert-complex-to-llvm", "Lower complex to the llvm dialect", convertDialect<complex::create>,
                       {}, {"complex-range"})),
    PassDef(conversion("finalize-memref-to-llvm", "Lower memref to the llvm dialect", convertMemRefs,
                       {{genericAllocator, "Call _mlir_memref_to_llvm_alloc and its kin in place of libc", "false"}},
                       {"use-aligned-alloc"})),
    PassDef(conversion("convert-vector-to-llvm", "Lower vector to the llvm dialect", convertDialect<vector::extract>,
                       {},
                       {"reassociate-fp-reductions", "force-32bit-vector-indices", "use-vector-alignment",
                        "vector-contract-lowering", "vector-transpose-lowering", "enable-amx", "enable-x86vector",
                        "enable-arm-neon", "enable-arm-sve", "enable-arm-i8mm", "enable-arm-bf16"}))};

const PassDef allPass({
    .name = "convert-to-llvm",
    .summary = "Lower every op that needs no other lowering first to the llvm dialect",
    .scope = PassScope::Whole,
    .options = {{"filter-dialects", "Lower only these dialects", ""},
                {"dynamic", "Accepted, and changes nothing", "false"},
                {"allow-pattern-rollback", "Accepted, and changes nothing", "true"}},
    .run = [](Op root,
              const PassOptions &options) { convert(root, {.only = ArrayRef(options.list("filter-dialects")).vec()}); },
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
          dropLayoutsWithoutStrides(root);
          lowerTensors(root);
          lowerBuffers(root, false);
        },
});

} // namespace

void dropLayoutsWithoutStrides(Op module) {
  if (!Census(module).hasLayoutsWithoutStrides)
    return;
  module.walk([](Op op) {
    if (auto alloc = op.as<memref::Alloc>(); alloc && hasNoStrides(alloc.result().type()))
      alloc.setOperands(alloc.symbolsField, {});
  });
  retype(module, [](Type type) { return hasNoStrides(type) ? shaped::withoutLayout(type) : type; });
}

void lowerTensors(Op module, bool explains) {
  Census census(module);
  bool hasLargeVectors = (census.dialects.contains("vector") || llvm::any_of(census.types, isLargeVector)) &&
                         convertLargeVectorsToTensors(module);
  if (census.hasTensors || hasLargeVectors)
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
  Census census(module);
  for (auto [dialect, passes] : stages)
    if (census.dialects.contains(dialect)) {
      runPasses(module, passes);
      census = Census(module);
    }
  if (usesRuntime)
    outlineParallelLoops(module, strictFp);
  // These hold one block, which branches would split.
  if (census.hasAllocaScopes)
    llvmir::lower(module, {{"memref.alloca_scope"}, usesRuntime});
  runPasses(module, "convert-scf-to-cf{guard-counters}");
  convert(module, {{}, usesRuntime});
  requireLowered(module);
}

} // namespace shale
