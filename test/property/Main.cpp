// Property tests on generated programs: `shale-properties --count 1000 --seed 7 [PROPERTY...]`.
#include "shale/api/Check.h"
#include "shale/bytecode/Load.h"
#include "shale/interpreter/generate/Generate.h"
#include "shale/ir/Verifier.h"
#include "shale/text/Text.h"
#include "shale/tools/common/Command.h"

#include <llvm/Support/Signals.h>

namespace shale {
namespace {

/// Gives what went wrong, or nothing.
struct Property {
  std::string name;
  std::function<std::string(Op module)> test;
};

std::string problemIn(ArrayRef<checker::Verdict> verdicts) {
  const checker::Verdict &verdict = verdicts.front();
  if (verdict.kind == checker::Verdict::Kind::Same)
    return "";
  return verdict.reason + (verdict.reason.empty() ? "" : ": ") + (verdict.detail ? verdict.detail->message : "");
}

std::string reparses(Op module) {
  std::string text = toText(module), bytes;
  llvm::raw_string_ostream out(bytes);
  Mapping mapping;
  writeBytecode(out, module.clone(mapping));
  std::string generic = toText(module.clone(mapping), {.generic = true});
  for (const std::string &form : {text, generic, bytes})
    if (toText(loadString(module.context(), form)) != text)
      return "it reads back differently";
  return "";
}

Property keepsMeaning(StringRef name, StringRef passes) {
  return {name.str(), [pipeline = Pipeline::parse(passes)](Op module) {
            Mapping mapping;
            Op changed = module.clone(mapping);
            pipeline.run(changed);
            std::string text = toText(changed);
            if (text == toText(module))
              return std::string();
            // Reading the text back verifies all of it, and not only what the passes say that they changed.
            return problemIn(checker::checkModules(module, loadString(module.context(), text), "the output"));
          }};
}

interpreter::Outcome runMain(Op module) {
  return interpreter::run(findSymbol(module, "main"), {}, {.maxSteps = 10'000'000, .capturesOutput = true});
}

/// Also, the output frees every buffer that it does not return.
Property freesAll(StringRef name, StringRef passes) {
  return {name.str(), [meaning = keepsMeaning(name, passes), pipeline = Pipeline::parse(passes)](Op module) {
            if (std::string problem = meaning.test(module); !problem.empty())
              return problem;
            Mapping mapping;
            Op changed = module.clone(mapping);
            pipeline.run(changed);
            int64_t leaks = runMain(changed).leaks;
            return leaks == 0 ? std::string() : concat("the output leaks ", counted(leaks, "buffer"));
          }};
}

std::vector<Property> allProperties() {
  std::vector<Property> properties = {
      {"reparse", reparses},
      {"defined", [](Op module) { return problemIn(checker::checkModules(module, module, "itself")); }}};
  for (StringRef pass : {"canonicalize", "cse", "inline", "sccp", "symbol-dce", "loop-invariant-code-motion",
                         "resolve-shaped-type-result-dims", "resolve-ranked-shaped-type-result-dims",
                         "convert-elementwise-to-linalg", "linalg-generalize-named-ops", "linalg-fuse-elementwise-ops",
                         "linalg-fold-unit-extent-dims", "fold-tensor-subset-ops", "fold-memref-alias-ops",
                         "strip-debuginfo", "insert-runtime-checks", "arith-expand", "lower-vector-multi-reduction"})
    properties.push_back(keepsMeaning(pass, pass));
  std::string bufferize = "one-shot-bufferize{bufferize-function-boundaries}";
  properties.push_back(keepsMeaning("merge-blocks", "canonicalize{region-simplify=aggressive top-down=false}"));
  properties.push_back(keepsMeaning("bufferize", bufferize));
  properties.push_back(freesAll("deallocate", "eliminate-empty-tensors," + bufferize +
                                                  ",buffer-deallocation-pipeline,convert-bufferization-to-memref"));
  properties.push_back(
      keepsMeaning("lower", bufferize + ",convert-linalg-to-loops,convert-vector-to-scf,expand-strided-metadata,"
                                        "lower-affine,convert-scf-to-cf,canonicalize"));
  properties.push_back({"native", [](Op module) { return problemIn(checker::checkNative(module)); }});
  return properties;
}

std::string problemOf(const Property &property, Op module) {
  try {
    return property.test(module);
  } catch (const Error &error) {
    return "error: " + error.message;
  }
}

bool isDefined(Op module) { return runMain(module).ending == interpreter::Ending::Returned; }

uint64_t currentSeed = 0;
StringRef currentProperty;

int run(ArrayRef<char *> arguments) {
  uint64_t first = 0, count = 100;
  bool printsOnly = false, isScalar = false, skipsShrinking = false;
  std::vector<StringRef> wanted, unwanted;
  command::Syntax syntax{
      {{"seed", " N", "The first seed", [&](StringRef value) { first = command::count(value); }},
       {"count", " N", "How many programs", [&](StringRef value) { count = command::count(value); }},
       {"skip", " PROPERTY", "Leave this one out", [&](StringRef name) { unwanted.push_back(name); }},
       {"print", "", "Only print the programs", command::turnOn(printsOnly)},
       {"scalar", "", "Use no tensors and memrefs, and print all results", command::turnOn(isScalar)},
       {"no-shrink", "", "Only name the failures", command::turnOn(skipsShrinking)}},
      [&](StringRef name) { wanted.push_back(name); }};
  syntax.parse(arguments);
  std::vector<Property> properties = allProperties();
  llvm::erase_if(properties, [&](const Property &property) {
    return llvm::is_contained(unwanted, property.name) ||
           (!wanted.empty() && !llvm::is_contained(wanted, property.name));
  });
  if (properties.size() < wanted.size())
    fail({}, "not all of these are properties: ", wanted);

  uint64_t failures = 0;
  for (currentSeed = first; currentSeed < first + count; ++currentSeed) {
    Context context;
    context.threads = 1;
    currentProperty = "generation";
    Op module = generator::generate(context, currentSeed, {.usesTensorsAndMemRefs = !isScalar});
    verify(module);
    if (printsOnly) {
      llvm::outs() << (currentSeed == first ? "" : "// -----\n") << toText(module);
      continue;
    }
    for (const Property &property : properties) {
      currentProperty = property.name;
      if (std::string problem = problemOf(property, module); !problem.empty()) {
        ++failures;
        llvm::outs() << "// seed " << currentSeed << ", " << property.name << ": " << problem << "\n";
        if (!skipsShrinking)
          llvm::outs() << toText(generator::shrink(module, [&](Op smaller) {
            return isDefined(smaller) && StringRef(problemOf(property, smaller)).starts_with(problem.substr(0, 12));
          }));
        llvm::outs().flush();
      }
    }
  }
  if (!printsOnly)
    llvm::outs() << count << " programs, " << properties.size() << " properties, " << failures << " failures\n";
  return failures > 0;
}

} // namespace
} // namespace shale

int main(int argc, char **argv) {
  llvm::sys::AddSignalHandler(
      [](void *) {
        llvm::errs() << "// seed " << shale::currentSeed << ", " << shale::currentProperty << ": crashed\n";
      },
      nullptr);
  return shale::command::guard("shale-properties", [&] { return shale::run({argv + 1, argv + argc}); });
}
