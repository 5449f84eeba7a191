// Draws the flow of values as a Graphviz graph: ops are nodes, regions are boxes, and edges carry types.
#include "shale/rewrite/Pass.h"

namespace shale {
namespace {

class GraphWriter {
public:
  GraphWriter(const PassOptions &options)
      : longestLabel(options.integer("max-label-len")), showsAttrs(options.flag("print-attrs")),
        showsTypes(options.flag("print-result-types")), showsUses(options.flag("print-data-flow-edges")),
        showsOrder(options.flag("print-control-flow-edges")) {}

  std::string write(Op root) {
    out << "digraph G {\n  node [shape=box, style=rounded];\n";
    writeOp(root);
    root.walk([&](Op op) {
      for (Value operand : showsUses ? op.operands() : Values())
        out << "  n" << numberOf(operand) << " -> n" << numberOf(op.id()) << " [label=\""
            << (showsTypes ? label(concat(operand.type())) : "") << "\"];\n";
      if (showsOrder && op != root && op.next())
        out << "  n" << numberOf(op.id()) << " -> n" << numberOf(op.next().id()) << " [style=dashed];\n";
      for (Edge &edge : op.edges())
        if (!edge.target->empty())
          out << "  n" << numberOf(op.id()) << " -> n" << numberOf(edge.target->front().id()) << " [style=dashed];\n";
    });
    out << "}\n";
    return text;
  }

private:
  /// In order of appearance, since ids vary with the thread count.
  unsigned numberOf(uint32_t id) { return numbers.try_emplace(id, numbers.size()).first->second; }
  unsigned numberOf(Value value) { return numberOf(value.isArgument() ? value.id() : value.producer().id()); }

  /// Nothing in the result means anything to Graphviz.
  std::string label(StringRef plain) const {
    std::string escaped;
    for (char c : plain.take_front(longestLabel))
      escaped += c == '&'                ? "&amp;"
                 : c == '"' || c == '\\' ? std::string{'\\', c}
                                         : std::string{llvm::isPrint(c) ? c : '?'};
    return plain.size() > longestLabel ? escaped + "..." : escaped;
  }

  void writeOp(Op op) {
    if (!op.regions().empty())
      out << "  subgraph cluster_" << numberOf(op.id()) << " {\n";
    out << "  n" << numberOf(op.id()) << " [label=\"" << label(op.opName());
    auto writeAttr = [&](StringRef name, Attr value) {
      if (showsAttrs && value)
        out << "\\n" << label(concat(name, " = ", value));
    };
    for (const Field &field : op.def().fields)
      if (holdsAttribute(field.kind))
        writeAttr(field.irName, op.attribute(op.def().idOf(field)));
    for (auto [name, value] : op.extraAttrs().entries())
      writeAttr(name.text(), value);
    out << "\"];\n";
    for (Region *region : op.regions())
      for (Block &block : region->blocks()) {
        for (Value argument : block.arguments())
          out << "  n" << numberOf(argument) << " [label=\"arg" << argument.index() << "\", shape=ellipse];\n";
        for (Op inner : block.ops())
          writeOp(inner);
      }
    if (!op.regions().empty())
      out << "  }\n";
  }

  size_t longestLabel;
  bool showsAttrs, showsTypes, showsUses, showsOrder;
  std::string text;
  llvm::raw_string_ostream out{text};
  DenseMap<uint32_t, unsigned> numbers;
};

const PassDef
    viewOpGraph({.name = "view-op-graph",
                 .summary = "Write the ops and the types that flow between them to standard error, for Graphviz",
                 .scope = PassScope::Whole,
                 .options = {{"max-label-len", "Where each line of a label is cut", "60"},
                             {"print-attrs", "Show attributes", "true"},
                             {"print-result-types", "Label edges with types", "true"},
                             {"print-data-flow-edges", "Join each value to its users", "true"},
                             {"print-control-flow-edges", "Join each op to the next", "false"}},
                 .run = [](Op root, const PassOptions &options) { llvm::errs() << GraphWriter(options).write(root); }});

} // namespace
} // namespace shale
