# Sets llvm_lib, the folder of Clang's OpenMP libraries, and llvm_objcopy. The compiler is asked,
# because it may be a wrapper that lies elsewhere, as Spack's and Cray's do.
function(pic_ask_compiler variable option)
  execute_process(COMMAND ${CMAKE_C_COMPILER} ${option} OUTPUT_VARIABLE answer
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${variable} ${answer} PARENT_SCOPE)
endfunction()

pic_ask_compiler(llvm_objcopy -print-prog-name=llvm-objcopy)
pic_ask_compiler(llvm_resources -print-resource-dir) # lib/clang/VERSION
pic_ask_compiler(llvm_triple -print-target-triple)
cmake_path(GET llvm_resources PARENT_PATH llvm_lib)
cmake_path(GET llvm_lib PARENT_PATH llvm_lib)
if(EXISTS ${llvm_lib}/${llvm_triple}/libomp.so) # as in LLVM's own releases
  set(llvm_lib ${llvm_lib}/${llvm_triple})
endif()
