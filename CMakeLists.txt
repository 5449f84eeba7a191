# Builds shale-opt, shale and, on request, their tests.
cmake_minimum_required(VERSION 4.4)
project(Shale VERSION 0.1.0 LANGUAGES C CXX)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "Shale needs GCC 16, but ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}.")
endif()

set(CMAKE_C_STANDARD 23)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

option(SHALE_STATIC "Link LLVM and the C++ library statically, so that the commands start fast and stand alone" OFF)

find_package(Threads REQUIRED)
include(cmake/LLVM.cmake)

# Ops and passes register themselves, so these are object libraries: an archive would drop them.
function(shale_library name)
  list(TRANSFORM ARGN REPLACE ".+" "shale/\\0/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  add_library(${name} OBJECT ${sources} shale/support/Prelude.h)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_include_directories(${name} SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS})
  target_compile_options(${name} PUBLIC -Wall -Wextra -Wno-missing-field-initializers -Wno-unused-parameter)
  # GCC takes a view for the owner of what it refers to, and a SmallVector for empty.
  target_compile_options(${name} PUBLIC "$<$<CXX_COMPILER_ID:GNU>:-Wno-dangling-reference;-Wno-maybe-uninitialized>")
endfunction()

shale_library(shale_ir support ir text bytecode rewrite dialect analysis passes)
shale_library(shale_engine runtime interpreter plan kernels)
shale_library(shale_api backend api)
target_precompile_headers(shale_ir PRIVATE shale/support/Prelude.h)
target_precompile_headers(shale_engine REUSE_FROM shale_ir)
target_precompile_headers(shale_api REUSE_FROM shale_ir)
include(cmake/Runtime.cmake)

# All of Shale, for the `shale` command, the unit tests and embedders.
add_library(shale_all INTERFACE)
foreach(part shale_ir shale_engine shale_api shale_runtime)
  # With GCC, the precompiled header counts as an object.
  target_link_libraries(shale_all INTERFACE ${part} $<FILTER:$<TARGET_OBJECTS:${part}>,INCLUDE,\\.o$>)
endforeach()
target_link_libraries(shale_all INTERFACE ${SHALE_LLVM_LIBRARIES} ZLIB::ZLIB Threads::Threads ${CMAKE_DL_LIBS})

file(GLOB shared_tool_sources CONFIGURE_DEPENDS shale/tools/common/*.cpp shale/tools/opt/*.cpp)
list(FILTER shared_tool_sources EXCLUDE REGEX "Main\\.cpp$")
add_library(shale_tools OBJECT ${shared_tool_sources})
target_link_libraries(shale_tools PUBLIC shale_ir)
target_compile_definitions(shale_tools PUBLIC SHALE_VERSION="${PROJECT_VERSION}")
target_precompile_headers(shale_tools PRIVATE shale/support/Prelude.h)

add_executable(shale-opt shale/tools/opt/Main.cpp)
target_link_libraries(shale-opt PRIVATE shale_tools shale_ir LLVMSupport Threads::Threads)
if(SHALE_STATIC)
  target_link_options(shale-opt PRIVATE -static -Wl,--gc-sections)
endif()

file(GLOB shale_sources CONFIGURE_DEPENDS shale/tools/shale/*.cpp)
list(FILTER shale_sources EXCLUDE REGEX "Main\\.cpp$")
add_library(shale_commands OBJECT ${shale_sources})
target_link_libraries(shale_commands PUBLIC shale_tools)
target_precompile_headers(shale_commands REUSE_FROM shale_tools)

add_executable(shale shale/tools/shale/Main.cpp)
target_link_libraries(shale PRIVATE shale_commands shale_tools shale_all)
if(SHALE_STATIC)
  target_link_options(shale PRIVATE -no-pie -static-libstdc++ -static-libgcc -Wl,--gc-sections,--as-needed)
endif()

# Only the libraries go into shared objects.
set_target_properties(shale-opt shale PROPERTIES POSITION_INDEPENDENT_CODE OFF)

add_executable(shale-time-api EXCLUDE_FROM_ALL bench/Interfaces.cpp)
target_link_libraries(shale-time-api PRIVATE shale_all)

if(NOT SKBUILD)
  include(cmake/Install.cmake)
endif()

option(SHALE_PYTHON "Define the Python package's target, which needs nanobind" OFF)
if(SHALE_PYTHON)
  add_subdirectory(python)
endif()

option(SHALE_TESTS "Define the test targets, which need GoogleTest" ON)
if(SHALE_TESTS)
  enable_testing()
  add_subdirectory(test EXCLUDE_FROM_ALL)
endif()
