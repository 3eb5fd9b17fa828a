find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)

# The folder of an installed package, found without importing it.
function(find_python_package variable package)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c
            "import importlib.util; print(importlib.util.find_spec('${package}').submodule_search_locations[0])"
    OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    message(FATAL_ERROR "${Python_EXECUTABLE} lacks ${package}: install the build requirements in pyproject.toml")
  endif()
  set(${variable} ${folder} PARENT_SCOPE)
endfunction()

find_python_package(nanobind_folder nanobind)
find_python_package(dlpack_folder tvm_ffi)
find_package(nanobind CONFIG REQUIRED PATHS ${nanobind_folder}/cmake NO_DEFAULT_PATH)

file(GLOB sources CONFIGURE_DEPENDS arrays/*.cpp bindings/*.cpp tracing/*.cpp)
nanobind_add_module(tilewave_python NB_STATIC NB_SUPPRESS_WARNINGS NOMINSIZE ${sources})
target_include_directories(tilewave_python PRIVATE .)
target_include_directories(tilewave_python SYSTEM PRIVATE ${dlpack_folder}/include ${Python_NumPy_INCLUDE_DIRS})
target_compile_definitions(tilewave_python PRIVATE TILEWAVE_VERSION="${PROJECT_VERSION}")
target_link_libraries(tilewave_python PRIVATE tilewave tilewave_internal)
# A libtilewave.so in the same process must not be mistaken for this copy.
target_link_options(tilewave_python PRIVATE LINKER:--exclude-libs,ALL)

# With this build folder on PYTHONPATH, `import tilewave` works without installing.
set(package ${CMAKE_CURRENT_BINARY_DIR}/tilewave)
set_target_properties(tilewave_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/tilewave tilewave/[a-z]* tilewave/_*.py*)
file(MAKE_DIRECTORY ${package})
foreach(module ${modules})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/tilewave/${module} ${package}/${module} SYMBOLIC)
endforeach()

install(TARGETS tilewave_python LIBRARY DESTINATION tilewave COMPONENT python)

# A wheel must not depend on the machine that built it, and distributions have Highway as a shared library only. The
# copy gets a name of its own, or the loader would confuse it with another version that the process has loaded.
get_target_property(highway_type hwy::hwy TYPE)
if(SKBUILD_STATE STREQUAL wheel AND highway_type STREQUAL SHARED_LIBRARY)
  find_program(PATCHELF patchelf REQUIRED NO_CACHE)
  set(highway ${CMAKE_CURRENT_BINARY_DIR}/libtilewave_hwy.so)
  add_custom_command(
    TARGET tilewave_python POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:hwy::hwy> ${highway}
    COMMAND ${PATCHELF} --set-soname libtilewave_hwy.so ${highway}
    COMMAND ${PATCHELF} --replace-needed $<TARGET_SONAME_FILE_NAME:hwy::hwy> libtilewave_hwy.so
            $<TARGET_FILE:tilewave_python>
    VERBATIM)
  set_target_properties(tilewave_python PROPERTIES INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)
  install(FILES ${highway} DESTINATION tilewave COMPONENT python)
endif()
