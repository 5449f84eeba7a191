// Writes numbers and the constants of shaped types.
#include "shale/text/Constants.h"
#include "shale/text/Numbers.h"
#include "shale/text/PrinterState.h"

namespace shale {
namespace {

bool isSplat(Attr attr) {
  return attr.is<DenseAttr>() ? attr.cast<DenseAttr>().isSplat()
                              : attr.kind() == NodeKind::DenseStringAttr && attr.children().size() == 2;
}

bool isElided(Printer &p, Attr attr) {
  std::optional<uint64_t> limit = p.state().options.elementLimit;
  if (attr.kind() == NodeKind::SparseAttr)
    return isElided(p, attr.child<Attr>(1)) || isElided(p, attr.child<Attr>(2));
  return limit && !attr.is<ResourceAttr>() && !isSplat(attr) && uint64_t(attr.type().elementCount().value()) > *limit;
}

void printElement(Printer &p, Attr attr, int64_t index) {
  Type element = attr.type().element();
  DenseAttr dense = attr.as<DenseAttr>();
  if (!dense)
    return void(p << attr.child(1 + index));
  if (!element.isComplex())
    return printScalar(p, element, dense.bits(index));
  printScalar(p << '(', element.child<Type>(0), dense.bits(index, 0));
  printScalar(p << ',', element.child<Type>(0), dense.bits(index, 1));
  p << ')';
}

void printLiteral(Printer &p, Attr attr, bool allowsHex = true) {
  Shape shape = attr.type().shape();
  int64_t count = attr.type().elementCount().value();
  // A splat of no elements keeps the value that it was written with.
  if (isSplat(attr) || (count == 0 && attr.is<DenseAttr>() && attr.cast<DenseAttr>().blob()->size()))
    return printElement(p, attr, 0);
  if (DenseAttr dense = attr.as<DenseAttr>(); dense && allowsHex && uint64_t(count) > p.state().options.listLimit) {
    p << "\"0x";
    p.state().endFragment({}, packedBlob(dense));
    return void(p << '"');
  }
  SmallVector<int64_t> position(shape.size());
  for (int64_t index = 0, closed = shape.size(); index < count; ++index) {
    p << (index ? ", " : "");
    std::fill_n(p.state().append(closed), closed, '[');
    printElement(p, attr, index);
    closed = 0;
    for (size_t d = shape.size(); d-- && ++position[d] == shape[d].value(); ++closed) {
      position[d] = 0;
      p << ']';
    }
  }
}

} // namespace

void printScalar(Printer &p, Type type, const APInt &bits) {
  bool isSigned = !type.isInteger() || !type.cast<IntegerType>().isUnsigned();
  if (type.isFloat())
    p << floatText(APFloat(type.cast<FloatType>().semantics(), bits)).str();
  else if (bits.getBitWidth() == 1)
    p << bits.getBoolValue();
  else if (bits.getBitWidth() > 64)
    p << integerText(bits, isSigned);
  else if (isSigned && bits.getBitWidth())
    p << bits.getSExtValue();
  else
    p << bits.getZExtValue();
}

void printElements(Printer &p, Attr attr) {
  if (isElided(p, attr)) {
    p << "dense_resource<__elided__";
  } else if (ResourceAttr named = attr.as<ResourceAttr>()) {
    p.state().resolution->resources.insert(named.resource());
    (p << "dense_resource<").keywordOrString(named.resource()->name);
  } else if (attr.kind() != NodeKind::SparseAttr) {
    printLiteral(p << "dense<", attr);
  } else if (p << "sparse<"; attr.child<DenseAttr>(1).size()) {
    printLiteral(p, attr.child<Attr>(1), false);
    printLiteral(p << ", ", attr.child<Attr>(2));
  }
  p << '>';
}

void printArrayElements(Printer &p, DenseArrayAttr array) {
  Type element = array.element();
  if (element.isSignless(64))
    return void(p << array.values<int64_t>());
  size_t each = storageBytes(element);
  p.commaList(llvm::seq(array.size()), [&](size_t index) {
    APInt bits(8 * each, 0);
    llvm::LoadIntFromMemory(bits, array.bytes().bytes_begin() + index * each, each);
    printScalar(p, element, bits.trunc(element.width()));
  });
}

} // namespace shale
