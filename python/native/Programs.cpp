// Compiles, calls, interprets and checks programs.
#include "python/native/Bindings.h"
#include "shale/api/Check.h"
#include "shale/api/Program.h"
#include "shale/rewrite/Pass.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace shale::python {
namespace {

struct Compiled {
  /// For pickling. It is on disk, since the code mostly reads rearranged copies of the weights.
  Snapshot source;
  std::shared_ptr<Context> context = newContext();
  std::optional<Program> program;
};

struct Function {
  std::shared_ptr<Compiled> compiled;
  const Program::Function *entry;
};

std::shared_ptr<Compiled> compile(nb::handle source, unsigned threads, bool checked, bool strictFp) {
  auto compiled = std::make_shared<Compiled>(takeSnapshot(source, Keeping::OnDisk));
  {
    Module module = readModule(compiled->source);
    runInterruptibly(module.context, [=, top = module.target] {
      compiled->program.emplace(top, CompileOptions{.checked = checked, .strictFp = strictFp, .threads = threads});
      compiled->program->moveTo(*compiled->context);
    });
  }
  trimMemory();
  return compiled;
}

nb::object call(const Function &self, const nb::args &objects) {
  return reporting(*self.compiled->context, [&] {
    SmallVector<Array, 4> arguments = viewArguments(self.entry->name, self.entry->type, objects);
    std::vector<Array> results;
    {
      nb::gil_scoped_release released;
      results = self.compiled->program->call(*self.entry, arguments, [](function_ref<void()> work) {
        nb::gil_scoped_acquire held;
        work();
      });
    }
    return toPython(results, self.entry->type.results());
  });
}

nb::object interpretModule(nb::handle source, const std::string &name, const nb::args &objects) {
  struct Run {
    Module module;
    std::vector<Array> arguments, results;
  };
  auto run = std::make_shared<Run>(privateModule(source));
  return reporting(*run->module.context, [&] {
    runPasses(run->module.target, "lower-exported-ops");
    func::Func function = findEntry(run->module.target, name);
    // An interrupted run may go on for a moment, so it works on copies.
    SmallVector<Array, 4> given = viewArguments(function.name().text(), function.type(), objects);
    checkArguments(function.name().text(), function.type(), given);
    for (const Array &argument : given)
      run->arguments.push_back(argument.copy());
    runInterruptibly(run->module.context, [run, function] {
      run->results = interpret(function, run->arguments);
      std::fflush(stdout);
    });
    for (auto [argument, copy] : llvm::zip(given, run->arguments))
      if (argument.writable)
        argument.assign(copy);
    return toPython(run->results, function.type().results());
  });
}

nb::list check(nb::handle source, nb::handle other, const std::string &passes, const std::string &function,
               uint64_t seed, unsigned trials) {
  Module before = privateModule(source);
  Op after = other.is_none() ? Op() : privateModule(other, before.context).target;
  auto verdicts = std::make_shared<std::vector<checker::Verdict>>();
  runInterruptibly(before.context,
                   [=, options = checker::Options{.seed = seed, .trials = trials, .function = function}] {
                     if (after)
                       *verdicts = checker::checkModules(before.target, after, "the other module", options);
                     else if (!passes.empty())
                       *verdicts = checker::checkPasses(before.target, Pipeline::parse(passes), options);
                     else
                       *verdicts = checker::checkNative(before.target, {}, options);
                   });
  nb::list rows;
  for (const checker::Verdict &verdict : *verdicts) {
    constexpr const char *kinds[] = {"same", "different", "unchecked"};
    bool differs = verdict.kind == checker::Verdict::Kind::Different;
    rows.append(nb::make_tuple(
        verdict.function, kinds[size_t(verdict.kind)], verdict.compared, verdict.undefined + verdict.tooLong,
        differs ? std::string(Failure(*before.context, *verdict.detail).what()) : verdict.reason));
  }
  return rows;
}

} // namespace

void bindPrograms(nb::module_ &module) {
  nb::class_<Function>(module, "Function").def("__call__", call).def_prop_ro("type", [](const Function &self) {
    return Held<Type>{self.compiled->context, self.entry->type};
  });
  nb::class_<Compiled>(module, "Compiled")
      .def("bytecode", [](const Compiled &self) { return toBytecode(readModule(self.source).target); })
      .def("functions", [](const std::shared_ptr<Compiled> &self) {
        nb::dict functions;
        for (const Program::Function &entry : self->program->functions())
          functions[entry.name.c_str()] = Function{self, &entry};
        return functions;
      });
  module.def("compile", compile);
  module.def("interpret", interpretModule);
  module.def("check", check, nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg());
}

} // namespace shale::python
