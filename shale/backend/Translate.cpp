// Translates the llvm dialect to LLVM IR, op for op.
#include "shale/backend/Translate.h"

#include "shale/dialect/check/Ops.h"
#include "shale/dialect/llvm/Lowering.h"
#include "shale/ir/Evaluator.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

namespace shale::backend {
namespace {

namespace ir = llvmir;
using Instruction = llvm::Instruction;

/// The opcode of each op that is one binary instruction or one cast.
const OpTable<unsigned> &opcodes() {
  static const OpTable<unsigned> table = [] {
    OpTable<unsigned> all;
    for (auto [first, end] : {std::pair<unsigned, unsigned>(Instruction::BinaryOpsBegin, Instruction::BinaryOpsEnd),
                              std::pair<unsigned, unsigned>(Instruction::CastOpsBegin, Instruction::CastOpsEnd)})
      for (unsigned opcode : llvm::seq(first, end))
        if (const OpDef *def = OpDef::find(concat("llvm.", Instruction::getOpcodeName(opcode))))
          all[*def] = opcode;
    return all;
  }();
  return table;
}

bool isLibmFunction(StringRef name, Type type) {
  return type.isFloat() &&
         llvm::any_of(ir::libmOps(), [&](const OpDef *def) { return ir::libmName(def->name, type) == name; });
}

llvm::FastMathFlags translateFlags(arith::FastMath flags) {
  using arith::FastMath;
  llvm::FastMathFlags result;
  result.setAllowReassoc(hasAll(flags, FastMath::Reassoc));
  result.setNoNaNs(hasAll(flags, FastMath::NoNaNs));
  result.setNoInfs(hasAll(flags, FastMath::NoInfs));
  result.setNoSignedZeros(hasAll(flags, FastMath::NoSignedZeros));
  result.setAllowReciprocal(hasAll(flags, FastMath::Reciprocal));
  result.setAllowContract(hasAll(flags, FastMath::Contract));
  result.setApproxFunc(hasAll(flags, FastMath::Approximate));
  return result;
}

/// Each reachable block, after all that dominate it.
std::vector<Block *> dominatorsFirst(Region &region) {
  std::vector<Block *> order;
  DenseSet<Block *> seen{&region.front()};
  SmallVector<std::pair<Block *, unsigned>> path{{&region.front(), 0}};
  while (!path.empty()) {
    auto &[block, visited] = path.back();
    ArrayRef<Edge> edges = block->successors();
    if (visited == edges.size())
      order.push_back(path.pop_back_val().first);
    else if (Block *next = edges[edges.size() - ++visited].target; seen.insert(next).second)
      path.emplace_back(next, 0);
  }
  std::ranges::reverse(order);
  return order;
}

class Translator {
public:
  Translator(Op module, llvm::Module &target)
      : module(module), target(target), context(target.getContext()), b(context) {}
  void define(Op symbol);

private:
  llvm::Type *translate(Type type);
  llvm::FunctionType *signature(ArrayRef<Type> inputs, ArrayRef<Type> results);
  llvm::Constant *constant(Attr value, llvm::Type *type, int64_t &position);
  llvm::Constant *constant(Attr value, Type type);
  llvm::Constant *text(StringRef bytes);
  llvm::GlobalObject *declare(Op symbol);
  llvm::Function *declareRuntime(StringRef name, llvm::Type *result, ArrayRef<llvm::Value *> arguments);
  void initialize(ir::Global op, llvm::GlobalVariable &variable);

  llvm::Value *translate(Op op, ArrayRef<llvm::Value *> x);
  llvm::BasicBlock *jump(Op branch, unsigned successor);
  llvm::Value *call(ir::Call op, ArrayRef<llvm::Value *> x);
  llvm::Value *callIntrinsic(ir::CallIntrinsic op, ArrayRef<llvm::Value *> x);
  llvm::Value *launch(llvm::Function *task, int64_t leastShare, ArrayRef<llvm::Value *> x);
  llvm::Value *check(check::Check op, ArrayRef<llvm::Value *> x);

  Op module;
  llvm::Module &target;
  llvm::LLVMContext &context;
  llvm::IRBuilder<> b;
  DenseMap<Type, llvm::Type *> types;
  DenseMap<Op, llvm::GlobalObject *> symbols;
  llvm::StringMap<llvm::Constant *> texts;
  SideTable<llvm::Value *> values;
};

llvm::Type *Translator::translate(Type type) {
  if (llvm::Type *known = types.lookup(type))
    return known;
  llvm::Type *result = b.getPtrTy();
  if (type.isInteger())
    result = b.getIntNTy(type.width());
  else if (auto format = type.as<FloatType>())
    result = llvm::Type::getFloatingPointTy(context, format.semantics());
  else if (auto vector = type.as<VectorType>())
    result = llvm::FixedVectorType::get(translate(type.element()), vector.lanes());
  else if (ir::isArray(type))
    result = llvm::ArrayType::get(translate(type.child<Type>(0)), ir::memberCount(type));
  else if (ir::isStruct(type))
    result = llvm::StructType::get(context,
                                   llvm::map_to_vector(type.children<Type>(), [&](Type t) { return translate(t); }));
  return types[type] = result;
}

llvm::FunctionType *Translator::signature(ArrayRef<Type> inputs, ArrayRef<Type> results) {
  return llvm::FunctionType::get(results.empty() ? b.getVoidTy() : translate(results[0]),
                                 llvm::map_to_vector(inputs, [&](Type type) { return translate(type); }), false);
}

/// Takes dense elements from `position` on.
llvm::Constant *Translator::constant(Attr value, llvm::Type *type, int64_t &position) {
  if (auto string = value.as<StringAttr>())
    return llvm::ConstantDataArray::getString(context, string.text(), false);
  auto dense = value.as<DenseAttr>();
  if (!type->isAggregateType() && (!type->isVectorTy() || dense.isSplat())) {
    APInt bits = dense ? dense.bits(position++) : *scalarBits(value);
    return type->isFPOrFPVectorTy()
               ? llvm::ConstantFP::get(type, APFloat(type->getScalarType()->getFltSemantics(), bits))
               : llvm::ConstantInt::get(type, bits);
  }
  SmallVector<llvm::Constant *> members;
  if (auto *record = llvm::dyn_cast<llvm::StructType>(type)) {
    for (auto [member, memberType] : llvm::zip(value.cast<ArrayAttr>(), record->elements()))
      members.push_back(constant(member, memberType, position = 0));
    return llvm::ConstantStruct::get(record, members);
  }
  auto *array = llvm::dyn_cast<llvm::ArrayType>(type);
  members.resize(array ? array->getNumElements() : llvm::cast<llvm::FixedVectorType>(type)->getNumElements());
  for (llvm::Constant *&member : members)
    member = constant(value, type->getContainedType(0), position);
  return array ? llvm::ConstantArray::get(array, members) : llvm::ConstantVector::get(members);
}

llvm::Constant *Translator::constant(Attr value, Type type) {
  int64_t position = 0;
  return constant(value, translate(type), position);
}

llvm::Constant *Translator::text(StringRef bytes) {
  llvm::Constant *&known = texts[bytes];
  return known = known ? known : b.CreateGlobalString(bytes, "text", 0, &target);
}

void Translator::initialize(ir::Global op, llvm::GlobalVariable &variable) {
  if (ir::zeroAttr.defines(op.value()))
    return variable.setInitializer(llvm::Constant::getNullValue(variable.getValueType()));
  std::string bytes(ir::bytesOf(op.type().value()), 0);
  writeInitialValue(op, bytes.data());
  variable.replaceInitializer(llvm::ConstantDataArray::getString(context, bytes, false));
  if (!op.value().is<StringAttr>())
    variable.setAlignment(std::max(leastAlignment(op), cacheLine));
}

llvm::GlobalObject *Translator::declare(Op symbol) {
  llvm::GlobalObject *&known = symbols[symbol];
  std::string name = known ? "" : linkName(symbol);
  if (known || (known = llvm::cast_or_null<llvm::GlobalObject>(target.getNamedValue(name))))
    return known;
  if (auto global = symbol.as(ir::global)) {
    auto *variable = new llvm::GlobalVariable(target, translate(global.type().value()), global.isConstant(),
                                              llvm::GlobalValue::ExternalLinkage, nullptr, name);
    if (global.value())
      variable->setAlignment(leastAlignment(global));
    if (isSmallConstant(global)) {
      initialize(global, *variable);
      variable->setLinkage(llvm::GlobalValue::PrivateLinkage);
    }
    return known = variable;
  }
  FunctionType type = functionType(symbol);
  auto *function = llvm::Function::Create(signature(type.inputs(), type.results()), llvm::GlobalValue::ExternalLinkage,
                                          name, target);
  function->setDoesNotThrow();
  if (name == "shaleAllocate") {
    function->setReturnDoesNotAlias();
    function->addRetAttr(llvm::Attribute::getWithAlignment(context, llvm::Align(64)));
  }
  if (name == "shaleAllocate" || name == "shaleReserveStack")
    function->setMemoryEffects(llvm::MemoryEffects::inaccessibleMemOnly() |
                               llvm::MemoryEffects::argMemOnly(llvm::ModRefInfo::Ref));
  if (type.results().size() == 1 && isLibmFunction(name, type.results()[0])) {
    function->setDoesNotAccessMemory(); // No program can see errno.
    function->setWillReturn();
  }
  return known = function;
}

llvm::Function *Translator::declareRuntime(StringRef name, llvm::Type *result, ArrayRef<llvm::Value *> arguments) {
  auto inputs = llvm::map_to_vector(arguments, [](llvm::Value *argument) { return argument->getType(); });
  auto *function = llvm::cast<llvm::Function>(
      target.getOrInsertFunction(name, llvm::FunctionType::get(result, inputs, false)).getCallee());
  function->setDoesNotThrow();
  return function;
}

llvm::Value *Translator::check(check::Check op, ArrayRef<llvm::Value *> x) {
  llvm::Function *function = b.GetInsertBlock()->getParent();
  auto *failed = llvm::BasicBlock::Create(context, "", function),
       *passed = llvm::BasicBlock::Create(context, "", function);
  b.CreateCondBr(x[0], passed, failed, llvm::MDBuilder(context).createLikelyBranchWeights());
  b.SetInsertPoint(failed);
  SmallVector<llvm::Value *> arguments = {text(ir::placeOf(op.context(), op.location())), text(op.message().text())};
  llvm::append_range(arguments, x.drop_front());
  arguments.resize(2 + check::maxValues, b.getInt64(0));
  llvm::Function *fail = declareRuntime("shaleFail", b.getVoidTy(), arguments);
  fail->setDoesNotReturn();
  fail->addFnAttr(llvm::Attribute::Cold);
  b.CreateCall(fail, arguments);
  b.CreateUnreachable();
  b.SetInsertPoint(passed);
  return nullptr;
}

/// Passes what the task captures through memory, to a function that the pool can call.
llvm::Value *Translator::launch(llvm::Function *task, int64_t leastShare, ArrayRef<llvm::Value *> x) {
  auto *record = llvm::StructType::get(context, task->getFunctionType()->params().drop_front(2));
  auto *type = llvm::FunctionType::get(b.getVoidTy(), {b.getPtrTy(), b.getInt64Ty(), b.getInt64Ty()}, false);
  auto *start = llvm::Function::Create(type, llvm::GlobalValue::InternalLinkage, task->getName() + ".start", target);
  start->setAttributes(b.GetInsertBlock()->getParent()->getAttributes());
  llvm::IRBuilder<> inner(llvm::BasicBlock::Create(context, "", start));
  llvm::BasicBlock &entry = b.GetInsertBlock()->getParent()->getEntryBlock();
  llvm::Value *captures = llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(record);
  SmallVector<llvm::Value *> arguments = {start->getArg(1), start->getArg(2)};
  for (auto [index, value] : llvm::enumerate(x.drop_front(2))) {
    b.CreateStore(value, b.CreateStructGEP(record, captures, index));
    arguments.push_back(inner.CreateLoad(value->getType(), inner.CreateStructGEP(record, start->getArg(0), index)));
  }
  inner.CreateCall(task, arguments);
  inner.CreateRetVoid();
  arguments = {start, captures, x[1], b.getInt64(leastShare)};
  return b.CreateCall(declareRuntime("shaleParallelFor", b.getVoidTy(), arguments), arguments);
}

llvm::Value *Translator::call(ir::Call op, ArrayRef<llvm::Value *> x) {
  Types inputs = op.inputs().types(), results = op.results().types();
  if (!op.callee())
    return b.CreateCall(signature(ArrayRef(inputs).drop_front(), results), x[0], x.drop_front());
  Op symbol = findSymbol(module, op.callee().leaf());
  llvm::GlobalObject *callee = declare(symbol);
  if (auto leastShare = symbol.findAttr(ir::taskAttr).as<IntegerAttr>())
    return launch(llvm::cast<llvm::Function>(callee), leastShare.signedValue(), x);
  // Endless recursion must fill the stack, to be reported, rather than become an endless loop.
  if (callee->getName() == "shaleReserveStack")
    b.GetInsertBlock()->getParent()->addFnAttr("disable-tail-calls", "true");
  return b.CreateCall(signature(inputs, results), callee, x);
}

llvm::Value *Translator::callIntrinsic(ir::CallIntrinsic op, ArrayRef<llvm::Value *> x) {
  llvm::Intrinsic::ID id = llvm::Intrinsic::lookupIntrinsicID(op.name().text());
  SmallVector<llvm::Type *> overloads;
  if (!id ||
      !llvm::Intrinsic::getIntrinsicSignature(id, signature(op.inputs().types(), op.results().types()), overloads))
    op.fail("names no intrinsic of its type: ", op.name());
  llvm::CallInst *made = b.CreateCall(llvm::Intrinsic::getOrInsertDeclaration(&target, id, overloads), x);
  if (llvm::isa<llvm::FPMathOperator>(made))
    made->setFastMathFlags(translateFlags(op.fastmath()));
  return made;
}

/// The block that stands for an edge. A phi cannot tell two edges from one block apart, so a second gets its own.
llvm::BasicBlock *Translator::jump(Op branch, unsigned successor) {
  Block &block = *branch.successor(successor);
  auto *to = llvm::cast<llvm::BasicBlock>(values[block]);
  llvm::BasicBlock *from = b.GetInsertBlock();
  if (successor == 1 && branch.successor(0) == &block) {
    from = llvm::BasicBlock::Create(context, "", from->getParent());
    llvm::IRBuilder<>(from).CreateBr(std::exchange(to, from));
  }
  for (auto [argument, use] : llvm::zip(block.arguments(), branch.def().forwarded(branch, successor)))
    llvm::cast<llvm::PHINode>(values[argument])->addIncoming(values[use.get()], from);
  return to;
}

llvm::Value *Translator::translate(Op op, ArrayRef<llvm::Value *> x) {
  llvm::Type *type =
      op.numResults() == 1 && ir::isValueType(op.result().type()) ? translate(op.result().type()) : nullptr;
  auto withFlags = [](llvm::Value *value, auto view) {
    if (auto *instruction = llvm::dyn_cast<Instruction>(value))
      instruction->setFastMathFlags(translateFlags(view.fastmath()));
    return value;
  };
  auto accessing = [&](Instruction *instruction, auto view) {
    if (view.isNontemporal())
      instruction->setMetadata(llvm::LLVMContext::MD_nontemporal,
                               llvm::MDNode::get(context, llvm::ConstantAsMetadata::get(b.getInt32(1))));
    return instruction;
  };
  auto alignmentOf = [](auto view) { return llvm::MaybeAlign(view.alignment().value_or(0)); };

  if (unsigned opcode = opcodes().lookup(op.def())) {
    if (Instruction::isCast(opcode))
      return b.CreateCast(Instruction::CastOps(opcode), x[0], type);
    llvm::Value *value = b.CreateBinOp(Instruction::BinaryOps(opcode), x[0], x[1]);
    if (auto view = op.as<ir::FloatBinary>())
      return withFlags(value, view);
    if (auto *instruction = llvm::dyn_cast<Instruction>(value);
        instruction && llvm::isa<llvm::OverflowingBinaryOperator>(value)) {
      instruction->setHasNoSignedWrap(hasAll(ir::IntBinary(op).overflow(), arith::Overflow::Nsw));
      instruction->setHasNoUnsignedWrap(hasAll(ir::IntBinary(op).overflow(), arith::Overflow::Nuw));
    }
    return value;
  }
  if (auto view = op.as(ir::constant))
    return constant(view.value(), op.result().type());
  if (auto view = op.as(ir::getElementPtr))
    return b.CreateGEP(translate(view.element().value()), x[0], x[1], "",
                       view.isInBounds() ? llvm::GEPNoWrapFlags::inBounds() : llvm::GEPNoWrapFlags::none());
  if (auto view = op.as(ir::load))
    return accessing(b.CreateAlignedLoad(type, x[0], alignmentOf(view)), view);
  if (auto view = op.as(ir::store))
    return accessing(b.CreateAlignedStore(x[0], x[1], alignmentOf(view)), view);
  if (auto view = op.as(ir::callIntrinsic))
    return callIntrinsic(view, x);
  if (op.is(ir::br))
    return b.CreateBr(jump(op, 0));
  if (op.is(ir::condBr)) {
    llvm::BasicBlock *yes = jump(op, 0);
    return b.CreateCondBr(x[0], yes, jump(op, 1));
  }
  if (auto view = op.as(ir::iCmp)) {
    using P = llvm::CmpInst;
    constexpr P::Predicate predicates[] = {P::ICMP_EQ,  P::ICMP_NE,  P::ICMP_SLT, P::ICMP_SLE, P::ICMP_SGT,
                                           P::ICMP_SGE, P::ICMP_ULT, P::ICMP_ULE, P::ICMP_UGT, P::ICMP_UGE};
    return b.CreateICmp(predicates[unsigned(view.predicate())], x[0], x[1]);
  }
  if (auto view = op.as(ir::fCmp)) {
    // LLVM has "unordered" in the middle, where arith has it last but for "true".
    using arith::FloatPredicate;
    FloatPredicate predicate = view.predicate();
    unsigned code = predicate == FloatPredicate::Uno
                        ? llvm::CmpInst::FCMP_UNO
                        : unsigned(predicate) + (predicate > FloatPredicate::Ord && predicate < FloatPredicate::Uno);
    return withFlags(b.CreateFCmp(llvm::CmpInst::Predicate(code), x[0], x[1]), view);
  }
  if (auto view = op.as(ir::fNeg))
    return withFlags(b.CreateFNeg(x[0]), view);
  if (op.is(ir::select))
    return b.CreateSelect(x[0], x[1], x[2]);
  if (op.is(ir::poison))
    return llvm::PoisonValue::get(type);
  if (op.is(ir::zero))
    return llvm::Constant::getNullValue(type);
  if (op.is(ir::extractElement))
    return b.CreateExtractElement(x[0], x[1]);
  if (op.is(ir::insertElement))
    return b.CreateInsertElement(x[0], x[1], x[2]);
  if (auto view = op.as(ir::shuffleVector))
    return b.CreateShuffleVector(x[0], x[1], view.mask().values<int32_t>());
  if (auto view = op.as(ir::extractValue))
    return b.CreateExtractValue(x[0], llvm::to_vector_of<unsigned>(view.position()));
  if (auto view = op.as(ir::insertValue))
    return b.CreateInsertValue(x[0], x[1], llvm::to_vector_of<unsigned>(view.position()));
  if (auto view = op.as(ir::alloca_)) {
    llvm::AllocaInst *slot = b.CreateAlloca(translate(view.element().value()), x[0]);
    slot->setAlignment(alignmentOf(view).value_or(slot->getAlign()));
    return slot;
  }
  if (op.is(ir::cmpXchg))
    return b.CreateAtomicCmpXchg(x[0], x[1], x[2], {}, llvm::AtomicOrdering::AcquireRelease,
                                 llvm::AtomicOrdering::Monotonic);
  if (auto view = op.as(ir::addressOf))
    return declare(findSymbol(module, view.name().leaf()));
  if (auto view = op.as(ir::call))
    return call(view, x);
  if (auto view = op.as(check::check))
    return check(view, x);
  if (op.is(ir::return_))
    return x.empty() ? b.CreateRetVoid() : b.CreateRet(x[0]);
  if (op.is(ir::unreachable))
    return b.CreateUnreachable();
  op.fail("cannot run on a CPU");
}

void Translator::define(Op symbol) {
  if (auto global = symbol.as(ir::global))
    return isSmallConstant(global) ? void() : initialize(global, *llvm::cast<llvm::GlobalVariable>(declare(symbol)));
  auto *function = llvm::cast<llvm::Function>(declare(symbol));
  if (symbol.findAttr(ir::kernelAttr)) {
    function->addFnAttr(ir::kernelAttr);
    function->addFnAttr(llvm::Attribute::NoInline);
    function->addFnAttr("prefer-vector-width", "512");
  }
  std::vector<Block *> blocks = dominatorsFirst(symbol.region());
  for (Block *block : blocks) {
    auto *translated = llvm::BasicBlock::Create(context, "", function);
    values[*block] = translated;
    b.SetInsertPoint(translated);
    for (Value argument : block->arguments())
      values[argument] = block->isEntry() ? static_cast<llvm::Value *>(function->getArg(argument.index()))
                                          : b.CreatePHI(translate(argument.type()), 2);
  }
  for (Block *block : blocks) {
    b.SetInsertPoint(llvm::cast<llvm::BasicBlock>(values[*block]));
    for (Op op : block->ops()) {
      llvm::Value *result =
          translate(op, llvm::map_to_vector(op.operands(), [&](Value value) { return values[value]; }));
      if (op.numResults() == 1)
        values[op.result()] = result;
    }
  }
}

} // namespace

std::string linkName(Op symbol) {
  StringRef name = symbolName(symbol).text();
  if (symbol.is(ir::global) ? bool(ir::Global(symbol).value()) : !symbol.region().empty())
    return concat(definedPrefix, name);
  while (name.consume_front(ir::externalPrefix)) {
  }
  return name.str();
}

bool isSmallConstant(ir::Global global) {
  constexpr int64_t smallBytes = 256;
  return global.isConstant() && global.value() && ir::bytesOf(global.type().value()) <= smallBytes;
}

llvm::Align leastAlignment(ir::Global global) {
  if (global.value().is<StringAttr>())
    return llvm::Align(global.alignment().value_or(1));
  auto dense = global.value().as<DenseAttr>();
  bool holdsScalars = dense && global.isConstant() && ir::bytesOf(dense.type().element()) <= 8;
  uint64_t natural = holdsScalars ? ir::bytesOf(dense.type().element()) : cacheLine.value();
  return llvm::Align(std::max<uint64_t>(global.alignment().value_or(1), natural));
}

void writeInitialValue(ir::Global global, char *memory) {
  if (auto string = global.value().as<StringAttr>())
    llvm::copy(string.text(), memory);
  if (std::optional<APInt> bits =
          global.value().is<IntegerAttr, FloatAttr>() ? scalarBits(global.value()) : std::nullopt)
    std::memcpy(memory, bits->getRawData(), storageBytes(global.value().type()));
  auto dense = global.value().as<DenseAttr>();
  if (!dense || dense.size() == 0)
    return;
  StringRef stored = dense.blob()->bytes();
  size_t bytes = storageBytes(dense.type().element()), stride = ir::bytesOf(dense.type().element());
  size_t total = dense.size() * stride;
  if (dense.isSplat()) {
    llvm::copy(stored.take_front(bytes), memory);
    for (size_t done = stride; done < total; done *= 2)
      std::memcpy(memory + done, memory, std::min(done, total - done));
  } else if (bytes == stride) {
    llvm::copy(stored, memory);
  } else {
    for (int64_t index : llvm::seq(dense.size()))
      llvm::copy(dense.elementBytes(index), memory + index * stride);
  }
}

std::unique_ptr<llvm::Module> translate(Op module, ArrayRef<Op> symbols, llvm::LLVMContext &context,
                                        const llvm::TargetMachine &machine) {
  auto target = std::make_unique<llvm::Module>("program", context);
  target->setTargetTriple(machine.getTargetTriple());
  target->setDataLayout(machine.createDataLayout());
  Translator translator(module, *target);
  for (Op symbol : symbols)
    translator.define(symbol);
  for (Op symbol : symbols) {
    auto distinct = symbol.findAttr(ir::entryAttr).as<IntegerAttr>();
    llvm::Function *function = distinct && distinct.signedValue() ? target->getFunction(linkName(symbol)) : nullptr;
    // Its one use is the entry point's. A call from within the program might pass anything.
    if (function && function->hasOneUse())
      for (llvm::Argument &argument : function->args())
        if (argument.getType()->isPointerTy())
          argument.addAttr(llvm::Attribute::NoAlias);
  }
  return target;
}

} // namespace shale::backend
