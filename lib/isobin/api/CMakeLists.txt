isobin_public_library(arrays
    SOURCES arrays.cpp blocks.cpp result_of_sums.cpp values.cpp
    PRIVATE isobin::rounding isobin::streaming fmt::fmt)

if(ISOBIN_WITH_HDF5)
    isobin_public_library(files
        SOURCES files.cpp
        PRIVATE isobin::pipeline)
endif()
