// `shale compile`: writes a shared library or object file with its C header, or the code on the way there.
#include "shale/api/Library.h"
#include "shale/support/Files.h"
#include "shale/text/Text.h"
#include "shale/tools/shale/Commands.h"

#include <llvm/Support/Path.h>

namespace shale::command {
namespace {

enum class Product : uint8_t { LLVM, Assembly, Object, Library, MLIR };

struct Kind {
  StringRef name, extension;
  Product product;
};
constexpr Kind kinds[] = {{"library", ".so", Product::Library},
                          {"object", ".o", Product::Object},
                          {"asm", ".s", Product::Assembly},
                          {"llvm", ".ll", Product::LLVM},
                          {"mlir", ".mlir", Product::MLIR}};

struct LibraryOptions {
  std::string path = "-", output = "-", emit, name, target, cpu;
  bool wantsHelp = false;
  CompileOptions compile;
};

Syntax syntaxOf(LibraryOptions &o) {
  auto set = [](std::string &text) { return [&text](StringRef value) { text = value; }; };
  std::vector<Flag> flags = {
      {"o", " FILE", "Write net.so or net.o, and net.h beside it; or net.s, net.ll or net.mlir", set(o.output)},
      {"emit", "=KIND", "What to write, whatever the file's name: library, object, asm, llvm or mlir", set(o.emit)},
      {"e", " NAME", "Compile this function, and others named so; by default, all public ones",
       [&](StringRef name) { o.compile.entries.push_back(name.str()); }},
      {"name", "=PREFIX", "What the C names start with; by default, the output's name", set(o.name)},
      {"target", "=ARCH", "x86_64 or aarch64; by default, this machine's", set(o.target)},
      {"cpu", "=NAME", "A processor that LLVM knows, such as x86-64-v3; by default, this one or the target's baseline",
       set(o.cpu)}};
  llvm::append_range(flags, compileFlags(o.compile));
  flags.push_back({"help", "", "Show this help", turnOn(o.wantsHelp)});
  return {flags, onlyInput(o.path)};
}

Product chooseProduct(const LibraryOptions &options) {
  for (const Kind &kind : kinds)
    if (options.emit.empty() ? options.output.ends_with(kind.extension) : options.emit == kind.name) {
      if (options.output == "-" && (kind.product == Product::Library || kind.product == Product::Object))
        break;
      return kind.product;
    }
  fail({}, "expected -o with a name that ends in .so, .o, .s, .ll or .mlir, or else --emit=llvm, asm or mlir");
}

void write(Op module, const LibraryOptions &options, const backend::Machine &machine, Product product) {
  StringRef named = options.output != "-" ? options.output : options.path != "-" ? StringRef(options.path) : "program";
  llvm::SmallString<64> headerPath(options.output);
  llvm::sys::path::replace_extension(headerPath, "h");
  OutputFile out(options.output);
  std::string header;
  backend::Interface interface = lowerForLibrary(
      module, options.name.empty() ? llvm::sys::path::stem(named) : options.name, options.compile, machine, header);
  if (product == Product::MLIR) {
    print(out, module);
    return out.commit();
  }
  std::string code =
      backend::compileLibrary(module, interface, machine, backend::Form(std::min(product, Product::Object)));
  out << (product == Product::Library ? backend::linkLibrary(code, machine, options.compile.sharedLibraries) : code);
  if (product == Product::Library || product == Product::Object) {
    OutputFile beside(headerPath);
    beside << header;
    beside.commit();
  }
  out.commit();
}

} // namespace

int compile(ArrayRef<char *> arguments) {
  LibraryOptions options;
  Syntax syntax = syntaxOf(options);
  syntax.parse(arguments);
  if (options.wantsHelp) {
    answer("Usage: shale compile [flags] [file] -o net.so\n\n"
           "Compiles the public functions of an MLIR file, with their weights, for C programs to call.\n\n" +
           syntax.describe());
    return 0;
  }
  Product product = chooseProduct(options);
  backend::Machine machine = backend::Machine::get(options.target, options.cpu);
  return withModule(options.path, [&](Op module, std::unique_ptr<Context> &) {
    auto work = [&] { write(module, options, machine, product); };
    options.output == "-" ? work() : whileCompiling(options.compile, work);
  });
}

} // namespace shale::command
