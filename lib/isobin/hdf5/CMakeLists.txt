isobin_library(hdf5
    SOURCES array.cpp file.cpp handle.cpp library_storage.cpp output.cpp selection.cpp values.cpp
    PUBLIC isobin_model HDF5::HDF5
    PRIVATE fmt::fmt PkgConfig::ISOBIN_DEFLATE Threads::Threads)
