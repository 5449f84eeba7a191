// Reads and writes .npy files, and reads the zip archives of them that are .npz files.
#include "shale/runtime/NumPy.h"

#include "shale/ir/Context.h"

#include <llvm/Support/EndianStream.h>

#include <zlib.h>

namespace shale {
namespace {

constexpr StringRef magic = "\x93NUMPY";

/// Bytes that are read with their bounds checked.
struct File {
  StringRef name, bytes;

  template <typename... Parts> [[noreturn]] void refuse(const Parts &...parts) const { fail({}, name, ": ", parts...); }
  StringRef slice(uint64_t start, uint64_t size) const {
    if (start > bytes.size() || size > bytes.size() - start)
      refuse("the file is truncated: it has ", counted(bytes.size(), "byte"), ", and needs ",
             llvm::SaturatingAdd(start, size));
    return bytes.substr(start, size);
  }
  /// A little-endian number.
  uint64_t number(uint64_t start, unsigned size) const {
    uint64_t value = 0;
    std::memcpy(&value, slice(start, size).data(), size);
    return value;
  }
};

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
StringRef headerValue(const File &file, StringRef header, StringRef key) {
  size_t at = header.find(key);
  if (at == StringRef::npos)
    file.refuse("the header has no '", key, "'");
  return header.substr(at).split(':').second.ltrim();
}

Type readElementType(Context &context, const File &file, StringRef value) {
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

SmallVector<int64_t> readShape(const File &file, StringRef value) {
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

Array readArray(Context &context, const File &file) {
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

std::string inflated(const File &file, uint64_t size) {
  constexpr uint64_t bestRatio = 1032, step = 1 << 30;
  if (size / bestRatio > file.bytes.size())
    file.refuse("the compressed data is damaged");
  std::string result(size, 0);
  z_stream stream = {};
  stream.next_in = reinterpret_cast<Bytef *>(const_cast<char *>(file.bytes.data()));
  stream.next_out = reinterpret_cast<Bytef *>(result.data());
  int status = inflateInit2(&stream, -MAX_WBITS);
  while (status == Z_OK) {
    stream.avail_in = std::min(step, file.bytes.size() - stream.total_in);
    stream.avail_out = std::min(step, size - stream.total_out);
    status = inflate(&stream, Z_NO_FLUSH);
  }
  inflateEnd(&stream);
  if (status != Z_STREAM_END)
    file.refuse("the compressed data is damaged");
  return result;
}

/// Reads the member whose entry in the archive's directory is at `entry`, and moves `entry` to the next.
NamedArray readMember(Context &context, const File &zip, uint64_t &entry) {
  constexpr uint64_t inExtraField = 0xFFFFFFFF, zip64Field = 1, deflated = 8;
  uint64_t method = zip.number(entry + 10, 2), checksum = zip.number(entry + 16, 4);
  uint64_t packedSize = zip.number(entry + 20, 4), size = zip.number(entry + 24, 4), start = zip.number(entry + 42, 4);
  StringRef name = zip.slice(entry + 46, zip.number(entry + 28, 2));
  uint64_t extra = entry + 46 + name.size(), extraEnd = extra + zip.number(entry + 30, 2);
  entry = extraEnd + zip.number(entry + 32, 2);
  for (; extra + 4 <= extraEnd; extra += 4 + zip.number(extra + 2, 2)) {
    uint64_t next = extra + 4;
    for (uint64_t *field : {&size, &packedSize, &start})
      if (zip.number(extra, 2) == zip64Field && *field == inExtraField)
        *field = zip.number(std::exchange(next, next + 8), 8);
  }
  start += 30 + zip.number(start + 26, 2) + zip.number(start + 28, 2);

  std::string title = concat(zip.name, ", member ", name), storage;
  File member{title, zip.slice(start, packedSize)};
  if (method == deflated)
    member.bytes = storage = inflated(member, size);
  else if (method != 0)
    member.refuse("it is compressed by a method other than deflate");
  if (crc32_z(0, member.bytes.bytes_begin(), member.bytes.size()) != checksum)
    member.refuse("the data is damaged: its checksum is wrong");
  name.consume_back(".npy");
  return {name.str(), readArray(context, member)};
}

} // namespace

std::vector<NamedArray> readNumPy(Context &context, StringRef name, StringRef bytes) {
  File file{name, bytes};
  if (!bytes.starts_with("PK"))
    return {{"", readArray(context, file)}};
  size_t end = bytes.rfind("PK\5\6");
  if (end == StringRef::npos)
    file.refuse("the archive is truncated: its directory is missing");
  uint64_t entry = file.number(end + 16, 4);
  if (entry == 0xFFFFFFFF) // The zip64 locator comes just before, and points to a wider record.
    entry = file.number(file.number(end - 12, 8) + 48, 8);
  std::vector<NamedArray> arrays;
  while (file.slice(entry, 4) == "PK\1\2")
    arrays.push_back(readMember(context, file, entry));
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
