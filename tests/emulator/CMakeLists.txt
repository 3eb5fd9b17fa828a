# Stand-ins for the CUDA driver and NVRTC. With their folder on LD_LIBRARY_PATH, any program that uses tilewave
# finds an H100 whose kernels run on the host. One that imports PyTorch also needs LD_PRELOAD=libnvrtc.so.13.
add_library(emulated_driver SHARED driver_devices.cpp driver_graphs.cpp driver_kernels.cpp driver_memory.cpp
            driver_tensor_maps.cpp faults.cpp grid.cpp)
set_target_properties(emulated_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1)

set(prelude ${CMAKE_CURRENT_SOURCE_DIR}/prelude.hpp)
file(GLOB instructions CONFIGURE_DEPENDS *_instructions.hpp)
add_library(emulated_nvrtc SHARED nvrtc.cpp)
# Kernel caches are keyed on this library's age, so it is linked again whenever the prelude changes.
set_target_properties(emulated_nvrtc PROPERTIES OUTPUT_NAME nvrtc SUFFIX .so.13
                      LINK_DEPENDS "${prelude};${instructions};${CMAKE_CURRENT_SOURCE_DIR}/interface.hpp")
target_compile_definitions(emulated_nvrtc PRIVATE EMULATOR_COMPILER="${CMAKE_CXX_COMPILER}"
                           EMULATOR_PRELUDE="${prelude}")

foreach(library emulated_driver emulated_nvrtc)
  set_target_properties(${library} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${emulator_directory})
  target_include_directories(${library} PRIVATE .. ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${library} PRIVATE tilewave_internal)
  # Sanitizers lose their way among the fibers' stacks.
  target_compile_options(${library} PRIVATE -fno-sanitize=all)
endforeach()
add_custom_target(emulator DEPENDS emulated_driver emulated_nvrtc)
