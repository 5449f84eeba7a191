// Finds LLVM's description of a processor.
#include "shale/backend/Machine.h"

#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>

namespace shale::backend {
namespace {

void setOption(StringRef name, StringRef value) {
  if (llvm::cl::Option *option = llvm::cl::getRegisteredOptions().lookup(name))
    option->addOccurrence(0, name, value);
}

const llvm::Target &targetFor(const llvm::Triple &triple) {
  static std::once_flag x86, arm;
  if (triple.isX86())
    std::call_once(x86, [] {
      LLVMInitializeX86TargetInfo(), LLVMInitializeX86Target(), LLVMInitializeX86TargetMC();
      LLVMInitializeX86AsmPrinter(), LLVMInitializeX86AsmParser();
      // Scheduling again after register allocation gains these processors nothing, and is quadratic in long blocks.
      setOption("disable-post-ra", "true");
      // The scheduler compares so many memory accesses pairwise, and for AMD's processors loops unroll into thousands.
      setOption("dag-maps-huge-region", "128");
    });
  else
    std::call_once(arm, [] {
      LLVMInitializeAArch64TargetInfo(), LLVMInitializeAArch64Target(), LLVMInitializeAArch64TargetMC();
      LLVMInitializeAArch64AsmPrinter();
    });
  std::string error;
  return *llvm::TargetRegistry::lookupTarget(triple, error);
}

} // namespace

const Machine &Machine::host() {
  static const Machine machine = [] {
    std::vector<std::string> features;
    for (const auto &[name, isPresent] : llvm::sys::getHostCPUFeatures())
      features.push_back(concat(isPresent ? "+" : "-", name));
    llvm::sort(features);
    StringRef architecture = llvm::Triple::getArchTypeName(llvm::Triple(llvm::sys::getProcessTriple()).getArch());
    return Machine{concat(architecture, "-unknown-linux-gnu"), llvm::sys::getHostCPUName().str(),
                   llvm::join(features, ",")};
  }();
  return machine;
}

Machine Machine::get(StringRef target, StringRef cpu) {
  llvm::Triple triple(llvm::Triple::normalize(target.empty() ? host().triple : target == "x86-64" ? "x86_64" : target));
  if ((triple.getArch() != llvm::Triple::x86_64 && triple.getArch() != llvm::Triple::aarch64) ||
      (!triple.isOSLinux() && triple.getOS() != llvm::Triple::UnknownOS))
    fail({}, "cannot compile for '", target, "': the targets are x86_64 and aarch64, on Linux");
  Machine machine{concat(llvm::Triple::getArchTypeName(triple.getArch()), "-unknown-linux-gnu"), cpu.str()};
  if (machine.triple == host().triple && (cpu.empty() || cpu == "native"))
    return host();
  if (cpu.empty())
    machine.cpu = triple.isX86() ? "x86-64" : "generic";

  triple = llvm::Triple(machine.triple);
  std::unique_ptr<llvm::MCSubtargetInfo> info(targetFor(triple).createMCSubtargetInfo(triple, "", ""));
  if (!info->isCPUStringValid(machine.cpu)) {
    SmallVector<StringRef> known;
    for (const auto &processor : info->getAllProcessorDescriptions())
      known.push_back(processor.Key);
    fail({}, "there is no ", machine.architecture(), " processor '", cpu, "'", suggestion(cpu, known));
  }
  info->setDefaultFeatures(machine.cpu, machine.cpu, "");
  if (triple.isX86() && !info->checkFeatures("+64bit"))
    fail({}, "the processor '", cpu, "' cannot run 64-bit code");
  for (const auto &feature : info->getEnabledProcessorFeatures())
    machine.features += concat(machine.features.empty() ? "+" : ",+", feature.Key);
  return machine;
}

std::unique_ptr<llvm::TargetMachine> Machine::instantiate(bool optimizes) const {
  llvm::Triple parsed(triple);
  llvm::TargetOptions options;
  options.UseInitArray = true;
  return std::unique_ptr<llvm::TargetMachine>(
      targetFor(parsed).createTargetMachine(parsed, cpu, features, options, llvm::Reloc::PIC_, llvm::CodeModel::Small,
                                            optimizes ? llvm::CodeGenOptLevel::Default : llvm::CodeGenOptLevel::None));
}

} // namespace shale::backend
