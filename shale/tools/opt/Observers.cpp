// Dumps IR around passes, and times them.
#include "shale/tools/opt/Observers.h"

#include <llvm/Support/Format.h>

#include <chrono>

namespace shale::opt {

void Timings::time(StringRef stage, function_ref<void()> work) {
  auto start = std::chrono::steady_clock::now();
  work();
  auto entry = llvm::find_if(seconds, [&](auto &entry) { return entry.first == stage; });
  (entry == seconds.end() ? seconds.emplace_back(stage, 0) : *entry).second +=
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void Timings::report(llvm::raw_ostream &out) const {
  double total = llvm::sum_of(llvm::make_second_range(seconds));
  out << "Execution time report\n  Wall time (s)      Name\n";
  auto line = [&](StringRef name, double time) {
    out << llvm::format("  %8.4f (%5.1f%%)  ", time, total ? 100 * time / total : 100) << name << '\n';
  };
  for (auto [stage, time] : seconds)
    line(stage, time);
  line("Total", total);
}

/// The name that mlir-opt heads a pass's dumps with, since users' tests look for it.
static std::string titleOf(StringRef pass) {
  static constexpr std::pair<StringRef, StringRef> irregular[] = {
      {"arith-expand", "ArithExpandOpsPass"},
      {"bufferization-lower-deallocations", "LowerDeallocationsPass"},
      {"canonicalize", "Canonicalizer"},
      {"convert-bufferization-to-memref", "ConvertBufferizationToMemRefPass"},
      {"convert-scf-to-cf", "SCFToControlFlowPass"},
      {"convert-vector-to-scf", "ConvertVectorToSCF"},
      {"cse", "CSE"},
      {"eliminate-empty-tensors", "EmptyTensorEliminationPass"},
      {"fold-memref-alias-ops", "FoldMemRefAliasOpsPass"},
      {"inline", "Inliner"},
      {"linalg-fuse-elementwise-ops", "LinalgElementwiseOpFusionPass"},
      {"loop-invariant-code-motion", "LoopInvariantCodeMotion"},
      {"lower-vector-multi-reduction", "LowerVectorMultiReduction"},
      {"memref-expand", "ExpandOpsPass"},
      {"resolve-ranked-shaped-type-result-dims", "ResolveRankedShapeTypeResultDimsPass"},
      {"sccp", "SCCP"},
      {"strip-debuginfo", "StripDebugInfo"},
      {"symbol-dce", "SymbolDCE"},
  };
  for (auto [name, title] : irregular)
    if (name == pass)
      return title.str();
  return llvm::convertToCamelFromSnakeCase(llvm::join(llvm::split(pass, '-'), "_"), true) + "Pass";
}

static void dump(const Options &options, StringRef when, const PassDef &pass, Op op, bool failed = false) {
  PrintOptions print = options.print;
  print.generic |= failed; // What a failed pass leaves need not be valid.

  while (options.printsModule && op.parent())
    op = op.parent();
  llvm::errs() << concat("// -----// IR Dump ", when, " ", titleOf(pass.name), failed ? " Failed" : "", " (", pass.name,
                         ") //----- //\n", toText(op, print), "\n\n");
}

Pipeline::Observer makeObserver(const Options &options, Timings &timings) {
  if (!options.timing && !options.printBefore.any() && !options.printAfter.any() && !options.printsOnlyFailures)
    return {};
  return [&](const PassDef &pass, Op op, function_ref<void()> run) {
    if (options.printBefore.has(pass.name))
      dump(options, "Before", pass, op);
    bool printsAfter = options.printAfter.has(pass.name);
    auto snapshot = [&] { return printsAfter && options.printsOnlyChanges ? toText(op, {.locations = true}) : ""; };
    std::string before = snapshot();
    try {
      timings.time(pass.name, run);
    } catch (const Error &) {
      if (printsAfter || (options.printsOnlyFailures && !options.printAfter.any()))
        dump(options, "After", pass, op, true);
      throw;
    }
    if (printsAfter && !options.printsOnlyFailures && (!options.printsOnlyChanges || snapshot() != before))
      dump(options, "After", pass, op);
  };
}

} // namespace shale::opt
