# Finds LLVM 22, and names the parts of it that the back end needs in SHALE_LLVM_LIBRARIES.
set(ZLIB_USE_STATIC_LIBS ${SHALE_STATIC})
find_package(ZLIB REQUIRED)
find_package(LLVM 22.1 CONFIG HINTS /usr/lib/llvm-22)
if(NOT LLVM_FOUND)
  message(FATAL_ERROR "Shale needs LLVM 22. On Debian, run scripts/install-dependencies, or install llvm-22-dev, clang-22, "
                      "libzstd-dev and zlib1g-dev.")
endif()

# Debian's LLVMSupport asks for Z3 and Zstandard. Loading them would take longer than most runs of shale-opt.
set_target_properties(LLVMSupport PROPERTIES INTERFACE_LINK_LIBRARIES "LLVMDemangle;m")

if(SHALE_STATIC)
  find_library(ZSTD_ARCHIVE libzstd.a REQUIRED)
  llvm_map_components_to_libnames(SHALE_LLVM_LIBRARIES orcjit passes linker bitreader
                                  x86codegen x86asmparser aarch64codegen)
  list(APPEND SHALE_LLVM_LIBRARIES ${ZSTD_ARCHIVE})
else()
  set(SHALE_LLVM_LIBRARIES LLVM)
endif()
