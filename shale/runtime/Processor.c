// Whether this processor has the instructions that a compiled library may use.
#include "shale/runtime/Internal.h"

/// LLVM's name for a feature, and the bit that announces it.
typedef struct {
  const char *name;
  uint8_t word, bit;
} Feature;

#if defined(__x86_64__)
/// The registers of each leaf of cpuid, then the state that the system saves.
enum { leaf1C, leaf7B, leaf7C, leaf7D, leaf71A, leaf71D, extendedC, savedState, wordCount };

// clang-format off
static const Feature features[] = {
  {"+sse3", leaf1C, 0}, {"+pclmul", leaf1C, 1}, {"+ssse3", leaf1C, 9}, {"+fma", leaf1C, 12}, {"+cx16", leaf1C, 13},
  {"+sse4.1", leaf1C, 19}, {"+sse4.2", leaf1C, 20}, {"+movbe", leaf1C, 22}, {"+popcnt", leaf1C, 23},
  {"+avx", leaf1C, 28}, {"+avx", savedState, 2}, {"+f16c", leaf1C, 29},
  {"+bmi", leaf7B, 3}, {"+avx2", leaf7B, 5}, {"+bmi2", leaf7B, 8}, {"+avx512f", leaf7B, 16},
  {"+avx512f", savedState, 7}, {"+avx512dq", leaf7B, 17}, {"+adx", leaf7B, 19}, {"+avx512ifma", leaf7B, 21},
  {"+avx512cd", leaf7B, 28}, {"+avx512bw", leaf7B, 30}, {"+avx512vl", leaf7B, 31},
  {"+avx512vbmi", leaf7C, 1}, {"+avx512vbmi2", leaf7C, 6}, {"+gfni", leaf7C, 8}, {"+vpclmulqdq", leaf7C, 10},
  {"+avx512vnni", leaf7C, 11}, {"+avx512bitalg", leaf7C, 12}, {"+avx512vpopcntdq", leaf7C, 14},
  {"+avx512fp16", leaf7D, 23}, {"+avxvnni", leaf71A, 4}, {"+avx512bf16", leaf71A, 5}, {"+avxifma", leaf71A, 23},
  {"+avxvnniint8", leaf71D, 4}, {"+avxneconvert", leaf71D, 5}, {"+avxvnniint16", leaf71D, 10},
  {"+avx10.2", leaf71D, 19}, {"+egpr", leaf71D, 21}, {"+egpr", savedState, 19},
  {"+sahf", extendedC, 0}, {"+lzcnt", extendedC, 5}, {"+sse4a", extendedC, 6}, {"+xop", extendedC, 11},
  {"+fma4", extendedC, 16}, {"+tbm", extendedC, 21}};
// clang-format on

typedef struct {
  uint32_t a, b, c, d;
} Leaf;

static Leaf cpuid(uint32_t leaf, uint32_t subleaf) {
  Leaf result;
  __asm__("cpuid" : "=a"(result.a), "=b"(result.b), "=c"(result.c), "=d"(result.d) : "a"(leaf), "c"(subleaf));
  return result;
}

static void readWords(uint64_t *words) {
  enum { canAskSystem = 1 << 27 };
  words[leaf1C] = cpuid(1, 0).c;
  words[extendedC] = cpuid(0x80000001, 0).c;
  if (cpuid(0, 0).a >= 7) {
    Leaf first = cpuid(7, 0), second = first.a >= 1 ? cpuid(7, 1) : (Leaf){0};
    words[leaf7B] = first.b, words[leaf7C] = first.c, words[leaf7D] = first.d;
    words[leaf71A] = second.a, words[leaf71D] = second.d;
  }
  if (words[leaf1C] & canAskSystem)
    __asm__ volatile("xgetbv" : "=a"(words[savedState]) : "c"(0) : "edx");
}
#else
enum { hwcap, hwcap2, wordCount };

// clang-format off
static const Feature features[] = {
  {"+aes", hwcap, 3}, {"+crc", hwcap, 7}, {"+lse", hwcap, 8}, {"+fullfp16", hwcap, 9}, {"+rdm", hwcap, 12},
  {"+complxnum", hwcap, 14}, {"+rcpc", hwcap, 15}, {"+sha3", hwcap, 17}, {"+dotprod", hwcap, 20}, {"+sve", hwcap, 22},
  {"+fp16fml", hwcap, 23}, {"+sve2", hwcap2, 1}, {"+fptoint", hwcap2, 8}, {"+i8mm", hwcap2, 13}, {"+bf16", hwcap2, 14},
  {"+sme", hwcap2, 23}, {"+cssc", hwcap2, 34}, {"+sve2p1", hwcap2, 36}, {"+mops", hwcap2, 43}};
// clang-format on

static void readWords(uint64_t *words) {
  enum { atHwcap = 16, atHwcap2 = 26 };
  words[hwcap] = getauxval(atHwcap);
  words[hwcap2] = getauxval(atHwcap2);
}
#endif

static bool isListed(const char *list, const char *name) {
  for (const char *at = list; (at = strstr(at, name)); ++at)
    if (at[strlen(name)] == ',' || at[strlen(name)] == 0)
      return true;
  return false;
}

const char *shaleMissingFeature(const char *needed) {
  uint64_t words[wordCount] = {0};
  readWords(words);
  for (size_t i = 0; i < sizeof features / sizeof *features; ++i)
    if (!(words[features[i].word] >> features[i].bit & 1) && isListed(needed, features[i].name))
      return features[i].name + 1;
  return nullptr;
}
