# The tests: lit files anywhere under this folder, and GoogleTest cases in unit/.
find_package(GTest REQUIRED)
find_program(LIT NAMES lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(shale-unit-tests ${unit_sources})
target_link_libraries(shale-unit-tests PRIVATE shale_all GTest::gtest_main)
target_precompile_headers(shale-unit-tests PRIVATE ${PROJECT_SOURCE_DIR}/shale/support/Prelude.h <gtest/gtest.h>)

add_test(NAME unit COMMAND shale-unit-tests --gtest_brief=1)
add_test(NAME lit COMMAND ${LIT} --succinct --verbose --no-progress-bar --param build=${PROJECT_BINARY_DIR}
                          --param llvm=${LLVM_TOOLS_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR})

# The examples are built as their readers would, against an installation.
set(prefix ${CMAKE_CURRENT_BINARY_DIR}/installed)
add_test(NAME install COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${prefix})
set_tests_properties(install PROPERTIES FIXTURES_SETUP installed)
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
string(REGEX MATCHALL "-f(no-)?sanitize[^ ]*" sanitizers "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}}")
list(JOIN sanitizers " " sanitizers)
foreach(name dialect embedding)
  add_test(NAME example-${name} COMMAND ${CMAKE_CTEST_COMMAND}
           --build-and-test ${PROJECT_SOURCE_DIR}/examples/${name} examples/${name} --build-generator ${CMAKE_GENERATOR}
           --build-options -DCMAKE_PREFIX_PATH=${prefix} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
                           -DCMAKE_CXX_FLAGS=${sanitizers} -DCMAKE_EXE_LINKER_FLAGS=${CMAKE_EXE_LINKER_FLAGS}
           --test-command ${CMAKE_CTEST_COMMAND} --output-on-failure --no-tests=error)
  set_tests_properties(example-${name} PROPERTIES FIXTURES_REQUIRED installed)
endforeach()

add_executable(shale-properties property/Main.cpp)
target_link_libraries(shale-properties PRIVATE shale_tools shale_all)

# What `make test` builds beyond the product.
add_custom_target(test-programs DEPENDS shale-unit-tests shale-properties)
if(SHALE_PYTHON)
  add_dependencies(test-programs shale-python)
  add_test(NAME python COMMAND ${Python_EXECUTABLE} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/python)
  set_tests_properties(python PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endif()

foreach(reader Text Bytecode)
  add_executable(shale-fuzz-${reader} fuzz/${reader}.cpp fuzz/Main.cpp)
  target_link_libraries(shale-fuzz-${reader} PRIVATE shale_ir LLVMSupport -fsanitize=fuzzer -Wl,--wrap=main)
endforeach()
