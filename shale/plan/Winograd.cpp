// Computes large 3x3 convolutions with a half or a quarter of the multiplications, by Winograd's method.
#include "shale/dialect/math/Ops.h"
#include "shale/plan/Constants.h"

#include <cmath>

namespace shale::plan {
namespace {

constexpr int64_t taps = 3;
/// With fewer channels the transforms outweigh the products, and with fewer tiles reading the larger weights does.
constexpr double minChannels = 32, minTiles = 36;

using Matrix = SmallVector<SmallVector<double, 6>, 6>;

/// The Toom-Cook matrices that make `outputs` results from `outputs + 2` products.
struct Transforms {
  explicit Transforms(int64_t outputs) : output(outputs) {
    static constexpr double allPoints[] = {0, 1, -1, 0.5, -2}; // And infinity. These have the least rounding error.
    ArrayRef<double> points(allPoints, outputs + 1);
    for (size_t j = 0; j <= points.size(); ++j) {
      bool isInfinite = j == points.size();
      auto power = [&](int64_t k, int64_t highest) {
        return isInfinite ? double(k == highest) : std::pow(points[j], k);
      };
      SmallVector<double, 6> polynomial(points.size() + 1);
      double scale = polynomial[0] = 1;
      for (auto [other, root] : llvm::enumerate(points))
        if (other != j) {
          for (size_t k = polynomial.size(); k-- > 0;)
            polynomial[k] = (k ? polynomial[k - 1] : 0) - root * polynomial[k];
          scale *= isInfinite ? 1 : points[j] - root;
        }
      input.push_back(polynomial);
      weights.push_back({power(0, 2) / scale, power(1, 2) / scale, power(2, 2) / scale});
      for (int64_t i = 0; i < outputs; ++i)
        output[i].push_back(power(i, outputs - 1));
    }
  }

  Matrix input, weights, output;
};

/// Element `row` of the product of a matrix and the vector of `element`s.
Expr multiply(const Matrix &matrix, Expr row, function_ref<Expr(int64_t)> element) {
  Pool &pool = row.pool();
  Exprs vector(llvm::map_range(llvm::seq<int64_t>(matrix[0].size()), element)), choices{row};
  for (ArrayRef<double> factors : matrix) {
    const double *one = llvm::find(factors, 1.0);
    Expr sum = one == factors.end() ? Expr() : vector[one - factors.begin()];
    for (const double &factor : factors) {
      Expr term = vector[&factor - factors.begin()], constant = pool.constant(FloatAttr::get(term->type, factor));
      if (factor != 0 && &factor != one)
        sum = !sum                    ? apply(arith::mulF, {term, constant})
              : std::abs(factor) == 1 ? apply(factor > 0 ? arith::addF : arith::subF, {sum, term})
                                      : apply(math::fma, {term, constant, sum});
    }
    choices.push_back(sum);
  }
  return pool.intern({Kind::Choice, vector[0]->type, choices});
}

/// Element (row, column) of M X M'.
Expr transform(const Matrix &matrix, Expr row, Expr column, function_ref<Expr(int64_t, int64_t)> element) {
  return multiply(matrix, column,
                  [&](int64_t j) { return multiply(matrix, row, [&](int64_t i) { return element(i, j); }); });
}

/// The roles of a convolution's variables.
struct Convolution {
  /// False unless `image` and `weights` index as a dense 3x3 convolution with unit strides does.
  bool match(Expr sum, ArrayRef<Expr> parallel) {
    if (!image.is(Kind::Load) || !weights.is(Kind::Load))
      return false;
    for (auto [dimension, index] : llvm::enumerate(image->operands)) {
      Exprs terms = termsOf(index);
      sortBy(terms, [](Expr term) { return term->number; });
      Expr size = image.tensor().sizes[dimension];
      bool sums = index->free & setOf(sum.vars());
      if (!llvm::all_of(terms, [](Expr term) { return term.is(Kind::Var); }) || (sums && !size.known()))
        return false;
      if (terms.size() == 2 && llvm::is_contained(parallel, terms[0]) && sums && terms[1].extent().known() == taps &&
          size == terms[0].extent() + (taps - 1))
        axes.push_back({unsigned(dimension), terms[0], terms[1]});
      else if (terms.size() == 1 && sums && !channel && index.extent().known())
        std::tie(channel, channelDimension) = std::pair(index, dimension);
      else if (terms.size() == 1 && !sums)
        batch.push_back(index);
      else if (!terms.empty())
        return false;
    }
    Exprs others(llvm::make_filter_range(parallel, [&](Expr var) { return var->free & ~image->free; }));
    if (axes.size() != 2 || !channel || others.size() != 1 || sum.vars().size() != 3 || !others[0].extent().known())
      return false;
    filter = others[0];
    return size_t(std::popcount(image->free)) == batch.size() + 5 &&
           weights->free == (setOf(sum.vars()) | filter->free);
  }

  int64_t tilesAlong(unsigned axis, int64_t outputs) const {
    return llvm::divideCeil(*axes[axis].position.extent().known(), outputs);
  }

  struct Axis {
    unsigned dimension;
    Expr position, tap;
  };

  Expr image, weights;
  SmallVector<Axis, 2> axes;
  Exprs batch;
  Expr channel, filter;
  unsigned channelDimension = 0;
};

class Expansion {
public:
  Expansion(Graph &graph, const Convolution &conv, int64_t outputs, Location location)
      : graph(graph), pool(graph.pool), conv(conv), outputs(outputs), cells(pool.index(outputs + taps - 1)),
        matrices(outputs), location(location) {
    for (Expr var : conv.batch)
      tiles.push_back(var.extent());
    tiles.append({pool.index(conv.tilesAlong(0, outputs)), pool.index(conv.tilesAlong(1, outputs))});
  }

  /// The convolution's sum, over its own variables.
  Expr run() {
    Tensor &inputs = transformImage(), &weights = transformWeights();
    size_t count = tiles.size();
    Tensor &products = define(perTile({cells, cells, conv.filter.extent()}), [&](Exprs at) {
      Expr filter = at.back(), channel = at.back() = variable(at.size(), conv.channel.extent());
      Expr update =
          apply(math::fma, {graph.load(inputs, at), graph.load(weights, {at[count], at[count + 1], channel, filter}),
                            pool.accumulator(0, inputs.element)});
      return reduce(channel, pool.constant(zeroOf(inputs.element)), update);
    });

    Exprs sizes = tiles;
    sizes.insert(sizes.end() - 1, pool.index(outputs));
    sizes.append({pool.index(outputs), conv.filter.extent()});
    Tensor &tiled = define(sizes, [&](Exprs at) {
      Expr row = at[count - 1], column = at[count + 1];
      at[count - 1] = at[count];
      return transform(matrices.output, row, column, [&](int64_t i, int64_t j) {
        at[count] = pool.index(i);
        at[count + 1] = pool.index(j);
        return graph.load(products, at);
      });
    });
    sizes.assign(tiles.begin(), tiles.end() - 2);
    sizes.append({tiles[count - 2] * outputs, tiles[count - 1] * outputs, conv.filter.extent()});
    Tensor &image = graph.reshape(tiled, sizes, location);
    Exprs at = conv.batch;
    at.append({conv.axes[0].position, conv.axes[1].position, conv.filter});
    return graph.load(image, at);
  }

private:
  Exprs perTile(ArrayRef<Expr> inner) const { return llvm::to_vector_of<Expr>(llvm::concat<const Expr>(tiles, inner)); }

  Tensor &define(ArrayRef<Expr> sizes, function_ref<Expr(Exprs)> element) {
    Tensor &tensor = graph.define(sizes, element(variablesFor(sizes)), location);
    tensor.strides = tensor.denseStrides();
    return tensor;
  }

  Tensor &transformImage() {
    // The image is padded to whole tiles, and stored channels-last.
    Tensor &source = conv.image.tensor();
    Exprs sizes = source.sizes;
    for (auto [axis, count] : llvm::zip(conv.axes, ArrayRef(tiles).take_back(2)))
      sizes[axis.dimension] = count * outputs + (taps - 1);
    bool isReady = source.input && sizes == source.sizes && conv.channelDimension + 1 == sizes.size();
    Tensor &padded = isReady ? source
                             : graph.surround(source, Exprs(sizes.size(), pool.index(0)), sizes,
                                              pool.constant(zeroOf(source.element)), location);
    if (!isReady)
      padded.strides = padded.denseStrides(conv.channelDimension);
    return define(perTile({cells, cells, conv.channel.extent()}), [&](Exprs at) {
      size_t count = conv.batch.size();
      Exprs indices(conv.image->operands);
      for (Expr &index : indices)
        if (const Expr *found = llvm::find(conv.batch, index); found != conv.batch.end())
          index = at[found - conv.batch.begin()];
      indices[conv.channelDimension] = at.back();
      return transform(matrices.input, at[count + 2], at[count + 3], [&](int64_t i, int64_t j) {
        indices[conv.axes[0].dimension] = at[count] * outputs + i;
        indices[conv.axes[1].dimension] = at[count + 1] * outputs + j;
        return graph.load(padded, indices);
      });
    });
  }

  Tensor &transformWeights() {
    Exprs sizes{cells, cells, conv.channel.extent(), conv.filter.extent()};
    Exprs order{conv.axes[0].tap, conv.axes[1].tap, conv.channel, conv.filter};
    if (!conv.weights->isKnown)
      return define(sizes, [&](Exprs at) {
        return transform(matrices.weights, at[0], at[1], [&](int64_t i, int64_t j) {
          return substitute(conv.weights, order, {pool.index(i), pool.index(j), at[2], at[3]});
        });
      });
    Tensor &source = conv.weights.tensor(), &result = graph.add(source.element, sizes, location);
    Expr address = pool.index(0);
    for (auto [index, size] : llvm::zip(conv.weights->operands, source.sizes))
      address = address * size + index;
    order.insert(order.begin(), read(graph.buffer(source), address));
    Expr table = pool.intern({Kind::Table, source.element, order});
    int64_t plane = tableSize(table) / (taps * taps), side = *cells.known();
    DenseAttr planes = fillTable(table, {plane, plane});
    const Blob *blob = Blob::create(pool.context, side * side * plane * sizeof(float), [&](char *bytes) {
      for (int64_t cell = 0; cell < side * side; ++cell)
        for (int64_t tap = 0; tap < taps * taps; ++tap) {
          auto factor = float(matrices.weights[cell / side][tap / taps] * matrices.weights[cell % side][tap % taps]);
          const float *from = reinterpret_cast<const float *>(planes.elementBytes(0).data()) + tap * plane;
          float *to = reinterpret_cast<float *>(bytes) + cell * plane;
          for (int64_t i = 0; i < plane && factor != 0; ++i)
            to[i] += factor * from[planes.isSplat() ? 0 : i];
        }
    });
    result.constant = DenseAttr::get(TensorType::get({side * side * plane}, source.element), blob);
    return result;
  }

  Graph &graph;
  Pool &pool;
  const Convolution &conv;
  int64_t outputs;
  /// Along one side of a transformed tile.
  Expr cells;
  Transforms matrices;
  Location location;
  /// The batch's sizes, then the tiles down and across.
  Exprs tiles;
};

} // namespace

Expr useWinograd(Graph &graph, ArrayRef<Expr> sizes, Expr body, Location location) {
  if (!body.is(Kind::Reduce) || !body->type.isF32() || !body.updates()[0].applies(math::fma) || !graph.mayReorder(body))
    return body;
  Expr update = body.updates()[0], init = body.inits()[0];
  for (unsigned side : {0, 1}) {
    Convolution conv{.image = update[side], .weights = update[1 - side]};
    if (!conv.match(body, variablesFor(sizes)) || std::min(volume(conv.channel), volume(conv.filter)) < minChannels)
      continue;
    constexpr int64_t typicalBatch = 4;
    double images = 1;
    for (Expr var : conv.batch)
      images *= double(var.extent().known().value_or(typicalBatch));
    for (int64_t outputs : {4, 2})
      if (images * double(conv.tilesAlong(0, outputs) * conv.tilesAlong(1, outputs)) >= minTiles &&
          std::min(volume(conv.axes[0].position), volume(conv.axes[1].position)) >= double(outputs + 2))
        return apply(arith::addF, {init, Expansion(graph, conv, outputs, location).run()});
  }
  return body;
}

} // namespace shale::plan
