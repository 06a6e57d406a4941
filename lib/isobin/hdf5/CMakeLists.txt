isobin_library(hdf5
    SOURCES array.cpp file.cpp file_log.cpp filters.cpp handle.cpp layout.cpp library_storage.cpp output.cpp raw_file.cpp
        reopened.cpp selection.cpp storage.cpp values.cpp
    PUBLIC isobin_model HDF5::HDF5
    PRIVATE fmt::fmt PkgConfig::ISOBIN_DEFLATE Threads::Threads)
