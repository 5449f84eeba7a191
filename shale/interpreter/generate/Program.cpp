// Generates a program's frame and its control flow.
#include "shale/dialect/builtin/Ops.h"
#include "shale/dialect/cf/Ops.h"
#include "shale/dialect/func/Ops.h"
#include "shale/dialect/scf/Ops.h"
#include "shale/dialect/vector/Ops.h"
#include "shale/interpreter/generate/Writer.h"

namespace shale::generator {

Item Writer::add(Value value, ArrayRef<int64_t> lengths) { return scope.emplace_back(Item{value, Lengths(lengths)}); }

void Writer::addLike(Values values, ArrayRef<Item> models) {
  for (auto [value, model] : llvm::zip(values, models))
    add(value, model.lengths);
}

std::optional<Item> Writer::find(function_ref<bool(const Item &)> test) {
  std::optional<Item> found;
  for (const Item &item : llvm::reverse(scope)) {
    if (test(item)) {
      found = item;
      if (random.oneIn(2))
        break;
    }
  }
  return found;
}

void Writer::statements(unsigned count) {
  SmallVector<Statement> kinds = {
      &Writer::integerStatement, &Writer::integerStatement,
      &Writer::floatStatement,   &Writer::castStatement,
      &Writer::affineStatement,  &Writer::complexStatement,
      &Writer::rearrange,        &Writer::vectorPart,
      &Writer::vectorArithmetic, random.pick({&Writer::basisStatement, &Writer::vectorLanes, &Writer::vectorProduct})};
  if (options.usesTensorsAndMemRefs)
    kinds.append({&Writer::tensorView, &Writer::tensorView, &Writer::tensorElement, &Writer::insertSlice, &Writer::pad,
                  &Writer::concat, &Writer::generic, &Writer::generic, &Writer::namedOp, &Writer::forall,
                  &Writer::bufferView, &Writer::bufferElement, &Writer::bufferLoop, &Writer::transfer,
                  random.pick({&Writer::reshape, &Writer::fromElements, &Writer::pack, &Writer::pack}),
                  random.pick({&Writer::window, &Writer::twoResults}),
                  random.pick({&Writer::onBuffers, &Writer::affineLoop, &Writer::vectorAccess})});
  if (depth < 3)
    kinds.append({&Writer::loop, &Writer::conditional,
                  random.pick({&Writer::whileLoop, &Writer::indexSwitch, &Writer::diamond, &Writer::call})});
  // Rewrites need runs of related ops, so a kind often repeats.
  for (Statement kind = random.pick(kinds); count-- > 0; kind = random.oneIn(3) ? kind : random.pick(kinds))
    (this->*kind)();
}

ValueList Writer::within(const Builder &inner, function_ref<ValueList()> body) {
  Builder outer = std::exchange(b, inner);
  size_t visible = scope.size();
  ++depth;
  ValueList values = body();
  --depth;
  scope.resize(visible);
  b = outer;
  return values;
}

Value Writer::like(const Item &model) {
  if (model.type().isTensor())
    return tensorOfType(model);
  return model.type().isVector() ? vector(model.lengths, model.element()).value : scalar(model.type());
}

SmallVector<Item> Writer::someCarried() {
  SmallVector<Item> carried;
  for (int64_t count = random.below(4); count > 0; --count)
    carried.push_back(find([](const Item &item) { return !item.type().isMemRef(); }).value());
  return carried;
}

ValueList Writer::blockGiving(const Builder &inner, ArrayRef<Item> models, Values arguments) {
  return within(inner, [&] {
    for (auto [argument, model] : llvm::zip(llvm::reverse(arguments), llvm::reverse(models)))
      add(argument, model.lengths);
    if (arguments.size() > models.size())
      add(arguments.front());
    statements(random.below(4));
    ValueList values;
    for (const Item &model : models)
      values.push_back(like(model));
    return values;
  });
}

static ValueList valuesOf(ArrayRef<Item> items) {
  return ValueList(llvm::map_range(items, [](const Item &item) { return item.value; }));
}

void Writer::loop() {
  SmallVector<Item> carried = someCarried();
  auto body = [&](Builder &inner, Value counter, Values arguments) {
    ValueList all{counter};
    llvm::append_range(all, arguments);
    return blockGiving(inner, carried, all);
  };
  Value lower = index(random.below(2)), upper = index(random.below(5)), step = index(random.between(1, 2));
  Op op = scf::buildFor(b, lower, upper, step, valuesOf(carried), body);
  addLike(op.results(), carried);
}

void Writer::whileLoop() {
  SmallVector<Item> carried = someCarried();
  ValueList inits{index(0)};
  inits.append(valuesOf(carried));
  Value limit = index(random.below(4));
  auto before = [&](Builder &inner, Values arguments) {
    ValueList passed{inner.create(arith::cmpI, {arith::IntPredicate::Slt, arguments[0], limit}), arguments[0]};
    passed.append(random.oneIn(2) ? arguments.dropFront().toList() : blockGiving(inner, carried, arguments));
    return passed;
  };
  auto after = [&](Builder &inner, Values arguments) {
    ValueList passed{inner.create(arith::addI, {arguments[0], inner.indexConstant(1)})};
    passed.append(blockGiving(inner, carried, arguments));
    return passed;
  };
  Op op = scf::buildWhile(b, inits, before, after);
  addLike(op.results().dropFront(), carried);
}

void Writer::conditional() {
  SmallVector<Item> models = someCarried();
  auto branch = [&](Builder &inner) { return blockGiving(inner, models); };
  Op op = scf::buildIfElse(b, scalar(context.i1), branch, branch);
  addLike(op.results(), models);
}

void Writer::indexSwitch() {
  SmallVector<Item> models = someCarried();
  Lengths cases = anyOrder(random.below(3));
  auto op =
      b.create(scf::indexSwitch, {indexBelow(3), cases, Values(valuesOf(models)).types(), {}, unsigned(cases.size())});
  for (Region *region : op.regions()) {
    Builder inner = b.atEnd(region->addBlock());
    inner.create(scf::yield, {blockGiving(inner, models)});
  }
  addLike(op.results(), models);
}

void Writer::diamond() {
  SmallVector<Item> models = someCarried();
  Types types = Values(valuesOf(models)).types();
  Value condition = scalar(context.i1);
  auto op = b.create(scf::executeRegion, {types});
  Block &entry = op.body().addBlock(), &side = op.body().addBlock(), &join = op.body().addBlock(types);
  ValueList direct = blockGiving(b.atEnd(entry), models), indirect = blockGiving(b.atEnd(side), models);
  b.atEnd(entry).create(cf::condBr, {condition, &side, {}, &join, direct});
  b.atEnd(side).create(cf::br, {&join, indirect});
  ValueList last = blockGiving(b.atEnd(join), models, join.arguments());
  b.atEnd(join).create(scf::yield, {last});
  addLike(op.results(), models);
}

void Writer::call() {
  SmallVector<Item> models = someCarried();
  ValueList arguments = indices.toList();
  arguments.append(valuesOf(models));
  Types types = Values(arguments).types();
  Builder top = b.atStart(module.entryBlock());
  func::Func callee = func::define(top, freshSymbolName(module, "helper").text(),
                                   FunctionType::get(context, types, ArrayRef(types).drop_front(opaqueIndices)));
  Values parameters = callee.body().arguments();
  Values outerIndices = std::exchange(indices, parameters.takeFront(opaqueIndices));
  std::vector<Item> outerScope = std::exchange(scope, {{indices.back(), {}}});
  ValueList returned = blockGiving(b.atEnd(callee.entryBlock()), models, parameters.dropFront(opaqueIndices));
  b.atEnd(callee.entryBlock()).create(func::return_, {returned});
  indices = outerIndices;
  scope = std::move(outerScope);
  Op op = func::createCall(b, callee, arguments);
  addLike(op.results(), models);
}

Op Writer::write() {
  module = builtin::createModule(context);
  Builder top = b.atEnd(module.entryBlock());
  func::Func body = func::define(top, "body", FunctionType::get(context, {}, {}));
  func::Func main = func::define(top, "main", FunctionType::get(context, {}, {}), Visibility::Public);
  if (random.oneIn(2))
    body.setAttribute(body.noInlineField, UnitAttr::get(context));

  b.moveToEnd(main.entryBlock());
  ValueList arguments;
  for (int64_t value = 0; value < opaqueIndices; ++value)
    arguments.push_back(b.indexConstant(value));
  for (Type type : {context.i1, context.i8, context.i32, context.i64, context.f32, context.f64})
    arguments.push_back(scalar(type));
  scope.clear();
  body.entryBlock().addArguments(Values(arguments).types());
  indices = body.body().arguments().takeFront(opaqueIndices);
  for (Value argument : body.body().arguments().dropFront(opaqueIndices - 1))
    add(argument);

  b.moveToEnd(body.entryBlock());
  size_t given = scope.size();
  statements(options.length);
  ValueList results;
  for (const Item &item : llvm::drop_begin(scope, given)) {
    bool isPrintable = !item.type().isTensor() && !item.type().isMemRef() && !item.type().isComplex();
    if ((item.value.isUsed() && !random.oneIn(4)) ||
        (item.type().isMemRef() && item.type().cast<MemRefType>().layout()))
      continue;
    if (isPrintable && (!options.usesTensorsAndMemRefs || random.oneIn(4)))
      b.create(vector::print, {item.value});
    else if (options.usesTensorsAndMemRefs)
      results.push_back(item.value);
  }
  b.create(func::return_, {results});
  body.setType(FunctionType::get(context, Values(arguments).types(), Values(results).types()));

  b.moveToEnd(main.entryBlock());
  b.create(func::return_, {func::createCall(b, body, arguments).results()});
  main.setType(FunctionType::get(context, {}, Values(results).types()));
  return module;
}

Op generate(Context &context, uint64_t seed, const Options &options) { return Writer(context, seed, options).write(); }

} // namespace shale::generator
