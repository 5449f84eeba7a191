// Reads, wraps and verifies a program.
#include "shale/bytecode/Load.h"

#include "shale/ir/Verifier.h"
#include "shale/support/Storage.h"
#include "shale/text/Generic.h"

namespace shale {

static Op topOp(Context &context, Block &block, const Source &source, bool implicitModule) {
  const OpDef &module = *OpDef::find("builtin.module");
  if (Op only = block.front(); block.hasOneOp() && (!implicitModule || only.is(module))) {
    only.detach();
    return only;
  }
  if (!implicitModule)
    fail(block.empty() ? Location::atOffset(source.start) : block.front().next().location(),
         "without an implicit module, the input must be exactly one op");
  OpState state(context, module, LocationAttr::file(StringAttr::get(context, source.name), {0, 0}));
  state.region().insert(block);
  return state.create();
}

Op load(Context &context, std::shared_ptr<InputFile> file, StringRef name, LoadOptions options) {
  context.storage().keep(file);
  bool isBinary = isBytecode(file->bytes());
  const Source &source = context.addSource(name, isBinary ? "" : file->bytes(), options.firstLine);
  Op top;
  withDeepStack([&] {
    Block &block = *locatingErrors(Location::atOffset(source.start), [&] {
      return isBinary ? &readBytecode(context, file->bytes(), options.externals)
                      : &parseOps(context, source, file.get(), options.externals);
    });
    top = topOp(context, block, source, options.implicitModule);
    verify(top);
  });
  return top;
}

Op loadFile(Context &context, StringRef path) { return load(context, InputFile::read(path), inputName(path)); }

Op loadString(Context &context, StringRef bytes, StringRef name) {
  return load(context, InputFile::copyOf(bytes), name);
}

} // namespace shale
