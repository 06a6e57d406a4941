isobin_library(model
    SOURCES array.cpp axis.cpp block.cpp exact_sum.cpp histogram.cpp text.cpp
    PRIVATE fmt::fmt)
target_compile_definitions(isobin_model INTERFACE ISOBIN_VERSION="${PROJECT_VERSION}")
