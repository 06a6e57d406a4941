
isobin_test(simulation-formats
    SOURCES derived_array_test.cpp netcdf_test.cpp simulation_test.cpp simulation_fixtures.cpp
    LIBRARIES isobin_readers)
