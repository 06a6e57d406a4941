option(ISOBIN_BENCH_PEERS "Compare the primitives with Boost.Compute, ViennaCL and CUB, where found" OFF)

add_executable(isobin-bench main.cpp measure.cpp primitives.cpp)
isobin_configure(isobin-bench)
target_link_libraries(isobin-bench PRIVATE isobin::device isobin::primitives CLI11::CLI11 fmt::fmt)

if(ISOBIN_BENCH_PEERS)
    include(peers.cmake)
endif()
