cmake_minimum_required(VERSION 3.22)
project(tilewave VERSION 0.1.0 DESCRIPTION "Tensor kernels for NVIDIA GPUs and CPUs" LANGUAGES CXX)

option(TILEWAVE_BUILD_TESTS "Build the C++ tests and the GPU emulator" ${PROJECT_IS_TOP_LEVEL})
option(TILEWAVE_BUILD_PYTHON "Build the Python extension" OFF)
option(TILEWAVE_INSTALL "Install the shared library and its headers" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

find_package(Threads REQUIRED)
include(cmake/highway.cmake)

# What code that includes the private headers needs: the library itself, its tests and its bindings.
add_library(tilewave_internal INTERFACE)
target_include_directories(tilewave_internal INTERFACE src)
target_link_libraries(tilewave_internal INTERFACE hwy::hwy Threads::Threads ${CMAKE_DL_LIBS})
# Multiply-adds are fused only where the source says so, which keeps results the same from build to build.
target_compile_options(tilewave_internal INTERFACE -Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off)
# Every instruction set is one more compilation of each CPU kernel. The bit after NEON's is NEON without AES.
set(TILEWAVE_SIMD_TARGETS "HWY_SSE4|HWY_AVX2|HWY_AVX3|HWY_NEON|HWY_NEON*2" CACHE STRING
    "Highway's instruction sets to compile, beside its portable fall-back")
target_compile_definitions(tilewave_internal INTERFACE
                           "HWY_DISABLED_TARGETS=(~(${TILEWAVE_SIMD_TARGETS}|HWY_EMU128|HWY_SCALAR))")

# Kernels are compiled at run time, from a copy of these headers inside the library.
file(GLOB_RECURSE device_headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     src/math/*.hpp src/cuda/device/*.hpp include/tilewave/tile/*.hpp)
list(APPEND device_headers include/tilewave/dtype.hpp include/tilewave/padding.hpp)
set(embedded_headers ${PROJECT_BINARY_DIR}/embedded_headers.cpp)
add_custom_command(
  OUTPUT ${embedded_headers}
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DHEADERS=${device_headers}" -DOUTPUT=${embedded_headers}
          -P ${PROJECT_SOURCE_DIR}/cmake/embed_headers.cmake
  DEPENDS cmake/embed_headers.cmake ${device_headers}
  COMMENT "Embedding the device headers"
  VERBATIM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
# The sources are compiled once, into this archive. The tests and the Python extension link it, to reach its inside.
add_library(tilewave STATIC ${sources} ${embedded_headers})
target_compile_options(tilewave PRIVATE -fno-semantic-interposition)
target_include_directories(tilewave PUBLIC include)
target_link_libraries(tilewave PRIVATE tilewave_internal)
# GCC otherwise delays each sum of a butterfly until its store, and spills the terms that it keeps waiting.
file(GLOB fft_stages src/cpu/fft/kernels/*_stages.cpp)
set_source_files_properties(${fft_stages} PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-fno-tree-ter>)
set_source_files_properties(src/api/c/devices.cpp PROPERTIES COMPILE_DEFINITIONS TILEWAVE_VERSION="${PROJECT_VERSION}")
# A parent project that names no build type would otherwise get unoptimised kernels.
target_compile_options(tilewave PRIVATE $<$<CONFIG:>:-O3>)

# What other projects link: the same objects, showing only what is marked TILEWAVE_EXPORT.
add_library(tilewave_shared SHARED $<TARGET_OBJECTS:tilewave>)
add_library(tilewave::tilewave ALIAS tilewave_shared)
add_dependencies(tilewave_shared tilewave)
set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
set_target_properties(tilewave_shared PROPERTIES
  OUTPUT_NAME tilewave EXPORT_NAME tilewave LINKER_LANGUAGE CXX LINK_DEPENDS ${exports} INSTALL_RPATH_USE_LINK_PATH ON
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_include_directories(tilewave_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
# A project in C alone has no C++ compiler to ask this of.
target_compile_features(tilewave_shared INTERFACE $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_20>)
target_link_libraries(tilewave_shared PRIVATE tilewave_internal)
# The pool's threads outlive a dlclose, so the library must too.
target_link_options(tilewave_shared PRIVATE LINKER:--version-script=${exports} LINKER:-Bsymbolic-functions
                    LINKER:-z,nodelete)

if(TILEWAVE_INSTALL)
  include(cmake/install.cmake)
endif()
if(TILEWAVE_BUILD_PYTHON)
  add_subdirectory(python)
endif()
if(TILEWAVE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()
