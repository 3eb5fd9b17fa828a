# A project in C alone.
cmake_minimum_required(VERSION 3.22)
project(in_c LANGUAGES C)

find_package(tilewave 0.1 REQUIRED)
add_executable(program ../../../examples/find_pitch.c)
target_link_libraries(program PRIVATE tilewave::tilewave m)
