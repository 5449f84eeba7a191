// Draws the progress line from a thread of its own.
#include "shale/tools/common/Progress.h"

#include "shale/support/Error.h"

#include <llvm/ADT/ScopeExit.h>

#include <future>
#include <thread>
#include <unistd.h>

namespace shale::command {

void withProgress(StringRef activity, function_ref<void()> work) {
  if (activity.empty() || !isatty(STDERR_FILENO) || StringRef(std::getenv("TERM")) == "dumb")
    return work();
  std::promise<void> finished;
  std::thread painter([activity, end = finished.get_future()] {
    constexpr const char *eraseRest = "\033[K";
    unsigned seconds = 0;
    while (end.wait_for(std::chrono::seconds(1)) == std::future_status::timeout)
      std::fputs(concat(activity, "... ", ++seconds, " s", eraseRest, "\r").c_str(), stderr);
    if (seconds > 0)
      std::fputs(eraseRest, stderr);
  });
  llvm::scope_exit stop([&] {
    finished.set_value();
    painter.join();
  });
  work();
}

} // namespace shale::command
