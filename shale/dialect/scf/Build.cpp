// Builds loops and conditionals from callbacks that fill their bodies.
#include "shale/dialect/scf/Ops.h"

namespace shale::scf {
namespace {

/// Adds a block to `region`, and returns a builder at its end.
Builder enter(Builder &builder, Region &region, ArrayRef<Type> arguments = {}) {
  return builder.atEnd(region.addBlock(arguments, builder.location));
}

Types countersThen(size_t count, Type counter, Values rest = {}) {
  Types types(count, counter);
  types.append(rest.types());
  return types;
}

/// Fills a region that belongs to no op yet, so that an op's results can follow from what it yields.
void detachedRegion(Builder &builder, OpState &state, ArrayRef<Type> arguments, function_ref<void(Builder &)> fill) {
  Builder inner = enter(builder, state.addRegion(), arguments);
  inner.listener = nullptr;
  fill(inner);
}

/// Inserts an op whose regions were filled out of the listener's hearing.
Op createAnnounced(Builder &builder, OpState &state) {
  Op op = builder.create(state);
  if (builder.listener)
    for (Region *region : op.regions())
      region->walk([&](Op inner) { builder.listener->inserted(inner); });
  return op;
}

} // namespace

For buildFor(Builder &builder, Value lower, Value upper, Value step, Values inits,
             function_ref<ValueList(Builder &, Value, Values)> body) {
  For loop = builder.create(for_, {lower, upper, step, inits});
  Builder inner = enter(builder, loop.body(), countersThen(1, lower.type(), inits));
  ValueList yielded = body(inner, loop.counter(), loop.carried());
  inner.atEnd(loop.entryBlock()).create(yield, {yielded});
  return loop;
}

For buildFor(Builder &builder, Value lower, Value upper, Value step, function_ref<void(Builder &, Value)> body) {
  return buildFor(builder, lower, upper, step, {}, [&](Builder &inner, Value counter, Values) {
    body(inner, counter);
    return ValueList();
  });
}

ValueList buildLoopNest(Builder &builder, Values lower, Values upper, Values steps, Values inits,
                        function_ref<ValueList(Builder &, Values, Values)> body) {
  ValueList counters;
  auto nest = [&](auto &self, Builder &outer, Values carried) -> ValueList {
    size_t depth = counters.size();
    if (depth == lower.size())
      return body(outer, counters, carried);
    auto level = [&](Builder &inner, Value counter, Values next) {
      counters.push_back(counter);
      return self(self, inner, next);
    };
    return buildFor(outer, lower[depth], upper[depth], steps[depth], carried, level).results().toList();
  };
  return nest(nest, builder, inits);
}

void buildLoopNest(Builder &builder, Values lower, Values upper, Values steps,
                   function_ref<void(Builder &, Values)> body) {
  buildLoopNest(builder, lower, upper, steps, {}, [&](Builder &inner, Values counters, Values) {
    body(inner, counters);
    return ValueList();
  });
}

Parallel buildParallel(Builder &builder, Values lower, Values upper, Values steps,
                       function_ref<void(Builder &, Values)> body) {
  Parallel loop = builder.create(parallel, {lower, upper, steps});
  Builder inner = enter(builder, loop.body(), countersThen(lower.size(), builder.context().index));
  inner.moveBefore(inner.create(reduce));
  body(inner, loop.counters());
  return loop;
}

If buildIf(Builder &builder, Value condition, function_ref<void(Builder &)> then,
           function_ref<void(Builder &)> otherwise) {
  If op = builder.create(if_, {condition});
  auto fill = [&](Region &region, function_ref<void(Builder &)> body) {
    Builder inner = enter(builder, region);
    inner.moveBefore(inner.create(yield));
    body(inner);
  };
  fill(op.thenRegion(), then);
  if (otherwise)
    fill(op.elseRegion(), otherwise);
  return op;
}

If buildIfElse(Builder &builder, Value condition, function_ref<ValueList(Builder &)> then,
               function_ref<ValueList(Builder &)> otherwise) {
  OpState state(builder.context(), if_, builder.location);
  state.add(If::conditionField, condition);
  for (auto body : {then, otherwise})
    detachedRegion(builder, state, {},
                   [&](Builder &inner) { state.resultTypes = inner.create(yield, {body(inner)}).values().types(); });
  return If(createAnnounced(builder, state));
}

While buildWhile(Builder &builder, Values inits, function_ref<ValueList(Builder &, Values)> before,
                 function_ref<ValueList(Builder &, Values)> after) {
  OpState state(builder.context(), while_, builder.location);
  state.add(While::initsField, inits);
  detachedRegion(builder, state, inits.types(), [&](Builder &inner) {
    ValueList values = before(inner, inner.block()->arguments());
    state.resultTypes = inner.create(condition, {values.front(), Values(values).dropFront()}).values().types();
  });
  detachedRegion(builder, state, state.resultTypes,
                 [&](Builder &inner) { inner.create(yield, {after(inner, inner.block()->arguments())}); });
  return While(createAnnounced(builder, state));
}

Forall buildForall(Builder &builder, ArrayRef<Mixed> lower, ArrayRef<Mixed> upper, ArrayRef<Mixed> steps, Values inits,
                   ArrayAttr mapping) {
  Forall loop = builder.create(forall, {lower, upper, steps, inits, mapping});
  enter(builder, loop.body(), countersThen(lower.size(), builder.context().index, inits))
      .create(inParallel)
      .body()
      .addBlock();
  return loop;
}

} // namespace shale::scf
