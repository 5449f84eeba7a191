// Times calls, and the machine.
#pragma once

#include "shale/support/Prelude.h"

namespace shale::command {

double nowInMilliseconds();
/// The sorted milliseconds of whole calls, after a warm-up. What they print is dropped.
std::vector<double> timeCalls(function_ref<void()> call);
/// The f32 operations a second that multiply-adds reach on this many threads, or for 0 on all cores.
double measurePeak(unsigned threads);

} // namespace shale::command
