add_library(isobin_test_support STATIC main.cpp files.cpp)
isobin_configure(isobin_test_support)
target_include_directories(isobin_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(isobin_test_support PUBLIC Catch2::Catch2 fmt::fmt)
