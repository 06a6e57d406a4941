isobin_test(results
    SOURCES commands_test.cpp examples.cpp figure_test.cpp result_file_test.cpp
    LIBRARIES isobin_results isobin_hdf5 pugixml::pugixml)
add_dependencies(test-results isobin)
target_compile_definitions(test-results PRIVATE
    ISOBIN_PROGRAM="$<TARGET_FILE:isobin>" RELEASED_RESULTS="${CMAKE_CURRENT_SOURCE_DIR}/released")
