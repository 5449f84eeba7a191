// Modules, and read-only views of their ops, values, types and attributes.
#include "python/native/Bindings.h"
#include "shale/rewrite/Pass.h"
#include "shale/text/Text.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace shale::python {
namespace {

nb::str toStr(StringRef text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), Py_ssize_t(text.size()), "surrogateescape"));
}

/// Each of `targets`, held as `owner` is.
template <typename Target, typename Owner, typename Range> nb::list holdEach(const Owner &owner, const Range &targets) {
  nb::list list;
  for (Target target : targets)
    list.append(Held<Target>{owner.context, target});
  return list;
}

template <typename Target> nb::object holdOrNone(const std::shared_ptr<Context> &context, Target target) {
  return target ? nb::cast(Held<Target>{context, target}) : nb::none();
}

template <typename Target> nb::str textOf(const Held<Target> &held) {
  std::string text;
  withDeepStack([&] { text = toText(held.target); });
  return toStr(text);
}

template <typename Target> const void *addressOf(Target target) {
  if constexpr (std::is_pointer_v<Target>)
    return target;
  else if constexpr (std::derived_from<Target, Handle>)
    return target.node();
  else
    return target.data();
}

template <typename Target> nb::class_<Held<Target>> handleClass(nb::module_ &module, const char *name) {
  using Self = Held<Target>;
  return nb::class_<Self>(module, name)
      .def("__eq__", [](const Self &a,
                        nb::handle b) { return nb::isinstance<Self>(b) && nb::cast<Self &>(b).target == a.target; })
      .def("__hash__", [](const Self &self) { return std::hash<const void *>()(addressOf(self.target)); });
}

nb::object valueOf(const Held<Attr> &self) {
  auto inner = [&](Attr attr) { return valueOf({self.context, attr}); };
  Attr attr = self.target;
  if (auto integer = attr.as<IntegerAttr>()) {
    if (integer.type().isBool())
      return nb::bool_(integer.unsignedValue() != 0);
    bool isUnsigned = integer.type().isInteger() && integer.type().cast<IntegerType>().isUnsigned();
    return nb::int_(toStr(llvm::toString(integer.value(), 10, !isUnsigned)));
  }
  if (auto real = attr.as<FloatAttr>())
    return nb::float_(real.toDouble());
  if (attr.is<StringAttr, SymbolRefAttr>())
    return toStr(attr.is<StringAttr>() ? attr.bytes() : attr.cast<SymbolRefAttr>().leaf().text());
  if (auto type = attr.as<TypeAttr>())
    return holdOrNone(self.context, type.value());
  if (auto list = attr.as<ArrayAttr>()) {
    nb::list values;
    for (Attr element : list)
      values.append(inner(element));
    return values;
  }
  if (auto dictionary = attr.as<DictAttr>()) {
    nb::dict values;
    for (NamedAttr entry : dictionary.entries())
      values[toStr(entry.name.text())] = inner(entry.value);
    return values;
  }
  if (auto array = attr.as<DenseArrayAttr>())
    return toNumPy(Array::view(array.element(), int64_t(array.size()), const_cast<char *>(array.bytes().data())))
        .attr("tolist")();
  if (DenseAttr dense = toDense(attr))
    return toNumPy(Array::of(dense));
  return attr.is<UnitAttr>() ? nb::object(nb::bool_(true)) : textOf(self);
}

nb::dict attributesOf(const Held<Op> &self) {
  nb::dict attributes;
  const OpDef &def = self.target.def();
  for (const Field &field : def.fields)
    if (Attr attr = holdsAttribute(field.kind) ? self.target.attribute(def.idOf(field)) : Attr())
      attributes[toStr(field.irName)] = Held<Attr>{self.context, attr};
  for (NamedAttr entry : self.target.extraAttrs().entries())
    attributes[toStr(entry.name.text())] = Held<Attr>{self.context, entry.value};
  return attributes;
}

nb::list regionsOf(const Held<Op> &self) {
  if (self.target.def().buildBody)
    self.target.def().buildBody(self.target);
  nb::list regions;
  for (Region *region : self.target.regions())
    regions.append(holdEach<Block *>(self, llvm::make_pointer_range(region->blocks())));
  return regions;
}

nb::list walk(const Held<Op> &self) {
  std::vector<Op> ops;
  withDeepStack([&] {
    self.target.walkPreorder([&](Op op) {
      ops.push_back(op);
      return Walk::Continue;
    });
  });
  return holdEach<Op>(self, ops);
}

void bindTypesAndAttributes(nb::module_ &module) {
  using Self = const Held<Type> &;
  handleClass<Type>(module, "Type")
      .def("__str__", textOf<Type>)
      .def("__repr__", textOf<Type>)
      .def_prop_ro("element", [](Self self) { return Held<Type>{self.context, self.target.element()}; })
      .def_prop_ro("shape",
                   [](Self self) -> nb::object {
                     nb::list sizes;
                     for (Size size : self.target.shape())
                       sizes.append(size.isStatic() ? std::optional(size.value()) : std::nullopt);
                     return self.target.isRanked() ? nb::object(nb::tuple(sizes)) : nb::none();
                   })
      .def_prop_ro("inputs",
                   [](Self self) {
                     return holdEach<Type>(self, self.target.is<FunctionType>()
                                                     ? self.target.cast<FunctionType>().inputs()
                                                     : ArrayRef<Type>());
                   })
      .def_prop_ro("results", [](Self self) {
        return holdEach<Type>(self, self.target.is<FunctionType>() ? self.target.cast<FunctionType>().results()
                                                                   : ArrayRef<Type>());
      });
  handleClass<Attr>(module, "Attribute")
      .def("__str__", textOf<Attr>)
      .def("__repr__", textOf<Attr>)
      .def_prop_ro("type", [](const Held<Attr> &self) { return holdOrNone(self.context, self.target.type()); })
      .def_prop_ro("value", valueOf);
}

void bindOps(nb::module_ &module) {
  handleClass<Value>(module, "Value")
      .def_prop_ro("type", [](const Held<Value> &self) { return Held<Type>{self.context, self.target.type()}; })
      .def_prop_ro("producer", [](const Held<Value> &self) { return holdOrNone(self.context, self.target.producer()); })
      .def_prop_ro("users", [](const Held<Value> &self) { return holdEach<Op>(self, self.target.users()); });
  handleClass<Block *>(module, "Block")
      .def_prop_ro("arguments",
                   [](const Held<Block *> &self) { return holdEach<Value>(self, self.target->arguments()); })
      .def_prop_ro("ops", [](const Held<Block *> &self) { return holdEach<Op>(self, self.target->ops()); });
  using Self = const Held<Op> &;
  handleClass<Op>(module, "Op")
      .def("__str__", textOf<Op>)
      .def("walk", walk)
      .def_prop_ro("name", [](Self self) { return toStr(self.target.opName()); })
      .def_prop_ro("operands", [](Self self) { return holdEach<Value>(self, self.target.operands()); })
      .def_prop_ro("results", [](Self self) { return holdEach<Value>(self, self.target.results()); })
      .def_prop_ro("attributes", attributesOf)
      .def_prop_ro("regions", regionsOf)
      .def_prop_ro("parent", [](Self self) { return holdOrNone(self.context, self.target.parent()); })
      .def_prop_ro("location", [](Self self) -> nb::object {
        std::optional<SourcePosition> at = self.context->position(self.target.location());
        return at ? nb::object(nb::make_tuple(toStr(at->file), at->line, at->column)) : nb::none();
      });
}

/// A failed pipeline leaves the module as it was, and handles into it keep showing the old ops.
void optimize(Module &self, const std::string &passes) {
  reporting(*self.context, [&] {
    withDeepStack([&] {
      Pipeline pipeline = Pipeline::parse(passes);
      Mapping mapping;
      Op copy = self.target.clone(mapping);
      pipeline.run(copy);
      self.target = copy;
    });
  });
}

} // namespace

void bindIR(nb::module_ &module) {
  bindTypesAndAttributes(module);
  bindOps(module);
  nb::class_<Module>(module, "Module")
      .def("__init__", [](Module *self, nb::handle source) { new (self) Module(privateModule(source)); })
      .def("__str__", [](const Module &self) { return textOf<Op>(self); })
      .def("__reduce__",
           [](const Module &self) {
             return nb::make_tuple(nb::type<Module>(), nb::make_tuple(toBytecode(self.target)));
           })
      .def("optimize", optimize, nb::arg("pipeline"))
      .def("bytecode", [](const Module &self) { return toBytecode(self.target); })
      .def("walk", [](const Module &self) { return walk(self); })
      .def_prop_ro("op", [](const Module &self) { return Held<Op>(self); });
}

} // namespace shale::python
