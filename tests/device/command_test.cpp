#include "command.hpp"
#include "support/catch.hpp"

using namespace isobin;
using namespace isobin::app;

namespace {

struct Options {
    std::vector<std::filesystem::path> files;
    std::optional<std::array<double, 2>> range;
    std::vector<std::string> weights;
    std::optional<std::int64_t> step;
    std::uint64_t bins = 110;
    std::string scale;
    bool force = false;
};

Options parsed(std::vector<const char*> words) {
    Command command("try", "", "");
    auto& options = command.make_options<Options>();
    command.positional("FILE", options.files, "").required();
    command.option("--range", "LO HI", options.range, "");
    command.option("-w,--weight", "NAME=W", options.weights, "");
    command.option("--step", "N", options.step, "");
    command.option("--bins", "N", options.bins, "");
    command.option("--scale", "SCALE", options.scale, "").one_of({"linear", "log"});
    command.flag("--force", options.force, "");
    command.on_run([] { return ExitCode::stopped; });
    words.insert(words.begin(), {"isobin", "try"});
    const ExitCode code = dispatch("isobin", {command}, static_cast<int>(words.size()), words.data());
    CHECK(code == ExitCode::stopped);
    return options;
}

} // namespace

TEST_CASE("options reach their targets, and file names may stand anywhere") {
    const Options options =
        parsed({"a.h5", "--range", "-1.5e3", "-.5", "b c.h5", "-w", "m=a,b", "--weight", "[n]", "[d,e]",
                "--step", "-1", "--bins=010", "--scale", "LOG", "--force"});
    CHECK(options.files == std::vector<std::filesystem::path>{"a.h5", "b c.h5", "[d,e]"});
    CHECK(options.range == std::array{-1500.0, -0.5});
    CHECK(options.weights == std::vector<std::string>{"m=a,b", "[n]"});
    CHECK(options.step == -1);
    CHECK(options.bins == 10);
    CHECK(options.scale == "log");
    CHECK(options.force);
}

TEST_CASE("options that are not given keep their defaults") {
    const Options options = parsed({"a.h5"});
    CHECK(!options.range);
    CHECK(options.bins == 110);
    CHECK(!options.force);
}

TEST_CASE("a wrong command line is a JobError that names the argument") {
    const auto refuses = [](const std::vector<const char*>& words, const std::string& text) {
        CHECK_THROWS_AS(parsed(words), JobError);
        CHECK_THROWS_WITH(parsed(words), has_text(text));
    };
    refuses({}, "FILE");
    refuses({"a", "--bins", "-3"}, "--bins: '-3' is not a whole number");
    refuses({"a", "--bins", "1.5"}, "--bins: '1.5'");
    refuses({"a", "--step", "99999999999999999999"}, "out of range");
    refuses({"a", "--range", "1"}, "--range");
    refuses({"a", "--range", "0", "1,5"}, "'1,5' is not a number");
    refuses({"a", "--range", "0", "1", "--range", "2", "3"}, "--range");
    refuses({"a", "--scale", "cubic"}, "linear, log");
    refuses({"a", "--colour"}, "--colour");
}
