// The entry point of shale-opt.
#include "shale/tools/opt/Driver.h"

int main(int argc, char **argv) { return shale::optMain(argc, argv); }
