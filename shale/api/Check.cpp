// Makes the versions of a module that the checker compares.
#include "shale/api/Check.h"

#include "shale/api/Program.h"
#include "shale/dialect/complex/Ops.h"
#include "shale/runtime/Builtins.h"
#include "shale/runtime/Runtime.h"

namespace shale::checker {
namespace {

Op copyOf(Op module) {
  Mapping mapping;
  return module.clone(mapping);
}

interpreter::Outcome callNatively(const Program &program, ArrayRef<Array> given) {
  interpreter::Outcome outcome;
  std::vector<Array> arguments;
  for (const Array &argument : given)
    arguments.push_back(argument.copy());
  int64_t blocksBefore = shaleOutstandingBlocks();
  try {
    CapturedOutput capture(outcome.printout);
    for (const Array &result : program.call(program.functions().front(), arguments))
      outcome.results.push_back({result.copy()});
  } catch (const Error &error) {
    outcome.ending = interpreter::Ending::Undefined;
    outcome.error = error;
  }
  outcome.leaks = shaleOutstandingBlocks() - blocksBefore;
  for (const Array &argument : arguments)
    outcome.arguments.emplace_back(interpreter::Observed{argument});
  return outcome;
}

/// Compiles each function when it is first called.
Version native(Op module, CompileOptions options, std::string label) {
  // Native code and the interpreter work out complex functions by different formulas.
  bool isApproximate = !options.strictFp;
  module.walk([&](Op op) {
    isApproximate |= op.def().dialect() == "complex" &&
                     !op.is(complex::constant, complex::create, complex::re, complex::im, complex::add, complex::sub,
                            complex::neg, complex::conj, complex::eq, complex::neq, complex::bitcast);
  });
  auto call = [module, options, program = std::shared_ptr<Program>()](StringRef name, ArrayRef<Array> arguments,
                                                                      const interpreter::Options &) mutable {
    if (!program || program->functions().front().name != name) {
      options.entries = {name.str()};
      program = std::make_shared<Program>(copyOf(module), options);
    }
    return callNatively(*program, arguments);
  };
  return {std::move(label), call, isApproximate, /*keepsGlobals=*/true, /*mustNotLeak=*/true};
}

} // namespace

std::vector<Verdict> checkPasses(Op module, const Pipeline &pipeline, const Options &options) {
  std::vector<Version> versions;
  Op current = module;
  for (const auto &[text, step] : pipeline.split()) {
    current = copyOf(current);
    step.run(current);
    versions.push_back(interpreted(current, concat("after '", text, "'")));
  }
  return compare(module, versions, options);
}

std::vector<Verdict> checkModules(Op before, Op after, StringRef nameOfAfter, const Options &options) {
  return compare(before, interpreted(after, concat("in ", nameOfAfter)), options);
}

std::vector<Verdict> checkNative(Op module, const CompileOptions &compile, const Options &options) {
  CompileOptions strict = compile;
  strict.strictFp = true;
  std::vector<Verdict> verdicts = compare(module, native(module, strict, "in native code with --strict-fp"), options);
  if (compile.strictFp)
    return verdicts;
  for (auto [verdict, usual] :
       llvm::zip(verdicts, compare(module, native(module, compile, "in native code"), options))) {
    if (verdict.kind == Verdict::Kind::Different)
      continue;
    if (usual.kind != Verdict::Kind::Same || verdict.kind != Verdict::Kind::Same) {
      verdict = usual.kind == Verdict::Kind::Same ? verdict : usual;
      continue;
    }
    verdict.compared += usual.compared;
    verdict.undefined += usual.undefined;
    verdict.tooLong += usual.tooLong;
  }
  return verdicts;
}

} // namespace shale::checker
