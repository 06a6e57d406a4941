isobin_test(api
    SOURCES arrays_test.cpp files_test.cpp
    LIBRARIES isobin::arrays isobin::files isobin_test_hdf5)
target_compile_definitions(test-api PRIVATE EXAMPLES="${PROJECT_SOURCE_DIR}/data")
