// Reads and writes .npy files, and reads the zip archives of them that are .npz files.
#include "shale/runtime/NumPy.h"

#include "shale/ir/Context.h"
#include "shale/runtime/Zip.h"

#include <llvm/Support/EndianStream.h>

namespace shale {
namespace {

constexpr StringRef magic = "\x93NUMPY";

/// NumPy's name for each element type, without the byte order.
SmallVector<std::pair<std::string, Type>> elementTypes(Context &context) {
  SmallVector<std::pair<std::string, Type>> types = {{"b1", context.i1},
                                                     {"f2", context.f16},
                                                     {"f4", context.f32},
                                                     {"f8", context.f64},
                                                     {"V2", context.bf16},
                                                     {"c8", ComplexType::get(context.f32)},
                                                     {"c16", ComplexType::get(context.f64)}};
  for (unsigned bytes : {1, 2, 4, 8}) {
    types.emplace_back(concat("i", bytes), IntegerType::get(context, 8 * bytes));
    types.emplace_back(concat("i", bytes), IntegerType::get(context, 8 * bytes, Signedness::Signed));
    types.emplace_back(concat("u", bytes), IntegerType::get(context, 8 * bytes, Signedness::Unsigned));
  }
  types.emplace_back("i8", context.index);
  return types;
}

/// The header, which is a Python dictionary, from the value of `key` onwards.
StringRef headerValue(const CheckedBytes &file, StringRef header, StringRef key) {
  size_t at = header.find(key);
  if (at == StringRef::npos)
    file.refuse("the header has no '", key, "'");
  return header.substr(at).split(':').second.ltrim();
}

Type readElementType(Context &context, const CheckedBytes &file, StringRef value) {
  if (value.starts_with("["))
    file.refuse("the array is structured; save each field as an array of its own");
  StringRef name = value.substr(1).take_until([](char c) { return c == '\'' || c == '"'; }), code = name.ltrim("<>|=");
  if (code.starts_with("O"))
    file.refuse("the array holds pickled Python objects; save an array of numbers");
  for (auto &[known, type] : elementTypes(context))
    if (known == code)
      return type;
  file.refuse("the dtype '", name, "' is not a bool, integer, float or complex type that Shale reads");
}

SmallVector<int64_t> readShape(const CheckedBytes &file, StringRef value) {
  SmallVector<int64_t> sizes;
  uint64_t extent = 1;
  StringRef list = value.substr(1).split(')').first;
  for (StringRef item : llvm::split(list, ',')) {
    int64_t size = 0;
    if (item.trim().empty())
      continue;
    if (item.trim(" L").getAsInteger(10, size) || size < 0 ||
        (extent = llvm::SaturatingMultiply<uint64_t>(extent, std::max<int64_t>(size, 1))) >> 56)
      file.refuse("the shape (", list, ") is not a list of sizes that memory could hold");
    sizes.push_back(size);
  }
  return sizes;
}

Array readArray(Context &context, const CheckedBytes &file) {
  if (file.bytes.starts_with("\x80"))
    file.refuse("the file is pickled; save the array with numpy.save");
  if (!magic.starts_with(file.bytes.take_front(magic.size())))
    file.refuse("this is not a .npy or .npz file");
  uint64_t version = file.number(6, 1);
  if (version < 1 || version > 3)
    file.refuse("the .npy format has version ", version, ", but only 1 to 3 are known");
  unsigned lengthBytes = version == 1 ? 2 : 4, headerStart = 8 + lengthBytes;
  StringRef header = file.slice(headerStart, file.number(8, lengthBytes));

  StringRef dtype = headerValue(file, header, "descr");
  Type element = readElementType(context, file, dtype);
  SmallVector<int64_t> sizes = readShape(file, headerValue(file, header, "shape"));
  bool fortranOrder = headerValue(file, header, "fortran_order").starts_with("True");
  if (fortranOrder)
    std::ranges::reverse(sizes);
  Array stored = Array::view(element, sizes, nullptr);
  stored.data = const_cast<char *>(file.slice(headerStart + header.size(), stored.bytes().size()).data());
  if (fortranOrder) {
    std::ranges::reverse(stored.sizes);
    std::ranges::reverse(stored.strides);
  }

  Array array = stored.copy();
  char *end = array.data + array.bytes().size();
  size_t word = array.elementBytes() / (element.isComplex() ? 2 : 1);
  if (dtype.substr(1).starts_with(">"))
    for (char *at = array.data; at != end; at += word)
      std::reverse(at, at + word);
  if (element.isBool())
    std::transform(array.data, end, array.data, [](char byte) { return byte != 0; });
  return array;
}

} // namespace

std::vector<NamedArray> readNumPy(Context &context, StringRef name, StringRef bytes) {
  CheckedBytes file{name, bytes};
  if (!bytes.starts_with("PK"))
    return {{"", readArray(context, file)}};
  std::vector<NamedArray> arrays;
  forEachZipMember(file, [&](StringRef member, const CheckedBytes &contents) {
    member.consume_back(".npy");
    arrays.push_back({member.str(), readArray(context, contents)});
  });
  return arrays;
}

void writeNumPy(llvm::raw_ostream &out, const Array &array) {
  auto types = elementTypes(array.element.context());
  auto *known = llvm::find_if(types, [&](auto &entry) { return entry.second == array.element; });
  if (known == types.end())
    fail({}, "a .npy file cannot hold elements of type ", array.element);
  std::string header =
      concat("{'descr': '", array.elementBytes() == 1 ? "|" : "<", known->first,
             "', 'fortran_order': False, 'shape': (", array.sizes, array.rank() == 1 ? "," : "", "), }");
  constexpr size_t prefix = 10, alignment = 64;
  header.resize(llvm::alignTo(prefix + header.size() + 1, alignment) - prefix - 1, ' ');
  out << magic << '\1' << '\0';
  llvm::support::endian::write<uint16_t>(out, header.size() + 1, llvm::endianness::little);
  out << header << '\n' << (array.isRowMajor() ? array : array.copy()).bytes();
}

} // namespace shale
