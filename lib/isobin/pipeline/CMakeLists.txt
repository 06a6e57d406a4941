# From blocks to sums.
isobin_library(streaming
    SOURCES automatic_axes.cpp chunk_fill.cpp crew.cpp cutter.cpp gather.cpp in_memory.cpp losses.cpp
        memory_plan.cpp plan.cpp quantiles.cpp session.cpp stream.cpp thread_pool.cpp
    PUBLIC isobin::binning isobin::job
    PRIVATE fmt::fmt Threads::Threads)

if(NOT ISOBIN_WITH_HDF5)
    return()
endif()

# From a job's files to its result.
isobin_library(pipeline
    SOURCES checkpoint.cpp file_plan.cpp identity.cpp merge.cpp meter.cpp packing.cpp report.cpp run.cpp
        standing.cpp step_journal.cpp verify.cpp work.cpp
    PUBLIC isobin::streaming isobin::readers isobin::results
    PRIVATE fmt::fmt nlohmann_json::nlohmann_json PkgConfig::ISOBIN_XXHASH)
