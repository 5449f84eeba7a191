// `shale check`: compares a program with what passes, another tool or the native compiler make of it.
#include "shale/api/Check.h"

#include "shale/bytecode/Load.h"
#include "shale/tools/common/Progress.h"
#include "shale/tools/shale/Commands.h"

namespace shale::command {
namespace {

using checker::Verdict;

constexpr int couldNotCheck = 2;

struct CheckRequest {
  std::vector<std::string> paths;
  std::string pipeline;
  checker::Options options;
  CompileOptions compile;
  bool wantsHelp = false;
};

Syntax syntaxOf(CheckRequest &r) {
  auto addPasses = [&](StringRef passes) { r.pipeline += concat(r.pipeline.empty() ? "" : ",", passes); };
  std::vector<Flag> flags = {
      {"e", " NAME", "Check only this function; by default, each public one",
       [&](StringRef name) { r.options.function = name; }},
      {"pass-pipeline", "=TEXT", "The passes to check, in place of a flag for each", addPasses},
      {"seed", " N", "The seed of the inputs", [&](StringRef value) { r.options.seed = count(value); }},
      {"trials", " N", "How many inputs to compare for each function",
       [&](StringRef value) { r.options.trials = count(value); }},
      {"max-steps", " N", "The interpreter's steps for each function",
       [&](StringRef value) { r.options.maxSteps = int64_t(std::min<uint64_t>(count(value), uint64_t{1} << 56)); }}};
  llvm::append_range(flags, compileFlags(r.compile));
  flags.push_back({"allow-unregistered-dialect"});
  flags.push_back({"help", "", "Show this help", turnOn(r.wantsHelp)});
  auto addPass = [addPasses](StringRef name, StringRef options) {
    if (PassDef::find(name))
      addPasses(options.empty() ? name.str() : concat(name, "{", options, "}"));
    return PassDef::find(name) != nullptr;
  };
  auto passNames = [] {
    std::vector<StringRef> names;
    for (const PassDef *pass : PassDef::all())
      names.push_back(pass->name);
    return names;
  };
  return {flags, [&](StringRef path) { r.paths.push_back(path.str()); }, addPass, passNames};
}

std::vector<Verdict> carryOut(Context &context, const CheckRequest &r) {
  Pipeline pipeline = Pipeline::parse(r.pipeline);
  if (r.paths.size() > (pipeline.empty() ? 2 : 1))
    fail({}, "expected one file and passes, or two files, but found ", counted(r.paths.size(), "file"));
  Op module = loadMapped(context, r.paths.empty() ? "-" : r.paths[0]);
  if (r.paths.size() == 2)
    return checker::checkModules(module, loadMapped(context, r.paths[1]), inputName(r.paths[1]), r.options);
  return pipeline.empty() ? checker::checkNative(module, r.compile, r.options)
                          : checker::checkPasses(module, pipeline, r.options);
}

void show(Context &context, ArrayRef<Verdict> verdicts) {
  std::array<unsigned, 3> counts{};
  for (const Verdict &verdict : verdicts) {
    ++counts[size_t(verdict.kind)];
    std::string line = concat("@", verdict.function, ": ");
    if (verdict.kind == Verdict::Kind::Same)
      line += concat("no difference on ", counted(verdict.compared, "input"));
    else
      line += verdict.kind == Verdict::Kind::Different ? "different" : "unchecked, because " + verdict.reason;
    if (verdict.undefined + verdict.tooLong > 0)
      line += concat(" (skipped: ", verdict.undefined, " undefined, ", verdict.tooLong, " too long)");
    answer(line + "\n");
    if (verdict.kind == Verdict::Kind::Different)
      report(context, *verdict.detail);
    else if (verdict.detail)
      printRemark(llvm::errs(), context, *verdict.detail);
  }
  answer(verdicts.empty() ? "There is no public function with a body to check\n"
                          : concat(counts[0], " the same, ", counts[1], " different, ", counts[2], " unchecked\n"));
}

} // namespace

int check(ArrayRef<char *> arguments) {
  Context context;
  context.allowsUnregisteredDialects = true;
  try {
    CheckRequest request;
    Syntax syntax = syntaxOf(request);
    syntax.parse(arguments);
    if (request.wantsHelp) {
      answer("Usage: shale check FILE PASS-FLAGS...   each pass's output against its input\n"
             "       shale check A B                  the functions of B against those of A\n"
             "       shale check FILE                 native code against the interpreter\n\n" +
             syntax.describe() +
             "\nExit status: 0 for no difference, 1 for a difference, 2 if something could not be checked.\n");
      return 0;
    }
    std::vector<Verdict> verdicts;
    withProgress(request.paths.empty() ? "" : "Checking", [&] { verdicts = carryOut(context, request); });
    show(context, verdicts);
    return checker::exitStatus(verdicts);
  } catch (const Error &error) {
    report(context, error);
    return couldNotCheck;
  }
}

} // namespace shale::command
