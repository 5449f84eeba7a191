// Decides the C functions of a compiled library, and writes their header.
#include "shale/api/Library.h"

#include "shale/dialect/llvm/Lowering.h"
#include "shale/runtime/Runtime.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/Support/FormatVariadic.h>

namespace shale {
namespace {

constexpr const char *headerStart = R"(/* Made by `shale compile`.
 *
 * Arrays are row-major, and each is followed by its dynamic sizes. A function only reads a const array, and keeps no
 * pointer to any. It allocates each array that it returns: the caller owns that, and passes it to {0}_free.
 * A function returns {1}_OK, or else a reason, and then has allocated nothing and has described the failure in
 * `error`, unless that is null. Functions may be called from several threads at once. */
#ifndef {1}_SHALE_H
#define {1}_SHALE_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {{
#endif

enum {{ {1}_OK = {2}, {1}_FAILED = {3}, {1}_UNSUPPORTED_PROCESSOR = {4} };

typedef struct {{
  char message[{5}];
} {0}_error;

void {0}_free(void *array);
)";
constexpr const char *headerEnd = "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n";

std::string identifier(StringRef name) {
  std::string result = name.str();
  std::ranges::replace_if(result, [](char c) { return !llvm::isAlnum(c); }, '_');
  return result;
}

/// Empty if C99 has no such type.
std::string cScalar(Type type) {
  if (type.isF32() || type.isF64())
    return type.isF32() ? "float" : "double";
  if (!type.isIntOrIndex() || !llvm::is_contained({1U, 8U, 16U, 32U, 64U}, type.width()))
    return "";
  bool isUnsigned = type.isInteger() && type.cast<IntegerType>().isUnsigned();
  return type.width() == 1 ? "bool" : concat(isUnsigned ? "u" : "", "int", type.width(), "_t");
}

/// What a pointer to such elements points to: the parts of a complex number, or the bits of a small float.
std::string cElement(Type element) {
  Type part = element.isComplex() ? element.child<Type>(0) : element;
  if (part.isFloat() && part.width() <= 16)
    return part.width() <= 8 ? "uint8_t" : "uint16_t";
  return cScalar(part).empty() ? "void" : cScalar(part);
}

/// The type in a comment, without any attribute, which could hold any text.
std::string describe(Type type, const StridedLayout &layout) {
  std::string text;
  for (Size size : type.shape())
    text += concat(size, "x");
  bool hasOwnStrides = type.isMemRef() && type.cast<MemRefType>().layout();
  return concat(text, type.element(), hasOwnStrides ? concat(", with the strides [", layout.strides, "]") : "");
}

class Declaration {
public:
  Declaration(backend::Export &exported, const EntryPoint &entry) : exported(exported) {
    size_t arguments = entry.type.inputs().size();
    exported.signature = {int64_t(arguments), int64_t(entry.type.results().size())};
    for (const auto &[index, written, type] :
         llvm::enumerate(entry.type.children<Type>(), entry.bufferType.children<Type>())) {
      if (type.is<UnrankedMemRefType>())
        fail(entry.location, "@", entry.name, " cannot be a C function, since ", written, " has no rank");
      bool isResult = index >= arguments;
      add(isResult ? concat("result", index - arguments) : concat("arg", index), type, isResult, written.isMemRef());
    }
  }
  std::string comment, parameters;

private:
  void addParameter(StringRef declaration, Type type = {}) {
    parameters += concat(declaration, ", ");
    exported.parameters.push_back(type);
  }

  void add(StringRef name, Type type, bool isResult, bool isWritable) {
    StridedLayout layout = type.isMemRef() ? *type.cast<MemRefType>().strided() : StridedLayout{0, Sizes(type.rank())};
    ShalePassing passing = type.isMemRef()                     ? ShaleAsBuffer
                           : isResult || cScalar(type).empty() ? ShaleByPointer
                                                               : ShaleByValue;
    llvm::append_values(exported.signature, passing, llvmir::bytesOf(llvmir::loweredType(type.element())), type.rank(),
                        layout.offset.encoded());
    llvm::append_range(exported.signature, encoded(type.shape()));
    llvm::append_range(exported.signature, encoded(layout.strides));
    comment +=
        concat(comment.empty() ? "/* " : "\n * ", name, ": ",
               describe(isResult && type.isMemRef() ? MemRefType::get(type.shape(), type.element()) : type, layout));

    if (passing == ShaleByValue)
      return addParameter(concat(cScalar(type), " ", name), type);
    addParameter(concat(isResult || isWritable ? "" : "const ", cElement(type.element()),
                        isResult && passing == ShaleAsBuffer ? " **" : " *", name));
    for (auto [dimension, size] : llvm::enumerate(type.shape()))
      if (size.isDynamic())
        addParameter(concat("int64_t ", isResult ? "*" : "", name, "_size", dimension),
                     isResult ? Type() : type.context().i64);
  }

  backend::Export &exported;
};

} // namespace

backend::Interface lowerForLibrary(Op module, StringRef name, CompileOptions options, const backend::Machine &machine,
                                   std::string &header) {
  std::string prefix = concat(name.empty() || !llvm::isAlpha(name[0]) ? "lib" : "", identifier(name));
  backend::Interface interface{.free = prefix + "_free", .threads = options.threads};
  // How finely work is divided must not depend on the machine that compiles.
  constexpr unsigned assumedCores = 16;
  options.threads = options.threads ? options.threads : assumedCores;
  for (func::Func function : entryFunctions(module, options))
    function.setAttr(llvmir::cInterfaceAttr, UnitAttr::get(module.context()));

  header = llvm::formatv(headerStart, prefix, StringRef(prefix).upper(), int(ShaleOk), int(ShaleFailed),
                         int(ShaleUnsupportedProcessor), int(ShaleMessageBytes));
  llvm::StringSet<> names = {interface.free, prefix + "_error"};
  for (const EntryPoint &entry : lowerForMachine(module, options, machine)) {
    backend::Export &exported = interface.exports.emplace_back(concat(prefix, "_", identifier(entry.name)), entry.name);
    if (!names.insert(exported.name).second)
      fail(entry.location, "this function's name in C would be ", exported.name, ", which is already taken");
    Declaration declaration(exported, entry);
    header += concat("\n", declaration.comment, declaration.comment.empty() ? "" : " */\n", "int ", exported.name, "(",
                     declaration.parameters, prefix, "_error *error);\n");
  }
  if (interface.exports.empty())
    fail({}, "there is no public function to compile");
  header += headerEnd;
  return interface;
}

} // namespace shale
