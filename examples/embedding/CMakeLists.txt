# A program with Shale inside. It needs an installed Shale; see docs/embedding.md.
cmake_minimum_required(VERSION 4.4)
project(Embedding LANGUAGES CXX)

find_package(Shale 0.1 REQUIRED)
add_executable(embedding Embedding.cpp)
target_link_libraries(embedding PRIVATE Shale::Shale)

enable_testing()
add_test(NAME embedding COMMAND embedding)
set_tests_properties(embedding PROPERTIES PASS_REGULAR_EXPRESSION
                     "arith.addf.*arith.mulf.*\\[ 4\\., 16\\., 36\\.\\].*add.mlir:3:10: error")
