# From exact sums to numbers.
isobin_library(rounding
    SOURCES digest.cpp rounding.cpp
    PUBLIC isobin_model
    PRIVATE fmt::fmt PkgConfig::ISOBIN_XXHASH)

if(NOT ISOBIN_WITH_HDF5)
    return()
endif()

isobin_library(results
    SOURCES
        # Result files
        histogram_writer.cpp labelled_group.cpp output_file.cpp result_file.cpp result_writer.cpp
        shard.cpp uhi.cpp views.cpp
        # Summaries, tables and comparisons
        comparison.cpp quoting.cpp selection.cpp statistics.cpp summary.cpp table.cpp terminal.cpp
        # Figures
        make_panel.cpp panel.cpp plot.cpp raster.cpp ruler.cpp svg.cpp
    PUBLIC isobin_rounding
    PRIVATE isobin_hdf5 hdf5::hdf5_hl fmt::fmt nlohmann_json::nlohmann_json PkgConfig::ISOBIN_XXHASH PNG::PNG
            pugixml::pugixml)
