# The C runtime is built for this process, and as bitcode for each target of `shale compile` to link into its output.
file(GLOB runtime_parts CONFIGURE_DEPENDS shale/runtime/*.c)
add_library(shale_runtime OBJECT ${runtime_parts})
target_include_directories(shale_runtime PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(shale_runtime PRIVATE -O2 -Wall -Wextra)
