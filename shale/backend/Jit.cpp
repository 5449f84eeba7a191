// Compiles parts of a module on all cores, and links them in memory with the weights and the runtime.
#include "shale/backend/Jit.h"

#include "shale/backend/Translate.h"
#include "shale/dialect/llvm/Lowering.h"
#include "shale/runtime/Runtime.h"
#include "shale/support/Storage.h"

#include <llvm/ExecutionEngine/RuntimeDyld.h>
#include <llvm/ExecutionEngine/SectionMemoryManager.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

#include <deque>
#include <dlfcn.h>

namespace shale::backend {
namespace {

/// Functions that are compiled together.
struct Part {
  std::vector<Op> functions;
  size_t ops = 0;
  std::string object;
};

/// Ordinary functions share the first part, to be inlined into one another. Kernels go wherever there is least work.
std::vector<Part> divide(Op module) {
  constexpr size_t opsWorthAPart = 1500;
  std::vector<std::pair<size_t, Op>> kernels;
  std::vector<Part> parts(1);
  size_t total = 0;
  for (Op op : module.entryBlock().ops()) {
    if (!op.is(llvmir::func) || op.region().empty())
      continue;
    size_t ops = 0;
    op.walk([&](Op) { ++ops; });
    total += ops;
    if (op.findAttr(llvmir::kernelAttr)) {
      kernels.emplace_back(ops, op);
    } else {
      parts[0].functions.push_back(op);
      parts[0].ops += ops;
    }
  }
  parts.resize(std::min<size_t>({1 + total / opsWorthAPart, 1 + kernels.size(), module.context().threads}));
  llvm::sort(kernels, [](auto &a, auto &b) { return a.first > b.first; });
  for (auto [ops, kernel] : kernels) {
    Part &least = *llvm::min_element(parts, [](const Part &a, const Part &b) { return a.ops < b.ops; });
    least.functions.push_back(kernel);
    least.ops += ops;
  }
  return parts;
}

void compile(Op module, Part &part) {
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  std::unique_ptr<llvm::TargetMachine> machine = Machine::host().instantiate();
  std::unique_ptr<llvm::Module> translated = translate(module, part.functions, context, *machine);
  // Kernels call only kernels, so no other part needs an ordinary function.
  for (Op function : part.functions)
    if (!function.findAttr(llvmir::kernelAttr) && !symbolName(function).text().starts_with(llvmir::entryName("")))
      translated->getFunction(linkName(function))->setLinkage(llvm::GlobalValue::InternalLinkage);
  optimize(*translated, *machine);
  part.object = emit(*translated, *machine);
}

/// Links compiled code to what is outside it, and owns the memory and libraries that both are in.
class Surroundings : public llvm::SectionMemoryManager {
public:
  Surroundings() : SectionMemoryManager(nullptr, /*ReserveAlloc=*/true) {}

  void open(const std::string &path) {
    void *library = dlopen(path.c_str(), RTLD_NOW);
    if (!library)
      fail({}, "cannot load a shared library: ", dlerror());
    libraries.push_back(library);
    owned.emplace_back(library, dlclose);
  }

  /// A constant that is in storage, and already laid out as it must be, is used where it is.
  void bind(llvmir::Global global) {
    size_t bytes = llvmir::bytesOf(global.type().value());
    auto dense = global.value().as<DenseAttr>();
    const char *data =
        dense && global.isConstant() && dense.blob()->size() == bytes ? dense.blob()->bytes().data() : nullptr;
    if (!data || !llvm::isAddrAligned(leastAlignment(global), data) ||
        !global.context().storage().holds({data, bytes})) {
      llvm::Align alignment = std::max(leastAlignment(global), cacheLine);
      void *memory = std::calloc(bytes + alignment.value(), 1);
      if (!memory)
        global.fail("needs ", bytes, " bytes, which is more memory than there is");
      owned.emplace_back(memory, std::free);
      char *aligned = static_cast<char *>(memory) + llvm::offsetToAlignedAddr(memory, alignment);
      writeInitialValue(global, aligned);
      data = aligned;
    }
    globals[linkName(global)] = data;
  }

  /// Each part has a linker of its own, so that calls between parts go through stubs: they may be over 2 GiB apart.
  void link(ArrayRef<Part> parts) {
    for (const Part &part : parts)
      linkers.emplace_back(*this, *this)
          .loadObject(*llvm::cantFail(llvm::object::ObjectFile::createObjectFile({part.object, "program"})));
    for (llvm::RuntimeDyld &linker : linkers) {
      if (!linker.hasError())
        linker.resolveRelocations();
      if (linker.hasError())
        fail({}, "cannot link the compiled program: ", linker.getErrorString());
    }
    if (std::string problem; finalizeMemory(&problem))
      fail({}, "cannot make the compiled program executable: ", problem);
  }

  void *findCompiled(StringRef name) const {
    for (const llvm::RuntimeDyld &linker : linkers)
      if (void *address = linker.getSymbolLocalAddress(name))
        return address;
    return nullptr;
  }

  /// The table that calls go through must be within 2 GiB of the code, but LLVM reserves no room for it. It has 8 bytes
  /// for each stub, and the code's size counts 6.
  void reserveAllocationSpace(uintptr_t code, llvm::Align codeAlignment, uintptr_t constants,
                              llvm::Align constantAlignment, uintptr_t data, llvm::Align dataAlignment) override {
    SectionMemoryManager::reserveAllocationSpace(code, codeAlignment, constants, constantAlignment, data + 2 * code,
                                                 dataAlignment);
  }

  uint64_t getSymbolAddress(const std::string &name) override { return reinterpret_cast<uint64_t>(search(name)); }
  /// Compiled code neither throws nor is unwound.
  void registerEHFrames(uint8_t *, uint64_t, size_t) override {}

private:
  const void *search(const std::string &name) const {
    if (const void *address = globals.lookup(name))
      return address;
    if (const void *address = findCompiled(name))
      return address;
    for (const ShaleFunction *function = shaleFunctions; function->name; ++function)
      if (name == function->name)
        return reinterpret_cast<const void *>(function->address);
    for (void *library : libraries)
      if (void *address = dlsym(library, name.c_str()))
        return address;
    // The process may have a malloc of its own, and what compiled code allocates, the process frees.
    if (llvm::is_contained({"malloc", "calloc", "realloc", "aligned_alloc", "posix_memalign", "free"}, name))
      return dlsym(RTLD_DEFAULT, name.c_str());
    // The last has what LLVM calls for wide integers and rare float formats.
    for (const char *system : {"libm.so.6", "libgcc_s.so.1"})
      if (void *library = dlopen(system, RTLD_LAZY); void *address = library ? dlsym(library, name.c_str()) : nullptr)
        return address;
    return nullptr;
  }

  llvm::StringMap<const void *> globals;
  std::vector<void *> libraries;
  std::vector<std::shared_ptr<void>> owned;
  std::deque<llvm::RuntimeDyld> linkers;
};

} // namespace

struct Jit::State {
  Surroundings surroundings;
};

Jit::Jit(Op module, ArrayRef<std::string> libraries) : state(std::make_unique<State>()) {
  Surroundings &surroundings = state->surroundings;
  for (const std::string &path : libraries)
    surroundings.open(path);
  for (Op op : module.entryBlock().ops()) {
    auto global = op.as(llvmir::global);
    if (global && global.value() && !isSmallConstant(global))
      surroundings.bind(global);
    if (!op.is(llvmir::global, llvmir::func))
      continue;
    std::string name = linkName(op);
    if (!name.starts_with(definedPrefix) && !surroundings.getSymbolAddress(name))
      fail(op.location(), "@", name,
           " is only declared, and is not built in, in the C library or in a library given by --shared-libs");
  }

  std::vector<Part> parts = divide(module);
  parallelFor(parts.size(), module.context().threads, [&](size_t index) { compile(module, parts[index]); });
  surroundings.link(parts);
}

Jit::~Jit() = default;

void *Jit::find(StringRef name) const { return state->surroundings.findCompiled(concat(definedPrefix, name)); }

} // namespace shale::backend
