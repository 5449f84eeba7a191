// Messages that are not errors.
#pragma once

#include "shale/ir/Context.h"

namespace shale {

/// Writes what printError does, as a remark.
void printRemark(llvm::raw_ostream &out, Context &context, const Error &remark, bool colour = false);

} // namespace shale
