// The command `shale-opt`, also run as `shale opt`.
#pragma once

namespace shale {

/// Returns the exit status. `argv[0]` is not looked at.
int optMain(int argc, char **argv);

} // namespace shale
