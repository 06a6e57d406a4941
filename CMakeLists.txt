cmake_minimum_required(VERSION 3.22)
project(isobin VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Exact histograms of simulation data on OpenCL devices")

option(ISOBIN_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(ISOBIN_BUILD_BENCH "Build isobin-bench" ${PROJECT_IS_TOP_LEVEL})
option(ISOBIN_WERROR "Treat compiler warnings as errors" OFF)
option(ISOBIN_SANITIZE_READERS "Build the test of damaged files with address and undefined-behaviour sanitizers" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(lib/cmake/dependencies.cmake)
include(lib/cmake/targets.cmake)

add_subdirectory(lib)
add_subdirectory(apps)
if(ISOBIN_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
