add_library(isobin_test_support STATIC main.cpp files.cpp process.cpp)
isobin_configure(isobin_test_support)
target_include_directories(isobin_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(isobin_test_support PUBLIC Catch2::Catch2 fmt::fmt)

add_library(isobin_test_device STATIC device.cpp)
isobin_configure(isobin_test_device)
target_link_libraries(isobin_test_device PUBLIC isobin::device isobin_test_support)

add_library(isobin_test_hdf5 STATIC hdf5.cpp)
isobin_configure(isobin_test_hdf5)
target_link_libraries(isobin_test_hdf5 PUBLIC isobin::hdf5 isobin_test_support)
