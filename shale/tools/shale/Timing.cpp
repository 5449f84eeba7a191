// Times calls, and a loop of multiply-adds that shows the machine's peak.
#include "shale/tools/shale/Timing.h"

#include "shale/api/Program.h"
#include "shale/bytecode/Load.h"
#include "shale/runtime/Runtime.h"

#include <llvm/Support/FormatVariadic.h>

#include <chrono>

namespace shale::command {
namespace {

/// {0} tasks of {1} multiply-adds on {2} lanes, which are enough registers to hide the latency.
constexpr const char *peakProgram = R"(
!chains = vector<{3}x{4}xf32>
func.func @main() -> memref<{0}xf32> {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %tasks = arith.constant {0} : index
  %steps = arith.constant {1} : index
  %out = memref.alloc() : memref<{0}xf32>
  scf.parallel (%task) = (%c0) to (%tasks) step (%c1) {{
    %half = arith.constant dense<0.5> : !chains
    %numbers = vector.step : vector<{2}xindex>
    %counts = arith.index_cast %numbers : vector<{2}xindex> to vector<{2}xi32>
    %flat = arith.sitofp %counts : vector<{2}xi32> to vector<{2}xf32>
    %init = vector.shape_cast %flat : vector<{2}xf32> to !chains
    %last = scf.for %i = %c0 to %steps step %c1 iter_args(%x = %init) -> !chains {{
      %y = math.fma %x, %half, %half : !chains
      scf.yield %y : !chains
    }
    %all = vector.shape_cast %last : !chains to vector<{2}xf32>
    %sum = vector.reduction <add>, %all : vector<{2}xf32> into f32
    memref.store %sum, %out[%task] : memref<{0}xf32>
  }
  return %out : memref<{0}xf32>
})";

} // namespace

double nowInMilliseconds() {
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::vector<double> timeCalls(function_ref<void()> call) {
  constexpr double warmUp = 50, span = 300;
  constexpr size_t fewestRuns = 3;
  static constexpr ShaleOutput nowhere = {[](void *, const char *, size_t) {}, nullptr};
  const ShaleOutput *earlier = shaleSetOutput(&nowhere);
  for (double start = nowInMilliseconds(); nowInMilliseconds() - start < warmUp;)
    call();
  std::vector<double> times;
  for (double start = nowInMilliseconds(), last = start; last - start < span || times.size() < fewestRuns;) {
    call();
    double now = nowInMilliseconds();
    times.push_back(now - std::exchange(last, now));
  }
  shaleSetOutput(earlier);
  llvm::sort(times);
  return times;
}

double measurePeak(unsigned threads) {
  constexpr int64_t steps = 100000, chains = 12, tries = 20;
  const backend::Machine &host = backend::Machine::host();
  int64_t tasks = threads ? threads : availableCores();
  int64_t lanes = chains * plan::Target::describe(host.architecture(), host.features).vectorBits / 32;
  Context context;
  std::string text = llvm::formatv(peakProgram, tasks, steps, lanes, chains, lanes / chains);
  Program program(loadString(context, text), {.threads = threads});
  double best = std::numeric_limits<double>::infinity();
  for (int64_t i = 0; i < tries; ++i) {
    double start = nowInMilliseconds();
    program.call(program.functions()[0], {});
    best = std::min(best, nowInMilliseconds() - start);
  }
  return 2e3 * double(tasks * steps * lanes) / best;
}

} // namespace shale::command
