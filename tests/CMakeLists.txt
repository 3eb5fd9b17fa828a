find_package(GTest REQUIRED)

set(emulator_directory ${PROJECT_BINARY_DIR}/emulator)
add_subdirectory(emulator)

add_library(test_main OBJECT support/main.cpp)
target_link_libraries(test_main PUBLIC GTest::gtest PRIVATE tilewave tilewave_internal)

# Registers a program as several tests that share its cases out, so that one long suite can use every core.
function(add_sharded_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "COMMAND;PROPERTIES")
  set(shards 2)
  foreach(number RANGE 1 ${shards})
    math(EXPR index "${number} - 1")
    add_test(NAME ${name}.${number} COMMAND ${test_COMMAND} --gtest_brief=1)
    set_tests_properties(${name}.${number} PROPERTIES ${test_PROPERTIES} SKIP_RETURN_CODE 77 ENVIRONMENT
      "GTEST_TOTAL_SHARDS=${shards};GTEST_SHARD_INDEX=${index};TILEWAVE_CACHE_DIR=${PROJECT_BINARY_DIR}/kernels")
  endforeach()
endfunction()

# One program per folder, so that work on one part links only that part's tests.
foreach(suite core math plan cpu cuda fft elementwise tile matmul attention fusion faults c)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${suite}/*.cpp)
  if(sources)
    add_executable(${suite}_tests ${sources})
    target_include_directories(${suite}_tests PRIVATE .)
    target_compile_options(${suite}_tests PRIVATE -O1)
    target_link_libraries(${suite}_tests PRIVATE tilewave tilewave_internal test_main)
    add_sharded_test(${suite} COMMAND ${suite}_tests)
  endif()
  # Tests with "Gpu" in their name run above on a real GPU if there is one, and here on the emulator.
  if(sources AND NOT suite MATCHES "^(core|plan|cpu)$" AND NOT CMAKE_CROSSCOMPILING)
    add_dependencies(${suite}_tests emulator)
    add_sharded_test(${suite}.emulated COMMAND ${suite}_tests --gtest_filter=*Gpu* PROPERTIES
      ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:${emulator_directory}
      FAIL_REGULAR_EXPRESSION "there is no GPU to test")
  endif()
endforeach()
target_sources(fusion_tests PRIVATE fft/expected.cpp fft/test_array.cpp)
