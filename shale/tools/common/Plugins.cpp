// Finds plugins on a command line, and hands it over to shale-plugin-host.
#include "shale/tools/common/Plugins.h"

#include "shale/support/Error.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <cstring>
#include <unistd.h>

namespace shale::command {

std::vector<StringRef> takePlugins(std::vector<char *> &arguments) {
  std::vector<StringRef> files;
  for (auto at = arguments.begin(); at != arguments.end() && StringRef(*at) != "--";) {
    auto [flag, file] = StringRef(*at).split('=');
    if (!flag.starts_with("-") || (flag.ltrim('-') != "load-dialect-plugin" && flag.ltrim('-') != "load-pass-plugin")) {
      ++at;
      continue;
    }
    bool fileFollows = flag == *at && at + 1 != arguments.end();
    files.push_back(fileFollows ? at[1] : file);
    at = arguments.erase(at, at + 1 + fileFollows);
  }
  return files;
}

void restartIfPlugins(ArrayRef<char *> arguments, const char *subcommand) {
  if (std::vector<char *> copy = arguments; takePlugins(copy).empty())
    return;
  std::string self = llvm::sys::fs::getMainExecutable("", nullptr);
  std::string host = concat(llvm::sys::path::parent_path(self), "/../libexec/shale/shale-plugin-host");
  std::vector<char *> line{host.data()};
  if (subcommand)
    line.push_back(const_cast<char *>(subcommand));
  llvm::append_range(line, arguments);
  line.push_back(nullptr);
  execv(host.c_str(), line.data());
  const char *reason = std::strerror(errno);
  llvm::errs() << concat(llvm::sys::path::filename(self), ": error: plugins need ", host, ": ", reason, "\n");
  std::exit(1);
}

} // namespace shale::command
