// The printing, comparing and timing functions that programs written for mlir-runner declare.
#include "shale/runtime/Internal.h"

const ShaleOutput *shaleSetOutput(const ShaleOutput *output) {
  const ShaleOutput *earlier = shaleThread.output;
  shaleThread.output = output;
  return earlier;
}

static void writeText(const char *text, size_t size) {
  static atomic_bool locked;
  const ShaleOutput *output = shaleThread.output;
  if (!output) {
    fwrite(text, 1, size, stdout);
    return;
  }
  lock(&locked);
  output->write(output->state, text, size);
  unlock(&locked);
}

/// For short texts.
[[gnu::format(printf, 1, 2)]] static void print(const char *format, ...) {
  char text[128];
  __builtin_va_list values;
  __builtin_va_start(values, format);
  writeText(text, vsnprintf(text, sizeof text, format, values));
  __builtin_va_end(values);
}

static float floatFromBits(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static float fromBF16(uint16_t bits) { return floatFromBits((uint32_t)bits << 16); }

static float fromF16(uint16_t bits) {
  uint32_t magnitude = (uint32_t)(bits & 0x7FFF) << 13;
  float value = (bits & 0x7C00) == 0x7C00 ? floatFromBits(magnitude | 0x7F800000) : floatFromBits(magnitude) * 0x1p112F;
  return bits >> 15 ? -value : value;
}

void printI64(int64_t value) { print("%lld", (long long)value); }
void printU64(uint64_t value) { print("%llu", (unsigned long long)value); }
void printF64(double value) { print("%g", value); }
void printF32(float value) { printF64(value); }
void printF16(uint16_t bits) { printF64(fromF16(bits)); }
void printBF16(uint16_t bits) { printF64(fromBF16(bits)); }
void printString(const char *text) { writeText(text, strlen(text)); }
void printOpen(void) { printString("( "); }
void printClose(void) { printString(" )"); }
void printComma(void) { printString(", "); }
void printNewline(void) { printString("\n"); }
void printFlops(double flops) { fprintf(stderr, "%f GFLOPS\n", flops / 1e9); }
double rtclock(void) { return (double)nanoseconds() / 1e9; }
int64_t _mlir_ciface_nanoTime(void) { return nanoseconds(); }

/// The suffix of each family of memref functions, and the bytes in its element.
#define ELEMENTS(X)                                                                                                    \
  X(I8, 1) X(I16, 2) X(I32, 4) X(I64, 8) X(Ind, 8) X(F16, 2) X(BF16, 2) X(F32, 4) X(F64, 8) X(C32, 8) X(C64, 16)
#define NAME(T, bytes) T,
#define BYTES(T, bytes) bytes,
typedef enum { ELEMENTS(NAME) } Element;
static const int64_t elementBytes[] = {ELEMENTS(BYTES)};

static double floatAt(Element element, const void *data, int index) {
  switch (element) {
  case F16: return fromF16(((const uint16_t *)data)[index]);
  case BF16: return fromBF16(((const uint16_t *)data)[index]);
  case F32:
  case C32: return ((const float *)data)[index];
  default: return ((const double *)data)[index];
  }
}

static void printElement(Element element, const void *data) {
  switch (element) {
  case I8: writeText(data, 1); break;
  case I16: printI64(*(const int16_t *)data); break;
  case I32: printI64(*(const int32_t *)data); break;
  case I64: printI64(*(const int64_t *)data); break;
  case Ind: printU64(*(const uint64_t *)data); break;
  case C32:
  case C64: print("(%g,%g)", floatAt(element, data, 0), floatAt(element, data, 1)); break;
  default: printF64(floatAt(element, data, 0));
  }
}

/// The part of a memref that is left after fixing its indices before `dimension`.
typedef struct {
  const int64_t *sizes;
  int64_t rank, dimension, elementBytes;
  char *data;
} Cursor;

static Cursor cursorOf(const ShaleUnrankedMemRef *memref, int64_t bytes) {
  return (Cursor){memref->ranked->sizes, memref->rank, 0, bytes,
                  memref->ranked->aligned + memref->ranked->offset * bytes};
}

static Cursor descend(Cursor cursor, int64_t index) {
  cursor.data += index * cursor.sizes[cursor.rank + cursor.dimension++] * cursor.elementBytes;
  return cursor;
}

static void printSpaces(int64_t count) {
  while (count-- > 0)
    printString(" ");
}

static void printElements(Element element, Cursor cursor) {
  if (cursor.dimension == cursor.rank) {
    printElement(element, cursor.data);
    return;
  }
  printString("[");
  for (int64_t i = 0; i < cursor.sizes[cursor.dimension]; ++i) {
    if (i > 0) {
      printString(cursor.dimension + 1 < cursor.rank ? ", \n" : ", ");
      printSpaces(cursor.dimension + 1);
    }
    printElements(element, descend(cursor, i));
  }
  printString("]");
}

static void printList(const char *name, const int64_t *values, int64_t count) {
  print(" %s = [", name);
  for (int64_t i = 0; i < count; ++i)
    print("%s%lld", i ? ", " : "", (long long)values[i]);
  printString("]");
}

static void printShape(const char *title, const ShaleUnrankedMemRef *memref) {
  const ShaleMemRef *ranked = memref->ranked;
  // Captured output is compared between runs, so it leaves the address out.
  print("%s base@ = %#llx rank = %lld offset = %lld", title,
        shaleThread.output ? 0 : (unsigned long long)(uintptr_t)ranked->aligned, (long long)memref->rank,
        (long long)ranked->offset);
  printList("sizes", ranked->sizes, memref->rank);
  printList("strides", ranked->sizes + memref->rank, memref->rank);
}

static void printMemRef(const char *title, Element element, const ShaleUnrankedMemRef *memref) {
  printShape(title, memref);
  printString(memref->rank ? " data = \n" : " data = \n[");
  printElements(element, cursorOf(memref, elementBytes[element]));
  printString(memref->rank ? "\n" : "]\n");
}

static bool isClose(Element element, const void *actual, const void *expected) {
  if (element <= Ind)
    return memcmp(actual, expected, elementBytes[element]) == 0;
  const double tolerance = element == F64 || element == C64 ? 1e-12 : 1e-6;
  for (int part = 0; part <= (element >= C32); ++part) {
    double a = floatAt(element, actual, part), b = floatAt(element, expected, part);
    if (!__builtin_isfinite(b) || !(__builtin_fabs(a - b) <= tolerance * __builtin_fabs(b)))
      return false;
  }
  return true;
}

/// How many elements differ, or -1 if the shapes do.
static int64_t countDifferences(Element element, Cursor actual, Cursor expected) {
  if (actual.dimension == 0 &&
      (actual.rank != expected.rank || memcmp(actual.sizes, expected.sizes, actual.rank * sizeof(int64_t)) != 0))
    return -1;
  if (actual.dimension == actual.rank)
    return !isClose(element, actual.data, expected.data);
  int64_t count = 0;
  for (int64_t i = 0; i < actual.sizes[actual.dimension]; ++i)
    count += countDifferences(element, descend(actual, i), descend(expected, i));
  return count;
}

static void copyElements(Cursor from, Cursor to) {
  int64_t left = from.rank - from.dimension, size = left ? from.sizes[from.dimension] : 1;
  if (left == 0 || (left == 1 && from.sizes[2 * from.rank - 1] == 1 && to.sizes[2 * to.rank - 1] == 1)) {
    __builtin_memmove(to.data, from.data, size * from.elementBytes);
    return;
  }
  for (int64_t i = 0; i < size; ++i)
    copyElements(descend(from, i), descend(to, i));
}

/// Whether every element of `a` is at a higher address than all of `b`. They have the same sizes, none of them 0.
static bool liesAbove(Cursor a, Cursor b) {
  char *lowest = a.data, *highest = b.data;
  for (int64_t i = 0; i < a.rank; ++i) {
    int64_t down = (a.sizes[i] - 1) * a.sizes[a.rank + i], up = (b.sizes[i] - 1) * b.sizes[b.rank + i];
    lowest += down < 0 ? down * a.elementBytes : 0;
    highest += up > 0 ? up * b.elementBytes : 0;
  }
  return lowest >= highest + b.elementBytes;
}

void memrefCopy(int64_t bytes, const ShaleUnrankedMemRef *from, const ShaleUnrankedMemRef *to) {
  Cursor source = cursorOf(from, bytes), target = cursorOf(to, bytes);
  int64_t rank = source.rank, count = 1, layout[2 * rank + 1];
  for (int64_t i = rank; i-- > 0; count *= layout[i]) {
    layout[i] = source.sizes[i];
    layout[rank + i] = count;
  }
  if (count == 0 || (source.data == target.data && memcmp(source.sizes, target.sizes, 2 * rank * sizeof count) == 0))
    return;
  if (liesAbove(source, target) || liesAbove(target, source)) {
    copyElements(source, target);
    return;
  }
  // The two may overlap.
  Cursor between = source;
  between.sizes = layout;
  between.data = shaleAllocate(count * bytes, 0, "");
  copyElements(source, between);
  copyElements(between, target);
  shaleFree(between.data, "");
}

/// LLVM calls this to round to bf16, and older systems lack it. The result is in the low half of a float register.
float __truncsfbf2(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return floatFromBits(value != value ? bits >> 16 | 0x40 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

#define RANKS(X, T) X(T, 0) X(T, 1) X(T, 2) X(T, 3) X(T, 4)
#define DEFINE_RANKED(T, rank)                                                                                         \
  void _mlir_ciface_printMemref##rank##d##T(ShaleMemRef *memref) {                                                     \
    printMemRef("Memref", T, &(ShaleUnrankedMemRef){rank, memref});                                                    \
  }
#define DEFINE(T, bytes)                                                                                               \
  RANKS(DEFINE_RANKED, T)                                                                                              \
  void _mlir_ciface_printMemref##T(ShaleUnrankedMemRef *memref) { printMemRef("Unranked Memref", T, memref); }         \
  void printMemref##T(int64_t rank, ShaleMemRef *memref) {                                                             \
    _mlir_ciface_printMemref##T(&(ShaleUnrankedMemRef){rank, memref});                                                 \
  }                                                                                                                    \
  void _mlir_ciface_printMemrefShape##T(ShaleUnrankedMemRef *memref) {                                                 \
    printShape("Unranked Memref", memref);                                                                             \
    printNewline();                                                                                                    \
  }                                                                                                                    \
  int64_t _mlir_ciface_verifyMemRef##T(ShaleUnrankedMemRef *actual, ShaleUnrankedMemRef *expected) {                   \
    return countDifferences(T, cursorOf(actual, bytes), cursorOf(expected, bytes));                                    \
  }
ELEMENTS(DEFINE)

#define ENTRY(name, signature) {#name, signature, (void (*)(void))name},
#define LIST_RANKED(T, rank) ENTRY(_mlir_ciface_printMemref##rank##d##T, "vR")
#define LIST(T, bytes)                                                                                                 \
  RANKS(LIST_RANKED, T)                                                                                                \
  ENTRY(printMemref##T, "?")                                                                                           \
  ENTRY(_mlir_ciface_printMemref##T, "vU")                                                                             \
  ENTRY(_mlir_ciface_printMemrefShape##T, "vU") ENTRY(_mlir_ciface_verifyMemRef##T, "iUU")

static thread_local void (*marker)(int64_t);
void shaleSetMarker(void (*function)(int64_t kernel)) { marker = function; }
static void shaleMark(int64_t kernel) {
  if (marker)
    marker(kernel);
}

// clang-format off
const ShaleFunction shaleFunctions[] = {
  ENTRY(printI64, "vi") ENTRY(printU64, "vi") ENTRY(printF16, "vh") ENTRY(printBF16, "vh") ENTRY(printF32, "vf")
  ENTRY(printF64, "vd") ENTRY(printString, "vs") ENTRY(printOpen, "v") ENTRY(printClose, "v") ENTRY(printComma, "v")
  ENTRY(printNewline, "v") ENTRY(printFlops, "vd") ENTRY(rtclock, "d") ENTRY(_mlir_ciface_nanoTime, "i")
  ELEMENTS(LIST)
  ENTRY(memrefCopy, "?") ENTRY(shaleFail, "?") ENTRY(shaleReserveStack, "?") ENTRY(shaleParallelFor, "?")
  ENTRY(shaleAllocate, "?") ENTRY(shaleFree, "?") ENTRY(shaleMark, "vi") ENTRY(__truncsfbf2, "?")
  {nullptr, nullptr, nullptr}};
// clang-format on
