// The property that both readers are fuzzed for: what is accepted prints, and reads back as the same text.
#pragma once

#include "shale/bytecode/Load.h"

namespace shale {

inline void checkRoundTrip(StringRef input) {
  auto inNewContext = [](StringRef bytes, function_ref<void(Op)> use) {
    Context context;
    context.allowsUnregisteredDialects = true;
    use(loadString(context, bytes));
  };
  withDeepStack([&] {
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
    // An error from here on is not caught, and so is a finding.
    for (StringRef form : {custom, generic, bytecode})
      inNewContext(form, [&](Op top) {
        if (std::string again = toText(top); again != custom)
          llvm::report_fatal_error(llvm::Twine("this text:\n") + custom + "reads back as:\n" + again);
      });
  });
}

} // namespace shale
