// Writes the functions for planned graphs: one for each different kernel, and one for each graph that calls them.
#include "shale/kernels/Functions.h"

#include "shale/dialect/memref/Ops.h"
#include "shale/kernels/Emitter.h"
#include "shale/kernels/VectorMath.h"

namespace shale::kernels {

using namespace plan;

namespace {

constexpr int64_t alignment = 64;

Type flatType(Type element) { return MemRefType::get({Size::dynamic()}, element); }

} // namespace

Expr spanOf(Graph &graph, const Tensor &tensor) {
  if (!tensor.start)
    return graph.count(tensor);
  Expr span = tensor.start + 1;
  for (auto [size, stride] : llvm::zip(tensor.sizes, tensor.strides))
    span = span + (size + -1) * stride;
  return span;
}

func::Func FunctionWriter::define(StringRef stem, ArrayRef<Type> inputs, Location location) {
  Context &context = module.context();
  Builder builder = Builder(context, location).atEnd(module.entryBlock());
  func::Func function = func::define(builder, freshSymbolName(module, concat(stem, symbols++)).text(),
                                     FunctionType::get(context, inputs, {}));
  function.setAttr("shale.kernel", UnitAttr::get(context));
  return function;
}

func::Func FunctionWriter::kernelFor(const Call &call, Values arguments) {
  func::Func &function = kernels[call.body];
  if (!function) {
    function = define("shale_kernel", arguments.types(), call.location);
    Builder builder = Builder(function).atEnd(function.entryBlock());
    emitKernel(builder, options.strictFp ? call.body : expandMath(call.body, options.target),
               function.body().arguments(), options.target);
    builder.create(func::return_, {});
  }
  return function;
}

/// Tells the profiler that a kernel starts, or that none does.
void FunctionWriter::mark(Builder &builder, const KernelReport *report) {
  if (!options.profiled)
    return;
  Context &context = module.context();
  if (!marker) {
    Builder end = builder.atEnd(module.entryBlock());
    marker = func::declare(end, "shaleMark", FunctionType::get(context, context.i64, {}));
  }
  func::createCall(builder, marker,
                   arith::number(builder, context.i64, report ? int64_t(options.profiled->size()) : -1));
  if (report)
    options.profiled->push_back(*report);
}

Value FunctionWriter::globalFor(Builder &builder, DenseAttr data) {
  Type type = MemRefType::get(data.type().shape(), data.type().element());
  StringAttr &name = globals[data];
  if (!name) {
    name = freshSymbolName(module, concat("shale_constant", symbols++));
    builder.atEnd(module.entryBlock())
        .create(memref::global, {name, StringAttr::get(module.context(), "private"), TypeAttr::get(type), data, true});
  }
  return builder.create(memref::getGlobal, {SymbolRefAttr::get(name), type});
}

FunctionWriter::Entry FunctionWriter::write(Graph &graph, ArrayRef<std::pair<Tensor *, Type>> results,
                                            Location location) {
  std::vector<Call> calls = planCalls(graph);
  MemoryPlan memory = planMemory(graph, calls);
  if (options.draws) {
    for (const Call &call : calls)
      drawing.addKernel(call);
  } else if (llvm::raw_ostream *out = options.explanation) {
    for (const Call &call : calls)
      *out << call.report.title << "\n  " << call.report.schedule << "\n";
    if (memory.arenaBytes)
      *out << "temporaries share an arena of " << memory.arenaBytes << " bytes\n";
  }

  llvm::SetVector<Value> inputs;
  for (const Call &call : calls)
    for (Expr argument : call.arguments) {
      if (argument.is(Kind::Buffer) && argument.tensor().input)
        inputs.insert(argument.tensor().input);
      for (Expr symbol : collect(argument.is(Kind::Buffer) ? spanOf(graph, argument.tensor()) : argument, Kind::Symbol))
        inputs.insert(symbol.value());
    }
  Types types;
  for (Value input : inputs)
    types.push_back(input.type().isTensor() ? MemRefType::get(input.type().shape(), input.type().element())
                                            : input.type());
  llvm::append_range(types, llvm::make_second_range(results));
  func::Func function = define("shale_graph", types, location);
  Builder builder = Builder(function).atEnd(function.entryBlock());
  Mapping passed;
  passed.map(inputs.getArrayRef(), function.body().arguments().takeFront(inputs.size()));
  DenseMap<Tensor *, Value> provided, buffers;
  for (auto [result, argument] : llvm::zip(results, function.body().arguments().takeBack(results.size())))
    provided[result.first] = argument;

  Value arena;
  if (memory.arenaBytes)
    arena = memref::createAlloc(builder, Mixed(memory.arenaBytes), module.context().i8, {}, alignment);
  auto bufferFor = [&](Tensor &tensor) -> Value {
    Value span = emitSize(builder, spanOf(graph, tensor), [&](Expr symbol) { return passed[symbol.value()]; });
    Type type = flatType(tensor.element);
    if (memory.temporaries.contains(&tensor)) {
      if (std::optional<int64_t> offset = memory.temporaries[&tensor].arenaOffset)
        return builder.create(memref::view, {arena, builder.indexConstant(*offset), span, type});
      return memref::createAlloc(builder, Mixed(span), tensor.element, {}, alignment);
    }
    Value whole = tensor.constant ? globalFor(builder, tensor.constant)
                  : tensor.input  ? passed[tensor.input]
                                  : provided.lookup(&tensor);
    return builder.create(memref::reinterpretCast, {whole, {Mixed(0)}, {Mixed(span)}, {Mixed(1)}, type});
  };
  for (auto [time, call] : llvm::enumerate(calls)) {
    builder.location = call.location;
    ValueList arguments, dying;
    for (Expr argument : call.arguments) {
      if (!argument.is(Kind::Buffer)) {
        arguments.push_back(argument.is(Kind::Symbol) ? passed[argument.value()]
                                                      : builder.indexConstant(argument->number));
        continue;
      }
      Value &buffer = buffers[&argument.tensor()];
      arguments.push_back(buffer = buffer ? buffer : bufferFor(argument.tensor()));
      if (buffer.producer(memref::alloc) && memory.temporaries[&argument.tensor()].last == time)
        dying.push_back(buffer);
    }
    mark(builder, &call.report);
    func::createCall(builder, kernelFor(call, arguments), arguments);
    for (Value buffer : dying)
      builder.create(memref::dealloc, {buffer});
  }
  mark(builder, nullptr);
  if (arena)
    builder.create(memref::dealloc, {arena});
  builder.create(func::return_, {});
  return {function, ValueList(inputs.getArrayRef())};
}

} // namespace shale::kernels
