# The subcommands are a library, because isobin-mpi offers some of them too.
isobin_library(commands
    SOURCES
        command.cpp
        devices.cpp
        diff.cpp
        dispatch.cpp
        exit_status.cpp
        export.cpp
        generate.cpp
        inspect.cpp
        merge.cpp
        plot.cpp
        progress.cpp
        run.cpp
        run_summary.cpp
        show.cpp
        signals.cpp
        verify.cpp
    PUBLIC
        isobin::model
    PRIVATE
        CLI11::CLI11
        fmt::fmt
        isobin::device
        isobin::generate
        isobin::pipeline
        isobin::readers
        isobin::results
        nlohmann_json::nlohmann_json
        Threads::Threads
)
target_include_directories(isobin_commands PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
set_source_files_properties(dispatch.cpp PROPERTIES COMPILE_DEFINITIONS
    "ISOBIN_HDF5_VERSION=\"${HDF5_VERSION}\";ISOBIN_HAS_MPI=$<TARGET_EXISTS:isobin-mpi>")

add_executable(isobin main.cpp)
isobin_configure(isobin)
target_link_libraries(isobin PRIVATE isobin::commands)
