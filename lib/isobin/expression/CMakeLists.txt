isobin_library(expression
    SOURCES functions.cpp graph.cpp names.cpp parser.cpp source.cpp translator.cpp
    PUBLIC isobin::model
    PRIVATE fmt::fmt)
