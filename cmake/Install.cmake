# What `cmake --install` and CPack deliver: the commands, the headers, two archives and a CMake package.
add_library(ShaleIR STATIC $<TARGET_OBJECTS:shale_ir> $<TARGET_OBJECTS:shale_tools>)
add_library(ShaleNative STATIC $<TARGET_OBJECTS:shale_engine> $<TARGET_OBJECTS:shale_api>
                               $<TARGET_OBJECTS:shale_runtime> $<TARGET_OBJECTS:shale_commands>)

# The commands start fast because they export nothing, so they hand plugins over to this program. It is linked from
# copies of the archives whose symbols are made visible, which saves compiling everything twice.
foreach(archive ShaleIR ShaleNative)
  add_custom_command(
    OUTPUT ${archive}-visible.a DEPENDS ${archive} VERBATIM
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-objcopy --wildcard --set-symbol-visibility=_Z*5shale*=default
            $<TARGET_FILE:${archive}> ${archive}-visible.a)
  list(APPEND visible_archives ${PROJECT_BINARY_DIR}/${archive}-visible.a)
endforeach()
add_executable(shale-plugin-host shale/tools/host/Main.cpp ${visible_archives})
target_include_directories(shale-plugin-host PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(shale-plugin-host SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(shale-plugin-host PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,${visible_archives}>"
                                                LLVM ZLIB::ZLIB Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(shale-plugin-host PROPERTIES ENABLE_EXPORTS ON POSITION_INDEPENDENT_CODE OFF
                      INSTALL_RPATH ${LLVM_LIBRARY_DIR} RUNTIME_OUTPUT_DIRECTORY libexec/shale)

include(CMakePackageConfigHelpers)
configure_file(cmake/ShaleConfig.cmake.in ShaleConfig.cmake @ONLY)
write_basic_package_version_file(ShaleConfigVersion.cmake COMPATIBILITY SameMinorVersion)

set_target_properties(shale PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS shale shale-opt DESTINATION bin)
install(TARGETS shale-plugin-host DESTINATION libexec/shale)
install(TARGETS ShaleIR ShaleNative DESTINATION lib)
install(DIRECTORY shale DESTINATION include FILES_MATCHING PATTERN *.h PATTERN host EXCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/ShaleConfig.cmake ${PROJECT_BINARY_DIR}/ShaleConfigVersion.cmake
        DESTINATION lib/cmake/Shale)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/shale)
install(DIRECTORY docs examples DESTINATION share/doc/shale PATTERN build EXCLUDE PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME shale)
set(CPACK_PACKAGE_CONTACT "The Shale authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "A small, fast tensor compiler for MLIR's IR")
set(CPACK_PACKAGE_DESCRIPTION "Optimises, checks, runs and compiles MLIR tensor programs.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.36)")
if(NOT SHALE_STATIC)
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libllvm22")
endif()
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gcc, llvm-22-dev, zlib1g-dev")
include(CPack)
