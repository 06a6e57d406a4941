isobin_library(readers
    SOURCES cell_kind.cpp connectivity.cpp index_stream.cpp xdmf/document.cpp
    PUBLIC isobin_model
    PRIVATE fmt::fmt pugixml::pugixml)
