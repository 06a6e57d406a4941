isobin_library(primitives
    SOURCES launcher.cpp operands.cpp primitives.cpp rows.cpp sort.cpp tuning.cpp
    PUBLIC OpenCL::OpenCL)
target_compile_definitions(isobin_primitives PRIVATE CL_TARGET_OPENCL_VERSION=120)
isobin_embed_kernels(isobin_primitives
    primitives/group.cl primitives/rows.cl primitives/reduce.cl primitives/scan.cl
    primitives/sort_digits.cl primitives/sort_serial.cl primitives/sort_tiled.cl)
