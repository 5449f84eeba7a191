// The manual's reference page, made from the definitions that are linked in.
#pragma once

#include <string>

namespace shale::opt {

/// Every pass, type, attribute and op, as Markdown.
std::string reference();

} // namespace shale::opt
