// Kernels are boxes and arrays are their shapes. No label holds a user's text, so none needs escaping.
#include "shale/kernels/Drawing.h"

#include "shale/dialect/linalg/Structured.h"

namespace shale::kernels {

using namespace plan;

static std::string shapeText(Shape shape, Type element) {
  std::string text;
  for (Size size : shape)
    text += size.isStatic() ? concat(size.value(), "x") : "?x";
  return text + (element.isScalar() ? concat(element) : "...");
}

unsigned Drawing::addNode(StringRef label, StringRef style) {
  lines += concat("  n", nodes, " [label=\"", label, "\", ", style, "];\n");
  return nodes++;
}

unsigned Drawing::nodeOf(Value value) {
  if (!values.contains(value))
    values[value] = addNode(shapeText(value.type().shape(), value.type().element()), "shape=ellipse");
  return values[value];
}

unsigned Drawing::nodeOf(const Tensor &tensor) {
  if (tensor.input)
    return nodeOf(tensor.input);
  if (!tensors.contains(&tensor)) {
    Sizes sizes;
    for (Expr size : tensor.sizes)
      sizes.push_back(size.known() ? Size(*size.known()) : Size::dynamic());
    tensors[&tensor] = addNode(concat(tensor.constant ? "constant " : "", shapeText(sizes, tensor.element)),
                               tensor.isResult ? "shape=ellipse" : "shape=plaintext");
  }
  return tensors[&tensor];
}

void Drawing::addKernel(const Call &call) {
  std::string schedule = llvm::join(llvm::split(call.report.schedule, "; "), "\\n");
  unsigned kernel = addNode(concat(call.report.title, "\\n", schedule), "shape=box");
  DenseSet<int64_t> written;
  for (Expr store : collect(call.body, Kind::Store))
    if (Expr buffer = store[0][0]; buffer.is(Kind::Parameter))
      written.insert(buffer->number);
  for (auto [position, argument] : llvm::enumerate(call.arguments))
    if (argument.is(Kind::Buffer)) {
      unsigned array = nodeOf(argument.tensor());
      written.contains(position) ? addEdge(kernel, array) : addEdge(array, kernel);
    }
}

void Drawing::addLoops(Op op) {
  unsigned loops = addNode(concat("plain loops, ", sourceLines(op.context(), op.location()), "\\n", op.opName()),
                           "shape=box, style=dashed");
  auto structured = linalg::Structured::of(op);
  for (Value input : structured.isOnBuffers() ? structured.inputs() : op.operands())
    if (input.type().isShaped())
      addEdge(nodeOf(input), loops);
  for (Value output : structured.isOnBuffers() ? structured.inits() : op.results())
    addEdge(loops, nodeOf(output));
}

void Drawing::join(Value value, const Tensor &tensor) {
  unsigned node = nodeOf(tensor);
  values[value] = node;
}

} // namespace shale::kernels
