// The llvm dialect's types and attributes, and the types that stand for other dialects' values.
#include "shale/dialect/llvm/Lowering.h"
#include "shale/support/Limits.h"
#include "shale/text/Parser.h"
#include "shale/text/Printer.h"

namespace shale::llvmir {
namespace {

const EnumCases fastMathFlags{{"reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"}, true, "none", "fast"};
const EnumCases overflowFlags{{"nsw", "nuw"}, true};

/// Inside another of this dialect's types, the `!llvm.` may be left out.
Type parseMember(Parser &p) {
  Location location = p.location();
  Type type;
  if (const NodeDef *def = NodeDef::find(concat("!llvm.", p.peekKeyword()))) {
    p.keyword();
    type = (def->parse ? def->parse(p) : def->get(p.context)).cast<Type>();
  } else {
    type = p.type();
  }
  if (!isValueType(type))
    fail(location, "expected a type that LLVM has, but found ", type);
  return type;
}

void printMember(Printer &p, Type type) {
  const NodeDef *def = NodeDef::of(type);
  if (!def)
    return void(p << type);
  p << def->name.split('.').second;
  if (def->print)
    def->print(type, p);
}

/// Bounds the recursion of types that are written without their prefix, which the parser does not see.
struct Nesting {
  explicit Nesting(Parser &p) {
    if (depth == limits::nesting)
      fail(p.location(), "this type is nested more than ", limits::nesting, " levels deep");
    ++depth;
  }
  ~Nesting() { --depth; }
  static inline thread_local unsigned depth = 0;
};

Handle parseStruct(Parser &p) {
  Nesting nesting(p);
  Types members;
  p.expect("<");
  p.list("(", ")", [&] { members.push_back(parseMember(p)); });
  p.expect(">");
  return structType(p.context, members);
}

Handle parseArray(Parser &p) {
  Nesting nesting(p);
  p.expect("<");
  int64_t length = p.integer();
  if (length < 0)
    fail(p.location(), "an array cannot have ", length, " members");
  p.expect("x");
  Type type = arrayType(length, parseMember(p));
  p.expect(">");
  return type;
}

int64_t alignmentOf(Type type) {
  if (isPointer(type))
    return 8;
  if (!isStruct(type) && !isArray(type))
    return type.isVector() ? bytesOf(type) : std::min<int64_t>(llvm::PowerOf2Ceil(storageBytes(type)), 16);
  int64_t alignment = 1;
  for (Type member : type.children<Type>())
    alignment = std::max(alignment, alignmentOf(member));
  return alignment;
}

} // namespace

const NodeDef pointerDef({.name = "!llvm.ptr"});
const NodeDef structDef({.name = "!llvm.struct", .parse = parseStruct, .print = [](Handle type, Printer &p) {
                           (p << "<(").commaList(type.children<Type>(), [&](Type member) { printMember(p, member); });
                           p << ")>";
                         }});
const NodeDef arrayDef({.name = "!llvm.array", .parse = parseArray, .print = [](Handle type, Printer &p) {
                          printMember(p << '<' << type.integer(1) << " x ", type.child<Type>(0));
                          p << '>';
                        }});
const NodeDef fastMathAttr({.name = "#llvm.fastmath", .cases = &fastMathFlags});
const NodeDef overflowAttr({.name = "#llvm.overflow", .cases = &overflowFlags});
const NodeDef zeroAttr({.name = "#llvm.zero"});

Type pointerType(Context &context) { return pointerDef.get<Type>(context); }
Type structType(Context &context, ArrayRef<Type> members) { return structDef.get<Type>(context, viewAs(members)); }
Type arrayType(int64_t length, Type element) { return arrayDef.get<Type>(element.context(), Handle(element), length); }

int64_t memberCount(Type type) { return isArray(type) ? type.integer(1) : isStruct(type) ? type.children().size() : 0; }

Type memberType(Type aggregate, ArrayRef<int64_t> position) {
  for (int64_t index : position) {
    if (index < 0 || index >= memberCount(aggregate))
      return {};
    aggregate = aggregate.child<Type>(isArray(aggregate) ? 0 : index);
  }
  return aggregate;
}

bool isNativeFloat(Type type) {
  return type.isF32() || type.isF64() || type.isF16() || type.isBF16() || type.isFloat(APFloat::S_x87DoubleExtended) ||
         type.isFloat(APFloat::S_IEEEquad);
}

bool isValueType(Type type) {
  constexpr unsigned widestInteger = 1 << 23;
  if (auto vector = type.as<VectorType>())
    return vector.rank() == 1 && !vector.isScalable() && vector.lanes() <= INT32_MAX && isValueType(vector.element());
  if (type.isSignless())
    return type.width() > 0 && type.width() <= widestInteger;
  return isNativeFloat(type) || isPointer(type) || isStruct(type) || isArray(type);
}

int64_t bytesOf(Type type) {
  if (isPointer(type))
    return 8;
  if (isArray(type))
    return (Size(memberCount(type)) * bytesOf(type.child<Type>(0))).value();
  if (type.isVector()) {
    int64_t bits = isPointer(type.element()) ? 64 : type.element().width();
    return llvm::PowerOf2Ceil(llvm::divideCeil((type.elementCount() * bits).value(), 8));
  }
  if (!isStruct(type))
    return llvm::alignTo(storageBytes(type), alignmentOf(type));
  Size bytes = 0;
  for (Type member : type.children<Type>())
    bytes = Size(llvm::alignTo(bytes.value(), alignmentOf(member))) + bytesOf(member);
  return llvm::alignTo(bytes.value(), alignmentOf(type));
}

Type loweredType(Type type) {
  Context &context = type.context();
  if (isValueType(type))
    return type;
  if (type.isIntOrIndexOrFloat()) {
    Type bits = IntegerType::get(context, type.width());
    return isValueType(bits) ? bits : Type();
  }
  if (type.is<FunctionType>())
    return pointerType(context);
  if (!type.isComplex() && !type.isVector() && !type.isMemRef())
    return {};
  Type element = loweredType(type.child<Type>(0));
  if (!element)
    return {};
  if (type.isComplex())
    return structType(context, {element, element});
  if (type.isVector()) {
    Type result = VectorType::get(type.rank() ? type.shape().back() : Size(1), element);
    if (!isValueType(result))
      return {};
    for (unsigned dimension = type.rank(); dimension-- > 1;)
      result = arrayType(type.size(dimension - 1).value(), result);
    return result;
  }
  Type pointer = pointerType(context);
  if (!type.isRanked())
    return structType(context, {context.i64, pointer});
  if (auto memref = type.cast<MemRefType>(); memref.layout() && !memref.strided())
    return {};
  Type list = arrayType(type.rank(), context.i64);
  Type members[] = {pointer, pointer, context.i64, list, list};
  return structType(context, ArrayRef(members).drop_back(type.rank() ? 0 : 2));
}

} // namespace shale::llvmir
