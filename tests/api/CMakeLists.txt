isobin_test(api
    SOURCES arrays_test.cpp files_test.cpp
    LIBRARIES isobin::arrays isobin::files isobin_test_hdf5)
# It must be the first to open a device in its process.
isobin_test(api-host SOURCES host_test.cpp LIBRARIES isobin::arrays Threads::Threads)
target_compile_definitions(test-api PRIVATE EXAMPLES="${PROJECT_SOURCE_DIR}/data")
