isobin_test(generate
    SOURCES commands_test.cpp generate_test.cpp
    LIBRARIES isobin_generate isobin_job isobin_readers isobin_test_hdf5)
target_compile_definitions(test-generate PRIVATE ISOBIN_PROGRAM="$<TARGET_FILE:isobin>")
add_dependencies(test-generate isobin)
