// Reads a program that is either text or bytecode.
#pragma once

#include "shale/bytecode/Bytecode.h"
#include "shale/support/Files.h"

namespace shale {

struct LoadOptions {
  /// Wraps the ops in a module unless they are exactly one. Without it there must be exactly one op.
  bool implicitModule = true;
  /// The line of the file that the text begins on.
  unsigned firstLine = 1;
  /// If given, gets the file's external resources.
  ExternalResources *externals = nullptr;
};

/// The verified top op of `file`, which the context keeps. `name` is the file's in diagnostics.
Op load(Context &context, std::shared_ptr<InputFile> file, StringRef name, LoadOptions options = {});
/// What diagnostics call the file at `path`.
inline StringRef inputName(StringRef path) { return path == "-" ? "<stdin>" : path; }
/// "-" is standard input. The file may change afterwards.
Op loadFile(Context &context, StringRef path);
/// Copies `bytes`.
Op loadString(Context &context, StringRef bytes, StringRef name = "<string>");

} // namespace shale
