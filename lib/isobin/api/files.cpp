#include "isobin/files.hpp"

#include "isobin/api/default_arithmetic.hpp"
#include "isobin/api/messages.hpp"
#include "isobin/binning/device_errors.hpp"
#include "isobin/job/job_file.hpp"
#include "isobin/pipeline/run.hpp"
#include "isobin/results/result_file.hpp"

#include <hdf5.h>

namespace isobin::files {
namespace {

/// isobin's programs turn off HDF5's printing of errors, and its closing of files at exit. A caller that
/// uses HDF5 itself keeps both: the library starts here in its usual way, and is silent only for a while.
class BorrowedHdf5 {
public:
    BorrowedHdf5() {
        H5Eget_auto2(H5E_DEFAULT, &print_, &stream_);
        H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    }
    BorrowedHdf5(const BorrowedHdf5&) = delete;
    BorrowedHdf5& operator=(const BorrowedHdf5&) = delete;
    ~BorrowedHdf5() { H5Eset_auto2(H5E_DEFAULT, print_, stream_); }

private:
    H5E_auto2_t print_ = nullptr;
    void* stream_ = nullptr;
};

} // namespace

std::filesystem::path run_job(const std::filesystem::path& job, const Options& options) {
    const api::DefaultArithmetic arithmetic;
    const BorrowedHdf5 hdf5;
    const Job loaded = load_job(job, {.settings = options.settings});
    pipeline::RunSettings settings{.force = options.force,
                                   .command = "isobin::files::run_job " + job.string()};
    if (options.should_stop) {
        settings.should_stop = options.should_stop;
    }
    pipeline::Communicator alone;
    api::Messages messages(options.on_message);
    binning::with_device_errors([&] { pipeline::run_job(loaded, settings, alone, messages); });
    return loaded.output.file;
}

Result read_result(const std::filesystem::path& path) {
    const api::DefaultArithmetic arithmetic;
    const BorrowedHdf5 hdf5;
    return results::read_result(path);
}

} // namespace isobin::files
