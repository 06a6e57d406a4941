add_subdirectory(isobin)
# -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON leaves it out.
find_package(MPI COMPONENTS C)
if(MPI_C_FOUND)
    add_subdirectory(isobin-mpi)
endif()
if(ISOBIN_BUILD_BENCH)
    add_subdirectory(bench)
endif()
