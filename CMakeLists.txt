cmake_minimum_required(VERSION 3.25)
project(Shale VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
find_package(Threads REQUIRED)

# Ops and passes register themselves, so these are object libraries: an archive would drop them.
function(shale_library name)
  list(TRANSFORM ARGN REPLACE ".+" "shale/\\0/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  add_library(${name} OBJECT ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_include_directories(${name} SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
  target_compile_options(${name} PUBLIC -Wall -Wextra -Wno-missing-field-initializers -Wno-unused-parameter)
endfunction()

shale_library(shale_ir support ir text bytecode rewrite dialect analysis passes)
target_precompile_headers(shale_ir PRIVATE shale/support/Prelude.h)

file(GLOB opt_sources CONFIGURE_DEPENDS shale/tools/opt/*.cpp)
if(opt_sources)
  add_executable(shale-opt ${opt_sources})
  target_link_libraries(shale-opt PRIVATE shale_ir LLVMSupport Threads::Threads)
endif()
