// The llvm dialect's ops: syntax and rules.
#include "shale/dialect/llvm/Ops.h"

#include "shale/ir/Verifier.h"
#include "shale/text/Parser.h"
#include "shale/text/Printer.h"

namespace shale::llvmir {
namespace {

OpSpec integerBinary(StringRef name, Trait traits = Pure) {
  return {.name = name,
          .traits = traits,
          .syntax = "$lhs `,` $rhs (`overflow` `` $overflow^)? attr-dict `:` type($result)"};
}

OpSpec floatBinary(StringRef name) {
  return {.name = name, .traits = Pure, .syntax = "$lhs `,` $rhs attr-dict `:` type($result)"};
}

OpSpec nullary(StringRef name) { return {.name = name, .traits = Pure, .syntax = "attr-dict `:` type($result)"}; }

/// The predicate is quoted, and "false" and "true" start with an underscore.
template <typename View> OpSpec comparison(StringRef name) {
  auto parse = [](Parser &p, OpState &state) {
    Location location = p.location();
    StringRef predicate = p.string();
    std::optional<int64_t> value = View::fields()[0].attr.cases->valueOf(predicate.ltrim('_'));
    if (!value)
      fail(location, "expected a predicate, but found \"", predicate, "\"");
    state.setNumber(View::predicateField, *value);
    OperandRefs operands = p.operands();
    p.attrDict(state);
    state.setOperands(p.resolve(operands, p.colonType()));
  };
  auto print = [](View op, Printer &p) {
    std::string predicate = View::fields()[0].attr.cases->spell(int64_t(op.predicate()));
    p << (predicate == "false" || predicate == "true" ? " \"_" : " \"") << predicate << "\" " << op.operands();
    p.attrDict(op, {View::predicateField}) << " : " << op.lhs().type();
  };
  return {.name = name, .traits = Pure, .parse = parse, .print = print};
}

bool isInt(Type type) { return type.isInteger(); }
int64_t bitsIn(Type type) {
  return type.element().isScalar() ? type.elementCount().value() * type.element().width() : 0;
}

/// `growth` is the sign of the change in width, or 0 for any.
template <bool (*isSource)(Type), bool (*isTarget)(Type), int growth = 0> void verifyCast(Cast op) {
  Type from = op.input().type(), to = op.result().type();
  op.require(isSource(from.element()) && isTarget(to.element()) && from.shape() == to.shape() &&
                 (growth == 0 || growth * (bitsIn(to) - bitsIn(from)) > 0),
             "cannot convert ", from, " to ", to);
}

OpSpec conversion(StringRef name, void (*verify)(Cast)) {
  return {
      .name = name, .traits = Pure, .syntax = "$input attr-dict `:` type($input) `to` type($result)", .verify = verify};
}

/// Whether `value` has exactly the scalars that `type` does.
bool fills(Attr value, Type type) {
  if (auto members = value.as<ArrayAttr>())
    return isStruct(type) && members.size() == type.children().size() &&
           llvm::all_of(llvm::zip(members, type.children<Type>()), [](auto pair) { return std::apply(fills, pair); });
  if (auto text = value.as<StringAttr>())
    return type == arrayType(text.text().size(), type.context().i8);
  if (!value.is<DenseAttr>())
    return value.is<IntegerAttr, FloatAttr>() && value.type() == type;
  Size count = 1;
  for (; isArray(type); type = type.child<Type>(0))
    count = count * memberCount(type);
  return type.element().isScalar() && value.type().element() == type.element() &&
         value.type().elementCount() == count * type.elementCount();
}

Type requireMember(Location location, Type container, ArrayRef<int64_t> position) {
  Type member = position.empty() ? Type() : memberType(container, position);
  if (!member)
    fail(location, container, " has no member at [", position, "]");
  return member;
}

/// `%container[1, 2] : type`, after the value for an insertion.
template <typename View> void parseMemberAccess(Parser &p, OpState &state) {
  OperandRef value;
  if constexpr (std::is_same_v<View, InsertValue>)
    value = p.operand(), p.expect(",");
  OperandRef container = p.operand();
  SmallVector<int64_t> position = p.integers();
  state.set(View::positionField, DenseArrayAttr::ofI64(p.context, position));
  p.attrDict(state);
  Type type = p.colonType(), member = requireMember(state.location, type, position);
  state.add(View::containerField, p.resolve(container, type));
  if (value)
    state.add(InsertValue::valueField, p.resolve(value, member));
  state.resultTypes = {value ? type : member};
}

template <typename View> void printMemberAccess(View op, Printer &p) {
  if constexpr (std::is_same_v<View, InsertValue>)
    p << ' ' << op.value() << ',';
  p << ' ' << op.container() << '[' << op.position() << ']';
  p.attrDict(op, {View::positionField}) << " : " << op.container().type();
}

Type shuffledType(Type row, Attr mask) { return VectorType::get(Size(mask.integer(0)), row.element()); }
Type addressType(Type index) { return index.withElement(pointerType(index.context())); }
Type exchangeType(Type value) { return structType(value.context(), {value, value.context().i1}); }

/// Reads `{attributes} : (types) -> results` for these operands.
void parseTail(Parser &p, OpState &state, ArrayRef<OperandRef> operands) {
  p.attrDict(state);
  p.expect(":");
  FunctionType type = p.functionType();
  state.setOperands(p.resolve(operands, type.inputs()));
  state.resultTypes.assign(type.results());
}

void verifyMemory(Op op, Type element) {
  op.require(isValueType(element), "needs a type that LLVM has, not ", element);
  auto alignment = op.findAttr("alignment").as<IntegerAttr>();
  op.require(!alignment || (llvm::isPowerOf2_64(alignment.signedValue()) && alignment.unsignedValue() <= 1ULL << 32),
             "needs an alignment that is a power of two, up to 2^32");
}

void parseGlobal(Parser &p, OpState &state) {
  Attr unit = UnitAttr::get(p.context);
  if (p.optionalOneOf({"external", "private"}) == 1U)
    state.set(Global::isPrivateField, unit);
  if (p.accept("constant"))
    state.set(Global::isConstantField, unit);
  state.set(Global::nameField, p.symbol());
  p.expect("(");
  state.set(Global::valueField, p.optionalAttribute());
  p.expect(")");
  p.attrDict(state);
  state.set(Global::typeField, TypeAttr::get(p.colonType()));
}

void printGlobal(Global op, Printer &p) {
  p << (op.isPrivate() ? " private " : " external ") << (op.isConstant() ? "constant " : "");
  p.symbol(op.name().text()) << '(';
  if (op.value())
    p << op.value();
  (p << ')').attrDict(op, {op.nameField, op.typeField, op.valueField, op.isConstantField, op.isPrivateField});
  p << " : " << op.type().value();
}

void parseFunc(Parser &p, OpState &state) {
  state.set(Func::nameField, p.symbol());
  Signature signature = p.signature();
  state.set(Func::signatureField, TypeAttr::get(signature.type));
  p.attrDictWithKeyword(state);
  p.optionalRegion(state.region(), signature.arguments);
}

void printFunc(Func op, Printer &p) {
  (p << ' ').symbol(op.name().text()).signature(functionType(op), op.body(), {}, {});
  p.attrDictWithKeyword(op, {op.nameField, op.signatureField});
  if (!op.body().empty())
    (p << ' ').region(op.body(), {.entryArguments = false});
}

void verifyFunc(Func op) {
  auto type = op.signature().value().as<FunctionType>();
  op.require(type && type.results().size() <= 1 && llvm::all_of(type.children<Type>(), isValueType),
             "needs a function type with at most one result, made of types that LLVM has");
  if (!op.body().empty())
    requireSameTypes(op, op.body().arguments().types(), "block arguments", type.inputs(), "inputs");
}

void parseCall(Parser &p, OpState &state) {
  OperandRef address = p.optionalOperand();
  if (!address)
    state.set(Call::calleeField, SymbolRefAttr::get(p.symbol()));
  OperandRefs arguments = p.operands("(", ")");
  p.attrDict(state);
  p.expect(":");
  if (address) {
    state.add(Call::inputsField, p.resolve(address, p.type()));
    p.expect(",");
  }
  FunctionType type = p.functionType();
  state.add(Call::inputsField, p.resolve(arguments, type.inputs()));
  state.resultTypes.assign(type.results());
}

void printCall(Call op, Printer &p) {
  Values arguments = op.inputs().dropFront(op.callee() ? 0 : 1);
  op.callee() ? p << ' ' << op.callee() : p << ' ' << op.operand(0);
  (p << '(' << arguments << ')').attrDict(op, {op.calleeField}) << (op.callee() ? " : " : " : !llvm.ptr, ");
  p.functionType(arguments.types(), op.results().types());
}

void verifyCall(Call op) {
  op.require(op.numResults() <= 1, "has more than one result");
  if (!op.callee())
    return op.require(op.numOperands() && isPointer(op.operand(0).type()), "needs a callee or a pointer to one");
  Func callee = resolveSymbol(op, op.callee()).as(func);
  op.require(callee && callee.signature().value().is<FunctionType>(), "calls ", op.callee(), ", which is no llvm.func");
  requireSameTypes(op, op.inputs().types(), "arguments", functionType(callee).inputs(), "inputs of its callee");
  requireSameTypes(op, op.results().types(), "results", functionType(callee).results(), "results of its callee");
}

FieldId argumentsField(unsigned successor) {
  return successor == 0 ? cf::CondBranch::trueArgumentsField : cf::CondBranch::falseArgumentsField;
}

} // namespace

const Def<IntBinary> add(integerBinary("llvm.add")), sub(integerBinary("llvm.sub")), mul(integerBinary("llvm.mul")),
    shl(integerBinary("llvm.shl")), and_(integerBinary("llvm.and")), or_(integerBinary("llvm.or")),
    xor_(integerBinary("llvm.xor")), lShr(integerBinary("llvm.lshr")), aShr(integerBinary("llvm.ashr")),
    sDiv(integerBinary("llvm.sdiv", KnownEffects)), uDiv(integerBinary("llvm.udiv", KnownEffects)),
    sRem(integerBinary("llvm.srem", KnownEffects)), uRem(integerBinary("llvm.urem", KnownEffects));
const Def<FloatBinary> fAdd(floatBinary("llvm.fadd")), fSub(floatBinary("llvm.fsub")), fMul(floatBinary("llvm.fmul")),
    fDiv(floatBinary("llvm.fdiv")), fRem(floatBinary("llvm.frem"));
const Def<FloatUnary> fNeg({.name = "llvm.fneg", .traits = Pure, .syntax = "$input attr-dict `:` type($result)"});
const Def<ICmp> iCmp(comparison<ICmp>("llvm.icmp"));
const Def<FCmp> fCmp(comparison<FCmp>("llvm.fcmp"));
const Def<Nullary> poison(nullary("llvm.mlir.poison")), zero(nullary("llvm.mlir.zero"));

const Def<Cast> trunc(conversion("llvm.trunc", verifyCast<isInt, isInt, -1>)),
    zExt(conversion("llvm.zext", verifyCast<isInt, isInt, 1>)),
    sExt(conversion("llvm.sext", verifyCast<isInt, isInt, 1>)),
    fpTrunc(conversion("llvm.fptrunc", verifyCast<isNativeFloat, isNativeFloat, -1>)),
    fpExt(conversion("llvm.fpext", verifyCast<isNativeFloat, isNativeFloat, 1>)),
    fpToSI(conversion("llvm.fptosi", verifyCast<isNativeFloat, isInt>)),
    fpToUI(conversion("llvm.fptoui", verifyCast<isNativeFloat, isInt>)),
    siToFP(conversion("llvm.sitofp", verifyCast<isInt, isNativeFloat>)),
    uiToFP(conversion("llvm.uitofp", verifyCast<isInt, isNativeFloat>)),
    ptrToInt(conversion("llvm.ptrtoint", verifyCast<isPointer, isInt>)),
    intToPtr(conversion("llvm.inttoptr", verifyCast<isInt, isPointer>)),
    bitcast(conversion("llvm.bitcast", [](Cast op) {
      Type from = op.input().type(), to = op.result().type();
      op.require(bitsIn(from) != 0 && bitsIn(from) == bitsIn(to), "cannot view ", from, " as ", to);
    }));

const Def<Select> select({
    .name = "llvm.select",
    .traits = Pure,
    .syntax = "$condition `,` $ifTrue `,` $ifFalse attr-dict `:` type($condition) `,` type($result)",
    .verify =
        [](Select op) {
          Type condition = op.condition().type(), type = op.result().type();
          op.require(condition.isBool() || (type.isVector() && condition == type.withElement(op.context().i1)),
                     "cannot choose between values of ", type, " by ", condition);
        },
});

const Def<Constant> constant({
    .name = "llvm.mlir.constant",
    .traits = Pure,
    .syntax = "`(` $value `)` attr-dict `:` type($result)",
    .verify =
        [](Constant op) {
          op.require(fills(op.value(), op.result().type()), "cannot hold ", op.value(), " as ", op.result().type());
        },
});

const Def<ExtractValue> extractValue({
    .name = "llvm.extractvalue",
    .traits = Pure,
    .parse = parseMemberAccess<ExtractValue>,
    .print = printMemberAccess<ExtractValue>,
    .verify =
        [](ExtractValue op) {
          Type member = requireMember(op.location(), op.container().type(), op.position());
          op.require(op.result().type() == member, "gives ", op.result().type(), " for a member of type ", member);
        },
});

const Def<InsertValue> insertValue({
    .name = "llvm.insertvalue",
    .traits = Pure,
    .parse = parseMemberAccess<InsertValue>,
    .print = printMemberAccess<InsertValue>,
    .verify =
        [](InsertValue op) {
          Type member = requireMember(op.location(), op.container().type(), op.position());
          op.require(op.value().type() == member, "puts ", op.value().type(), " in a member of type ", member);
        },
});

const Def<ExtractElement> extractElement({
    .name = "llvm.extractelement",
    .traits = Pure,
    .syntax = "$vector `[` $position `:` type($position) `]` attr-dict `:` type($vector)",
});

const Def<InsertElement> insertElement({
    .name = "llvm.insertelement",
    .traits = Pure,
    .syntax = "$value `,` $vector `[` $position `:` type($position) `]` attr-dict `:` type($vector)",
});

const Def<ShuffleVector> shuffleVector({
    .name = "llvm.shufflevector",
    .traits = Pure,
    .syntax = "$first `,` $second ` ` $mask attr-dict `:` type($first)",
    .infer =
        [](OpState &state) {
          state.resultTypes = {shuffledType(state.operands()[0].type(), state.attribute(ShuffleVector::maskField))};
        },
    .verify =
        [](ShuffleVector op) {
          int64_t lanes = 2 * op.first().type().elementCount().value();
          for (int32_t lane : op.mask().values<int32_t>())
            op.require(lane >= -1 && lane < lanes, "picks lane ", lane, " of ", lanes);
          op.require(op.result().type() == shuffledType(op.first().type(), op.mask()), "needs a lane for each pick");
        },
});

const Def<Alloca> alloca_({
    .name = "llvm.alloca",
    .parse =
        [](Parser &p, OpState &state) {
          OperandRef count = p.operand();
          p.expect("x");
          state.set(Alloca::elementField, TypeAttr::get(p.type()));
          parseTail(p, state, count);
        },
    .print =
        [](Alloca op, Printer &p) {
          p << ' ' << op.count() << " x " << op.element().value();
          (p.attrDict(op, {op.elementField}) << " : ").functionType(op);
        },
    .verify = [](Alloca op) { verifyMemory(op, op.element().value()); },
    .effects = [](Alloca op, AddEffect add) { add(Effect::Allocate, op.result()); },
});

const Def<GetElementPtr> getElementPtr({
    .name = "llvm.getelementptr",
    .traits = Pure,
    .parse =
        [](Parser &p, OpState &state) {
          if (p.accept("inbounds"))
            state.set(GetElementPtr::isInBoundsField, UnitAttr::get(p.context));
          OperandRefs operands = {p.operand()};
          operands.append(p.operands("[", "]"));
          parseTail(p, state, operands);
          p.expect(",");
          state.set(GetElementPtr::elementField, TypeAttr::get(p.type()));
        },
    .print =
        [](GetElementPtr op, Printer &p) {
          p << (op.isInBounds() ? " inbounds " : " ") << op.base() << '[' << op.index() << ']';
          p.attrDict(op, {op.elementField, op.isInBoundsField}) << " : ";
          p.functionType(op) << ", " << op.element().value();
        },
    .infer = [](OpState &state) { state.resultTypes = {addressType(state.operands()[1].type())}; },
    .verify =
        [](GetElementPtr op) {
          verifyMemory(op, op.element().value());
          op.require(op.result().type() == addressType(op.index().type()), "needs a pointer for each index");
        },
});

const Def<Load> load({
    .name = "llvm.load",
    .syntax = "$address attr-dict `:` qualified(type($address)) `->` type($result)",
    .verify = [](Load op) { verifyMemory(op, op.result().type()); },
    .effects = [](Op, AddEffect add) { add(Effect::Read, {}); },
});

const Def<Store> store({
    .name = "llvm.store",
    .syntax = "$value `,` $address attr-dict `:` type($value) `,` qualified(type($address))",
    .verify = [](Store op) { verifyMemory(op, op.value().type()); },
    .effects = [](Op, AddEffect add) { add(Effect::Write, {}); },
});

const Def<CmpXchg> cmpXchg({
    .name = "llvm.cmpxchg",
    .syntax = "$address `,` $expected `,` $value `acq_rel` `monotonic` attr-dict `:` qualified(type($address)) `,` "
              "type($expected)",
    .infer = [](OpState &state) { state.resultTypes = {exchangeType(state.operands()[1].type())}; },
    .verify =
        [](CmpXchg op) {
          Type type = op.value().type();
          op.require(type.width() >= 8 && llvm::isPowerOf2_32(type.width()), "cannot exchange a value of type ", type);
          op.require(op.result().type() == exchangeType(type), "must give ", exchangeType(type));
        },
});

const Def<Global> global({
    .name = "llvm.mlir.global",
    .traits = Symbol,
    .parse = parseGlobal,
    .print = printGlobal,
    .verify =
        [](Global op) {
          Type type = op.type().value();
          verifyMemory(op, type);
          op.require(!op.value() || zeroAttr.defines(op.value()) || fills(op.value(), type), "cannot hold ", op.value(),
                     " as ", type);
        },
});

const Def<AddressOf> addressOf({
    .name = "llvm.mlir.addressof",
    .traits = Pure | SymbolUser,
    .syntax = "$name attr-dict `:` qualified(type($result))",
    .verify =
        [](AddressOf op) {
          op.require(bool(resolveSymbol(op, op.name())), "refers to ", op.name(), ", which is not declared");
        },
});

const Def<Func> func({
    .name = "llvm.func",
    .traits = Symbol | FunctionLike | IsolatedFromAbove | AllocationScope | AffineScope,
    .parse = parseFunc,
    .print = printFunc,
    .verify = verifyFunc,
});

const Def<Call>
    call({.name = "llvm.call", .traits = SymbolUser, .parse = parseCall, .print = printCall, .verify = verifyCall});

const Def<CallIntrinsic> callIntrinsic({
    .name = "llvm.call_intrinsic",
    .syntax = "$name `(` $inputs `)` attr-dict `:` functional-type($inputs, $outputs)",
    .verify = [](Op op) { op.require(op.numResults() <= 1, "has more than one result"); },
});

const Def<Return> return_({
    .name = "llvm.return",
    .traits = Pure | Terminator,
    .syntax = "attr-dict ($values^ `:` type($values))?",
    .parents = {"llvm.func"},
    .verify =
        [](Op op) {
          requireSameTypes(op, op.operands().types(), "operands", functionType(op.parent()).results(),
                           "results of its function");
        },
});

const Def<cf::Branch> br({
    .name = "llvm.br",
    .traits = Pure | Terminator,
    .syntax = "$target (`(` $arguments^ `:` type($arguments) `)`)? attr-dict",
    .forwarded = [](Op op, unsigned) { return op.operandUses(); },
    .setForwarded = [](Op op, unsigned, Values values) { op.setOperands(values); },
});

const Def<cf::CondBranch> condBr({
    .name = "llvm.cond_br",
    .traits = Pure | Terminator,
    .syntax = "$condition `,` $trueTarget (`(` $trueArguments^ `:` type($trueArguments) `)`)? `,` "
              "$falseTarget (`(` $falseArguments^ `:` type($falseArguments) `)`)? attr-dict",
    .forwarded = [](Op op, unsigned successor) { return op.operandUses(argumentsField(successor)); },
    .setForwarded = [](Op op, unsigned successor, Values values) { op.setOperands(argumentsField(successor), values); },
});

const Def<ub::Unreachable> unreachable({.name = "llvm.unreachable", .traits = Terminator, .syntax = "attr-dict"});

} // namespace shale::llvmir
