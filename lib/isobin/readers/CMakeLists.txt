isobin_library(readers
    SOURCES
        format.cpp

        cell_kind.cpp connectivity.cpp index_stream.cpp xdmf/document.cpp
    PUBLIC isobin_model isobin_hdf5
    PRIVATE fmt::fmt pugixml::pugixml)
