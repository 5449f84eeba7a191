// Builds dominator trees with the semi-NCA algorithm, without recursion.
#include "shale/ir/Dominance.h"

namespace shale {
namespace {

/// Walks the blocks reachable from the entry, depth first. `enter` also gets the block that led there.
void depthFirst(const Region &region, function_ref<void(Block *, Block *)> enter, function_ref<void(Block *)> leave) {
  if (region.empty())
    return;
  SideTable<bool> seen;
  seen[region.front()] = true;
  SmallVector<std::pair<Block *, unsigned>> path{{&region.front(), 0}};
  enter(&region.front(), nullptr);
  while (!path.empty()) {
    auto [block, next] = path.back();
    if (next == block->successors().size()) {
      leave(path.pop_back_val().first);
      continue;
    }
    ++path.back().second;
    Block *successor = block->successors()[next].target;
    if (successor->region() == &region && !std::exchange(seen[*successor], true)) {
      enter(successor, block);
      path.emplace_back(successor, 0);
    }
  }
}

/// A block, by its number in depth-first order.
struct Vertex {
  Block *block;
  unsigned dominator, ancestor, semi, label;
};

/// The vertex of least semidominator on the path up from `start` through the vertices numbered `linked` and above.
unsigned leastOnPath(MutableArrayRef<Vertex> vertices, unsigned start, unsigned linked) {
  SmallVector<unsigned> path;
  for (unsigned v = start; vertices[v].ancestor >= linked; v = vertices[v].ancestor)
    path.push_back(v);
  for (unsigned v : llvm::reverse(path)) {
    const Vertex &above = vertices[vertices[v].ancestor];
    if (vertices[above.label].semi < vertices[vertices[v].label].semi)
      vertices[v].label = above.label;
    vertices[v].ancestor = above.ancestor;
  }
  return vertices[start].label;
}

} // namespace

bool hasDominance(const Region &region) {
  Op parent = region.parent();
  return !parent || !region.hasOneBlock() || (parent.def().traits & (GraphRegions | Unregistered)) == 0;
}

SmallVector<Block *> reversePostorder(const Region &region) {
  SmallVector<Block *> order;
  depthFirst(region, [](Block *, Block *) {}, [&](Block *block) { order.push_back(block); });
  std::reverse(order.begin(), order.end());
  return order;
}

void Dominance::build(const Region &region) {
  SmallVector<Vertex> vertices;
  SideTable<unsigned> numbers; // Counted from 1.
  auto enter = [&](Block *block, Block *from) {
    unsigned parent = from ? numbers[*from] - 1 : 0, number = vertices.size();
    numbers[*block] = number + 1;
    vertices.push_back({block, parent, parent, number, number});
  };
  depthFirst(region, enter, [](Block *) {});

  for (unsigned v = vertices.size(); v-- > 1;) {
    vertices[v].semi = vertices[v].dominator;
    for (Edge &edge : vertices[v].block->predecessors())
      if (unsigned from = edge.branch().block() ? numbers[*edge.branch().block()] : 0)
        vertices[v].semi = std::min(vertices[v].semi, vertices[leastOnPath(vertices, from - 1, v + 1)].semi);
  }
  for (Vertex &vertex : llvm::drop_begin(vertices))
    while (vertex.dominator > vertex.semi)
      vertex.dominator = vertices[vertex.dominator].dominator;

  // A dominator comes before what it dominates, so sizes add up backwards and intervals are handed out forwards.
  SmallVector<unsigned> sizes(vertices.size(), 1), nextFree(vertices.size(), 2);
  for (unsigned v = vertices.size(); v-- > 1;)
    sizes[vertices[v].dominator] += sizes[v];
  places.reserve(places.size() + vertices.size());
  for (Block &block : region.blocks())
    places[&block] = {};
  places[&region.front()] = {{}, 1, 1 + sizes[0]};
  for (unsigned v = 1; v < vertices.size(); ++v) {
    unsigned above = vertices[v].dominator, start = std::exchange(nextFree[above], nextFree[above] + sizes[v]);
    nextFree[v] = start + 1;
    places[vertices[v].block] = {{}, start, start + sizes[v]};
    places[vertices[above].block].children.push_back(vertices[v].block);
  }
}

const Dominance::Place &Dominance::placeOf(const Block &block) {
  if (auto found = places.find(&block); found != places.end())
    return found->second;
  build(*block.region());
  return places[&block];
}

bool Dominance::isReachable(const Block &block) { return !block.previous() || placeOf(block).enter != 0; }

bool Dominance::dominates(const Block &a, const Block &b) {
  if (&a == &b || a.isEntry() || !isReachable(b))
    return true;
  unsigned inner = placeOf(b).enter;
  const Place &outer = placeOf(a);
  return outer.enter <= inner && inner < outer.leave;
}

ArrayRef<Block *> Dominance::children(const Block &block) { return placeOf(block).children; }

static Op ancestorIn(const Region *region, Op op) {
  while (op && op.parentRegion() != region)
    op = op.parent();
  return op;
}

bool Dominance::dominates(Value value, Op user) {
  Op ancestor = value.region() ? ancestorIn(value.region(), user) : Op();
  if (!ancestor)
    return false;
  if (ancestor.block() != value.block())
    return dominates(*value.block(), *ancestor.block());
  return value.isArgument() || !hasDominance(*value.region()) || value.producer().isBefore(ancestor);
}

} // namespace shale
