isobin_test(results SOURCES examples.cpp result_file_test.cpp LIBRARIES isobin_results isobin_hdf5)
