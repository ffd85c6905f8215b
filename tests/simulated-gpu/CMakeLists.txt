# The stand-in for the CUDA driver, and its self-test. Other builds only list them in the compile
# database, for clang-tidy.

# Translations are kept for each version of the translator.
file(GLOB translator CONFIGURE_DEPENDS translator/*.py translator/*.h driver/gpu.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${translator})
set(version "")
foreach(file IN LISTS translator)
  file(MD5 ${file} hash)
  string(MD5 version ${version}${hash})
endforeach()
string(SUBSTRING ${version} 0 8 version)

file(GLOB sources CONFIGURE_DEPENDS driver/*.c)
add_library(simulated-driver SHARED ${sources})
set_target_properties(simulated-driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/driver)
target_compile_definitions(simulated-driver PRIVATE _GNU_SOURCE PYTHON="${PIC_PYTHON}"
                           TRANSLATOR="${CMAKE_CURRENT_SOURCE_DIR}/translator/translate.py"
                           CACHE="${PROJECT_BINARY_DIR}/translated-${version}")
# The driver's calls have CUDA's parameters, of which many do not matter here.
target_compile_options(simulated-driver PRIVATE -g -Wall -Wextra -Wshadow -Wno-unused-parameter
                       $<$<BOOL:${PIC_WERROR}>:-Werror>)
# It stays loaded, so that it reports last.
target_link_options(simulated-driver PRIVATE LINKER:-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/driver/exports.map)

add_executable(simulated-gpu-kernels self-test/kernels.c)
target_compile_options(simulated-gpu-kernels PRIVATE ${compile_and_link} -Wall -Wextra)
target_link_options(simulated-gpu-kernels PRIVATE $<TARGET_PROPERTY:libpic,LINK_OPTIONS>)
target_link_libraries(simulated-gpu-kernels PRIVATE m)

if(PIC_SIMULATED_GPU)
  add_dependencies(pic simulated-driver)
  pic_test(simulated-gpu self_test env -u OMP_NUM_TEAMS
           KERNELS=$<TARGET_FILE:simulated-gpu-kernels> ${PIC_PYTHON} -m pytest -q --color=no
           -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/self-test)
else()
  set_target_properties(simulated-driver simulated-gpu-kernels PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
