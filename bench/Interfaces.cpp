// Times the C++ API and a compiled library, for time_interfaces.py: `shale-time-api FILE.mlir LIBRARY.so`.
// The program takes one f32 tensor and gives one. Each line of the output is a job and its seconds, apart by a tab.
#include "shale/api/Check.h"
#include "shale/api/Program.h"
#include "shale/bytecode/Load.h"

#include <llvm/Support/Format.h>

#include <chrono>
#include <dlfcn.h>

namespace shale {
namespace {

/// Reports the median of at least three runs, over at least 0.2 s. Quick work is repeated between looks at the clock.
void time(StringRef job, function_ref<void()> work) {
  using Seconds = std::chrono::duration<double>;
  std::vector<double> times;
  double total = 0;
  for (int repeats = 1; times.size() < 3 || total < 0.2;) {
    auto start = std::chrono::steady_clock::now();
    for (int run = 0; run < repeats; ++run)
      work();
    double taken = Seconds(std::chrono::steady_clock::now() - start).count();
    times.push_back(taken / repeats);
    total += taken;
    repeats *= taken < 1e-4 ? 2 : 1;
  }
  llvm::sort(times);
  llvm::outs() << job << llvm::format("\t%g\n", times[times.size() / 2]);
}

Op copyOf(Op module) {
  Mapping mapping;
  return module.clone(mapping);
}

std::string bytecodeOf(Op module) {
  std::string bytes;
  llvm::raw_string_ostream out(bytes);
  writeBytecode(out, module);
  return bytes;
}

void timeLibrary(const char *path, const Array &input) {
  void *library = dlopen(path, RTLD_NOW);
  if (!library)
    fail({}, dlerror());
  auto *call = reinterpret_cast<int (*)(const void *, void **, void *)>(dlsym(library, "net_main"));
  auto *release = reinterpret_cast<void (*)(void *)>(dlsym(library, "net_free"));
  time("library call", [&] {
    void *result = nullptr;
    if (call(input.data, &result, nullptr) != 0)
      fail({}, "the library's call failed");
    release(result);
  });
}

void timeAll(const char *path, const char *libraryPath) {
  auto afterReading = [&](function_ref<void(Op)> use) {
    Context context;
    use(loadFile(context, path));
  };
  time("text to text", [&] { afterReading([](Op module) { toText(module); }); });
  time("canonicalize, cse", [&] {
    afterReading([](Op module) {
      runPasses(module, "canonicalize,cse");
      toText(module);
    });
  });
  time("compile", [&] { afterReading([](Op module) { Program compiled(module); }); });

  Context context;
  Op module = loadFile(context, path);
  std::string bytecode = bytecodeOf(copyOf(module));
  time("bytecode to bytecode", [&] {
    Context other;
    bytecodeOf(loadString(other, bytecode));
  });
  func::Func function = findEntry(module);
  Array input = Array::random(context.f32, encoded(function.type().inputs()[0].shape()), 0);
  time("interpret", [&] { interpret(function, input); });
  time("check cse", [&] { checker::checkPasses(module, Pipeline::parse("cse"), {.trials = 1}); });
  Program program(module);
  time("call", [&] { program.call(program.functions()[0], input); });
  timeLibrary(libraryPath, input);
}

} // namespace
} // namespace shale

int main(int argc, char **argv) {
  if (argc != 3)
    return 1;
  shale::withDeepStack([&] { shale::timeAll(argv[1], argv[2]); });
}
