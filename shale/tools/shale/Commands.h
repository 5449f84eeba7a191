// The subcommands of `shale`. Each takes the arguments after its name, and returns the exit status.
#pragma once

#include "shale/api/Compile.h"
#include "shale/runtime/Array.h"
#include "shale/tools/common/Command.h"

namespace shale::command {

/// All of `shale`, given the arguments after the program's name.
int shaleMain(ArrayRef<char *> arguments);

int run(ArrayRef<char *> arguments);
int check(ArrayRef<char *> arguments);
int compile(ArrayRef<char *> arguments);

/// The flags that every command that compiles has.
std::vector<Flag> compileFlags(CompileOptions &options);
/// Runs `work`, and shows progress unless the options write to standard error.
void whileCompiling(const CompileOptions &options, function_ref<void()> work);
/// Reads the file and calls `body`. Reports a located error that either throws, and then returns 1.
/// `body` may replace the context, once it no longer needs the module.
int withModule(StringRef path, function_ref<void(Op module, std::unique_ptr<Context> &context)> body);
/// As loadFile, but a large file is mapped.
Op loadMapped(Context &context, StringRef path);

/// The arguments of the function `name`, each from a .npy file, a literal, "random" or "random:2x3"; or all from a .npz
/// file.
std::vector<Array> readArguments(StringRef name, FunctionType type, ArrayRef<std::string> inputs);

} // namespace shale::command
