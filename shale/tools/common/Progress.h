// Tells someone at a terminal that long work is still going on.
#pragma once

#include "shale/support/Prelude.h"

namespace shale::command {

/// Runs `work`. If that takes more than a second and standard error is a terminal, a line there shows `activity` and
/// the time so far, and is erased at the end. An empty `activity` shows nothing, for work that writes there itself.
void withProgress(StringRef activity, function_ref<void()> work);

} // namespace shale::command
