// The runtime's bitcode for each target, which Library.cpp links into its output.
// ccache:disable, since older versions do not notice that an embedded file has changed.
#include <stddef.h>

alignas(16) const unsigned char shaleX86Runtime[] = {
#embed "runtime-x86_64.bc"
};
alignas(16) const unsigned char shaleArmRuntime[] = {
#embed "runtime-aarch64.bc"
};
const size_t shaleX86RuntimeBytes = sizeof shaleX86Runtime, shaleArmRuntimeBytes = sizeof shaleArmRuntime;
