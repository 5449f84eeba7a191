// The meanings of structured linalg ops. A body of scalar ops runs on a row of independent points at a time.
#include "shale/interpreter/Machine.h"

#include "shale/dialect/linalg/Structured.h"

#include <llvm/Support/Endian.h>

namespace shale::interpreter {
namespace {

using linalg::Structured;

/// A structured op with the sizes of one run.
struct Nest {
  Structured op;
  Indices loops;
  /// Each operand's elements; a tensor init's are its result's.
  SmallVector<View, 4> operands;
};

Nest makeNest(Structured op, Machine &machine) {
  Nest nest{op};
  for (const Use &use : op.operandUses()) {
    Value value = use.get();
    nest.operands.push_back(!value.type().isTensor() && !value.type().isMemRef() ? machine.single(value)
                            : op.isInit(use) && value.type().isTensor()          ? machine.updatable(value)
                                                                                 : machine.view(value));
  }
  SmallVector<linalg::OperandDim, 8> sources = op.loopSources();
  for (auto [operand, dimension] : sources)
    nest.loops.push_back(nest.operands[operand].sizes[dimension]);
  for (auto [operand, map] : llvm::enumerate(op.maps())) {
    if (map.numResults() != nest.operands[operand].rank())
      undefined("indexes ", counted(map.numResults(), "dimension"), " of ", op.operand(operand), ", whose rank is ",
                nest.operands[operand].rank());
    for (auto [dimension, expr] : llvm::enumerate(map.results())) {
      int64_t size = nest.operands[operand].sizes[dimension];
      if (!expr.isDim() || size == nest.loops[expr.position()])
        continue;
      linalg::OperandDim source = sources[expr.position()];
      undefined("has sizes that disagree: dimension ", source.dimension, " of ", op.operand(source.operand), " is ",
                nest.loops[expr.position()], ", but dimension ", dimension, " of ", op.operand(operand), " is ", size);
    }
  }
  return nest;
}

/// Runs any body, one point at a time and in order.
void runPoints(const Nest &nest, Machine &machine) {
  Structured op = nest.op;
  Block &body = op.body();
  ArrayRef<AffineMap> maps = op.maps();
  SmallVector<linalg::LoopIndex> indexOps = op.indexOps();
  unsigned numInputs = op.numInputs();
  Indices offsets(maps.size());
  forEachIndex(nest.loops, [&](ArrayRef<int64_t> point) {
    for (auto [index, operand] : llvm::enumerate(nest.operands)) {
      offsets[index] = operand.checkedOffsetOf(evaluateMap(maps[index], point));
      if (Value argument = body.argument(index); argument.isUsed())
        machine[argument] = machine.load(operand, offsets[index], argument.type());
    }
    for (linalg::LoopIndex index : indexOps)
      machine[index.result()] = Datum::of(point[index.loop()]);
    Data yielded = machine.run(body);
    for (unsigned index = numInputs; index < maps.size(); ++index)
      machine.store(yielded[index - numInputs], nest.operands[index], offsets[index], body.argument(index).type());
  });
}

/// An operand with a dimension for each loop. Nothing unless its map is linear and stays in bounds.
std::optional<View> overLoops(const View &operand, AffineMap map, ArrayRef<int64_t> loops) {
  View view = operand.permuted({}).broadcast(loops);
  for (auto [expr, size, stride] : llvm::zip(map.results(), operand.sizes, operand.strides)) {
    std::optional<SmallVector<int64_t>> factors = expr.coefficients(loops.size());
    if (!factors)
      return std::nullopt;
    auto [first, end] = View{{}, factors->back(), 1, Indices(loops), Indices(ArrayRef(*factors).drop_back())}.extent();
    if (first < 0 || end > size)
      return std::nullopt;
    view.offset = wrappingAdd(view.offset, wrappingMultiply(factors->back(), stride));
    for (auto [total, factor] : llvm::zip(view.strides, *factors))
      total = wrappingAdd(total, wrappingMultiply(factor, stride));
  }
  return view;
}

/// Runs a body of scalar ops on many points of one parallel loop at once. Each output element sees the same
/// operations in the same order as it would point by point.
class Rows {
public:
  /// False, having done nothing, if the op is not of that kind.
  static bool run(const Nest &nest, Machine &machine) {
    Rows rows(nest);
    if (!rows.chooseLoops() || !rows.compile(machine))
      return false;
    rows.execute();
    return true;
  }

private:
  static constexpr int64_t maxLanes = 512, enoughLanes = 48;

  /// Packed lanes of one value.
  struct Register {
    int64_t bytes;
    SmallVector<char, 0> data;
    SmallVector<uint8_t, 0> taints;

    Lanes lanes(bool isTainted) const { return {data.data(), bytes, isTainted ? taints.data() : nullptr, 1}; }
    /// Returns them as they now are here.
    Lanes assign(const Lanes &from, int64_t count) {
      copyLanes(from.data, from.step, data.data(), bytes, count, bytes);
      bool isTainted = false;
      for (int64_t lane = 0; from.taints && lane < count; ++lane)
        isTainted |= (taints[lane] = from.taint(lane)) != Clean;
      return lanes(isTainted);
    }
  };
  struct Instruction {
    Op op;
    Evaluation evaluation;
    SmallVector<unsigned, Evaluator::maxOperands> operands;
    unsigned firstResult;
    SmallVector<Register, Evaluator::maxResults> results;
  };

  explicit Rows(const Nest &nest) : nest(nest), op(nest.op), numInputs(op.numInputs()) {}

  Register makeRegister(int64_t bytes) const {
    return {bytes, SmallVector<char, 0>(width * bytes), SmallVector<uint8_t, 0>(width)};
  }

  /// Puts the loops that index the outputs first, and picks the one of them that the lanes run along.
  bool chooseLoops() {
    ArrayRef<AffineMap> maps = op.maps();
    if (op.numInits() == 0)
      return false;
    SmallBitVector parallel = maps.back().usedDims();
    for (auto [operand, map] : llvm::zip(nest.operands, maps))
      if (std::optional<View> view = overLoops(operand, map, nest.loops))
        views.push_back(std::move(*view));
      else
        return false;
    for (unsigned init = numInputs; init < views.size(); ++init) {
      if (!maps[init].isProjectedPermutation(/*allowZeros=*/true) || maps[init].usedDims() != parallel)
        return false;
      for (auto [index, other] : llvm::enumerate(views)) {
        bool isInPlace = index < numInputs && parallel.all() && other.offset == views[init].offset &&
                         other.strides == views[init].strides;
        if (index != init && other.buffer == views[init].buffer && !isInPlace && overlap(other, views[init]))
          return false;
      }
    }
    for (auto [loop, size] : llvm::enumerate(nest.loops)) {
      (parallel[loop] ? outer : inner).push_back(int64_t(loop));
      if (parallel[loop] && std::min(size, enoughLanes) >= std::min(width, enoughLanes)) {
        laneLoop = loop;
        width = std::min(size, maxLanes);
      }
    }
    return true;
  }

  static bool overlap(const View &a, const View &b) {
    return a.extent().first < b.extent().second && b.extent().first < a.extent().second;
  }

  /// A value that is the same at every point is a view without strides.
  unsigned slotOf(Value value, Machine &machine) {
    auto [found, isNew] = slots.try_emplace(value, lanes.size());
    if (isNew) {
      if (Attr constant = value.constant())
        machine[value] = constantOf(constant, value.type());
      const Buffer &buffer = *uniforms.emplace_back(machine.single(value).buffer);
      lanes.push_back({buffer.data, 0, buffer.taints, 0});
    }
    return found->second;
  }

  unsigned addSlot(Value value) {
    lanes.emplace_back();
    return slots[value] = lanes.size() - 1;
  }

  bool compile(Machine &machine) {
    Block &body = op.body();
    auto areScalars = [](Values values) {
      return llvm::all_of(values, [](Value value) { return value.type().isScalar(); });
    };
    if (!areScalars(body.arguments()))
      return false;
    for (Value argument : body.arguments())
      addSlot(argument);
    for (Op scalar : body.ops()) {
      if (!areScalars(scalar.operands()) || !areScalars(scalar.results()))
        return false;
      if (auto index = scalar.as(linalg::index)) {
        counters.push_back({addSlot(index), index.loop(), makeRegister(sizeof(int64_t))});
      } else if (scalar.def().evaluator) {
        Instruction &instruction = program.emplace_back(scalar, Evaluation(scalar));
        for (Value operand : scalar.operands())
          instruction.operands.push_back(slotOf(operand, machine));
        instruction.firstResult = lanes.size();
        for (Value result : scalar.results()) {
          addSlot(result);
          instruction.results.push_back(makeRegister(bytesOf(result.type())));
        }
      } else if (!scalar.has(ConstantLike) && !scalar.is(linalg::yield)) {
        return false;
      }
    }
    for (Value value : op.yielded()) {
      yielded.push_back(slotOf(value, machine));
      for (auto &set : totals)
        set.push_back(makeRegister(bytesOf(value.type())));
    }
    return true;
  }

  Lanes lanesOf(const View &view, int64_t offset) const {
    int64_t step = laneLoop ? view.strides[*laneLoop] : 0;
    return {view.buffer->data + offset, step, view.buffer->taints ? view.buffer->taints + offset : nullptr, step};
  }

  void runBody(ArrayRef<int64_t> point, int64_t count) {
    for (auto &[slot, loop, counter] : counters) {
      for (int64_t lane = 0; lane < (loop == laneLoop ? count : 1); ++lane)
        llvm::support::endian::write64le(counter.data.data() + lane * counter.bytes, point[loop] + lane);
      lanes[slot] = {counter.data.data(), loop == laneLoop ? counter.bytes : 0};
    }
    for (Instruction &instruction : program) {
      Lanes operands[Evaluator::maxOperands];
      llvm::transform(instruction.operands, operands, [&](unsigned slot) { return lanes[slot]; });
      Register &first = instruction.results.front();
      char *results[] = {first.data.data(), instruction.results.back().data.data()};
      bool isTainted = false;
      try {
        isTainted =
            runLanes(instruction.evaluation, instruction.op.operands(), count, operands, results, first.taints.data());
      } catch (Stop &stop) {
        stop.op = instruction.op;
        throw;
      }
      for (auto [index, result] : llvm::enumerate(instruction.results))
        lanes[instruction.firstResult + index] = {result.data.data(), result.bytes,
                                                  isTainted ? first.taints.data() : nullptr, 1};
    }
    // Into the other set of registers, since one total may be yielded as another.
    std::swap(totals[0], totals[1]);
    SmallVector<Lanes, 2> next;
    for (auto [total, slot] : llvm::zip(totals[0], yielded))
      next.push_back(total.assign(lanes[slot], count));
    llvm::copy(next, lanes.begin() + numInputs);
  }

  void runRow(Indices &point, int64_t count) {
    Indices offsets(llvm::map_range(views, [&](const View &view) { return view.offsetOf(point); }));
    for (unsigned init = numInputs; init < views.size(); ++init)
      lanes[init] = lanesOf(views[init], offsets[init]);
    for (size_t level = 1; level > 0;) {
      for (unsigned input = 0; input < numInputs; ++input)
        lanes[input] = lanesOf(views[input], offsets[input]);
      runBody(point, count);
      for (level = inner.size(); level > 0; --level) {
        int64_t loop = inner[level - 1], move = point[loop] + 1 < nest.loops[loop] ? 1 : -point[loop];
        point[loop] += move;
        for (unsigned input = 0; input < numInputs; ++input)
          offsets[input] += move * views[input].strides[loop];
        if (move == 1)
          break;
      }
    }
    for (unsigned init = numInputs; init < views.size(); ++init) {
      Buffer &buffer = *views[init].buffer;
      int64_t bytes = views[init].elementBytes, step = lanesOf(views[init], 0).step;
      copyLanes(lanes[init].data, bytes, buffer.data + offsets[init], step, count, bytes);
      for (int64_t lane = 0; lane < count && (buffer.taints || lanes[init].taints); ++lane)
        buffer.setTaint(offsets[init] + lane * step, bytes, lanes[init].taint(lane));
    }
  }

  void execute() {
    for (auto [index, view] : llvm::enumerate(views))
      if (index >= numInputs || op.body().argument(index).isUsed())
        view.check(index >= numInputs);
      else
        view = nest.operands.back().permuted({}).broadcast(nest.loops);
    spend(countOf({countOf(nest.loops), int64_t(program.size()) + 1}));
    Indices rows, point(nest.loops.size());
    for (int64_t loop : outer)
      rows.push_back(loop == laneLoop ? llvm::divideCeilSigned(nest.loops[loop], width) : nest.loops[loop]);
    forEachIndex(rows, [&](ArrayRef<int64_t> row) {
      for (auto [loop, index] : llvm::zip(outer, row))
        point[loop] = loop == laneLoop ? index * width : index;
      runRow(point, laneLoop ? std::min(width, nest.loops[*laneLoop] - point[*laneLoop]) : 1);
    });
  }

  const Nest &nest;
  Structured op;
  unsigned numInputs;
  SmallVector<View, 4> views;
  Indices outer, inner;
  std::optional<int64_t> laneLoop;
  int64_t width = 1;

  /// The current lanes of each value, the body's arguments first.
  SmallVector<Lanes, 16> lanes;
  DenseMap<Value, unsigned> slots;
  std::vector<std::shared_ptr<Buffer>> uniforms;
  std::vector<std::tuple<unsigned, int64_t, Register>> counters;
  std::vector<Instruction> program;
  SmallVector<unsigned, 2> yielded;
  std::vector<Register> totals[2];
};

/// Its structured op sets it.
const Meaning loopIndex(linalg::index, [](Op, Machine &) {});

} // namespace

void runStructured(Op given, Machine &machine) {
  Structured op(given);
  Nest nest = makeNest(op, machine);
  if (countOf(nest.loops) > 0 && !Rows::run(nest, machine))
    runPoints(nest, machine);
  unsigned result = 0;
  for (const Use &init : op.initUses()) {
    View &view = nest.operands[init.index()];
    if (view.count() * view.elementBytes == view.buffer->size)
      view.buffer->settle();
    if (init.get().type().isTensor())
      machine[op.result(result++)] = std::move(view);
  }
}

} // namespace shale::interpreter
