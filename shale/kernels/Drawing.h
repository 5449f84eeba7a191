// Draws kernels, and the arrays that pass between them, for Graphviz.
#pragma once

#include "shale/plan/Graph.h"

namespace shale::kernels {

class Drawing {
public:
  void addKernel(const plan::Call &call);
  /// For an op that stays plain loops.
  void addLoops(Op op);
  /// Says that `value` now stands for `tensor`, so that later kernels are joined to the one that wrote it.
  void join(Value value, const plan::Tensor &tensor);
  std::string text() const { return concat("digraph G {\n", lines, "}\n"); }

private:
  unsigned addNode(StringRef label, StringRef style);
  unsigned nodeOf(const plan::Tensor &tensor);
  unsigned nodeOf(Value value);
  void addEdge(unsigned from, unsigned to) { lines += concat("  n", from, " -> n", to, ";\n"); }

  std::string lines;
  unsigned nodes = 0;
  DenseMap<const plan::Tensor *, unsigned> tensors;
  DenseMap<Value, unsigned> values;
};

} // namespace shale::kernels
