// Builds one LLVM module of a program, its C functions and the runtime, and links what that compiles to.
#include "shale/backend/Library.h"

#include "shale/backend/Translate.h"
#include "shale/dialect/llvm/Lowering.h"
#include "shale/support/Files.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/Program.h>
#include <llvm/Target/TargetMachine.h>

extern "C" const uint8_t shaleX86Runtime[], shaleArmRuntime[];
extern "C" const size_t shaleX86RuntimeBytes, shaleArmRuntimeBytes;

namespace shale::backend {
namespace {

/// Starts a function that any processor of the architecture can run, as it can the runtime's.
llvm::Function *startFunction(llvm::Module &module, const llvm::Module &runtime, llvm::IRBuilder<> &b, StringRef name,
                              llvm::Type *result, ArrayRef<llvm::Type *> inputs) {
  if (module.getNamedValue(name) || runtime.getNamedValue(name))
    fail({}, "the library cannot have a function '", name, "', since it uses that name for something else");
  auto *function = llvm::Function::Create(llvm::FunctionType::get(result, inputs, false),
                                          llvm::GlobalValue::ExternalLinkage, name, module);
  for (StringRef attribute : {"target-cpu", "target-features"})
    function->addFnAttr(runtime.getFunction("shaleCall")->getFnAttribute(attribute));
  b.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", function));
  return function;
}

void defineInterface(llvm::Module &module, const llvm::Module &runtime, const Interface &interface,
                     const Machine &machine) {
  llvm::IRBuilder<> b(module.getContext());
  auto declare = [&](StringRef name) {
    return module.getOrInsertFunction(name, runtime.getFunction(name)->getFunctionType());
  };
  llvm::Constant *features = b.CreateGlobalString(machine.features, "features", 0, &module);
  for (const Export &exported : interface.exports) {
    SmallVector<llvm::Type *> inputs;
    for (Type type : exported.parameters)
      inputs.push_back(!type          ? b.getPtrTy()
                       : type.isF32() ? b.getFloatTy()
                       : type.isF64() ? b.getDoubleTy()
                                      : b.getIntNTy(type.width()));
    inputs.push_back(b.getPtrTy());
    llvm::Function *function = startFunction(module, runtime, b, exported.name, b.getInt32Ty(), inputs);
    llvm::Value *parameters = b.CreateAlloca(b.getPtrTy(), b.getInt64(inputs.size()));
    for (llvm::Argument &argument : llvm::drop_end(function->args())) {
      llvm::Value *slot = b.CreateAlloca(argument.getType());
      b.CreateStore(&argument, slot);
      b.CreateStore(slot, b.CreateConstGEP1_64(b.getPtrTy(), parameters, argument.getArgNo()));
    }
    llvm::Constant *words = llvm::ConstantDataArray::get(module.getContext(), exported.signature);
    auto *signature =
        new llvm::GlobalVariable(module, words->getType(), true, llvm::GlobalValue::PrivateLinkage, words, "signature");
    llvm::Function *entry = module.getFunction(concat(definedPrefix, llvmir::entryName(exported.function)));
    entry->setLinkage(llvm::GlobalValue::InternalLinkage);
    b.CreateRet(b.CreateCall(declare("shaleCallExported"), {entry, signature, parameters, b.getInt32(interface.threads),
                                                            features, function->getArg(inputs.size() - 1)}));
  }
  llvm::Function *free = startFunction(module, runtime, b, interface.free, b.getVoidTy(), b.getPtrTy());
  b.CreateCall(declare("shaleFree"), {free->getArg(0), llvm::Constant::getNullValue(b.getPtrTy())});
  b.CreateRetVoid();
  declare("__truncsfbf2"); // Calls of it appear only during code generation.
}

/// Hides all but the entry points, which become private once the interface uses them.
void chooseLinkage(llvm::Module &module) {
  for (llvm::GlobalObject &object : module.global_objects()) {
    StringRef name = object.getName();
    if (!name.consume_front(definedPrefix) || name.starts_with(llvmir::entryName("")))
      continue;
    if (name.starts_with("_mlir_ciface_"))
      object.setName(name.str());
    else
      object.setLinkage(llvm::GlobalValue::InternalLinkage);
  }
}

/// A file that is removed when this dies.
struct TemporaryFile {
  explicit TemporaryFile(StringRef suffix) {
    if (std::error_code error = llvm::sys::fs::createTemporaryFile("shale", suffix, path))
      fail({}, "cannot make a temporary file: ", error.message());
    remover.setFile(path);
  }
  llvm::SmallString<64> path;
  llvm::FileRemover remover;
};

} // namespace

std::string compileLibrary(Op source, const Interface &interface, const Machine &machine, Form form) {
  llvm::LLVMContext context;
  std::unique_ptr<llvm::TargetMachine> target = machine.instantiate();
  std::vector<Op> symbols;
  for (Op op : source.entryBlock().ops())
    if (op.is(llvmir::func, llvmir::global) && linkName(op).starts_with(definedPrefix))
      symbols.push_back(op);
  std::unique_ptr<llvm::Module> module = translate(source, symbols, context, *target);
  chooseLinkage(*module);
  optimize(*module, *target);

  StringRef bitcode =
      llvm::toStringRef(machine.architecture() == "x86_64" ? ArrayRef(shaleX86Runtime, shaleX86RuntimeBytes)
                                                           : ArrayRef(shaleArmRuntime, shaleArmRuntimeBytes));
  std::unique_ptr<llvm::Module> runtime = llvm::cantFail(llvm::parseBitcodeFile({bitcode, "runtime"}, context));
  for (llvm::Function &function : *module)
    if (!function.isDeclaration()) {
      function.addFnAttr("target-cpu", machine.cpu);
      function.addFnAttr("target-features", machine.features);
    }
  defineInterface(*module, *runtime, interface, machine);
  llvm::Linker::linkModules(*module, std::move(runtime), llvm::Linker::LinkOnlyNeeded,
                            [](llvm::Module &linked, const llvm::StringSet<> &added) {
                              for (StringRef name : added.keys())
                                if (!name.starts_with("llvm."))
                                  linked.getNamedValue(name)->setLinkage(llvm::GlobalValue::InternalLinkage);
                            });
  return form == Form::LLVM ? concat(*module) : emit(*module, *target, form == Form::Assembly);
}

std::string linkLibrary(StringRef object, const Machine &machine, ArrayRef<std::string> libraries) {
  const char *chosen = std::getenv("CC");
  std::string command = chosen && *chosen                          ? chosen
                        : machine.triple == Machine::host().triple ? "cc"
                                                                   : concat(machine.architecture(), "-linux-gnu-gcc");
  SmallVector<StringRef> arguments;
  llvm::SplitString(command, arguments);
  llvm::ErrorOr<std::string> compiler = llvm::sys::findProgramByName(arguments.empty() ? "cc" : arguments[0]);
  if (!compiler)
    fail({}, "a shared library is linked with '", command,
         "', which is not installed; install it, set CC, or write an object file (.o)");
  TemporaryFile input("o"), output("so");
  OutputFile written(input.path);
  written << object;
  written.commit();
  // The pool's threads run the library's code, so it must never be unloaded.
  arguments.append({"-shared", "-Wl,-z,nodelete", "-static-libgcc", "-o", output.path, input.path});
  arguments.append(libraries.begin(), libraries.end());
  arguments.append({"-lm", "-pthread"});
  if (llvm::sys::ExecuteAndWait(*compiler, arguments) != 0)
    fail({}, "linking with '", command, "' failed");
  return InputFile::open(output.path)->bytes().str();
}

} // namespace shale::backend
