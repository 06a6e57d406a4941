#include "isobin/files.hpp"

#include "support/catch.hpp"
#include "support/device_key.hpp"
#include "support/files.hpp"

#include <hdf5.h>

using namespace isobin;

namespace {

const std::filesystem::path job = EXAMPLES "/gyroid.toml";

files::Options writing_to(const std::filesystem::path& output) {
    return {.settings = {"run.device=" + test::device_key(), "output.file=" + output.string()}};
}

} // namespace

TEST_CASE("a job runs with its settings, and replaces another file only by force", "[files]") {
    const test::ScratchDirectory folder;
    files::Options options = writing_to(folder / "notes.h5");
    options.settings.emplace_back("bins=7");
    test::write_text(folder / "notes.h5", "mine");
    CHECK_THROWS_AS(files::run_job(job, options), OutputError);
    CHECK_THROWS_AS(files::read_result(folder / "notes.h5"), InputError);
    CHECK(test::read_text(folder / "notes.h5") == "mine");

    options.force = true;
    REQUIRE(files::run_job(job, options) == folder / "notes.h5");
    const ResultHistogram histogram = files::read_result(folder / "notes.h5").histograms.at(0);
    CHECK(histogram.series.at(1).name == "kappa");
    CHECK(histogram.series.at(1).values.size() == 7);
    CHECK_THAT(histogram.series.at(0).cumulative.back(), WithinRel(1.0, 1e-5));
}

TEST_CASE("a job that is told to stop writes no result", "[files]") {
    const test::ScratchDirectory folder;
    files::Options options = writing_to(folder / "result.h5");
    options.should_stop = [] { return true; };
    ExitCode code = ExitCode::done;
    try {
        files::run_job(job, options);
    } catch (const Error& error) {
        code = error.code();
    }
    CHECK(code == ExitCode::stopped);
    CHECK_FALSE(exists(folder / "result.h5"));
}

TEST_CASE("the caller's handler of HDF5 errors is left in place, and hears none of ours", "[files]") {
    int calls = 0;
    const H5E_auto2_t count = [](hid_t, void* counter) { return ++*static_cast<int*>(counter); };
    H5Eset_auto2(H5E_DEFAULT, count, &calls);
    CHECK_THROWS_AS(files::read_result(EXAMPLES "/gyroid.h5"), InputError);
    CHECK(calls == 0);
    H5Fclose(H5I_INVALID_HID);
    CHECK(calls == 1);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}
