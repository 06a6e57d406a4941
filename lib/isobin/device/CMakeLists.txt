isobin_library(device
    SOURCES device.cpp device_list.cpp device_names.cpp discovery.cpp kernel_cache.cpp runtime_setup.cpp
    PUBLIC isobin::model isobin_opencl
    PRIVATE fmt::fmt PkgConfig::ISOBIN_XXHASH Threads::Threads ${CMAKE_DL_LIBS})
