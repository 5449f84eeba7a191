// wave-opt: shale-opt, and whatever else is linked in.
#include "shale/tools/opt/Driver.h"

int main(int argc, char **argv) { return shale::optMain(argc, argv); }
