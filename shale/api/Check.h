// Did this pass, this tool or the native compiler change my program? None of these changes the module it is given.
#pragma once

#include "shale/api/Compile.h"
#include "shale/interpreter/check/Compare.h"
#include "shale/rewrite/Pass.h"

namespace shale::checker {

/// Compares each pass's output with its input. Throws if a pass fails.
std::vector<Verdict> checkPasses(Op module, const Pipeline &pipeline, const Options &options = {});

/// Both are in one context.
std::vector<Verdict> checkModules(Op before, Op after, StringRef nameOfAfter, const Options &options = {});

/// Compares native code with the interpreter: with strict floats, exactly and on any input; and unless `compile` asks
/// only for those, also as usual, within rounding and on tame floats.
std::vector<Verdict> checkNative(Op module, const CompileOptions &compile = {}, const Options &options = {});

} // namespace shale::checker
