add_library(isobin_test_snapshots STATIC snapshots.cpp)
isobin_configure(isobin_test_snapshots)
target_include_directories(isobin_test_snapshots PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(isobin_test_snapshots PUBLIC isobin::expression)

isobin_test(expression SOURCES parser_test.cpp translator_test.cpp LIBRARIES isobin_test_snapshots)
