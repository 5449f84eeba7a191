// Reads each part of the input, runs the passes on it, and writes it out.
#include "shale/tools/opt/Driver.h"

#include "shale/bytecode/Load.h"
#include "shale/tools/opt/Expectations.h"
#include "shale/tools/opt/Observers.h"

#include <llvm/Support/BuryPointer.h>

#include <csignal>
#include <unistd.h>

namespace shale::opt {
namespace {

void report(Context &context, const Error &error) {
  std::string text;
  llvm::raw_string_ostream out(text);
  const char *terminal = std::getenv("TERM");
  bool inColour = isatty(STDERR_FILENO) && !std::getenv("NO_COLOR") && !(terminal && StringRef(terminal) == "dumb");
  printError(out, context, error, inColour);
  llvm::errs() << text;
}

class Driver {
public:
  explicit Driver(Options &options) : options(options), input(InputFile::open(options.input)), out(options.output) {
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
    for (const Error &error : errors)
      report(context, error);
    return errors.empty();
  }

  void transform(Context &context, const std::shared_ptr<InputFile> &part, unsigned firstLine) {
    ExternalResources externals;
    Op top;
    timings.time("Parser", [&] {
      top = load(context, part, inputName(options.input), {!options.noImplicitModule, firstLine, &externals});
    });
    options.pipeline.run(top);
    timings.time("Output", [&] {
      if (options.emitsBytecode)
        return writeBytecode(out, top, externals);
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
  // A write that cannot be made is then an error like any other.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  bool succeeded = true;
  try {
    opt::Options options = opt::parseCommandLine(ArrayRef(argv + 1, argv + argc));
    if (options.answer.empty()) {
      withDeepStack([&] { succeeded = opt::Driver(options).run(); });
    } else {
      OutputFile out("-");
      out << options.answer;
      out.commit();
    }
  } catch (const std::exception &error) {
    bool isOutOfMemory = dynamic_cast<const std::bad_alloc *>(&error);
    llvm::errs() << concat("shale-opt: error: ", isOutOfMemory ? "out of memory" : error.what(), "\n");
    succeeded = false;
  }
  return succeeded ? 0 : 1;
}
