// Reads affine expressions, maps and integer sets.
#include "shale/text/ParserState.h"

namespace shale {
namespace {

class ExprParser {
public:
  /// `variable` reads a dimension or symbol.
  ExprParser(Parser &p, function_ref<AffineExpr()> variable) : p(p), variable(variable) {}

  AffineExpr sum() {
    AffineExpr expr = product();
    for (;;) {
      if (p.accept("+"))
        expr = expr + product();
      else if (!p.at("->") && p.accept("-"))
        expr = expr - product();
      else
        return expr;
    }
  }

  AffineExprs list(StringRef open, StringRef close) {
    AffineExprs exprs;
    p.list(open, close, [&] { exprs.push_back(sum()); });
    return exprs;
  }

private:
  AffineExpr product() {
    AffineExpr expr = operand();
    for (;;) {
      const char *at = p.position();
      NodeKind kind = p.accept("*")          ? NodeKind::AffineMul
                      : p.accept("mod")      ? NodeKind::AffineMod
                      : p.accept("floordiv") ? NodeKind::AffineFloorDiv
                      : p.accept("ceildiv")  ? NodeKind::AffineCeilDiv
                                             : NodeKind::AffineAdd;
      if (kind == NodeKind::AffineAdd)
        return expr;
      AffineExpr rhs = operand();
      if (!rhs.isSymbolicOrConstant() && kind != NodeKind::AffineMul)
        p.failAt(at, "this is not affine: a divisor cannot depend on a dimension");
      if (!rhs.isSymbolicOrConstant() && !expr.isSymbolicOrConstant())
        p.failAt(at, "this is not affine: both factors depend on dimensions");
      expr = AffineExpr::binary(kind, expr, rhs);
    }
  }

  AffineExpr operand() {
    if (llvm::isDigit(p.peek()))
      return AffineExpr::constant(p.context, p.integer());
    if (p.peek() != '-' && p.peek() != '(')
      return variable();
    Nested nested(p);
    if (p.accept("-"))
      return -operand();
    p.expect("(");
    AffineExpr inner = sum();
    p.expect(")");
    return inner;
  }

  Parser &p;
  function_ref<AffineExpr()> variable;
};

/// `(d0, d1)[s0]`, which then reads references to those names.
struct Variables {
  explicit Variables(Parser &p) : p(p) {
    p.list("(", ")", [&] { declare(AffineExpr::dim(p.context, numDims++)); });
    if (p.at("["))
      p.list("[", "]", [&] { declare(AffineExpr::symbol(p.context, numSymbols++)); });
  }
  void declare(AffineExpr variable) {
    StringRef name = p.keyword();
    if (!names.try_emplace(name, variable).second)
      p.failAt(name.data(), "'" + name + "' is already the name of a dimension or symbol");
  }
  AffineExpr operator()() const {
    AffineExpr variable = names.lookup(p.peekKeyword());
    if (!variable)
      p.expected("a number, or a dimension or symbol that is declared");
    p.keyword();
    return variable;
  }

  Parser &p;
  unsigned numDims = 0, numSymbols = 0;
  llvm::SmallDenseMap<StringRef, AffineExpr, 16> names;
};

/// `%i` or `symbol(%n)`. With `firstUseDecides`, a value stays whichever of the two it was first.
AffineExpr parseValueVariable(Parser &p, ValueList &dims, ValueList &symbols, bool firstUseDecides) {
  bool isSymbol = p.accept("symbol");
  if (isSymbol)
    p.expect("(");
  Value value = p.value(p.context.index);
  if (isSymbol)
    p.expect(")");
  if (firstUseDecides && llvm::is_contained(isSymbol ? dims : symbols, value))
    isSymbol = !isSymbol;
  ValueList &values = isSymbol ? symbols : dims;
  unsigned position = llvm::find(values, value) - values.begin();
  if (position == values.size())
    values.push_back(value);
  return isSymbol ? AffineExpr::symbol(p.context, position) : AffineExpr::dim(p.context, position);
}

IntegerSet parseSet(Parser &p) {
  Variables variables(p);
  ExprParser exprs(p, variables);
  AffineExprs constraints;
  SmallVector<bool> equalities;
  p.expect(":");
  p.list("(", ")", [&] {
    AffineExpr lhs = exprs.sum();
    char relation = p.peek();
    if (!p.accept(">") && !p.accept("<") && !p.accept("="))
      p.expected("'>=', '<=' or '=='");
    p.expect("=");
    AffineExpr rhs = exprs.sum();
    constraints.push_back(relation == '<' ? rhs - lhs : lhs - rhs);
    equalities.push_back(relation == '=');
  });
  if (constraints.empty()) {
    constraints.push_back(AffineExpr::constant(p.context, 0));
    equalities.push_back(true);
  }
  return IntegerSet::get(p.context, variables.numDims, variables.numSymbols, constraints, equalities);
}

} // namespace

AffineMap Parser::affineMap() {
  Variables variables(*this);
  expect("->");
  return AffineMap::get(context, variables.numDims, variables.numSymbols, ExprParser(*this, variables).list("(", ")"));
}

Attr parseAffineAttr(Parser &p, bool isSet) {
  p.expect("<");
  Attr attr = isSet ? Attr(parseSet(p)) : p.affineMap();
  p.expect(">");
  return attr;
}

AffineMap Parser::affineMapOfValues(ValueList &operands, StringRef open, StringRef close) {
  ValueList dims, symbols;
  AffineExprs results =
      ExprParser(*this, [&] { return parseValueVariable(*this, dims, symbols, true); }).list(open, close);
  operands.append(dims);
  operands.append(symbols);
  return AffineMap::get(context, dims.size(), symbols.size(), results);
}

AffineExpr Parser::affineExprOfValues(ValueList &dims, ValueList &symbols) {
  return ExprParser(*this, [&] { return parseValueVariable(*this, dims, symbols, false); }).sum();
}

} // namespace shale
