# Finds the libraries, and links them to libpic.
find_package(MPI REQUIRED COMPONENTS C)

set(HDF5_PREFER_PARALLEL ON)
set(HDF5_NO_FIND_PACKAGE_CONFIG_FILE ON) # or a serial conda HDF5 on PATH wins
find_package(HDF5 REQUIRED COMPONENTS C)
# HDF5_IS_PARALLEL comes from the wrapper's printout, which HDF5 2 words differently.
include(CheckSymbolExists)
unset(PIC_HDF5_IS_PARALLEL CACHE)
block()
  set(CMAKE_REQUIRED_INCLUDES ${HDF5_INCLUDE_DIRS})
  check_symbol_exists(H5_HAVE_PARALLEL H5pubconf.h PIC_HDF5_IS_PARALLEL)
endblock()
if(NOT PIC_HDF5_IS_PARALLEL)
  message(FATAL_ERROR "The HDF5 in ${HDF5_INCLUDE_DIRS} is serial; set HDF5_ROOT to a parallel one")
endif()
target_link_libraries(libpic PUBLIC HDF5::HDF5 MPI::MPI_C m ${CMAKE_DL_LIBS})

# For packages that ship no CMake file everywhere. CMAKE_PREFIX_PATH points to other installs.
function(pic_use name header library)
  find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES ${ARGN} REQUIRED)
  target_include_directories(libpic SYSTEM PUBLIC ${${name}_INCLUDE_DIR})
  find_library(${name}_LIBRARY ${library} REQUIRED)
  target_link_libraries(libpic PUBLIC ${${name}_LIBRARY})
endfunction()

pic_use(HYPRE HYPRE.h HYPRE hypre)
pic_use(JANSSON jansson.h jansson)
find_package(LAPACK REQUIRED) # BLA_VENDOR chooses among several
target_link_libraries(libpic PUBLIC LAPACK::LAPACK)
if(PIC_FFTW)
  pic_use(FFTW fftw3.h fftw3)
endif()
target_compile_definitions(libpic PUBLIC PIC_FFTW=$<BOOL:${PIC_FFTW}>)

# The C library has iconv, but a prefix such as conda's may hide its header with GNU libiconv's.
find_library(ICONV_LIBRARY iconv)
if(ICONV_LIBRARY)
  target_link_libraries(libpic PUBLIC ${ICONV_LIBRARY})
endif()
