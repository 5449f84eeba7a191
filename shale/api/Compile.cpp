// The stages of native compilation, in order.
#include "shale/api/Compile.h"

#include "shale/dialect/llvm/Lowering.h"
#include "shale/ir/Verifier.h"
#include "shale/kernels/Kernels.h"
#include "shale/passes/lower/LowerToLLVM.h"
#include "shale/runtime/Builtins.h"

namespace shale {
namespace {

SmallVector<func::Func> publicFunctions(Op module) {
  SmallVector<func::Func> functions;
  for (Op op : module.entryBlock().ops())
    if (auto function = op.as(func::func); function && function.isPublic() && !function.isDeclaration())
      functions.push_back(function);
  return functions;
}

/// Whether arrays can stand for values of this type.
bool canPass(Type type) {
  Type element = type.element(), lowered = llvmir::loweredType(element);
  // An array keeps the parts of a complex number side by side, where compiled code pads an odd width.
  bool isPadded = element.isComplex() && lowered && llvmir::bytesOf(lowered) != int64_t(storageBytes(element));
  return element.isScalar() && !isPadded && !(type.isMemRef() && !llvmir::loweredType(type));
}

/// A tensor argument is the caller's, and is never written.
void markEntry(func::Func function, bool distinctArguments) {
  Context &context = function.context();
  for (Type type : function.type().children<Type>())
    if (!canPass(type))
      fail(function.location(), "@", function.name().text(),
           " cannot be called from outside, since no array can stand for ", type);
  SmallVector<Attr> attrs;
  for (auto [index, type] : llvm::enumerate(function.type().inputs())) {
    DictAttr given =
        function.argumentAttrs() ? function.argumentAttrs()[index].cast<DictAttr>() : DictAttr::get(context, {});
    attrs.push_back(
        type.isTensor() ? given.with(context, "bufferization.writable", IntegerAttr::getBool(context, false)) : given);
  }
  if (!attrs.empty())
    function.setAttribute(function.argumentAttrsField, ArrayAttr::get(context, attrs));
  function.setAttr(llvmir::entryAttr, IntegerAttr::getBool(context, distinctArguments));
}

/// The runtime's functions on memrefs exist only with MLIR's C interface.
void bindBuiltin(func::Func function) {
  const ShaleFunction *builtin = function.isDeclaration() ? findBuiltin(function.name().text()) : nullptr;
  if (!builtin || function.name().text() == builtin->name)
    return builtin ? function.setAttr(llvmir::cInterfaceAttr, {}) : void();
  function.setAttr(llvmir::cInterfaceAttr, UnitAttr::get(function.context()));
}

/// A func.func that calls a function that is already lowered.
func::Func wrap(llvmir::Func lowered) {
  Builder b(lowered);
  FunctionType type = functionType(lowered);
  func::Func wrapper = func::define(b, freshSymbolName(lowered.parent(), lowered.name().text()).text(), type);
  b.moveToEnd(wrapper.entryBlock());
  Op call = b.create(llvmir::call, {SymbolRefAttr::get(lowered.name()), wrapper.body().arguments(), type.results()});
  b.create(func::return_, {call.results()});
  return wrapper;
}

/// The ops that a function would have with all calls inlined, but at most `limit`, which recursion counts as.
uint64_t inlinedSize(func::Func function, DenseMap<Op, uint64_t> &sizes, uint64_t limit, unsigned depth = 0) {
  constexpr unsigned deepest = 64;
  if (!sizes.try_emplace(function, limit).second || depth > deepest)
    return sizes[function];
  uint64_t size = 0;
  function.walk(
      [&](Op op) { size += op.is(func::call) ? inlinedSize(op.as(func::call).target(), sizes, limit, depth + 1) : 1; });
  return sizes[function] = std::min(size, limit);
}

/// Kernels fuse only within a function, so calls that give tensors are worth inlining unless the code explodes.
bool isWorthInlining(Op module, ArrayRef<func::Func> entries) {
  constexpr uint64_t limit = 50000;
  DenseMap<Op, uint64_t> sizes;
  bool callsForTensors = !module.walkPreorder([](Op op) {
    return op.is(func::call) && op.numResults() > 0 && op.result().type().isTensor() ? Walk::Stop : Walk::Continue;
  });
  return callsForTensors &&
         llvm::all_of(entries, [&](func::Func entry) { return inlinedSize(entry, sizes, limit) < limit; });
}

void keepOnly(Op module, ArrayRef<func::Func> entries) {
  Context &context = module.context();
  for (Op op : module.entryBlock().ops())
    if (op.has(Symbol) && symbolName(op))
      op.setAttr("sym_visibility",
                 llvm::is_contained(entries, op) ? StringAttr() : StringAttr::get(context, "private"));
  runPasses(module, "symbol-dce");
  module.walkPreorder([&](Op op) {
    if (op.has(Unregistered))
      op.fail("cannot run on a CPU: it is from a dialect that Shale does not know");
    if (auto function = op.as(func::func))
      bindBuiltin(function);
    return Walk::Continue;
  });
}

} // namespace

func::Func findEntry(Op module, StringRef name) {
  if (auto lowered = findSymbol(module, name.empty() ? "main" : name).as(llvmir::func))
    return wrap(lowered);
  auto function = findSymbol(module, name.empty() ? "main" : name).as(func::func);
  if (function && function.isDeclaration())
    fail(function.location(), "@", function.name().text(), " cannot be run, since it has no body");
  SmallVector<func::Func> candidates = publicFunctions(module);
  if (function || (name.empty() && candidates.size() == 1))
    return function ? function : candidates[0];
  auto names = llvm::map_to_vector(candidates, [](func::Func candidate) { return candidate.name().text(); });
  constexpr size_t mostListed = 12;
  std::string list = concat("the public functions are ", ArrayRef(names).take_front(mostListed),
                            names.size() > mostListed ? ", ..." : "");
  if (!name.empty())
    fail({}, "there is no function '", name, "'", names.empty() ? "" : "; " + list);
  fail({}, names.empty() ? "there is no public function to run"
                         : "there is no function 'main', so name the one to run; " + list);
}

SmallVector<func::Func> entryFunctions(Op module, const CompileOptions &options) {
  SmallVector<func::Func> functions = options.entries.empty() ? publicFunctions(module) : SmallVector<func::Func>();
  for (const std::string &name : options.entries)
    if (func::Func function = findEntry(module, name); !llvm::is_contained(functions, function))
      functions.push_back(function);
  return functions;
}

std::vector<EntryPoint> lowerForMachine(Op module, const CompileOptions &options, const backend::Machine &machine) {
  auto stage = [&](StringRef name, function_ref<void()> run) {
    run();
#ifndef NDEBUG
    verify(module);
#endif
    if (options.observer)
      options.observer(name, module);
  };
  dropLayoutsWithoutStrides(module);
  SmallVector<func::Func> functions = entryFunctions(module, options);
  std::vector<EntryPoint> entries;
  for (func::Func function : functions) {
    markEntry(function, options.distinctArguments);
    entries.push_back({function.name().text().str(), function.location(), function.type()});
  }

  plan::Options planning{options.tilesFor.value_or(plan::Target::describe(machine.architecture(), machine.features)),
                         options.strictFp, options.explanation, options.profiled, options.draws};
  planning.target.cores = options.threads ? options.threads : availableCores();
  stage("select", [&] {
    keepOnly(module, functions);
    runPasses(module, "lower-exported-ops");
    if (isWorthInlining(module, functions))
      runPasses(module, "inline{default-pipeline=}");
  });
  // Checks come first, since simplifying may assume that nothing is undefined.
  if (options.checked)
    stage("check", [&] { runPasses(module, "insert-runtime-checks"); });
  stage("simplify", [&] { runPasses(module, "convert-elementwise-to-linalg,linalg-decompose,canonicalize,cse"); });
  stage("plan", [&] { kernels::planKernels(module, planning); });
  stage("bufferize", [&] {
    lowerTensors(module, options.explanation && !options.draws);
    kernels::lowerLaunches(module);
  });
  for (EntryPoint &entry : entries)
    entry.bufferType = functionType(findSymbol(module, entry.name));
  stage("lower", [&] {
    runPasses(module, "symbol-dce");
    lowerBuffers(module, true, options.strictFp);
  });
  return entries;
}

} // namespace shale
