add_executable(isobin-mpi main.cpp mpi_ranks.cpp)
isobin_configure(isobin-mpi)
target_compile_definitions(isobin-mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_libraries(isobin-mpi PRIVATE isobin::commands isobin::device MPI::MPI_C)
