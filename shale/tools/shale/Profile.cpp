// `shale run --profile`: where the time of a call goes.
#include "shale/tools/shale/Profile.h"

#include "shale/api/Program.h"
#include "shale/bytecode/Load.h"
#include "shale/runtime/Runtime.h"

#include <llvm/Support/Format.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/JSON.h>

#include <chrono>

namespace shale::command {
namespace {

double nowInMicroseconds() {
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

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

void Profile::record(function_ref<void()> call) {
  static std::vector<Event> marks;
  marks.clear();
  shaleSetMarker([](int64_t kernel) { marks.push_back({kernel, nowInMicroseconds()}); });
  double start = nowInMicroseconds();
  call();
  shaleSetMarker(nullptr);
  events.clear();
  std::vector<double> totals(kernels.size());
  for (size_t i = 0; i + 1 < marks.size(); ++i)
    if (marks[i].kernel >= 0) {
      events.push_back({marks[i].kernel, marks[i].start - start, marks[i + 1].start - marks[i].start});
      totals[marks[i].kernel] += events.back().duration;
    }
  for (auto [best, total] : llvm::zip(least, totals))
    best = std::min(best, total);
}

void Profile::print(llvm::raw_ostream &out, double peak) const {
  std::vector<double> runs(kernels.size());
  for (const Event &event : events)
    ++runs[event.kernel];
  double total = 0;
  for (double time : least)
    total += time;
  out << "      us  of all  of peak  kernel\n";
  for (auto [kernel, time, count] : llvm::zip(kernels, least, runs)) {
    out << llvm::format("%8.1f %6.1f%%", time, total > 0 ? 100 * time / total : 0);
    if (kernel.operations > 0 && time > 0)
      out << llvm::format(" %7.0f%%", 1e8 * kernel.operations * count / time / peak);
    else
      out.indent(9);
    out << "  " << kernel.title << ": " << kernel.schedule << "\n";
  }
  out << llvm::format("%8.1f in %s; the f32 peak is %.0f GFLOP/s\n", total, counted(kernels.size(), "kernel").c_str(),
                      peak / 1e9);
}

void Profile::writeTrace(llvm::raw_ostream &out) const {
  llvm::json::Array trace;
  for (const Event &event : events)
    trace.push_back(llvm::json::Object{{"name", kernels[event.kernel].title},
                                       {"ph", "X"},
                                       {"ts", event.start},
                                       {"dur", event.duration},
                                       {"pid", 0},
                                       {"tid", 0},
                                       {"args", llvm::json::Object{{"schedule", kernels[event.kernel].schedule}}}});
  out << llvm::json::Value(std::move(trace)) << "\n";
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
    double start = nowInMicroseconds();
    program.call(program.functions()[0], {});
    best = std::min(best, nowInMicroseconds() - start);
  }
  return 2e6 * double(tasks * steps * lanes) / best;
}

} // namespace shale::command
