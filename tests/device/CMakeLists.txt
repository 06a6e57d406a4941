isobin_test(device
    SOURCES command_test.cpp device_test.cpp process_test.cpp
    LIBRARIES isobin_test_device isobin::commands)

add_executable(kernel-probe kernel_probe.cpp)
isobin_configure(kernel-probe)
target_link_libraries(kernel-probe PRIVATE isobin::device)

# An empty library under the name of NVIDIA's driver.
file(CONFIGURE OUTPUT empty.c CONTENT "int empty;\n")
add_library(empty-driver SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
set_target_properties(empty-driver PROPERTIES OUTPUT_NAME nvidia-opencl SOVERSION 1)

add_dependencies(test-device isobin kernel-probe empty-driver)
target_compile_definitions(test-device PRIVATE
    ISOBIN_PROGRAM="$<TARGET_FILE:isobin>"
    KERNEL_PROBE="$<TARGET_FILE:kernel-probe>"
    EMPTY_DRIVER_FOLDER="$<TARGET_FILE_DIR:empty-driver>")
