// The command line of shale-opt.
#pragma once

#include "shale/rewrite/Pass.h"
#include "shale/text/Text.h"

namespace shale::opt {

/// How `expected-error` comments are held against what is reported.
enum class Expectations : uint8_t { Ignored, All, OnlyExpected, Lines };

/// The passes that IR is printed around.
struct PassFilter {
  bool all = false;
  SmallVector<StringRef> names;
  bool any() const { return all || !names.empty(); }
  bool has(StringRef name) const { return all || llvm::is_contained(names, name); }
};

struct Options {
  std::string input = "-";
  StringRef output = "-";
  bool allowsUnregistered = false, noImplicitModule = false, noThreads = false;
  bool emitsBytecode = false, elidesResourceData = false, explains = false;
  bool verifiesRoundTrip = false, printsPipeline = false, hidesNotes = false;
  /// Empty if the input is not split.
  StringRef splitMarker;
  StringRef outputMarker = "// -----";
  Expectations expectations = Expectations::Ignored;
  PrintOptions print;
  Pipeline pipeline;
  bool hasWholePipeline = false, verifiesEach = true;
  PassFilter printBefore, printAfter;
  bool printsOnlyChanges = false, printsOnlyFailures = false, printsModule = false, timing = false;
  /// Set by a flag such as --help, which prints this in place of any other work.
  std::string answer;
};

/// Fails on an unknown flag or a wrong value.
Options parseCommandLine(ArrayRef<char *> arguments);

} // namespace shale::opt
