// Runs all of libFuzzer on one deep stack, since making one for each input would take most of the time.
#include "shale/support/Threads.h"

// The linker's --wrap gives these their names.
extern "C" int __real_main(int argc, char **argv);
extern "C" int __wrap_main(int argc, char **argv) {
  int status = 0;
  shale::withDeepStack([&] { status = __real_main(argc, argv); });
  return status;
}
