#include "isobin/error.hpp"
#include "isobin/hdf5/file.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/hdf5.hpp"
#include "support/process.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

using namespace isobin;
using namespace isobin::hdf5;
using namespace isobin::test;
using Names = std::vector<std::string>;

TEST_CASE("a file that cannot be opened is named with the cause", "[file]") {
    const ScratchDirectory folder;
    write_text(folder / "empty.h5", "");
    write_text(folder / "text.h5", "x,y\n1,2\n");
    write_text(folder / "old.nc", std::string("CDF\2\0\0\0\0", 8));
    write_file(folder / "cut.h5", [](const OutputGroup& root) { write_ramp(root, "a", {1000}); });
    std::filesystem::resize_file(folder / "cut.h5", 5000);

    CHECK_THROWS_AS(open_file(folder / "none.h5"), InputError);
    CHECK_THROWS_WITH(open_file(folder / "none.h5"), has_text("none.h5") && has_text("No such file"));
    CHECK_THROWS_WITH(open_file(folder.path()), has_text("is a folder"));
    CHECK_THROWS_WITH(open_file(folder / "empty.h5"), has_text("is empty"));
    CHECK_THROWS_WITH(open_file(folder / "text.h5"), has_text("not an HDF5 file"));
    CHECK_THROWS_WITH(open_file(folder / "old.nc"), has_text("nccopy -k nc4"));
    CHECK_THROWS_WITH(open_file(folder / "cut.h5"), has_text("truncated at 5000 bytes"));
}

TEST_CASE("a locked file is read", "[file]") {
    const ScratchDirectory folder;
    const auto file =
        write_file(folder / "a.h5", [](const OutputGroup& root) { write_ramp(root, "a", {3}); });
    const int holder = open(file.c_str(), O_RDWR);
    REQUIRE(flock(holder, LOCK_EX) == 0);
    CHECK(open_file(file).dataset("a").numbers() == ramp({3}));
    close(holder);
}

TEST_CASE("the environment cannot turn locking back on", "[file]") {
    const ProcessResult result =
        run_process({std::filesystem::read_symlink("/proc/self/exe").string(), "a locked file is read"},
                    {.environment = {{"HDF5_USE_FILE_LOCKING", "TRUE"}}});
    CHECK(result.status == 0);
    CHECK_THAT(result.out, has_text("All tests passed"));
}

TEST_CASE("a walk meets each group once, whatever the links", "[file]") {
    const ScratchDirectory folder;
    const Group root = open_file(write_file(folder / "a.h5", [](const OutputGroup& out) {
        write_ramp(out, "gas/rho", {2});
        write_ramp(out, "gas/deep/T é", {2});
        out.add_soft_link("alias", "/gas");
        out.add_soft_link("dangling", "/nowhere");
        out.add_hard_link("gas/deep/cycle", out.group("gas"));
    }));
    CHECK(root.dataset_paths() == Names{"gas/deep/T é", "gas/rho"});
    CHECK(root.names(ObjectKind::group) == Names{"alias", "gas"});
    CHECK(root.names(ObjectKind::broken) == Names{"dangling"});
    CHECK(root.group("gas/deep").dataset("/alias//rho").path() == "/alias/rho");
    for (const char* text : {"", "gas", "gas/rho/2", "a/b/c", "log(gas/rho)", ".."}) {
        CHECK_FALSE(root.has_dataset(text));
    }
    CHECK_THROWS_WITH(root.dataset("dangling"), has_text("a.h5: /dangling"));
    CHECK_THROWS_WITH(root.group("gas").dataset("Rho"), has_text("no dataset 'Rho'") && has_text("rho"));
}

TEST_CASE("attributes read the same however they were stored", "[file]") {
    const ScratchDirectory folder;
    const Group root = open_file(write_file(folder / "a.h5", [](const OutputGroup& out) {
        out.set_attribute("scalar", 2.5F);
        out.set_attribute("single", std::vector{2.5});
        out.set_attribute("large", (std::int64_t{1} << 60) + 1);
        out.set_attribute("variable", "g/cm³");
        out.set_attribute("list", Names{"a", ""});
        const Handle fixed(H5Tcopy(H5T_C_S1));
        H5Tset_size(fixed.get(), 4);
        H5Tset_strpad(fixed.get(), H5T_STR_SPACEPAD);
        out.set_attribute("fixed", fixed.get(), {3}, "fullab  c\0\0");

        write_ramp(out, "axes/x", {2});
        hobj_ref_t reference = 0;
        H5Rcreate(&reference, out.id(), "axes/x", H5R_OBJECT, -1);
        const std::array<hvl_t, 2> lists{{{1, &reference}, {0, nullptr}}};
        out.set_attribute("axes", Handle(H5Tvlen_create(H5T_STD_REF_OBJ)).get(), {2}, lists.data());
    }));
    CHECK(root.find_number("scalar") == 2.5);
    CHECK(root.find_number("single") == 2.5);
    CHECK(root.attribute("large").integer() == (std::int64_t{1} << 60) + 1);
    CHECK(root.find_text("variable") == "g/cm³");
    CHECK(root.attribute("list").strings() == Names{"a", ""});
    CHECK(root.attribute("fixed").strings() == Names{"full", "ab", "c"});
    CHECK(root.attribute("axes").references() == Names{"/axes/x", ""});
    CHECK_FALSE(root.find_number("variable"));
    CHECK_THROWS_WITH(root.attribute("variable").number(),
                      has_text("attribute 'variable'") && has_text("string"));
    CHECK_THROWS_WITH(root.attribute("list").text(), has_text("a single value"));
    CHECK_THROWS_WITH(root.attribute("Scalar"), has_text("no attribute 'Scalar'") && has_text("scalar"));
}

TEST_CASE("a whole read is refused beyond its limit", "[file]") {
    const ScratchDirectory folder;
    const Group root = open_file(write_file(folder / "a.h5", [](const OutputGroup& out) {
        out.create_dataset("a", ScalarType::uint8, {1 << 20, 1 << 20});
    }));
    CHECK_THROWS_WITH(root.dataset("a").numbers(), has_text("(1048576, 1048576)") && has_text("256 MiB"));
}

TEST_CASE("a write that does not fit is reported, and the library goes on", "[file]") {
    const ScratchDirectory folder;
    const std::uint64_t count = GENERATE(0, 100000);
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit low{600, usual.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &low);
    std::string message;
    try {
        write_file(folder / "full.h5", [&](const OutputGroup& root) {
            write_ramp(root, "a", {count});
            root.group("b/c/d/e/f/g/h");
        });
    } catch (const OutputError& error) {
        message = error.what();
    }
    setrlimit(RLIMIT_FSIZE, &usual);
    std::signal(SIGXFSZ, handler);

    CHECK_THAT(message, has_text("full.h5") && has_text("File too large"));
    const auto file =
        write_file(folder / "next.h5", [](const OutputGroup& root) { write_ramp(root, "a", {3}); });
    CHECK(open_file(file).dataset("a").numbers() == ramp({3}));
}
