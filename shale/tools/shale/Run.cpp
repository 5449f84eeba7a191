// `shale run`: calls a function, natively or in the interpreter, and prints, saves or times what it does.
#include "shale/api/Program.h"
#include "shale/dialect/vector/Ops.h"
#include "shale/interpreter/Interpreter.h"
#include "shale/rewrite/Pass.h"
#include "shale/runtime/NumPy.h"
#include "shale/support/Files.h"
#include "shale/tools/common/Progress.h"
#include "shale/tools/shale/Commands.h"
#include "shale/tools/shale/Profile.h"
#include "shale/tools/shale/Timing.h"

#include <llvm/Support/Format.h>

#include <csignal>
#include <list>
#include <unistd.h>

namespace shale::command {
namespace {

enum class Benchmark : uint8_t { None, Text, Json };

struct RunOptions {
  std::string path = "-", entry;
  std::vector<std::string> inputs, outputs;
  bool interprets = false, wantsHelp = false;
  /// The file for a trace, if that is not empty.
  std::optional<std::string> profile;
  Benchmark benchmark = Benchmark::None;
  CompileOptions compile;
};

Syntax syntaxOf(RunOptions &o) {
  auto setBenchmark = [&](StringRef format) {
    if (!format.empty() && format != "json")
      fail({}, "expected nothing or 'json', but found '", format, "'");
    o.benchmark = format.empty() ? Benchmark::Text : Benchmark::Json;
  };
  std::vector<Flag> flags = {
      {"e", " NAME", "The function to call; by default main, or the only public one",
       [&](StringRef name) { o.entry = name; }},
      {"input", " X", "The next argument: a .npy file, a literal, random or random:8x128; or all, from a .npz file",
       [&](StringRef input) { o.inputs.push_back(input.str()); }},
      {"output", " F.npy", "Where to save the next result; without it, results are printed",
       [&](StringRef path) { o.outputs.push_back(path.str()); }},
      {"benchmark", "[=json]", "Report the time to compile, and for a call", setBenchmark},
      {"profile", "[=F.json]",
       "Report each kernel's time and share of peak on standard error; and write a trace for Perfetto",
       [&](StringRef path) { o.profile = path.str(); }},
      {"interpret", "", "Evaluate without LLVM, and stop at any undefined behaviour", turnOn(o.interprets)}};
  llvm::append_range(flags, compileFlags(o.compile));
  flags.push_back({"entry-point-result", "=TYPE", "Accepted from mlir-runner's scripts, as are -O0 to -O3"});
  for (StringRef ignored : {"O0", "O1", "O2", "O3", "allow-unregistered-dialect"})
    flags.push_back({ignored});
  flags.push_back({"help", "", "Show this help", turnOn(o.wantsHelp)});
  return {flags, onlyInput(o.path)};
}

std::string describeTimes(Benchmark format, double compileTime, ArrayRef<double> times) {
  return concat(llvm::format(format == Benchmark::Json
                                 ? R"({"compile_ms": %.3f, "median_ms": %.6f, "min_ms": %.6f, "runs": %zu})"
                                 : "compiled in %.1f ms; a call takes %.4g ms (median), %.4g ms at best, over %zu runs",
                             compileTime, times[times.size() / 2], times.front(), times.size()),
                "\n");
}

/// What no check catches, such as a use after free or anything under --unchecked, still ends with a message.
void reportCrashes() {
  for (int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP})
    std::signal(signal, [](int) {
      std::fflush(stdout);
      std::fputs("shale: error: the program did something undefined and crashed; --interpret will say where\n", stderr);
      _exit(1);
    });
}

/// Then progress would be mixed into what the program prints.
bool mayPrint(Op module) {
  return !module.walkPreorder([](Op op) {
    return op.is(vector::print) || (op.has(FunctionLike) && op.region().empty()) ? Walk::Stop : Walk::Continue;
  });
}

void execute(Op module, std::unique_ptr<Context> &context, RunOptions &options, double start) {
  func::Func function = findEntry(module, options.entry);
  std::string name = function.name().text().str();
  ArrayRef<Type> resultTypes = function.type().results();
  if (!options.outputs.empty() && options.outputs.size() != resultTypes.size())
    fail({}, "@", name, " has ", counted(resultTypes.size(), "result"), ", but --output was given ",
         counted(options.outputs.size(), "time"));
  double compileTime = nowInMilliseconds() - start;
  // Native code needs none of the IR, so its arguments belong to the context that takes the IR's place.
  auto heir = std::make_unique<Context>();
  std::vector<Array> arguments =
      readArguments(name, options.interprets ? function.type() : typeIn(*heir, function.type()), options.inputs);
  std::list<OutputFile> files(options.outputs.begin(), options.outputs.end());

  start = nowInMilliseconds();
  bool isSilent = !mayPrint(module);
  std::optional<Program> program;
  std::vector<plan::KernelReport> kernels;
  options.compile.profiled = options.profile ? &kernels : nullptr;
  if (options.interprets) {
    runPasses(module, "lower-exported-ops");
  } else {
    options.compile.entries = {name};
    options.compile.distinctArguments = true;
    whileCompiling(options.compile, [&] { program.emplace(module, options.compile); });
    program->moveTo(*heir);
    context = std::move(heir);
    trimMemory();
    reportCrashes();
  }
  compileTime += nowInMilliseconds() - start;
  auto call = [&] {
    return program ? program->call(program->functions()[0], arguments) : interpret(function, arguments);
  };
  std::vector<Array> results;
  withProgress(isSilent ? "Running" : "", [&] { results = call(); });
  if (std::fflush(stdout) != 0 || std::ferror(stdout))
    fail({}, "cannot write to standard output");

  std::string text;
  if (files.empty() && options.benchmark != Benchmark::Json)
    for (const Array &result : results)
      text += concat(result, "\n");
  for (auto [file, result] : llvm::zip(files, results))
    writeNumPy(file, result);
  results.clear();
  if (options.benchmark != Benchmark::None)
    text += describeTimes(options.benchmark, compileTime, timeCalls([&] { call(); }));
  if (options.profile && program) {
    Profile profile(kernels);
    timeCalls([&] { profile.record([&] { call(); }); });
    profile.print(llvm::errs(), measurePeak(options.compile.threads));
    if (!options.profile->empty())
      profile.writeTrace(files.emplace_back(*options.profile));
  }
  for (OutputFile &file : files)
    file.commit();
  answer(text);
}

} // namespace

int run(ArrayRef<char *> arguments) {
  RunOptions options;
  Syntax syntax = syntaxOf(options);
  syntax.parse(arguments);
  if (options.wantsHelp) {
    answer("Usage: shale run [flags] [file]\n\nCompiles a function of an MLIR file to native code, and calls it.\n"
           "Without a file, or with '-', it reads standard input.\n\n" +
           syntax.describe());
    return 0;
  }
  double start = nowInMilliseconds();
  return withModule(options.path, [&](Op module, auto &context) { execute(module, context, options, start); });
}

} // namespace shale::command
