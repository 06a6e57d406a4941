isobin_library(expression SOURCES graph.cpp)
