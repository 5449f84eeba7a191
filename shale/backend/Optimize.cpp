// Runs LLVM's optimiser and code generator.
#include "shale/backend/Translate.h"
#include "shale/dialect/llvm/Lowering.h"

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ProfDataUtils.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Target/TargetMachine.h>

namespace shale::backend {
namespace {

/// The whole optimiser takes far more than linear time on functions beyond this many instructions.
constexpr unsigned largestOptimized = 50000;

constexpr StringRef cleanUp =
    "sroa,early-cse,simplifycfg,loop-mssa(loop-rotate,licm),instsimplify,early-cse,simplifycfg";

/// LLVM takes every loop to run 32 times, and so may spill a register tile's sums for the sake of the loops around it.
void weighLoops(llvm::LoopInfo &loops) {
  constexpr uint32_t manyTrips = 1000, fewTrips = 3;
  for (llvm::Loop *loop : loops.getLoopsInPreorder()) {
    if (!loop->isRotatedForm())
      continue;
    llvm::Instruction *branch = loop->getLoopLatch()->getTerminator();
    SmallVector<uint32_t, 2> weights;
    for (llvm::BasicBlock *next : llvm::successors(branch))
      weights.push_back(next != loop->getHeader() ? 1 : loop->isInnermost() ? manyTrips : fewTrips);
    llvm::setBranchWeights(*branch, weights, /*IsExpected=*/false);
  }
}

} // namespace

void optimize(llvm::Module &module, llvm::TargetMachine &machine) {
  std::string problems;
  if (llvm::raw_string_ostream out(problems); llvm::verifyModule(module, &out))
    fail({}, "LLVM cannot take the lowered program: ", problems);

  llvm::LoopAnalysisManager loopAnalyses;
  llvm::FunctionAnalysisManager functionAnalyses;
  llvm::CGSCCAnalysisManager callAnalyses;
  llvm::ModuleAnalysisManager moduleAnalyses;
  llvm::PipelineTuningOptions tuning;
  tuning.SLPVectorization = true;
  llvm::PassInstrumentationCallbacks callbacks;
  llvm::PassBuilder builder(&machine, tuning, {}, &callbacks);
  builder.registerModuleAnalyses(moduleAnalyses);
  builder.registerCGSCCAnalyses(callAnalyses);
  builder.registerFunctionAnalyses(functionAnalyses);
  builder.registerLoopAnalyses(loopAnalyses);
  builder.crossRegisterProxies(loopAnalyses, functionAnalyses, callAnalyses, moduleAnalyses);

  llvm::FunctionPassManager light;
  llvm::cantFail(builder.parsePassPipeline(light, cleanUp));
  DenseSet<const llvm::Function *> finished;
  bool needsMore = false;
  for (llvm::Function &function : module) {
    if (function.isDeclaration())
      continue;
    if (function.hasFnAttribute(llvmir::kernelAttr) || function.getInstructionCount() > largestOptimized) {
      light.run(function, functionAnalyses);
      if (function.hasFnAttribute(llvmir::kernelAttr))
        weighLoops(functionAnalyses.getResult<llvm::LoopAnalysis>(function));
      function.addFnAttr(llvm::Attribute::NoInline);
      finished.insert(&function);
    } else {
      needsMore = true;
    }
  }
  if (!needsMore)
    return;
  callbacks.registerShouldRunOptionalPassCallback([&](StringRef, llvm::Any unit) {
    // A loop pass must not run either, since the passes that prepare a function for it do not.
    if (const auto *loop = llvm::any_cast<const llvm::Loop *>(&unit))
      return !finished.contains((*loop)->getHeader()->getParent());
    const auto *function = llvm::any_cast<const llvm::Function *>(&unit);
    return !function || !finished.contains(*function);
  });
  builder.buildPerModuleDefaultPipeline(llvm::OptimizationLevel::O3).run(module, moduleAnalyses);
}

std::string emit(llvm::Module &module, llvm::TargetMachine &machine, bool asAssembly) {
  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream out(bytes);
  llvm::legacy::PassManager passes;
  machine.addPassesToEmitFile(passes, out, nullptr,
                              asAssembly ? llvm::CodeGenFileType::AssemblyFile : llvm::CodeGenFileType::ObjectFile);
  passes.run(module);
  return std::string(bytes);
}

} // namespace shale::backend
