// Changes types throughout a module.
#include "shale/passes/Retype.h"

#include "shale/dialect/func/Ops.h"
#include "shale/dialect/memref/Ops.h"

namespace shale {
namespace {

struct Retyper {
  Type changed(Type type) {
    if (Type known = results.lookup(type))
      return known;
    Type result = change(withChangedParts(type));
    return results[type] = result;
  }

  Type withChangedParts(Type type) {
    auto all = [&](ArrayRef<Type> types) { return Types(llvm::map_range(types, [&](Type t) { return changed(t); })); };
    if (auto function = type.as<FunctionType>())
      return FunctionType::get(type.context(), all(function.inputs()), all(function.results()));
    return type.isMemRef() ? type.withElement(changed(type.element())) : type;
  }

  void update(Values values) {
    for (Value value : values)
      if (Type type = changed(value.type()); type != value.type())
        value.setType(type);
  }

  function_ref<Type(Type)> change;
  DenseMap<Type, Type> results = DenseMap<Type, Type>();
};

} // namespace

void retype(Op root, function_ref<Type(Type)> change) {
  Retyper retyper{change};
  root.walk([&](Op op) {
    retyper.update(op.results());
    for (Region *region : op.regions())
      for (Block &block : region->blocks())
        retyper.update(block.arguments());
    if (auto function = op.as(func::func))
      function.setType(retyper.withChangedParts(function.type()).cast<FunctionType>());
    else if (auto global = op.as(memref::global))
      global.setAttribute(global.typeAttrField, TypeAttr::get(retyper.changed(global.type())));
  });
}

} // namespace shale
