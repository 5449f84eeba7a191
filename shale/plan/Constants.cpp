// Computes and lays out at compile time whatever depends only on constants.
#include "shale/plan/Constants.h"

#include "shale/ir/Evaluator.h"
#include "shale/support/Storage.h"

namespace shale::plan {
namespace {

constexpr double maxComputedElements = 1 << 20;
constexpr size_t widestVectorBytes = 64;

/// Whether `expr` only rearranges a constant, by fixed strides, and stays inside it.
bool isRearrangement(Expr expr, ArrayRef<Expr> vars) {
  if (!expr.is(Kind::Read))
    return false;
  Expr rest = expr[1];
  double lowest = 0, highest = 0;
  for (Expr var : vars) {
    std::optional<int64_t> stride = strideOf(rest, var).known();
    if (!stride)
      return false;
    rest = rest - var * *stride;
    (*stride < 0 ? lowest : highest) += double(*stride) * (estimate(var.extent()) - 1);
  }
  std::optional<int64_t> first = rest.known();
  return first && double(*first) + lowest >= 0 && double(*first) + highest < double(expr[0].tensor().constant.size());
}

/// A table is no larger than the constants that it is made from. One that is made from indices alone, as those of a
/// resized image are, must be short and be read many times.
bool isWorthTabulating(Expr expr, ArrayRef<Expr> own, ArrayRef<Expr> all) {
  constexpr double fewestReads = 8, shortTable = 4096;
  constexpr uint32_t leastWeight = 10;
  if (!expr->readsMemory)
    return expr.is(Kind::Apply) && expr->weight >= leastWeight &&
           volume(own) <= std::min(shortTable, volume(all) / fewestReads);
  double largestSource = 0;
  for (Expr buffer : collect(expr, Kind::Buffer))
    largestSource = std::max(largestSource, double(buffer.tensor().constant.size()));
  return volume(own) <= largestSource && (volume(own) <= maxComputedElements || isRearrangement(expr, own));
}

/// Evaluates expressions at every point of a domain at once, in row-major order.
class Columns {
public:
  Columns(ArrayRef<Expr> vars, int64_t count) : vars(vars), count(count) {}

  const char *of(Expr expr) {
    if (auto found = done.find(expr); found != done.end())
      return found->second.data();
    std::vector<char> column(count * storageBytes(expr->type));
    compute(expr, column.data());
    return (done[expr] = std::move(column)).data();
  }

private:
  const uint64_t *indices(Expr expr) { return reinterpret_cast<const uint64_t *>(of(expr)); }

  void compute(Expr expr, char *out) {
    size_t bytes = storageBytes(expr->type);
    auto *numbers = reinterpret_cast<uint64_t *>(out);
    if (expr.is(Kind::Var)) {
      auto inner = int64_t(volume(vars.drop_front(llvm::find(vars, expr) - vars.begin() + 1)));
      for (int64_t i = 0; i < count; ++i)
        numbers[i] = i / inner % *expr.extent().known();
    } else if (expr.is(Kind::Term) || expr.is(Kind::Sum)) {
      std::fill_n(numbers, count, expr->number);
      for (Expr operand : expr->operands)
        std::transform(numbers, numbers + count, indices(operand), numbers,
                       [&](uint64_t a, uint64_t b) { return expr.is(Kind::Sum) ? a + b : a * b; });
    } else if (expr.is(Kind::Constant)) {
      for (int64_t i = 0; i < count; ++i)
        Encoding(expr->type).storeBits(*scalarBits(expr.attr()), out + i * bytes);
    } else if (expr.is(Kind::Read)) {
      DenseAttr source = expr[0].tensor().constant;
      const uint64_t *addresses = indices(expr[1]);
      for (int64_t i = 0; i < count; ++i)
        if (addresses[i] < uint64_t(source.size())) // Otherwise a check fails before the element is used.
          llvm::copy(source.elementBytes(int64_t(addresses[i])), out + i * bytes);
    } else {
      evaluate(expr, out);
    }
  }

  void evaluate(Expr expr, char *out) {
    Block &block = Block::create(expr.pool().context);
    SmallVector<Lanes> operands;
    for (Expr operand : expr->operands) {
      block.addArgument(operand->type);
      operands.push_back({of(operand), int64_t(storageBytes(operand->type))});
    }
    Builder nowhere(expr.pool().context);
    std::vector<uint8_t> taints(count);
    Evaluation(expr.operation().create(nowhere, block.arguments(), expr->type))
        .run(count, operands.data(), &out, taints.data());
  }

  ArrayRef<Expr> vars;
  int64_t count;
  DenseMap<Expr, std::vector<char>> done;
};

template <size_t Bytes> void gather(char *to, const char *from, ArrayRef<int64_t> offsets) {
  for (int64_t offset : offsets)
    to = std::copy_n(from + offset * int64_t(Bytes), Bytes, to);
}

} // namespace

Expr extractTables(Expr value, ArrayRef<Expr> vars) {
  return Rewrite([&](Expr expr, Rewrite &) -> Expr {
    if (expr.is(Kind::Buffer) || expr.is(Kind::Var) || !(expr->readsMemory || expr->free))
      return expr;
    if (!expr->isKnown || !llvm::has_single_bit(storageBytes(expr->type)) || storageBytes(expr->type) > 8)
      return {};
    Exprs own(llvm::make_filter_range(vars, [&](Expr var) { return expr.uses(var); }));
    if (!isWorthTabulating(expr, own, vars))
      return {};
    Expr address = expr.pool().index(0);
    for (Expr var : own)
      address = address * var.extent() + var;
    own.insert(own.begin(), expr);
    return read(expr.pool().intern({Kind::Table, expr->type, own}), address);
  })(value);
}

int64_t tableSize(Expr table) { return int64_t(volume(table->operands.drop_front())); }

DenseAttr fillTable(Expr table, Panels panels, bool isFinal) {
  Context &context = table.pool().context;
  ArrayRef<Expr> vars = table->operands.drop_front();
  auto bytes = int64_t(storageBytes(table->type));
  int64_t rows = tableSize(table) / panels.columns, panelCount = llvm::divideCeil(panels.columns, panels.width);

  // Either way, the elements come from `source`, by a stride for each variable.
  Columns computed(vars, tableSize(table));
  bool rearranges = isRearrangement(table[0], vars);
  const char *source = rearranges ? table[0][0].tensor().constant.blob()->bytes().data() : computed.of(table[0]);
  SmallVector<std::pair<int64_t, int64_t>> extentsAndStrides;
  if (rearranges) {
    source += bytes * *substitute(table[0][1], vars, Exprs(vars.size(), table.pool().index(0))).known();
    for (Expr var : llvm::reverse(vars))
      extentsAndStrides.emplace_back(*var.extent().known(), *strideOf(table[0][1], var).known());
  } else {
    extentsAndStrides.emplace_back(tableSize(table), 1);
  }
  auto offsets = [&](int64_t count, int64_t step) {
    std::vector<int64_t> list(count);
    for (int64_t i = 0; i < count; ++i)
      for (int64_t rest = i * step; auto [extent, stride] : extentsAndStrides)
        list[i] += std::exchange(rest, rest / extent) % extent * stride;
    return list;
  };
  std::vector<int64_t> rowOffsets = offsets(rows, panels.columns), columnOffsets = offsets(panels.columns, 1);

  auto copy = std::array{gather<1>, gather<2>, gather<4>, gather<8>}[llvm::Log2_64(bytes)];
  int64_t count = panelCount * rows * panels.width + int64_t(widestVectorBytes);
  const Blob *blob = (isFinal ? Blob::createLasting : Blob::create)(context, count * bytes, [&](char *out) {
    parallelFor(panelCount, count > maxComputedElements / 4 ? context.threads : 1, [&](size_t panel) {
      auto columns = ArrayRef(columnOffsets).drop_front(panel * panels.width).take_front(panels.width);
      for (int64_t row = 0; row < rows; ++row)
        copy(out + (panel * rows + row) * panels.width * bytes, source + rowOffsets[row] * bytes, columns);
    });
  });
  if (rearranges)
    context.storage().release(table[0][0].tensor().constant.blob()->bytes());
  return DenseAttr::get(TensorType::get({count}, table->type), blob);
}

Expr tableBuffer(Graph &graph, Expr table, Panels panels) {
  Tensor *&tensor = graph.tables[{table, panels.columns, panels.width}];
  if (!tensor) {
    DenseAttr data = fillTable(table, panels, /*isFinal=*/true);
    tensor = &graph.add(table->type, graph.pool.index(data.size()));
    tensor->constant = data;
  }
  return graph.pool.intern({.kind = Kind::Buffer, .type = table->type, .reference = tensor, .isPadded = true});
}

} // namespace shale::plan
