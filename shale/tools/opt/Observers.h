// What shale-opt reports about its passes: the IR around them, and their times.
#pragma once

#include "shale/tools/opt/Options.h"

namespace shale::opt {

/// Wall time by stage, in the order of first use.
class Timings {
public:
  void time(StringRef stage, function_ref<void()> work);
  void report(llvm::raw_ostream &out) const;

private:
  std::vector<std::pair<StringRef, double>> seconds;
};

/// Empty if the options ask for nothing.
Pipeline::Observer makeObserver(const Options &options, Timings &timings);

} // namespace shale::opt
