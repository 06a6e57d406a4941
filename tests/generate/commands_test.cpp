// isobin generate and isobin inspect, as a user runs them.
#include "support/catch.hpp"
#include "support/process.hpp"

using namespace isobin::test;

namespace {

ProcessResult isobin_in(const ScratchDirectory& folder, std::vector<std::string> words) {
    words.insert(words.begin(), ISOBIN_PROGRAM);
    return run_process(words, {.directory = folder.path()});
}

} // namespace

TEST_CASE("generate prints a command that a shell reads back", "[commands]") {
    const ScratchDirectory folder;
    const ProcessResult made = isobin_in(folder, {"generate", "it's.h5", "--size", "3x5", "--fields", "h,w"});
    CHECK(made.status == 0);
    CHECK(run_process({"sh", "-c", "printf '%s|' " + made.out}).out ==
          "isobin|run|it's.h5|--field|h|--weight|mass=w|--set|input.spacing=[0.5,0.25]|");

    const ProcessResult again = isobin_in(folder, {"generate", "it's.h5"});
    CHECK(again.status == 5);
    CHECK_THAT(again.err, has_text("--force"));
    for (const char* size : {"0", "3x", "2.5", "3x3x3x3", "1e30", "many"}) {
        CAPTURE(size);
        CHECK(isobin_in(folder, {"generate", "b.h5", "--size", size}).status == 2);
    }
}

TEST_CASE("a file that does not fit leaves nothing behind", "[commands]") {
    const ScratchDirectory folder;
    const char* level = GENERATE("0", "1");
    const ProcessResult result =
        run_process({"sh", "-c", R"(ulimit -f 100; exec "$0" generate a.h5 --data noise --gzip "$1")",
                     ISOBIN_PROGRAM, level},
                    {.directory = folder.path()});
    CHECK(result.status == 5);
    CHECK_THAT(result.err, has_text("a.h5") && has_text("File too large"));
    CHECK(std::filesystem::is_empty(folder.path()));
}

TEST_CASE("inspect shows a file as text, as JSON and as a job", "[commands]") {
    const ScratchDirectory folder;
    REQUIRE(isobin_in(folder, {"generate", "a.h5", "--layout", "tetrahedra", "--size", "3", "--fields", "h"})
                .status == 0);
    CHECK_THAT(isobin_in(folder, {"inspect", "a.h5"}).out, has_text("format: plain HDF5") &&
                                                               has_text("48 tetrahedra") &&
                                                               has_text("h      float32  (27)   point"));
    CHECK_THAT(isobin_in(folder, {"inspect", "a.h5", "--json"}).out,
               has_text(R"("elements": 48)") && has_text(R"("centering": "point")"));
    CHECK_THAT(isobin_in(folder, {"inspect", "a.h5", "--job"}).out,
               has_text(R"(connectivity = "/connectivity")") && has_text(R"(field = "h")"));
    CHECK(isobin_in(folder, {"inspect", "a.h5", "--job", "--json"}).status == 2);
    CHECK(isobin_in(folder, {"inspect", "none.h5"}).status == 3);
}
