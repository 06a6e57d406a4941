add_subdirectory(isobin)
if(ISOBIN_BUILD_BENCH)
    add_subdirectory(bench)
endif()
