// What the parts of the extension module share.
#pragma once

#include "shale/ir/Op.h"
#include "shale/runtime/Array.h"
#include "shale/support/Files.h"

#include <nanobind/nanobind.h>

namespace shale::python {

namespace nb = nanobind;

/// An error as users read it. It becomes shale.Error.
struct Failure : std::runtime_error {
  using runtime_error::runtime_error;
  Failure(Context &context, const Error &error);
};

/// Runs `body`, and renders any error that it throws.
template <typename Body> auto reporting(Context &context, const Body &body) {
  try {
    return body();
  } catch (const Error &error) {
    throw Failure(context, error);
  }
}

/// Runs `work` on a deep stack without the GIL, and stops it if a signal handler raises, as on Ctrl-C. It may then
/// outlive the call for a while, so it must own what it uses.
void runInterruptibly(std::shared_ptr<Context> context, std::function<void()> work);

/// A handle that keeps its context alive.
template <typename Target> struct Held {
  std::shared_ptr<Context> context;
  Target target;
};

struct Module : Held<Op> {};

std::shared_ptr<Context> newContext();

/// The bytes of a Module, text, bytecode or the file at a path, which no longer depend on it.
struct Snapshot {
  std::shared_ptr<InputFile> file;
  /// What diagnostics call it.
  std::string name;
};
enum class Keeping : uint8_t { InMemory, OnDisk };
Snapshot takeSnapshot(nb::handle source, Keeping keeping);

// These make a module of its own, in `context` if that is given.
Module readModule(const Snapshot &snapshot, std::shared_ptr<Context> context = nullptr);
Module privateModule(nb::handle source, std::shared_ptr<Context> context = nullptr);
nb::bytes toBytecode(Op module);

/// Views each object as an argument of `function`, without a copy. The arrays must die while the GIL is held.
SmallVector<Array, 4> viewArguments(StringRef function, FunctionType type, const nb::args &objects);
/// None, one value or a tuple. Scalars become Python numbers, and the rest NumPy arrays that share the memory.
nb::object toPython(ArrayRef<Array> results, ArrayRef<Type> types);
nb::object toNumPy(const Array &array);

void bindIR(nb::module_ &module);
void bindPrograms(nb::module_ &module);

} // namespace shale::python
