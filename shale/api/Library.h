// A module as a library that C programs call.
#pragma once

#include "shale/api/Compile.h"
#include "shale/backend/Library.h"

namespace shale {

/// Lowers `module` in place, and names a C function `NAME_FUNCTION` for each entry point. Characters that C does not
/// allow become underscores.
backend::Interface lowerForLibrary(Op module, StringRef name, CompileOptions options, const backend::Machine &machine,
                                   std::string &header);

} // namespace shale
