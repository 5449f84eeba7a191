// --load-dialect-plugin. The commands cannot load code themselves, so they restart as a program that can.
#pragma once

#include "shale/support/Prelude.h"

namespace shale::command {

/// Removes each --load-dialect-plugin and --load-pass-plugin from `arguments`, and returns the files that they name.
std::vector<StringRef> takePlugins(std::vector<char *> &arguments);

/// Returns only if the arguments name no plugin. Otherwise the process becomes `shale SUBCOMMAND ARGUMENTS...` with
/// the plugins loaded, or ends with an error.
void restartIfPlugins(ArrayRef<char *> arguments, const char *subcommand = nullptr);

} // namespace shale::command
