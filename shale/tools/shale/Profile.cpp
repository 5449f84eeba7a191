// `shale run --profile`: where the time of a call goes.
#include "shale/tools/shale/Profile.h"

#include "shale/runtime/Runtime.h"
#include "shale/support/Error.h"
#include "shale/tools/shale/Timing.h"

#include <llvm/Support/Format.h>
#include <llvm/Support/JSON.h>

namespace shale::command {
void Profile::record(function_ref<void()> call) {
  static std::vector<Event> marks;
  marks.clear();
  shaleSetMarker([](int64_t kernel) { marks.push_back({kernel, 1e3 * nowInMilliseconds()}); });
  double start = 1e3 * nowInMilliseconds();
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

} // namespace shale::command
