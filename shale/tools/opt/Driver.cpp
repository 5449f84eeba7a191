// Reads each part of the input, runs the passes on it, and writes it out.
#include "shale/tools/opt/Driver.h"

#include "shale/bytecode/Load.h"
#include "shale/tools/common/Command.h"
#include "shale/tools/common/Progress.h"
#include "shale/tools/opt/Expectations.h"
#include "shale/tools/opt/Observers.h"

#include <llvm/Support/BuryPointer.h>

namespace shale::opt {
namespace {

/// Fails unless `top` is the same once it has been written and read again, in each form.
void verifyRoundTrip(Op top) {
  std::string text = toText(top), bytes;
  // Both of the other forms fill in the bodies that custom syntax leaves out.
  Mapping mapping;
  Op copy = top.clone(mapping);
  llvm::raw_string_ostream out(bytes);
  writeBytecode(out, copy);
  std::string generic = toText(copy, {.generic = true});
  for (auto [name, form] :
       {std::pair("text", &text), std::pair("generic form", &generic), std::pair("bytecode", &bytes)}) {
    Context context;
    context.allowsUnregisteredDialects = top.context().allowsUnregisteredDialects;
    try {
      if (toText(load(context, InputFile::copyOf(*form), name, {.implicitModule = false})) != text)
        fail({}, "it differs");
    } catch (const Error &error) {
      top.fail("does not read back from its ", name, ": ", error.message);
    }
  }
}

class Driver {
public:
  explicit Driver(Options &options) : options(options), input(InputFile::open(options.input)), out(options.output) {
    out.source = input.get();
    options.pipeline.verifiesEach = options.verifiesEach;
    options.pipeline.observer = makeObserver(options, timings);
  }

  bool run() {
    bool succeeded = options.splitMarker.empty() || isBytecode(input->bytes()) ? handleWhole() : handleParts();
    if (succeeded)
      out.commit();
    if (options.timing)
      timings.report(llvm::errs());
    return succeeded;
  }

private:
  bool handleWhole() {
    // The process is about to end, so freeing the IR would only cost time.
    auto *context = new Context;
    llvm::BuryPointer(context);
    return handle(*context, input, 1);
  }

  bool handleParts() {
    bool succeeded = true;
    unsigned line = 1;
    for (StringRef part : llvm::split(input->bytes(), options.splitMarker)) {
      if (part.begin() != input->bytes().begin() && !options.outputMarker.empty())
        out << options.outputMarker << '\n';
      Context context;
      succeeded &= handle(context, InputFile::copyOf(part), line);
      line += part.count('\n');
    }
    return succeeded;
  }

  bool handle(Context &context, const std::shared_ptr<InputFile> &part, unsigned firstLine) {
    context.allowsUnregisteredDialects = options.allowsUnregistered;
    if (options.noThreads)
      context.threads = 1;
    std::vector<Error> errors;
    try {
      transform(context, part, firstLine);
    } catch (const Error &error) {
      errors.push_back(error);
    }
    if (options.expectations != Expectations::Ignored)
      errors = checkExpectations(context, context.addSource(inputName(options.input), part->bytes(), firstLine),
                                 errors.empty() ? nullptr : &errors[0], options.expectations);
    for (Error &error : errors) {
      if (options.hidesNotes)
        error.notes.clear();
      command::report(context, error);
    }
    return errors.empty();
  }

  void transform(Context &context, const std::shared_ptr<InputFile> &part, unsigned firstLine) {
    ExternalResources externals;
    Op top;
    timings.time("Parser", [&] {
      command::withProgress("Reading", [&] {
        top = load(context, part, inputName(options.input), {!options.noImplicitModule, firstLine, &externals});
      });
    });
    if (options.verifiesRoundTrip)
      verifyRoundTrip(top);
    if (options.printsPipeline)
      llvm::errs() << concat(top.opName(), "(", options.pipeline.text(), ")\n");
    command::withProgress(options.pipeline.observer ? "" : "Running passes", [&] { options.pipeline.run(top); });
    timings.time("Output", [&] {
      if (options.emitsBytecode)
        return writeBytecode(out, top, externals, !options.elidesResourceData);
      PrintOptions printing = options.print;
      printing.externals = externals;
      print(out, top, printing);
      out << '\n';
    });
  }

  Options &options;
  std::shared_ptr<InputFile> input;
  OutputFile out;
  Timings timings;
};

} // namespace
} // namespace shale::opt

int shale::optMain(int argc, char **argv) {
  return command::guard("shale-opt", [&] {
    opt::Options options = opt::parseCommandLine(ArrayRef(argv + 1, argv + argc));
    if (options.answer.empty())
      return opt::Driver(options).run() ? 0 : 1;
    command::answer(options.answer);
    return 0;
  });
}
