# For a device build that is only linked and started. The link must not see this option, since LLVM
# would then leave the GPU's code unoptimised too.
add_compile_options("SHELL:-Xarch_host -O0")
