// Passes arrays between Python and programs without copying them.
#include "python/native/Bindings.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/complex.h>

namespace shale::python {
namespace {

using Code = nb::dlpack::dtype_code;

/// Null if Shale has no such type.
Type elementType(Context &context, Code code, unsigned bits) {
  switch (code) {
  case Code::Bool: return context.i1;
  case Code::Int: return bits == 32 ? context.i32 : IntegerType::get(context, bits);
  case Code::UInt: return IntegerType::get(context, bits, Signedness::Unsigned);
  case Code::Bfloat: return context.bf16;
  case Code::Float: return bits == 32 ? context.f32 : bits == 64 ? context.f64 : bits == 16 ? context.f16 : Type();
  case Code::Complex:
    return bits == 64 || bits == 128 ? ComplexType::get(elementType(context, Code::Float, bits / 2)) : Type();
  default: return {};
  }
}

/// From the buffer protocol's format. Null for the other byte order too.
Type elementType(Context &context, StringRef format, unsigned bits) {
  format = format.ltrim("@=<|");
  if (format.size() == 2 && format[0] == 'Z')
    return elementType(context, Code::Complex, bits);
  constexpr std::pair<StringRef, Code> codes[] = {
      {"efd", Code::Float}, {"bhilqn", Code::Int}, {"BHILQN", Code::UInt}, {"?", Code::Bool}};
  for (auto [letters, code] : codes)
    if (format.size() == 1 && letters.contains(format[0]))
      return elementType(context, code, bits);
  return {};
}

struct Buffer : Py_buffer {
  ~Buffer() { PyBuffer_Release(this); }
};

std::optional<Array> viewBuffer(Context &context, nb::handle object) {
  auto buffer = std::make_shared<Buffer>();
  if (!PyObject_CheckBuffer(object.ptr()) || PyObject_GetBuffer(object.ptr(), buffer.get(), PyBUF_RECORDS_RO) != 0) {
    PyErr_Clear();
    return std::nullopt;
  }
  return Array{elementType(context, buffer->format, 8 * buffer->itemsize),
               {buffer->shape, buffer->shape + buffer->ndim},
               {buffer->strides, buffer->strides + buffer->ndim},
               static_cast<char *>(buffer->buf),
               buffer,
               !buffer->readonly};
}

template <typename Tensor> std::optional<Array> viewDLPack(Context &context, nb::handle object, bool isWritable) {
  auto tensor = std::make_shared<Tensor>();
  if (!nb::try_cast(object, *tensor, false))
    return std::nullopt;
  Array array{elementType(context, Code(tensor->dtype().code), tensor->dtype().bits),
              {},
              {},
              static_cast<char *>(const_cast<void *>(static_cast<const void *>(tensor->data()))),
              tensor,
              isWritable};
  for (size_t dimension = 0; dimension < tensor->ndim(); ++dimension) {
    array.sizes.push_back(int64_t(tensor->shape(dimension)));
    array.strides.push_back(tensor->stride(dimension) * int64_t(tensor->itemsize()));
  }
  return array;
}

std::optional<Array> viewArray(Context &context, nb::handle object, bool mustBeWritable) {
  if (std::optional<Array> array = viewBuffer(context, object))
    return array;
  // NumPy exports bfloat16, which comes from ml_dtypes, only as plain integers.
  if (nb::hasattr(object, "__array_interface__") && nb::str(object.attr("dtype")).equal(nb::str("bfloat16"))) {
    std::optional<Array> array = viewBuffer(context, object.attr("view")("uint16"));
    array.value().element = context.bf16;
    return array;
  }
  // PyTorch will not export a tensor that it takes gradients of.
  nb::object plain = nb::getattr(object, "requires_grad", nb::none()).is(nb::bool_(true)) ? object.attr("detach")()
                                                                                          : nb::borrow(object);
  if (mustBeWritable)
    if (std::optional<Array> array = viewDLPack<nb::ndarray<nb::device::cpu>>(context, plain, true))
      return array;
  return viewDLPack<nb::ndarray<nb::ro, nb::device::cpu>>(context, plain, false);
}

/// A Python number as a scalar of type `wanted`, if it is that kind of number and in range.
std::optional<Array> fromNumber(Type wanted, nb::handle object) {
  PyObject *number = object.ptr();
  SmallVector<APInt, 2> parts;
  bool isInteger = PyLong_CheckExact(number), isReal = isInteger || PyFloat_CheckExact(number);
  if (wanted.isFloat() && isReal) {
    parts = {roundedBits(wanted, nb::cast<double>(object))};
  } else if (auto pair = wanted.as<ComplexType>();
             pair && pair.part().isFloat() && (isReal || PyComplex_CheckExact(number))) {
    auto value = nb::cast<std::complex<double>>(object);
    parts = {roundedBits(pair.part(), value.real()), roundedBits(pair.part(), value.imag())};
  } else if (wanted.isBool() && PyBool_Check(number)) {
    parts = {APInt(1, number == Py_True)};
  } else if (wanted.isIntOrIndex() && isInteger) {
    llvm::APSInt value(nb::str(object).c_str());
    if (value.isNegative() ? value.getSignificantBits() > wanted.width() : value.getActiveBits() > wanted.width())
      return std::nullopt;
    parts = {value.extOrTrunc(wanted.width())};
  } else {
    return std::nullopt;
  }
  Array scalar = Array::zeros(wanted, {});
  size_t width = scalar.elementBytes() / parts.size();
  for (auto [index, part] : llvm::enumerate(parts))
    std::memcpy(scalar.data + index * width, part.getRawData(), width);
  return scalar;
}

std::optional<nb::dlpack::dtype> dtypeOf(Type element) {
  unsigned bits = element.width();
  auto of = [&](Code code) { return nb::dlpack::dtype{uint8_t(code), uint8_t(std::max(bits, 8U)), 1}; };
  if (element.isBool())
    return of(Code::Bool);
  if (element.isF16() || element.isF32() || element.isF64())
    return of(Code::Float);
  if (auto pair = element.as<ComplexType>(); pair && (pair.part().isF32() || pair.part().isF64()))
    return of(Code::Complex);
  bool isUnsigned = element.isBF16() || (element.isInteger() && element.cast<IntegerType>().isUnsigned());
  if ((element.isIntOrIndex() || element.isBF16()) && bits >= 8 && bits <= 64 && llvm::isPowerOf2_32(bits))
    return of(isUnsigned ? Code::UInt : Code::Int);
  return std::nullopt;
}

} // namespace

SmallVector<Array, 4> viewArguments(StringRef function, FunctionType type, const nb::args &objects) {
  if (objects.size() != type.inputs().size())
    fail({}, "@", function, " takes ", counted(type.inputs().size(), "argument"), ", but is given ", objects.size());
  SmallVector<Array, 4> arrays;
  for (auto [index, wanted] : llvm::enumerate(type.inputs())) {
    nb::handle object = objects[index];
    std::optional<Array> array = wanted.isShaped() ? std::nullopt : fromNumber(wanted, object);
    if (!array)
      array = viewArray(type.context(), object, wanted.isMemRef());
    if (!array || !array->element)
      fail({}, "argument ", index, " of @", function, " wants ", wanted, ", but got ",
           array ? "an array whose element type or byte order is not supported"
                 : StringRef(nb::repr(object).c_str()).take_front(60));
    if (wanted.isMemRef() && !array->writable)
      fail({}, "argument ", index, " of @", function, " is a ", wanted, ", so must be writable, but is read-only");
    array->writable = wanted.isMemRef();
    arrays.push_back(std::move(*array));
  }
  return arrays;
}

nb::object toNumPy(const Array &given) {
  std::optional<nb::dlpack::dtype> dtype = dtypeOf(given.element);
  if (!dtype)
    fail({}, "NumPy has no type for elements of ", given.element);
  Array array = given.owner && given.hasWholeStrides() ? given : given.copy();
  SmallVector<size_t, 6> sizes(array.sizes.begin(), array.sizes.end());
  for (int64_t &stride : array.strides)
    stride /= int64_t(array.elementBytes());
  using Owner = std::shared_ptr<void>;
  nb::capsule owner(new Owner(std::move(array.owner)), [](void *held) noexcept { delete static_cast<Owner *>(held); });
  nb::object result =
      nb::ndarray<nb::numpy>(array.data, sizes.size(), sizes.data(), owner, array.strides.data(), *dtype).cast();
  return given.element.isBF16() ? result.attr("view")(nb::module_::import_("ml_dtypes").attr("bfloat16")) : result;
}

nb::object toPython(ArrayRef<Array> results, ArrayRef<Type> types) {
  auto convert = [&](size_t index) {
    nb::object array = toNumPy(results[index]);
    return types[index].isShaped() ? array : array.attr("item")();
  };
  if (results.size() <= 1)
    return results.empty() ? nb::none() : convert(0);
  nb::list all;
  for (size_t index = 0; index < results.size(); ++index)
    all.append(convert(index));
  return nb::tuple(all);
}

} // namespace shale::python
