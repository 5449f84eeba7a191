// Reads a program that is either text or bytecode.
#pragma once

#include "shale/support/Files.h"
#include "shale/text/Text.h"

namespace shale {

struct LoadOptions {
  /// Wraps the ops in a module unless they are exactly one. Without it there must be exactly one op.
  bool implicitModule = true;
  /// The line of the file that the text begins on.
  unsigned firstLine = 1;
};

/// The verified top op of `file`, which the context keeps. `name` is the file's in diagnostics.
Op load(Context &context, std::shared_ptr<InputFile> file, StringRef name, LoadOptions options = {});
/// "-" is standard input, called `<stdin>`.
Op loadFile(Context &context, StringRef path);
/// Copies `bytes`.
Op loadString(Context &context, StringRef bytes, StringRef name = "<string>");

} // namespace shale
