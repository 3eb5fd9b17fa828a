# A project in C++ that names no standard, and takes tilewave installed or, if TILEWAVE_SOURCE is set, as source.
cmake_minimum_required(VERSION 3.22)
project(in_cpp LANGUAGES CXX)

if(TILEWAVE_SOURCE)
  add_subdirectory(${TILEWAVE_SOURCE} tilewave)
else()
  find_package(tilewave 0.1 REQUIRED)
endif()
add_executable(program ../../../examples/find_pitch.cpp)
target_link_libraries(program PRIVATE tilewave::tilewave)
