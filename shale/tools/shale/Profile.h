// `shale run --profile`: where the time of a call goes.
#pragma once

#include "shale/plan/Options.h"

namespace shale::command {

class Profile {
public:
  explicit Profile(ArrayRef<plan::KernelReport> kernels) : kernels(kernels), least(kernels.size(), never) {}

  /// Runs one call of a program that was compiled for profiling.
  void record(function_ref<void()> call);
  /// Each kernel's least time in any call. `peak` is in operations a second.
  void print(llvm::raw_ostream &out, double peak) const;
  /// The last call, in the Trace Event format.
  void writeTrace(llvm::raw_ostream &out) const;

private:
  static constexpr double never = std::numeric_limits<double>::infinity();

  /// In microseconds since the call started.
  struct Event {
    int64_t kernel;
    double start, duration;
  };

  ArrayRef<plan::KernelReport> kernels;
  std::vector<double> least;
  std::vector<Event> events;
};

} // namespace shale::command
