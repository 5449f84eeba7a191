// Reads the four kinds of source: a Module, text, bytecode and a path.
#include "python/native/Bindings.h"
#include "shale/bytecode/Load.h"

#include <llvm/Support/FileSystem.h>

namespace shale::python {
namespace {

nb::bytes bytesOf(nb::handle text) {
  return nb::isinstance<nb::bytes>(text) ? nb::borrow<nb::bytes>(text)
                                         : nb::bytes(text.attr("encode")("utf-8", "surrogateescape"));
}

void writeModule(llvm::raw_ostream &out, Op module) {
  withDeepStack([&] {
    Mapping mapping;
    writeBytecode(out, module.clone(mapping));
  });
}

std::shared_ptr<InputFile> keepAs(Keeping keeping, StringRef bytes) {
  return keeping == Keeping::InMemory ? InputFile::copyOf(bytes)
                                      : InputFile::spool([&](llvm::raw_ostream &out) { out << bytes; });
}

} // namespace

std::shared_ptr<Context> newContext() {
  auto context = std::make_shared<Context>();
  context->allowsUnregisteredDialects = true;
  return context;
}

nb::bytes toBytecode(Op module) {
  std::string bytes;
  llvm::raw_string_ostream out(bytes);
  writeModule(out, module);
  return nb::bytes(bytes.data(), bytes.size());
}

Snapshot takeSnapshot(nb::handle source, Keeping keeping) {
  constexpr const char *unnamed = "<string>";
  if (nb::isinstance<Module>(source) && keeping == Keeping::OnDisk)
    return {InputFile::spool([&](llvm::raw_ostream &out) { writeModule(out, nb::cast<Module &>(source).target); }),
            unnamed};
  if (nb::isinstance<Module>(source))
    return takeSnapshot(toBytecode(nb::cast<Module &>(source).target), keeping);
  if (nb::isinstance<nb::str>(source) || nb::isinstance<nb::bytes>(source)) {
    nb::bytes bytes = bytesOf(source);
    return {keepAs(keeping, {bytes.c_str(), bytes.size()}), unnamed};
  }
  if (!nb::hasattr(source, "__fspath__"))
    fail({}, "expected a shale.Module, MLIR as str or bytes, or a pathlib.Path, but got a ",
         nb::inst_name(source).c_str());
  auto file = std::make_shared<std::shared_ptr<InputFile>>();
  std::string path = bytesOf(source.attr("__fspath__")()).c_str();
  auto read = [=] {
    *file = keeping == Keeping::InMemory ? InputFile::read(path) : keepAs(keeping, InputFile::open(path)->bytes());
  };
  // A pipe may keep its reader waiting for ever.
  llvm::sys::fs::is_regular_file(path) ? reporting(*newContext(), read) : runInterruptibly(newContext(), read);
  return {*file, inputName(path).str()};
}

Module readModule(const Snapshot &snapshot, std::shared_ptr<Context> context) {
  auto module = std::make_shared<Module>(Module{{context ? std::move(context) : newContext(), {}}});
  auto read = [=] { module->target = load(*module->context, snapshot.file, snapshot.name); };
  constexpr size_t worthInterrupting = size_t{64} << 10;
  snapshot.file->bytes().size() < worthInterrupting ? reporting(*module->context, read)
                                                    : runInterruptibly(module->context, read);
  return *module;
}

Module privateModule(nb::handle source, std::shared_ptr<Context> context) {
  return readModule(takeSnapshot(source, Keeping::InMemory), std::move(context));
}

} // namespace shale::python
