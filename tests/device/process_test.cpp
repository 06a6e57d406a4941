// What only a fresh process shows: the runtime's start-up, the cache on disk and exit codes.
#include "support/catch.hpp"
#include "support/device.hpp"
#include "support/process.hpp"

#include <dlfcn.h>
#include <sched.h>

#include <algorithm>
#include <list>

using namespace isobin::test;
namespace fs = std::filesystem;

namespace {

/// A user who has set nothing but a home.
ProcessOptions at_home(const std::optional<std::string>& home) {
    return {.environment = {{"HOME", home},
                            {"XDG_CACHE_HOME", std::nullopt},
                            {"ISOBIN_CACHE_DIR", std::nullopt},
                            {"POCL_CACHE_DIR", std::nullopt},
                            {"POCL_DEVICES", "pthread"}}};
}

void check_ran(const ProcessResult& result) {
    INFO(result.out << result.err);
    CHECK(result.status == 0);
    CHECK(result.out.starts_with("42\n"));
    CHECK(result.err.empty());
}

std::vector<fs::path> files_under(const fs::path& folder) {
    std::vector<fs::path> files;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
        if (entry.is_regular_file()) {
            files.push_back(entry.path());
        }
    }
    return files;
}

/// An OpenCL object starts with a pointer to its driver's table of functions.
std::string driver_library() {
    Dl_info driver{};
    REQUIRE(dladdr(*reinterpret_cast<void**>(test_device().handle().get()), &driver) != 0);
    return driver.dli_fname;
}

} // namespace

TEST_CASE("eight runs start at once on a cold cache, and a later one mends a truncated entry") {
    const ScratchDirectory home, temporary;
    ProcessOptions options = at_home(home.path());
    options.environment["TMPDIR"] = temporary.path();
    std::list<Process> runs;
    for (int i = 0; i < 8; ++i) {
        runs.emplace_back(std::vector<std::string>{KERNEL_PROBE}, options);
    }
    for (Process& run : runs) {
        check_ran(run.wait());
    }
    CHECK(fs::is_empty(temporary.path()));
    const std::vector<fs::path> entries = files_under(home / ".cache/isobin");
    REQUIRE(entries.size() == 1);

    const fs::file_time_type written = fs::last_write_time(entries[0]);
    check_ran(run_process({KERNEL_PROBE}, options));
    CHECK(fs::last_write_time(entries[0]) == written);

    const std::uintmax_t half = fs::file_size(entries[0]) / 2;
    for (const fs::path& file : files_under(home.path())) {
        fs::resize_file(file, fs::file_size(file) / 2);
    }
    check_ran(run_process({KERNEL_PROBE}, options));
    CHECK(fs::file_size(entries[0]) > half);
}

TEST_CASE("kernels run without a home, or with one that cannot be written") {
    const ScratchDirectory folder;
    write_text(folder / "file", ""); // Not even root can write below a file.
    check_ran(run_process({KERNEL_PROBE}, at_home(folder / "file")));

    ProcessOptions homeless = at_home(std::nullopt);
    homeless.environment["TMPDIR"] = folder / "missing";
    homeless.directory = folder.path();
    check_ran(run_process({KERNEL_PROBE}, homeless));
    CHECK(files_under(folder.path()).size() == 1);
}

TEST_CASE("ISOBIN_CACHE_DIR moves the cache, and two like devices share an entry") {
    const ScratchDirectory home, cache;
    ProcessOptions options = at_home(home.path());
    options.environment["ISOBIN_CACHE_DIR"] = cache.path();
    options.environment["POCL_DEVICES"] = "pthread pthread";
    CHECK(run_process({KERNEL_PROBE}, options).out == "42\n42\n");
    CHECK(files_under(cache.path()).size() == 1);
    CHECK(!fs::exists(home / ".cache/isobin"));
}

TEST_CASE("PoCL's threads follow the affinity mask unless the user has chosen") {
    const std::vector<std::string> on_one_cpu{"taskset", "-c", std::to_string(sched_getcpu()), ISOBIN_PROGRAM,
                                              "devices"};
    ProcessOptions options{.environment = {{"POCL_MAX_PTHREAD_COUNT", {}}, {"POCL_CPU_MAX_CU_COUNT", {}}}};
    CHECK_THAT(run_process(on_one_cpu, options).out, has_text(" 1 compute unit"));
    options.environment[GENERATE("POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT")] = "3";
    CHECK_THAT(run_process(on_one_cpu, options).out, has_text(" 3 compute units"));
}

TEST_CASE("an NVIDIA driver that shows no GPU is explained") {
    const ScratchDirectory vendors;
    const ProcessOptions options{
        .environment = {{"OCL_ICD_VENDORS", vendors.path()}, {"LD_LIBRARY_PATH", EMPTY_DRIVER_FOLDER}}};
    const ProcessResult unregistered = run_process({ISOBIN_PROGRAM, "devices"}, options);
    CHECK(unregistered.status == 4);
    CHECK_THAT(unregistered.err, has_text("no ICD file") && has_text("unset OCL_ICD_VENDORS"));

    write_text(vendors / "nvidia.icd", "libnvidia-opencl.so.1\n");
    CHECK_THAT(run_process({ISOBIN_PROGRAM, "devices"}, options).err,
               has_text("nvidia-smi") && !has_text("no ICD file"));
}

TEST_CASE("a driver that is registered twice shows its devices once") {
    const ScratchDirectory vendors;
    const ProcessOptions options{.environment = {{"OCL_ICD_VENDORS", vendors.path()}}};
    write_text(vendors / "first.icd", driver_library());
    const std::string once = run_process({ISOBIN_PROGRAM, "devices"}, options).out;
    CHECK_THAT(once, has_text(test_device().info().name));
    write_text(vendors / "second.icd", driver_library());
    const std::string twice = run_process({ISOBIN_PROGRAM, "devices"}, options).out;
    CHECK(std::ranges::count(twice, '\n') == std::ranges::count(once, '\n'));
}

TEST_CASE("an NVIDIA driver that is not registered is used, beside those that are") {
    const fs::path driver = driver_library();
    const char* const named = GENERATE("", "libpocl.so.2:libnvidia-opencl.so.1");
    const ScratchDirectory folder;
    ProcessOptions options{.environment = {{"OCL_ICD_VENDORS", {}},
                                           {"OCL_ICD_FILENAMES", named},
                                           {"OPENCL_VENDOR_PATH", folder.path()},
                                           {"LD_LIBRARY_PATH", folder.path()}}};
    SECTION("a working driver under NVIDIA's name") {
        fs::create_symlink(driver, folder / "libnvidia-opencl.so.1");
        // PoCL looks for its devices beside the name under which it was loaded.
        fs::create_directory_symlink(driver.parent_path() / "pocl", folder / "pocl");
    }
    SECTION("one that offers nothing") {
        options.environment["LD_LIBRARY_PATH"] = EMPTY_DRIVER_FOLDER;
        write_text(folder / "other.icd", driver.string());
    }
    const ProcessResult listed = run_process({ISOBIN_PROGRAM, "devices"}, options);
    CHECK(listed.status == 0);
    CHECK_THAT(listed.out, has_text(test_device().info().name));
    CHECK_THAT(listed.err, has_text("registered it for this process"));
}

TEST_CASE("the program's exit codes tell a wrong command from lost output") {
    CHECK_THAT(run_process({ISOBIN_PROGRAM, "--version"}).out, has_text("isobin " ISOBIN_VERSION));
    CHECK_THAT(run_process({ISOBIN_PROGRAM, "devices", "--help"}).out, has_text("Example:"));
    CHECK(run_process({ISOBIN_PROGRAM}).status == 2);
    CHECK(run_process({ISOBIN_PROGRAM, "devices", "extra"}).status == 2);
    const ProcessResult slip = run_process({ISOBIN_PROGRAM, "devics"});
    CHECK(slip.status == 2);
    CHECK(slip.err == "isobin: error: unknown subcommand 'devics'; did you mean 'devices'?\n");
    CHECK(run_process({ISOBIN_PROGRAM, GENERATE("devices", "--help")}, {.output = "/dev/full"}).status == 5);
}
