// The state of one run, and what the meaning of an op is written with.
#pragma once

#include "shale/interpreter/Memory.h"
#include "shale/ir/Affine.h"
#include "shale/ir/OpDef.h"

namespace shale::interpreter {

class Machine;

/// Gives ops a meaning: `run` reads their operands from the machine and sets their results. Define it at namespace
/// scope. An op with an evaluator, a constant and a structured linalg op need none.
struct Meaning {
  using Function = Hook<void(Op, Machine &)>;
  Meaning(std::initializer_list<const OpDef *> defs, Function run);
  Meaning(const OpDef &def, Function run) : Meaning({&def}, run) {}
};

/// The bytes that a tensor, memref or vector keeps for an element of this type.
int64_t bytesOf(Type element);
/// The sizes of a type whose shape is static. A scalable dimension has its least size.
inline ArrayRef<int64_t> lengthsOf(Type type) { return encoded(type.shape()); }

class Machine {
public:
  Machine();
  ~Machine();

  Datum &operator[](Value value) { return values[value]; }
  Data operator[](Values list);
  void set(Values list, Data data);
  /// An operand of the running op. If nothing else will read it, it is moved, so that it can be updated in place.
  Datum take(Value operand);
  Data take(Values operands);

  // These fail if the value is poison or uninitialised.
  Int integer(Value value);
  /// Sign-extended.
  int64_t number(Value value);
  int64_t number(Mixed size) { return size.isLiteral() ? size.literal() : number(size.value()); }
  bool isTrue(Value value) { return (defined(value).words[0] & 1) != 0; }
  Indices numbers(Values list);
  Indices numbers(ArrayRef<Mixed> list);
  Indices evaluate(AffineMap map, Values inputs);

  /// Of a shaped value.
  const View &view(Value value);
  /// Of a shaped value, or of a scalar as rank 0.
  View elements(Value value);
  /// The reverse: gives `result`, shaped or scalar, these elements.
  void setElements(Value result, View view);
  /// A tensor or vector operand as elements that nothing else shares.
  View updatable(Value operand);

  /// One element, at a byte offset that is checked against the buffer.
  Datum load(const View &from, int64_t offset, Type element);
  void store(const Datum &datum, const View &to, int64_t offset, Type element);
  /// A view of rank 0 whose element is `value`, of any type.
  View single(Value value);

  /// Runs blocks until one ends in something other than a branch, and returns that op's operands.
  Data run(Region &region, Data arguments = {});
  /// The same for one block whose arguments have been set.
  Data run(Block &block);
  Data call(Op function, Data arguments);
  /// Stack allocations made while `body` runs end with it.
  void inAllocationScope(Op scope, function_ref<void()> body);
  void addToScope(const std::shared_ptr<Buffer> &buffer);

  /// The error for a stop at the running op, or else at `entry`, with the call stack.
  Error explain(Stop stop, Op entry) const;

  /// For an op to keep what it made on its first run: a global's memory, say.
  SideTable<std::optional<Datum>> kept;
  /// The buffers that the program has allocated and must free.
  int64_t liveBuffers = 0;
  int64_t nextAddress = int64_t{1} << 40;

private:
  struct Step;
  struct Plan;
  struct Activation;
  const Datum &defined(Value value);
  const Plan &planOf(Block &block);
  const Step *execute(const Plan &plan);
  void release(const Step &step);

  SideTable<Datum> values;
  SideTable<std::unique_ptr<Plan>> plans;
  SideTable<std::unique_ptr<Activation>> activations;
  const Step *current = nullptr;
  std::vector<Op> callers;
  std::vector<std::vector<std::shared_ptr<Buffer>>> scopes;
  /// Elements that are not numbers, such as memrefs in a memref, are positions in this list.
  std::vector<Datum> boxes;
  const char *stackBase = static_cast<const char *>(__builtin_frame_address(0));
};

/// The value of a constant attribute.
Datum constantOf(Attr value, Type type);
/// Fails unless the view has the static sizes of `type` and, for a memref, its static strides and offset.
void checkFits(const View &view, Type type);
/// Uninitialised memory with the layout of `type`. `symbols` give its dynamic offset and strides, which are otherwise
/// made as small as they can be.
View allocateMemRef(Type type, ArrayRef<int64_t> sizes, ArrayRef<int64_t> symbols = {});
/// The results of a map. Overflow is undefined, unless there is a `taint` to make poison.
Indices evaluateMap(AffineMap map, ArrayRef<int64_t> inputs, uint8_t *taint = nullptr);
/// The elements as an Array, which shares them. The dimensions of vector elements come last.
Array toArray(const View &view, Type element);
/// Fails if an element is not clean. `use` says what is done with it, as in "prints".
void checkDefined(const View &view, const char *use);

void runElementwise(Op op, Machine &machine);
void runStructured(Op op, Machine &machine);

/// Runs lanes, and names the values in one that is undefined. `operands` are the types that were bound.
bool runLanes(const Evaluation &evaluation, Values operands, size_t count, const Lanes *lanes, char *const *results,
              uint8_t *taints);
/// A scalar op on each element. Operands have one shape, or rank 0. The result has the first's type by default.
View mapElements(const OpDef &def, ArrayRef<View> operands, ArrayRef<Type> types, Type result = {});
/// Elements of `ifTrue` where `mask` is set, else of `ifFalse`.
View selectElements(const View &mask, const View &ifTrue, const View &ifFalse, Type element);
/// Combines into `accumulator`, in order, the slices of `source` along `dimensions`, but for lanes that `mask` clears.
/// Without an accumulator it starts from the first slice.
View reduceElements(const OpDef &combiner, Type element, const View &source, ArrayRef<int64_t> dimensions,
                    std::optional<View> accumulator = {}, std::optional<View> mask = {});

} // namespace shale::interpreter
