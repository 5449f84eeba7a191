# The C runtime is built for this process, and as bitcode for each target of `shale compile` to link into its output.
file(GLOB runtime_parts CONFIGURE_DEPENDS shale/runtime/*.c)
add_library(shale_runtime OBJECT ${runtime_parts})
target_include_directories(shale_runtime PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(shale_runtime PRIVATE -O2 -Wall -Wextra)

# Only Clang writes bitcode.
find_program(RUNTIME_CLANG clang HINTS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)
file(GLOB runtime_headers shale/runtime/Runtime.h shale/runtime/Internal.h)
list(TRANSFORM runtime_parts PREPEND --include= OUTPUT_VARIABLE runtime_includes)
foreach(architecture x86_64 aarch64)
  add_custom_command(
    OUTPUT runtime-${architecture}.bc
    COMMAND ${RUNTIME_CLANG} --target=${architecture}-unknown-linux-gnu -std=c23 -O2 -fPIC -ffreestanding -nostdlibinc
            $<$<STREQUAL:${architecture},aarch64>:-mno-outline-atomics> -I${PROJECT_SOURCE_DIR} ${runtime_includes}
            -emit-llvm -c -x c /dev/null -o runtime-${architecture}.bc
    DEPENDS ${runtime_parts} ${runtime_headers}
    COMMAND_EXPAND_LISTS)
  list(APPEND runtime_bitcode ${PROJECT_BINARY_DIR}/runtime-${architecture}.bc)
endforeach()
target_sources(shale_runtime PRIVATE shale/backend/RuntimeBitcode.c ${runtime_bitcode})
set_source_files_properties(shale/backend/RuntimeBitcode.c PROPERTIES OBJECT_DEPENDS "${runtime_bitcode}"
                            COMPILE_OPTIONS --embed-dir=${PROJECT_BINARY_DIR})
