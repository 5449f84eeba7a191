# The Python package. In a build tree it is put together under python/, for PYTHONPATH.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(shale-python NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
set_target_properties(shale-python nanobind-static PROPERTIES EXCLUDE_FROM_ALL ON)
set_target_properties(shale-python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY shale)
target_link_libraries(shale-python PRIVATE shale_commands shale_tools shale_all)
# Another LLVM may be loaded in the same process, as PyTorch's or JAX's.
target_link_options(shale-python PRIVATE -Wl,--exclude-libs,ALL,--gc-sections,--as-needed,-Bsymbolic)
if(SHALE_STATIC)
  target_link_options(shale-python PRIVATE -static-libstdc++ -static-libgcc)
endif()

file(GLOB package_files CONFIGURE_DEPENDS shale/*.py shale/*.pyi shale/py.typed)
foreach(file ${package_files})
  cmake_path(GET file FILENAME name)
  configure_file(${file} shale/${name} COPYONLY)
endforeach()

if(SKBUILD)
  install(TARGETS shale-python DESTINATION shale COMPONENT python)
  install(PROGRAMS $<TARGET_FILE:shale-opt> DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
endif()
