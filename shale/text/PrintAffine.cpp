// Writes affine expressions, maps and integer sets.
#include "shale/text/PrinterState.h"

namespace shale {
namespace {

class ExprPrinter {
public:
  /// With `values`, which gives the value that a variable stands for, those are written in place of d0 and s0.
  explicit ExprPrinter(Printer &p, function_ref<Value(AffineExpr)> values = {}) : p(p), values(values) {}

  /// With `isOperand`, anything but a leaf goes in parentheses. Left operands are followed in a loop.
  void print(AffineExpr expr, bool isOperand = false) {
    SmallVector<std::pair<AffineExpr, bool>, 8> chain;
    for (; expr.isBinary(); isOperand = !expr.isSum(), expr = expr.lhs()) {
      chain.emplace_back(expr, isOperand);
      p << (isOperand ? "(" : "") << (isNegation(expr) ? "-" : "");
    }
    printLeaf(expr);
    for (auto [binary, isInParentheses] : llvm::reverse(chain)) {
      if (--p.state().budget < 0)
        return;
      binary.isSum() ? printSummand(binary.rhs()) : printFactor(binary);
      p << (isInParentheses ? ")" : "");
    }
  }

  void operator()(AffineExpr expr) { print(expr); }

private:
  static bool isNegation(AffineExpr expr) { return expr.isProduct() && expr.rhs().isConstant(-1); }
  static bool canBeSubtracted(AffineExpr expr) {
    return expr.isConstant() && expr.value() < 0 && expr.value() != INT64_MIN;
  }

  void printLeaf(AffineExpr leaf) {
    if (leaf.isConstant(INT64_MIN)) // Its magnitude is too large to be read back.
      p << '(' << INT64_MIN + 1 << " - 1)";
    else if (leaf.isConstant())
      p << leaf.value();
    else if (!values)
      p << (leaf.isDim() ? 'd' : 's') << leaf.position();
    else
      leaf.isDim() ? p << values(leaf) : p << "symbol(" << values(leaf) << ')';
  }

  void printFactor(AffineExpr binary) {
    if (isNegation(binary))
      return;
    p << std::array{" * ", " mod ", " floordiv ", " ceildiv "}[int(binary.kind()) - int(NodeKind::AffineMul)];
    print(binary.rhs(), true);
  }

  void printSummand(AffineExpr term) {
    if (isNegation(term)) {
      p << " - ";
      print(term.lhs(), term.lhs().isSum());
    } else if (term.isProduct() && canBeSubtracted(term.rhs())) {
      p << " - ";
      print(term.lhs(), true);
      p << " * " << -term.rhs().value();
    } else if (canBeSubtracted(term)) {
      p << " - " << -term.value();
    } else {
      p << " + ";
      print(term);
    }
  }

  Printer &p;
  function_ref<Value(AffineExpr)> values;
};

void printVariables(Printer &p, unsigned numDims, unsigned numSymbols) {
  (p << '(').commaList(llvm::seq(numDims), [&](unsigned i) { p << 'd' << i; }) << ')';
  if (numSymbols)
    (p << '[').commaList(llvm::seq(numSymbols), [&](unsigned i) { p << 's' << i; }) << ']';
}

} // namespace

void printAffineExpr(Printer &p, AffineExpr expr) { ExprPrinter(p).print(expr); }

Printer &Printer::affineMap(AffineMap map) {
  printVariables(*this, map.numDims(), map.numSymbols());
  return (*this << " -> (").commaList(map.results(), ExprPrinter(*this)) << ')';
}

void printIntegerSet(Printer &p, IntegerSet set) {
  printVariables(p, set.numDims(), set.numSymbols());
  (p << " : (").commaList(llvm::enumerate(set.constraints()), [&](auto constraint) {
    printAffineExpr(p, constraint.value());
    p << (set.isEquality(constraint.index()) ? " == 0" : " >= 0");
  }) << ')';
}

Printer &Printer::affineExprOfValues(AffineExpr expr, Values dims, Values symbols) {
  ExprPrinter(*this, [&](AffineExpr leaf) { return (leaf.isDim() ? dims : symbols)[leaf.position()]; }).print(expr);
  return *this;
}

Printer &Printer::affineMapOfValues(AffineMap map, Values operands) {
  return commaList(map.results(), [&](AffineExpr expr) {
    affineExprOfValues(expr, operands.takeFront(map.numDims()), operands.dropFront(map.numDims()));
  });
}

} // namespace shale
