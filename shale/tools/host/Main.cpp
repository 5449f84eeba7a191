// shale-plugin-host: the command `shale`, linked so that plugins can call into it.
#include "shale/tools/common/Plugins.h"
#include "shale/tools/shale/Commands.h"

#include <dlfcn.h>

using namespace shale;

/// A plugin has no entry point: its definitions register themselves as it is loaded.
static void load(StringRef file) {
  if (file.empty())
    fail({}, "expected the file of a plugin after the flag");
  std::string path = concat(file.contains('/') ? "" : "./", file);
  if (!dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL))
    fail({}, "cannot load a plugin: ", dlerror());
  for (const OpDef *def : OpDef::all())
    if (OpDef::find(def->name) != def)
      fail({}, file, " defines '", def->name, "', but there is already an op of that name");
}

int main(int argc, char **argv) {
  std::vector<char *> arguments(argv + 1, argv + argc);
  return command::guard("shale", [&] {
    llvm::for_each(command::takePlugins(arguments), load);
    return command::shaleMain(arguments);
  });
}
