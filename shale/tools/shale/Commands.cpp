// Picks the subcommand of `shale`, and holds what they share.
#include "shale/tools/shale/Commands.h"
#include "shale/bytecode/Load.h"
#include "shale/text/Text.h"
#include "shale/tools/common/Progress.h"
#include "shale/tools/opt/Driver.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/BuryPointer.h>
#include <llvm/Support/Format.h>

namespace shale::command {
namespace {

struct Subcommand {
  StringRef name, summary;
  int (*run)(ArrayRef<char *>);
};

constexpr Subcommand subcommands[] = {
    {"run", "Compile a function to native code, or interpret it, and call it", run},
    {"check", "Tell whether a pass, another tool or native code changes what a program does", check},
    {"compile", "Write a shared library or object file, and its C header", compile},
    {"opt", "Run passes and print the result, as shale-opt does",
     [](ArrayRef<char *> rest) { return optMain(int(rest.size()) + 1, const_cast<char **>(rest.data()) - 1); }},
};

int dispatch(ArrayRef<char *> arguments) {
  StringRef name = arguments.empty() ? "" : arguments.consume_front();
  std::string usage = "Usage: shale COMMAND [flags] FILE\n\n";
  std::vector<StringRef> names;
  for (const Subcommand &subcommand : subcommands) {
    if (subcommand.name == name)
      return subcommand.run(arguments);
    usage += concat("  ", llvm::left_justify(subcommand.name, 9), subcommand.summary, "\n");
    names.push_back(subcommand.name);
  }
  usage += "\nEach command has --help.";
  if (name.empty())
    fail({}, "expected a command\n", usage);
  if (!llvm::is_contained<StringRef>({"help", "h", "version"}, name.ltrim('-')))
    fail({}, "there is no command '", name, "'", suggestion(name, names), "\n", usage);
  answer(name.ends_with("version") ? "shale " SHALE_VERSION ", for the IR of MLIR 22\n" : usage + "\n");
  return 0;
}

} // namespace

std::vector<Flag> compileFlags(CompileOptions &options) {
  auto setThreads = [&](StringRef value) {
    constexpr uint64_t most = 256;
    if (count(value) < 1 || count(value) > most)
      fail({}, "expected 1 to ", most, " threads, but found ", value);
    options.threads = count(value);
  };
  auto explain = [&](StringRef format) {
    if (!format.empty() && format != "dot")
      fail({}, "expected nothing or 'dot', but found '", format, "'");
    options.explanation = &llvm::errs();
    options.draws = format == "dot";
  };
  auto printStages = [&](StringRef stages) {
    options.observer = [stages](StringRef stage, Op module) {
      if (stages.empty() || llvm::is_contained(llvm::split(stages, ','), stage))
        llvm::errs() << concat("// After ", stage, "\n", toText(module, {.elementLimit = 64, .resourceLimit = 0}));
    };
  };
  return {
      {"threads", " N", "Use up to N threads; by default, the cores that the process may use", setThreads},
      {"unchecked", "", "Leave out the checks of sizes, bounds and divisions",
       [&](StringRef value) { options.checked = !isOn(value); }},
      {"strict-fp", "", "Keep the order of reductions, round every product, and call the C library for math",
       turnOn(options.strictFp)},
      {"explain", "[=dot]", "Describe each kernel on standard error, or draw them for Graphviz", explain},
      {"tiles-for", "=ISA",
       "Choose vector widths and tiles as for sse2, avx2, avx512 or neon, whatever the processor is",
       [&](StringRef name) { options.tilesFor = plan::Target::named(name); }},
      {"print-after", "[=STAGES]", "Print the IR after select, check, simplify, plan, bufferize or lower", printStages},
      {"shared-libs", "=A,B", "Look for external functions in these libraries",
       [&](StringRef paths) {
         // What MLIR's own two libraries provide is built in.
         for (StringRef path : llvm::split(paths, ','))
           if (!path.empty() && !path.contains("libmlir_runner_utils") && !path.contains("libmlir_c_runner_utils"))
             options.sharedLibraries.push_back(path.str());
       }},
  };
}

void whileCompiling(const CompileOptions &options, function_ref<void()> work) {
  withProgress(options.explanation || options.observer ? "" : "Compiling", work);
}

Op loadMapped(Context &context, StringRef path) { return load(context, InputFile::open(path), inputName(path)); }

int withModule(StringRef path, function_ref<void(Op, std::unique_ptr<Context> &)> body) {
  auto context = std::make_unique<Context>();
  // The process is about to end, so freeing the IR would only cost time.
  llvm::scope_exit abandon([&] { llvm::BuryPointer(std::move(context)); });
  context->allowsUnregisteredDialects = true;
  try {
    Op module;
    withProgress(path == "-" ? "" : "Reading", [&] { module = loadMapped(*context, path); });
    body(module, context);
    return 0;
  } catch (const Error &error) {
    std::fflush(stdout);
    if (!error.location)
      throw;
    report(*context, error);
    return 1;
  }
}

int shaleMain(ArrayRef<char *> arguments) {
  return guard("shale", [&] { return dispatch(arguments); });
}

} // namespace shale::command
