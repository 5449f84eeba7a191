// Defines functions and calls.
#include "shale/dialect/func/Ops.h"

#include "shale/ir/Verifier.h"
#include "shale/rewrite/Rewriter.h"
#include "shale/text/Parser.h"
#include "shale/text/Printer.h"

namespace shale::func {
namespace {

void parseFunc(Parser &parser, OpState &state) {
  for (StringRef word : {"private", "public", "nested"})
    if (!state.attribute(Func::visibilityField) && parser.accept(word))
      state.set(Func::visibilityField, StringAttr::get(parser.context, word));
  StringAttr name = parser.symbol();
  Signature signature = parser.signature();
  Attr written = state.attribute(Func::visibilityField);
  parser.attrDictWithKeyword(state);
  if (state.attribute(Func::nameField) || state.attribute(Func::signatureField) ||
      state.attribute(Func::visibilityField) != written)
    fail(state.location, "a function's name, type and visibility are in its signature, so cannot be attributes too");
  state.set(Func::nameField, name);
  state.set(Func::signatureField, TypeAttr::get(signature.type));
  if (signature.argumentAttrs)
    state.set(Func::argumentAttrsField, signature.argumentAttrs);
  if (signature.resultAttrs)
    state.set(Func::resultAttrsField, signature.resultAttrs);

  if (!parser.at("{"))
    return;
  Location start = parser.locationOf(parser.position());
  bool namesArguments = !signature.arguments.empty() && !signature.arguments.front().name.empty();
  parser.region(state.region(),
                namesArguments ? ArrayRef<RegionArgument>(signature.arguments) : ArrayRef<RegionArgument>());
  if (state.region().empty())
    fail(start, "a function's body cannot be empty; leave out the braces to declare it");
}

void printFunc(Func op, Printer &printer) {
  if (op.visibility())
    printer << ' ' << op.visibility().text();
  (printer << ' ').symbol(op.name().text()).signature(op.type(), op.body(), op.argumentAttrs(), op.resultAttrs());
  printer.attrDictWithKeyword(op, {Func::nameField, Func::visibilityField, Func::signatureField,
                                   Func::argumentAttrsField, Func::resultAttrsField});
  if (!op.isDeclaration())
    (printer << ' ').region(op.body(), {.entryArguments = false});
}

void verifyAttrLists(Op op, ArrayAttr lists, size_t count, StringRef noun) {
  if (!lists)
    return;
  op.require(lists.size() == count, "has attributes for ", counted(lists.size(), noun), ", but its type has ", count);
  for (DictAttr list : lists.elements<DictAttr>())
    for (NamedAttr entry : list.entries())
      op.require(entry.name.text().contains('.'), "has the ", noun, " attribute '", entry.name.text(),
                 "', whose name must start with a dialect's and a dot");
}

void verifyFunc(Func op) {
  verifyAttrLists(op, op.argumentAttrs(), op.type().inputs().size(), "argument");
  verifyAttrLists(op, op.resultAttrs(), op.type().results().size(), "result");
  if (op.argumentAttrs())
    for (DictAttr attrs : op.argumentAttrs().elements<DictAttr>())
      checkDialectAttrs(op, attrs, true);
  if (op.isDeclaration())
    op.require(!op.isPublic(), "has no body, so cannot be public; declare it 'private'");
  else
    requireSameTypes(op, op.body().arguments().types(), "entry block's arguments", op.type().inputs(), "type's inputs");
}

FunctionType typeOfFunction(Op user, SymbolRefAttr name) {
  Func function = resolveSymbol(user, name).as(func);
  user.require(function && function.type(), "refers to ", name, ", but no function has that name");
  return function.type();
}

void verifyCall(Op op, FunctionType type, Values arguments) {
  requireSameTypes(op, arguments.types(), "arguments", type.inputs(), "callee's inputs");
  requireSameTypes(op, op.results().types(), "results", type.results(), "callee's results");
}

bool callDirectly(CallIndirect op, Rewriter &rewriter) {
  auto callee = op.callee().constant().as<SymbolRefAttr>();
  return callee && rewriter.replace(op, call, {callee, op.arguments(), op.outputs().types()});
}

} // namespace

const Def<Func> func({
    .name = "func.func",
    .traits = IsolatedFromAbove | AffineScope | AllocationScope | Symbol | FunctionLike,
    .parse = parseFunc,
    .print = printFunc,
    .defaultDialect = "func",
    .verify = verifyFunc,
});

const Def<Return> return_({
    .name = "func.return",
    .traits = Pure | Terminator | ReturnLike,
    .syntax = "attr-dict ($values^ `:` type($values))?",
    .parents = {"func.func"},
    .verify =
        [](Return op) {
          requireSameTypes(op, op.values().types(), "operands", functionType(op.parent()).results(),
                           "function's results");
        },
});

const Def<Call> call({
    .name = "func.call",
    .traits = SymbolUser,
    .syntax = "$callee `(` $arguments `)` attr-dict `:` functional-type($arguments, $outputs)",
    .verify = [](Call op) { verifyCall(op, typeOfFunction(op, op.callee()), op.arguments()); },
});

const Def<CallIndirect> callIndirect({
    .name = "func.call_indirect",
    .parse =
        [](Parser &parser, OpState &state) {
          OperandRef callee = parser.operand();
          OperandRefs arguments = parser.operands("(", ")");
          parser.attrDict(state);
          parser.expect(":");
          FunctionType type = parser.functionType();
          state.add(CallIndirect::calleeField, parser.resolve(callee, type));
          state.add(CallIndirect::argumentsField, parser.resolve(arguments, type.inputs()));
          llvm::append_range(state.resultTypes, type.results());
        },
    .print =
        [](CallIndirect op, Printer &printer) {
          (printer << ' ' << op.callee() << '(' << op.arguments() << ')').attrDict(op) << " : " << op.callee().type();
        },
    .verify = [](CallIndirect op) { verifyCall(op, op.callee().type().cast<FunctionType>(), op.arguments()); },
    .simplify = {callDirectly},
});

const Def<Constant> constant({
    .name = "func.constant",
    .traits = Pure | ConstantLike | SymbolUser,
    .syntax = "attr-dict $value `:` type($result)",
    .resultName = "f",
    .verify =
        [](Constant op) {
          FunctionType type = typeOfFunction(op, op.value());
          op.require(op.result().type() == type, "has the type ", op.result().type(), ", but ", op.value(), " is ",
                     type);
        },
    .holds = [](Attr value, Type type) { return value.is<SymbolRefAttr>() && type.is<FunctionType>(); },
});

Attr Func::argumentAttr(unsigned index, StringRef name) const {
  return argumentAttrs() ? argumentAttrs()[index].cast<DictAttr>().lookup(name) : Attr();
}

Func Call::target() const { return resolveSymbol(*this, callee()).as(func); }

ArrayAttr attrLists(Context &context, ArrayRef<Attr> dictionaries) {
  bool areEmpty = llvm::all_of(dictionaries, [](Attr entry) { return entry.cast<DictAttr>().empty(); });
  return areEmpty ? ArrayAttr() : ArrayAttr::get(context, dictionaries);
}

Func declare(Builder &builder, StringRef name, FunctionType type, Visibility visibility) {
  Context &context = builder.context();
  StringAttr written = visibility == Visibility::Public
                           ? StringAttr()
                           : StringAttr::get(context, visibility == Visibility::Private ? "private" : "nested");
  return builder.create(func, {StringAttr::get(context, name), written, TypeAttr::get(type)});
}

Func define(Builder &builder, StringRef name, FunctionType type, Visibility visibility) {
  Func function = declare(builder, name, type, visibility);
  function.body().addBlock(type.inputs(), builder.location);
  return function;
}

Call createCall(Builder &builder, Func callee, Values arguments) {
  return builder.create(call, {SymbolRefAttr::get(callee.name()), arguments, callee.type().results()});
}

} // namespace shale::func
