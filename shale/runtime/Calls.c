// Entering compiled code, and leaving it early when a check fails.
#include "shale/runtime/Internal.h"

thread_local Thread shaleThread;

bool shaleTry(ShaleTask task, void *captures, int64_t begin, int64_t end, ShaleFailure *failure) {
  Thread *thread = &shaleThread;
  Opaque landing, *outerLanding = thread->landing;
  ShaleFailure *outerFailure = thread->failure;
  thread->landing = &landing;
  thread->failure = failure;
  volatile bool finished = false;
  if (_setjmp(&landing) == 0) {
    task(captures, begin, end);
    finished = true;
  }
  thread->landing = outerLanding;
  thread->failure = outerFailure;
  return finished;
}

void shaleRaise(const ShaleFailure *failure) {
  if (!shaleThread.landing) { // Foreign code called a compiled function directly, so there is nowhere to return to.
    fprintf(stderr, "%s: error: %s\n", failure->place, failure->message);
    exit(1);
  }
  *shaleThread.failure = *failure;
  _longjmp(shaleThread.landing, 1);
}

void shaleFail(const char *place, const char *message, int64_t a, int64_t b, int64_t c, int64_t d) {
  ShaleFailure failure = {place, ""};
  const int64_t values[] = {a, b, c, d};
  enum { longestNumber = 21 };
  char *out = failure.message, *end = out + sizeof failure.message - longestNumber;
  for (unsigned shown = 0; *message && out < end; ++message) {
    if (message[0] == '{' && message[1] == '}' && shown < 4) {
      out += snprintf(out, longestNumber, "%lld", (long long)values[shown++]);
      ++message;
    } else {
      *out++ = *message;
      message += message[0] == '{' && message[1] == '{';
    }
  }
  shaleRaise(&failure);
}

typedef struct {
  void (*entry)(void *);
  void *arguments;
} Entry;

static void enter(void *captures, int64_t begin, int64_t end) {
  (void)begin, (void)end;
  Entry *entry = captures;
  entry->entry(entry->arguments);
}

int shaleCall(void (*entry)(void *), void *arguments, int threads, ShaleFailure *failure) {
  Thread *thread = &shaleThread;
  Call call = {.threads = threads}, *outer = thread->call;
  thread->call = &call;
  bool failed = !shaleTry(enter, &(Entry){entry, arguments}, 0, 0, failure);
  thread->call = outer;
  shaleEndAllocations(&call, failed);
  return failed;
}

/// The lowest address that compiled code may use, leaving room for the frame that asks and for libc.
static char *findStackLimit(void) {
  Opaque attributes;
  void *lowest = nullptr;
  size_t size = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
  }
  const size_t margin = 512 << 10, largest = (size_t)1 << 30; // An unlimited stack would fill all memory first.
  size_t unused = size > largest ? size - largest : size / 4 < margin ? size / 4 : margin;
  return (char *)((uintptr_t)lowest + unused + 1);
}

int64_t shaleReserveStack(int64_t bytes, const char *place) {
  if (!shaleThread.stackLimit)
    shaleThread.stackLimit = findStackLimit();
  int64_t room = (char *)__builtin_frame_address(0) - shaleThread.stackLimit;
  if (bytes == 0 && room < 0)
    shaleFail(place, "the stack is full: calls are nested too deeply, perhaps by a recursion that never ends", 0, 0, 0,
              0);
  if (bytes < 0)
    shaleFail(place, "cannot allocate a buffer whose size is negative or overflows", 0, 0, 0, 0);
  if (bytes > room)
    shaleFail(place, "cannot allocate {} bytes on the stack, which has {} left", bytes, room < 0 ? 0 : room, 0, 0);
  return bytes;
}
