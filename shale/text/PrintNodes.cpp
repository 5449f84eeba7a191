// Writes types, attributes and locations.
#include "shale/text/Numbers.h"
#include "shale/text/PrinterState.h"

namespace shale {
namespace {

/// Leaves out the types that numbers have by default.
void printBriefly(Printer &p, Attr attr) {
  bool isDecimalF64 =
      attr.is<FloatAttr>() && attr.type().isF64() && floatText(attr.cast<FloatAttr>().value()).str().contains('.');
  isDecimalF64 || (attr.is<IntegerAttr>() && attr.type().isSignless(64)) ? p.withoutType(attr) : p << attr;
}

void printShaped(Printer &p, Type type) {
  p << (type.isVector() ? "vector<" : type.isTensor() ? "tensor<" : "memref<") << (type.isRanked() ? "" : "*x");
  for (auto [i, size] : llvm::enumerate(type.shape()))
    (type.isVector() && type.cast<VectorType>().scalable()[i] ? p << '[' << size << ']' : p << size) << 'x';
  p << type.element();
  if (TensorType tensor = type.as<TensorType>(); tensor && tensor.encoding())
    p << ", " << tensor.encoding();
  if (MemRefType memref = type.as<MemRefType>(); memref && memref.layout())
    p << ", " << memref.layout();
  if (type.isMemRef() && memorySpaceOf(type))
    printBriefly(p << ", ", memorySpaceOf(type));
  p << '>';
}

void printOpaque(Printer &p, Handle node) {
  StringRef body = node.bytes();
  StringRef rest = body.drop_while([](char c) { return llvm::isAlnum(c) || c == '.' || c == '_'; });
  bool isNamed = !body.empty() && llvm::isAlpha(body[0]) && (rest.empty() || (rest[0] == '<' && rest.back() == '>'));
  p << (node.is<Type>() ? '!' : '#') << node.child<StringAttr>(0).text();
  isNamed ? p << '.' << body : p << '<' << body << '>';
}

void printDialectNode(Printer &p, Handle node) {
  const NodeDef &def = *NodeDef::of(node);
  auto [dialect, mnemonic] = def.name.split('.');
  if (def.bareCases)
    (p << dialect << '<' << mnemonic << ' ').stripped(node) << '>';
  else
    (p << def.name).stripped(node);
}

void printDistinct(Printer &p, DistinctAttr attr) {
  auto &numbers = p.state().resolution->distinctNumbers;
  p << "distinct[" << numbers.try_emplace(attr, numbers.size()).first->second << "]<";
  if (!attr.referenced().is<UnitAttr>())
    p << attr.referenced();
  p << '>';
}

void printLocationBody(Printer &p, LocationAttr location, bool allowsAlias = true) {
  if ((allowsAlias && printAlias(p, location)) || --p.state().budget < 0)
    return;
  auto part = [&](unsigned index) { return location.child<LocationAttr>(index); };
  switch (location.kind()) {
  case NodeKind::FileLoc: {
    std::array<int64_t, 4> position{};
    ArrayRef<int64_t> given = location.integers();
    llvm::copy(given, position.begin());
    auto [line, column, endLine, endColumn] = position;
    p << location.child(0) << ':' << line << ':' << column;
    if (given.size() == 4 && (endLine != line || endColumn != column))
      (endLine == line ? p << " to " : p << " to " << endLine) << ':' << endColumn;
    return;
  }
  case NodeKind::NameLoc:
    p << location.child(0);
    if (part(1).kind() != NodeKind::UnknownLoc)
      printLocationBody(p << '(', part(1)), p << ')';
    return;
  case NodeKind::CallSiteLoc:
    printLocationBody(p << "callsite(", part(0));
    printLocationBody(p << " at ", part(1));
    return void(p << ')');
  case NodeKind::FusedLoc:
    location.child(0) ? p << "fused<" << location.child(0) << ">[" : p << "fused[";
    p.commaList(location.children<LocationAttr>().drop_front(), [&](LocationAttr one) { printLocationBody(p, one); });
    return void(p << ']');
  default: p << "unknown";
  }
}

/// All but `: type`.
Printer &printValue(Printer &p, Handle node) {
  switch (node.kind()) {
  case NodeKind::IntegerType:
    return p << std::array{"i", "si", "ui"}[int(node.cast<IntegerType>().signedness())] << node.cast<Type>().width();
  case NodeKind::IndexType: return p << "index";
  case NodeKind::FloatType: return p << node.cast<FloatType>().name();
  case NodeKind::NoneType: return p << "none";
  case NodeKind::ComplexType: return p << "complex<" << node.child(0) << '>';
  case NodeKind::TupleType: return p << "tuple<" << node.children() << '>';
  case NodeKind::FunctionType:
    return p.functionType(node.cast<FunctionType>().inputs(), node.cast<FunctionType>().results());
  case NodeKind::VectorType:
  case NodeKind::TensorType:
  case NodeKind::MemRefType:
  case NodeKind::UnrankedTensorType:
  case NodeKind::UnrankedMemRefType: return printShaped(p, node.cast<Type>()), p;
  case NodeKind::OpaqueType:
  case NodeKind::OpaqueAttr: return printOpaque(p, node), p;
  case NodeKind::DialectType:
  case NodeKind::DialectAttr: return printDialectNode(p, node), p;
  case NodeKind::UnitAttr: return p << "unit";
  case NodeKind::IntegerAttr: {
    IntegerAttr attr = node.cast<IntegerAttr>();
    if (attr.type().isInteger(1) && !attr.type().isBool())
      return p << (attr.type().cast<IntegerType>().isSigned() ? attr.signedValue() : int64_t(attr.unsignedValue()));
    return printScalar(p, attr.type(), attr.value()), p;
  }
  case NodeKind::FloatAttr: return printScalar(p, node.child<Type>(0), node.cast<FloatAttr>().bits()), p;
  case NodeKind::StringAttr: return p.string(node.bytes());
  case NodeKind::TypeAttr: return p << node.child(0);
  case NodeKind::ArrayAttr:
    return (p << '[').commaList(node.children<Attr>(), [&](Attr element) { printBriefly(p, element); }) << ']';
  case NodeKind::DictAttr: return printDictionary(p, node.cast<DictAttr>().entries());
  case NodeKind::SymbolRefAttr:
    llvm::interleave(node.children(), [&](Handle name) { p.symbol(name.bytes()); }, [&] { p << "::"; });
    return p;
  case NodeKind::DenseArrayAttr: {
    DenseArrayAttr array = node.cast<DenseArrayAttr>();
    printArrayElements(p << "array<" << array.element() << (array.size() ? ": " : ""), array);
    return p << '>';
  }
  case NodeKind::DenseAttr:
  case NodeKind::DenseStringAttr:
  case NodeKind::SparseAttr:
  case NodeKind::ResourceAttr: return printElements(p, node.cast<Attr>()), p;
  case NodeKind::StridedLayoutAttr: {
    StridedLayoutAttr layout = node.cast<StridedLayoutAttr>();
    p << "strided<[" << layout.strides() << ']';
    return layout.offset() == 0 ? p << '>' : p << ", offset: " << layout.offset() << '>';
  }
  case NodeKind::DistinctAttr: return printDistinct(p, node.cast<DistinctAttr>()), p;
  case NodeKind::AffineMap: return (p << "affine_map<").affineMap(node.cast<AffineMap>()) << '>';
  case NodeKind::IntegerSet: return printIntegerSet(p << "affine_set<", node.cast<IntegerSet>()), p << '>';
  default:
    node.is<LocationAttr>() ? printLocation(p, node.cast<LocationAttr>(), false)
                            : printAffineExpr(p, node.cast<AffineExpr>());
    return p;
  }
}

/// What follows an attribute's value; null for nothing.
Type trailingType(Handle node) {
  if (node.kind() == NodeKind::OpaqueAttr)
    return node.child<Type>(1);
  if (!node.is<IntegerAttr, FloatAttr, StringAttr>() && !isElements(node.as<Attr>()))
    return {};
  Type type = node.child<Type>(0);
  return node.is<IntegerAttr>() && type.isBool() ? Type() : type;
}

} // namespace

void printNode(Printer &p, Handle node) {
  printValue(p, node);
  if (Type type = trailingType(node))
    p << " : " << type;
}

void printLocation(Printer &p, LocationAttr location, bool allowsAlias) {
  printLocationBody(p << "loc(", location, allowsAlias);
  p << ')';
}

Printer &Printer::withoutType(Attr attr) {
  if (!attr || !trailingType(attr))
    return *this << attr;
  if (!shared.needsGap(attr))
    return printValue(*this, attr);
  shared.mention({attr, Role::WithoutType});
  return *this;
}

Printer &Printer::stripped(Handle handle) {
  const NodeDef *def = NodeDef::of(handle);
  if (!def)
    return *this << handle;
  if (def->cases) {
    std::string text = def->cases->spell(enumValue(handle.cast<Attr>()));
    return def->bareCases ? *this << text : *this << '<' << text << '>';
  }
  if (def->print)
    def->print(handle, *this);
  return *this;
}

void printEntry(Printer &p, StringRef name, Attr value) {
  p.keywordOrString(name);
  if (!value.is<UnitAttr>())
    p << " = " << value;
}

Printer &printDictionary(Printer &p, ArrayRef<NamedAttr> entries) {
  return (p << '{').commaList(entries, [&](NamedAttr entry) { printEntry(p, entry.name.text(), entry.value); }) << '}';
}

} // namespace shale
