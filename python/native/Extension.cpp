// The extension module shale._native: its errors, its threads and the `shale` command.
#include "python/native/Bindings.h"
#include "shale/support/Cancel.h"
#include "shale/tools/shale/Commands.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <future>

namespace shale::python {
namespace {

std::string render(Context &context, const Error &error) {
  std::string text;
  llvm::raw_string_ostream out(text);
  printError(out, context, error);
  return StringRef(text).rtrim().str();
}

/// A message may quote bytes of the input that are not UTF-8.
void translate(const std::exception_ptr &thrown, void *errorClass) {
  auto raise = [&](StringRef message) {
    nb::object text = nb::steal(PyUnicode_DecodeUTF8(message.data(), Py_ssize_t(message.size()), "backslashreplace"));
    PyErr_SetObject(static_cast<PyObject *>(errorClass), text.ptr());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const Failure &failure) {
    raise(failure.what());
  } catch (const Error &error) {
    raise(error.message);
  } catch (const std::bad_alloc &) {
    raise("error: out of memory");
  }
}

int runCommand(std::vector<std::string> arguments) {
  std::vector<char *> pointers;
  pointers.reserve(arguments.size());
  for (std::string &argument : arguments)
    pointers.push_back(argument.data());
  return command::shaleMain(ArrayRef(pointers).drop_front());
}

} // namespace

Failure::Failure(Context &context, const Error &error) : runtime_error(render(context, error)) {}

void runInterruptibly(std::shared_ptr<Context> context, std::function<void()> work) {
  auto isCancelled = std::make_shared<std::atomic<bool>>(false);
  std::packaged_task<void()> task([context = std::move(context), work = std::move(work), isCancelled] {
    withDeepStack([&] {
      cancellation = isCancelled.get();
      reporting(*context, work);
    });
  });
  std::future<void> done = task.get_future();
  std::thread worker(std::move(task));
  auto finishes = [&](int milliseconds) {
    nb::gil_scoped_release released;
    return done.wait_for(std::chrono::milliseconds(milliseconds)) == std::future_status::ready;
  };
  while (!finishes(20)) {
    if (PyErr_CheckSignals() != 0) {
      nb::python_error interrupt;
      *isCancelled = true;
      // LLVM cannot be stopped, so it is left to finish on its own.
      finishes(300) ? worker.join() : worker.detach();
      throw interrupt;
    }
  }
  worker.join();
  done.get();
}

} // namespace shale::python

NB_MODULE(_native, module) {
  namespace nb = nanobind;
  PyObject *error =
      PyErr_NewExceptionWithDoc("shale.Error", "Any failure, with its located message.", nullptr, nullptr);
  module.attr("Error") = nb::handle(error);
  nb::register_exception_translator(shale::python::translate, error);
  nb::set_leak_warnings(false);
  module.attr("__version__") = SHALE_VERSION;
  module.def("run_command", [](const nb::list &arguments) {
    std::vector<std::string> strings;
    for (nb::handle argument : arguments)
      strings.emplace_back(nb::cast<nb::bytes>(argument).c_str());
    return shale::python::runCommand(std::move(strings));
  });
  shale::python::bindIR(module);
  shale::python::bindPrograms(module);
}
