// The command `shale`.
#include "shale/tools/common/Plugins.h"
#include "shale/tools/shale/Commands.h"

int main(int argc, char **argv) {
  shale::command::restartIfPlugins({argv + 1, argv + argc});
  return shale::command::shaleMain({argv + 1, argv + argc});
}
