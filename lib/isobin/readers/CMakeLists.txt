isobin_library(readers
    SOURCES
        format.cpp input.cpp patterns.cpp pieces.cpp
        plain/catalogue.cpp plain/grid.cpp plain/mesh.cpp plain/reader.cpp plain/survey.cpp

        cell_kind.cpp connectivity.cpp index_stream.cpp xdmf/document.cpp
    PUBLIC isobin_model isobin_hdf5
    PRIVATE fmt::fmt pugixml::pugixml)
