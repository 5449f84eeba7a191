// Writes the functions for planned graphs: one for each different kernel, and one for each graph that calls them.
#pragma once

#include "shale/dialect/func/Ops.h"
#include "shale/kernels/Drawing.h"

namespace shale::kernels {

class FunctionWriter {
public:
  FunctionWriter(Op module, const plan::Options &options) : module(module), options(options) {}

  struct Entry {
    func::Func function;
    /// The values of the program that it takes, tensors as dense memrefs. A memref for each result follows them.
    ValueList inputs;
  };
  /// Plans the graph. Each result is stored in a memref of the type beside it.
  Entry write(plan::Graph &graph, ArrayRef<std::pair<plan::Tensor *, Type>> results, Location location);

  /// Gets each kernel, if the options ask for a picture.
  Drawing drawing;

private:
  func::Func define(StringRef stem, ArrayRef<Type> inputs, Location location);
  func::Func kernelFor(const plan::Call &call, Values arguments);
  void mark(Builder &builder, const plan::KernelReport *report);
  Value globalFor(Builder &builder, DenseAttr data);

  Op module;
  const plan::Options &options;
  DenseMap<plan::Expr, func::Func> kernels;
  DenseMap<Attr, StringAttr> globals;
  func::Func marker;
  unsigned symbols = 0;
};

/// How many elements lie between the start of a tensor's memory and the end of its last one.
plan::Expr spanOf(plan::Graph &graph, const plan::Tensor &tensor);

} // namespace shale::kernels
