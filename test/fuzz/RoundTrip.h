// The property that both readers are fuzzed for: what is accepted prints, and reads back as the same text.
#pragma once

#include "shale/bytecode/Load.h"

namespace shale {

inline void inNewContext(StringRef bytes, function_ref<void(Op)> use) {
  Context context;
  context.allowsUnregisteredDialects = true;
  use(loadString(context, bytes));
}

inline void checkRoundTrip(StringRef input) {
  std::string custom, generic, bytecode;
  try {
    inNewContext(input, [&](Op top) {
      custom = toText(top);
      generic = toText(top, {.generic = true, .locations = true});
      llvm::raw_string_ostream out(bytecode);
      writeBytecode(out, top);
    });
  } catch (const Error &) {
    return;
  }
  for (StringRef form : {custom, generic, bytecode}) {
    std::string again;
    try {
      inNewContext(form, [&](Op top) { again = toText(top); });
    } catch (const Error &error) {
      again = "error: " + error.message;
    }
    if (again != custom)
      llvm::report_fatal_error(llvm::Twine("this text:\n") + custom + "reads back as:\n" + again);
  }
}

} // namespace shale
