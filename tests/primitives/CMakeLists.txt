isobin_test(primitives
    SOURCES rig.cpp engine_test.cpp rows_test.cpp sort_test.cpp
    LIBRARIES isobin::primitives isobin_test_device)

# Oclgrind's exit status ignores what it finds, so its reports are recognised by their text.
find_program(ISOBIN_OCLGRIND oclgrind)
if(ISOBIN_OCLGRIND)
    add_test(NAME primitives-oclgrind
        COMMAND ${ISOBIN_OCLGRIND} --check-api --data-races --uniform-writes
                $<TARGET_FILE:test-primitives> "~[large]~[huge],[simulated]")
    set_tests_properties(primitives-oclgrind PROPERTIES TIMEOUT 1800
        ENVIRONMENT "XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache;ISOBIN_TEST_DEVICE=0"
        FAIL_REGULAR_EXPRESSION "Kernel: ;Oclgrind;OCLGRIND")
endif()

# The program on the docs page must print what the page says.
set(page ${PROJECT_SOURCE_DIR}/docs/primitives.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
file(READ ${page} text)
string(REGEX MATCH "```cpp\n([^`]*)```[^`]*```text\n([^`]*)```" example "${text}")
set(example_source "${CMAKE_MATCH_1}")
set(example_output "${CMAKE_MATCH_2}")
file(CONFIGURE OUTPUT example.cpp CONTENT "@example_source@" @ONLY)
add_executable(primitives-example ${CMAKE_CURRENT_BINARY_DIR}/example.cpp)
isobin_configure(primitives-example)
target_link_libraries(primitives-example PRIVATE isobin::primitives)
target_include_directories(primitives-example SYSTEM PRIVATE ${ISOBIN_CLHPP_INCLUDE_DIR})
add_test(NAME primitives-example COMMAND primitives-example)
set_tests_properties(primitives-example PROPERTIES
    ENVIRONMENT XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache PASS_REGULAR_EXPRESSION "${example_output}")
