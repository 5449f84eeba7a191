// The table of shale-opt's flags, and the help that is made from it.
#include "shale/tools/opt/Options.h"

#include "shale/bytecode/Encoding.h"
#include "shale/tools/common/Command.h"
#include "shale/tools/opt/Reference.h"

#include <llvm/Support/Format.h>

#include <set>

namespace shale::opt {
namespace {

constexpr StringRef defaultMarker = "// -----";

using command::count;
using command::isOn;

/// A command::Flag that is not yet bound to its options.
struct Flag {
  StringRef name, value, help;
  void (*apply)(Options &, StringRef value);
};

template <auto... members> void turnOn(Options &options, StringRef value) { (options.*....*members) = isOn(value); }

template <PassFilter Options::*filter> void addPasses(Options &options, StringRef names) {
  for (StringRef name : llvm::split(names, ',')) {
    Pipeline().add(name); // Fails if there is no such pass.
    (options.*filter).names.push_back(name);
  }
}

void ignore(Options &, StringRef) {}

void setExpectations(Options &options, StringRef mode) {
  if (!llvm::is_contained<StringRef>({"", "all", "only-expected", "lines"}, mode))
    fail({}, "expected all, only-expected or lines, but found '", mode, "'");
  options.expectations = mode == "lines"           ? Expectations::Lines
                         : mode == "only-expected" ? Expectations::OnlyExpected
                                                   : Expectations::All;
}

void setPipeline(Options &options, StringRef text) {
  if (!options.pipeline.empty())
    fail({}, "it cannot be combined with other passes");
  options.pipeline = Pipeline::parse(text);
  options.hasWholePipeline = true;
}

void listPasses(Options &options, StringRef) {
  llvm::raw_string_ostream out(options.answer);
  for (const PassDef *pass : PassDef::all()) {
    out << "  --" << llvm::left_justify(pass->name, 44) << ' ' << pass->summary << '\n';
    for (const PassOption &option : pass->options)
      out << "      " << llvm::left_justify((option.name + "=" + option.initial).str(), 44) << ' ' << option.summary
          << '\n';
  }
}

void showDialects(Options &options, StringRef) {
  std::set<StringRef> names;
  for (const OpDef *def : OpDef::all())
    names.insert(def->dialect());
  options.answer = "Available Dialects: " + llvm::join(names, ",") + "\n";
}

void showHelp(Options &options, StringRef);

constexpr Flag flags[] = {
    {"o", " FILE", "Write to FILE, which is replaced only on success",
     [](Options &o, StringRef file) { o.output = file; }},
    {"emit-bytecode", "", "Write MLIR bytecode", turnOn<&Options::emitsBytecode>},
    {"emit-bytecode-version", "=N", "",
     [](Options &, StringRef version) {
       if (count(version) != bytecode::Latest)
         fail({}, "Shale writes only version ", unsigned(bytecode::Latest));
     }},
    {"elide-resource-data-from-bytecode", "", "... without the data of resources",
     turnOn<&Options::elidesResourceData>},
    {"allow-unregistered-dialect", "", "Let other dialects' generic ops, types and attributes pass through",
     turnOn<&Options::allowsUnregistered>},
    {"no-implicit-module", "", "Do not wrap the input in a module", turnOn<&Options::noImplicitModule>},
    {"split-input-file", "[=MARKER]", "Handle each part between '// -----' markers by itself",
     [](Options &o, StringRef marker) { o.splitMarker = marker.empty() ? defaultMarker : marker; }},
    {"output-split-marker", "[=MARKER]", "What separates the parts in the output",
     [](Options &o, StringRef marker) { o.outputMarker = marker; }},
    {"verify-diagnostics", "[=MODE]", "Check errors against expected-error comments: all, only-expected or lines",
     setExpectations},
    {"pass-pipeline", "=TEXT", "Run a pipeline such as 'builtin.module(func.func(cse),canonicalize)'", setPipeline},
    {"p", "=TEXT", "", setPipeline},
    {"dump-pass-pipeline", "", "Print the pipeline to standard error", turnOn<&Options::printsPipeline>},
    {"verify-roundtrip", "", "Check that the input reads back the same from text and from bytecode",
     turnOn<&Options::verifiesRoundTrip>},
    {"verify-each", "", "Verify after each pass; on unless set to false", turnOn<&Options::verifiesEach>},
    {"mlir-print-op-generic", "", "Print every op in generic form", turnOn<&Options::print, &PrintOptions::generic>},
    {"mlir-print-debuginfo", "", "Print locations", turnOn<&Options::print, &PrintOptions::locations>},
    {"mlir-print-local-scope", "", "Print no aliases", turnOn<&Options::print, &PrintOptions::localScope>},
    {"mlir-print-unique-ssa-ids", "", "Give no two values the same number",
     turnOn<&Options::print, &PrintOptions::uniqueNames>},
    {"mlir-print-skip-regions", "", "Print '{...}' for each region",
     turnOn<&Options::print, &PrintOptions::skipsRegions>},
    {"mlir-print-elementsattrs-with-hex-if-larger", "=N", "Print constants of more than N elements in hex; -1 for none",
     [](Options &o, StringRef n) { o.print.listLimit = n == "-1" ? UINT64_MAX : count(n); }},
    {"mlir-elide-elementsattrs-if-larger", "=N", "Leave out constants of more than N elements",
     [](Options &o, StringRef n) { o.print.elementLimit = count(n); }},
    {"mlir-elide-resource-strings-if-larger", "=N", "Leave out resources of more than N characters",
     [](Options &o, StringRef n) { o.print.resourceLimit = count(n); }},
    {"mlir-print-ir-before", "=PASSES", "Print the IR to standard error before these passes",
     addPasses<&Options::printBefore>},
    {"mlir-print-ir-after", "=PASSES", "... after these passes", addPasses<&Options::printAfter>},
    {"mlir-print-ir-before-all", "", "... before every pass", turnOn<&Options::printBefore, &PassFilter::all>},
    {"mlir-print-ir-after-all", "", "... after every pass", turnOn<&Options::printAfter, &PassFilter::all>},
    {"mlir-print-ir-after-change", "", "... only after a pass that changed it", turnOn<&Options::printsOnlyChanges>},
    {"mlir-print-ir-after-failure", "", "... only after a pass that failed", turnOn<&Options::printsOnlyFailures>},
    {"mlir-print-ir-module-scope", "", "... the whole module each time", turnOn<&Options::printsModule>},
    {"explain", "", "Say why --one-shot-bufferize makes each copy", turnOn<&Options::explains>},
    {"mlir-timing", "", "Report the time that reading, each pass and writing take", turnOn<&Options::timing>},
    {"mlir-disable-diagnostic-notes", "", "Report errors without their notes", turnOn<&Options::hidesNotes>},
    // These only adjust reports that Shale does not make, or makes in one way.
    {"mlir-print-op-on-diagnostic", "", "", ignore},
    {"mlir-print-stacktrace-on-diagnostic", "", "", ignore},
    {"mlir-diagnostic-verbosity-level", "=LEVEL", "", ignore},
    {"mlir-timing-display", "=MODE", "", ignore},
    {"mlir-disable-threading", "", "Use one thread; the output is the same", turnOn<&Options::noThreads>},
    {"load-dialect-plugin", "=FILE", "Load ops, types, attributes and passes from a shared object",
     [](Options &, StringRef) { fail({}, "only the commands shale-opt and shale load plugins"); }},
    {"list-passes", "", "List the passes and their options", listPasses},
    {"print-reference", "", "Describe every pass, type, attribute and op, in Markdown",
     [](Options &o, StringRef) { o.answer = reference(); }},
    {"show-dialects", "", "List the dialects", showDialects},
    {"version", "", "Show the version",
     [](Options &o, StringRef) { o.answer = "shale-opt " SHALE_VERSION ", for the IR of MLIR 22\n"; }},
    {"help", "", "Show this help", showHelp},
};

command::Syntax syntaxOf(Options &options) {
  command::Syntax syntax{.operand = command::onlyInput(options.input)};
  for (const Flag &flag : flags)
    syntax.flags.push_back({flag.name, flag.value, flag.help, [&](StringRef value) { flag.apply(options, value); }});
  syntax.otherFlag = [&](StringRef name, StringRef value) {
    if (!PassDef::find(name))
      return false;
    if (options.hasWholePipeline)
      fail({}, "--pass-pipeline cannot be combined with other passes");
    options.pipeline.add(name,
                         options.explains && name == "one-shot-bufferize" ? concat(value, " explain") : value.str());
    return true;
  };
  syntax.otherNames = [] {
    std::vector<StringRef> names;
    for (const PassDef *pass : PassDef::all())
      names.push_back(pass->name);
    return names;
  };
  return syntax;
}

void showHelp(Options &options, StringRef) {
  options.answer = "Usage: shale-opt [flags] [--PASS[='option=value ...']]... [file]\n\n"
                   "Reads MLIR text or bytecode, verifies it, runs the passes in order and prints the result.\n"
                   "Without a file, or with '-', it reads standard input. Flags take one dash or two.\n\n" +
                   syntaxOf(options).describe();
}

} // namespace

Options parseCommandLine(ArrayRef<char *> arguments) {
  Options options;
  // It may follow the pass that it applies to.
  options.explains =
      llvm::any_of(arguments, [](StringRef argument) { return argument == "--explain" || argument == "-explain"; });
  syntaxOf(options).parse(arguments);
  return options;
}

} // namespace shale::opt
