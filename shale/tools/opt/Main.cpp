// The entry point of shale-opt.
#include "shale/tools/common/Plugins.h"
#include "shale/tools/opt/Driver.h"

int main(int argc, char **argv) {
  shale::command::restartIfPlugins({argv + 1, argv + argc}, "opt");
  return shale::optMain(argc, argv);
}
