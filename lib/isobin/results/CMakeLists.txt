isobin_library(results
    SOURCES digest.cpp histogram_writer.cpp labelled_group.cpp output_file.cpp result_file.cpp result_writer.cpp
            rounding.cpp uhi.cpp views.cpp
    PUBLIC isobin_model
    PRIVATE isobin_hdf5 hdf5::hdf5_hl fmt::fmt PkgConfig::ISOBIN_XXHASH)
