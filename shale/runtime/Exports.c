// The C functions of a compiled library: turns their parameters into descriptors, and results into plain arrays.
#include "shale/runtime/Internal.h"

/// One argument or result in a signature.
typedef struct {
  int64_t passing, elementBytes, rank, offset, sizes[];
} Parameter;

static const int64_t dynamic = INT64_MIN;
static const Parameter *nextParameter(const Parameter *type) {
  return (const Parameter *)(type->sizes + 2 * type->rank);
}

typedef struct {
  void (*entry)(void *);
  const int64_t *signature;
  /// The next of the C function's parameters.
  void **parameters;
} Export;

static void *takePointer(Export *call) { return *(void **)*call->parameters++; }

/// Returns the number of elements.
static int64_t setDenseStrides(ShaleMemRef *memref, int64_t rank) {
  int64_t count = 1;
  for (int64_t i = rank; i-- > 0; count *= memref->sizes[i])
    memref->sizes[rank + i] = count;
  return count;
}

static void describeArgument(Export *call, const Parameter *type, int64_t position, ShaleMemRef *memref) {
  char *data = takePointer(call);
  for (int64_t i = 0; i < type->rank; ++i) {
    memref->sizes[i] = type->sizes[i] == dynamic ? *(int64_t *)*call->parameters++ : type->sizes[i];
    if (memref->sizes[i] < 0)
      shaleFail("", "dimension {} of argument {} has the negative size {}", i, position, memref->sizes[i], 0);
  }
  if (setDenseStrides(memref, type->rank) != 0 && !data)
    shaleFail("", "argument {} is null", position, 0, 0, 0);
  for (int64_t i = type->rank; i < 2 * type->rank; ++i)
    if (type->sizes[i] != dynamic)
      memref->sizes[i] = type->sizes[i];
  memref->allocated = nullptr;
  memref->offset = type->offset == dynamic ? 0 : type->offset;
  memref->aligned = (char *)((uintptr_t)data - memref->offset * type->elementBytes);
}

/// A row-major array of a result's elements that no other result has: its own allocation if that will do.
static void *detachResult(const Parameter *type, ShaleMemRef *memref, bool isShared) {
  size_t bytes = sizeof(ShaleMemRef) + 2 * type->rank * sizeof(int64_t);
  ShaleMemRef *dense = memcpy(__builtin_alloca(bytes), memref, bytes);
  int64_t count = setDenseStrides(dense, type->rank);
  dense->offset = 0;
  if (!isShared && memref->allocated && memref->allocated == memref->aligned && memcmp(dense, memref, bytes) == 0)
    return memref->allocated;
  dense->aligned = shaleAllocate(count * type->elementBytes, 0, "");
  memrefCopy(type->elementBytes, &(ShaleUnrankedMemRef){type->rank, memref}, &(ShaleUnrankedMemRef){type->rank, dense});
  return dense->aligned;
}

static void runExported(void *state) {
  Export *call = state;
  const int64_t arguments = call->signature[0], total = arguments + call->signature[1];
  const Parameter *types[total + 1];
  void *slots[total + 1], **outputs[total + 1], *arrays[total + 1], *allocations[total + 1];
  types[0] = (const Parameter *)(call->signature + 2);
  for (int64_t i = 0; i < total; types[i + 1] = nextParameter(types[i]), ++i) {
    const Parameter *type = types[i];
    outputs[i] = call->parameters;
    if (type->passing != ShaleAsBuffer) {
      slots[i] = type->passing == ShaleByValue ? *call->parameters++ : takePointer(call);
      continue;
    }
    slots[i] = __builtin_alloca(sizeof(ShaleMemRef) + 2 * type->rank * sizeof(int64_t));
    if (i < arguments)
      describeArgument(call, type, i, slots[i]);
    else
      for (int64_t dimension = -1; dimension < type->rank; ++dimension)
        call->parameters += dimension < 0 || type->sizes[dimension] == dynamic;
  }
  call->entry(slots);

  // Each allocation belongs to the first result that is in it.
  for (int64_t i = arguments; i < total; ++i) {
    allocations[i] = arrays[i] = nullptr;
    if (types[i]->passing != ShaleAsBuffer)
      continue;
    allocations[i] = ((ShaleMemRef *)slots[i])->allocated;
    for (int64_t earlier = arguments; earlier < i; ++earlier)
      allocations[i] = allocations[i] == allocations[earlier] ? nullptr : allocations[i];
    arrays[i] = detachResult(types[i], slots[i], !allocations[i]);
  }
  for (int64_t i = arguments; i < total; ++i) {
    if (!arrays[i])
      continue;
    if (arrays[i] != allocations[i])
      shaleFree(allocations[i], "");
    call->parameters = outputs[i];
    *(void **)takePointer(call) = arrays[i];
    for (int64_t dimension = 0; dimension < types[i]->rank; ++dimension)
      if (types[i]->sizes[dimension] == dynamic)
        *(int64_t *)takePointer(call) = ((ShaleMemRef *)slots[i])->sizes[dimension];
  }
}

int shaleCallExported(void (*entry)(void *), const int64_t *signature, void **parameters, int threads,
                      const char *features, char *message) {
  static atomic_bool isSupported;
  const char *missing = isSupported ? nullptr : shaleMissingFeature(features);
  if (missing) {
    snprintf(message, message ? ShaleMessageBytes : 0, "this processor lacks %s, which the library was compiled for",
             missing);
    return ShaleUnsupportedProcessor;
  }
  if (!isSupported)
    isSupported = true;
  ShaleFailure failure;
  if (!shaleCall(runExported, &(Export){entry, signature, parameters}, threads, &failure))
    return ShaleOk;
  snprintf(message, message ? ShaleMessageBytes : 0, "%s%s%s", failure.place, *failure.place ? ": " : "",
           failure.message);
  return ShaleFailed;
}
