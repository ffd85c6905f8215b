# Builds the example programs against a libpic that is installed under PREFIX:
#   cmake -S examples -B build/examples -DCMAKE_C_COMPILER=clang-19 -DCMAKE_PREFIX_PATH=PREFIX
#   cmake --build build/examples
cmake_minimum_required(VERSION 3.25)
project(pic_examples LANGUAGES C)
find_package(pic REQUIRED)

foreach(name electrons tracer drag)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE pic::kernels m)
endforeach()
