// Turns the llvm dialect into LLVM IR, and that into machine code.
#pragma once

#include "shale/backend/Machine.h"
#include "shale/dialect/llvm/Ops.h"

#include <llvm/Support/Alignment.h>

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace shale::backend {

/// A symbol's name in LLVM IR. What a program defines gets a prefix, so that it never stands in for libc's own.
std::string linkName(Op symbol);
inline constexpr StringRef definedPrefix = "program.";

/// An LLVM module that defines `symbols`, with external linkage, and declares those of `module` that they use.
/// A small constant global is always defined, privately. Several threads may translate parts of one module.
std::unique_ptr<llvm::Module> translate(Op module, ArrayRef<Op> symbols, llvm::LLVMContext &context,
                                        const llvm::TargetMachine &machine);
bool isSmallConstant(llvmir::Global global);
/// What code may assume of a global's address. A constant asks for little, so that it can be read where a file has it.
llvm::Align leastAlignment(llvmir::Global global);
/// Where there is a choice, a global starts on one of these.
inline constexpr llvm::Align cacheLine = llvm::Align::Constant<64>();
/// Writes a global's initial value, as compiled code expects it, over zeros.
void writeInitialValue(llvmir::Global global, char *memory);

/// Kernels get only a light clean-up, and other functions LLVM's whole optimiser.
void optimize(llvm::Module &module, llvm::TargetMachine &machine);
/// An object file, or assembly text.
std::string emit(llvm::Module &module, llvm::TargetMachine &machine, bool asAssembly = false);

} // namespace shale::backend
