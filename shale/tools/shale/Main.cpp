// The command `shale`.
#include "shale/tools/shale/Commands.h"

int main(int argc, char **argv) { return shale::command::shaleMain({argv + 1, argv + argc}); }
