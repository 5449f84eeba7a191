# A dialect of its own, as a tool and as a plugin. It needs an installed Shale; see docs/dialects.md.
cmake_minimum_required(VERSION 4.4)
project(Wave LANGUAGES CXX)
find_package(Shale 0.1 REQUIRED)

add_library(wave OBJECT Wave.cpp)
target_link_libraries(wave PRIVATE Shale::Plugin)
set_target_properties(wave PROPERTIES POSITION_INDEPENDENT_CODE ON)

add_executable(wave-opt Main.cpp)
target_link_libraries(wave-opt PRIVATE wave Shale::IR)

add_library(WavePlugin MODULE $<TARGET_OBJECTS:wave>)

enable_testing()
find_program(FILECHECK NAMES FileCheck-22 FileCheck HINTS /usr/lib/llvm-22/bin REQUIRED)

# Runs a command on test/INPUT.mlir, and matches its output against the lines there that start with NAME.
function(wave_test name input)
  set(file ${CMAKE_CURRENT_SOURCE_DIR}/test/${input}.mlir)
  add_test(NAME ${name} COMMAND bash -o pipefail -c "(${ARGN}) <'${file}' | '${FILECHECK}' '${file}' --check-prefix=${name}")
endfunction()

set(opt "'$<TARGET_FILE:wave-opt>'")
set(shale "'$<TARGET_FILE:Shale::shale>'")
set(plugin "--load-dialect-plugin='$<TARGET_FILE:WavePlugin>'")
wave_test(SYNTAX rewrite "${opt} --mlir-print-op-generic | ${opt} --emit-bytecode | ${opt}")
wave_test(FOLD rewrite "${opt} --canonicalize")
wave_test(DIM rewrite "${opt} --resolve-ranked-shaped-type-result-dims")
wave_test(PLUGIN rewrite "'$<TARGET_FILE:Shale::shale-opt>' --lower-wave ${plugin}")
wave_test(TWICE invalid "cp '$<TARGET_FILE:WavePlugin>' copy.so && ! ${shale} opt ${plugin} --load-dialect-plugin=copy.so 2>&1")
wave_test(INVALID invalid "! ${opt} --split-input-file 2>&1")
wave_test(LINALG run "${opt} --convert-elementwise-to-linalg")
wave_test(INTERPRET run "${shale} run ${plugin} --interpret --input '[1, 2, 3]' --input 4 --input 0.5")
wave_test(NATIVE run "${opt} --lower-wave | ${shale} run --input '[1, 2, 3]' --input 4 --input 0.5")
wave_test(SAME run "${shale} check ${plugin} --lower-wave --canonicalize")
