isobin_library(generate
    SOURCES contents.cpp fields.cpp generate.cpp lattice.cpp writer.cpp
    PUBLIC isobin_model
    PRIVATE isobin_hdf5 isobin_results fmt::fmt Threads::Threads)
