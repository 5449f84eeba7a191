// --verify-diagnostics: holds what is reported against comments such as `// expected-error @+1 {{text}}`.
#pragma once

#include "shale/tools/opt/Options.h"

namespace shale::opt {

/// An error for each comment that is not met, and for `reported`, which may be null, if nothing expects it.
std::vector<Error> checkExpectations(Context &context, const Source &source, const Error *reported, Expectations mode);

} // namespace shale::opt
