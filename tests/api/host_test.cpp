// The library as a guest in a process that has threads, signal handlers and arithmetic of its own.
#include "isobin/arrays.hpp"

#include "support/catch.hpp"
#include "support/device_key.hpp"

#include <cfenv>
#include <cmath>
#include <csignal>
#include <future>

using namespace isobin::arrays;

namespace {

void handle(int) {}

/// The edges and the first mean are rounded, and the other bins' means are 0 / 0.
isobin::Result bin_thirds() {
    const std::vector<double> values{0.1, 0.1, 0.05};
    Binner binner("[run]\ndevice = '" + isobin::test::device_key() +
                  "'\n[histogram]\nfield = 'h'\nrange = [0, 1]\nbins = 7\nmeans.h = 'h'\n");
    return binner.bin({Particles{.fields = {{"h", {values}}}}});
}

} // namespace

TEST_CASE("the host's threads, signal handlers and arithmetic are respected") {
    const std::array signals{SIGUSR1, SIGXCPU, SIGFPE};
    for (const int signal : signals) {
        std::signal(signal, handle);
    }
    std::vector<std::future<isobin::Result>> threads;
    while (threads.size() < 4) {
        threads.push_back(std::async(std::launch::async, bin_thirds));
    }
    std::vector<std::string> digests;
    for (auto& thread : threads) {
        digests.push_back(thread.get().digest);
    }
    for (const int signal : signals) {
        CHECK(std::signal(signal, SIG_DFL) == handle);
    }

    std::fesetround(FE_UPWARD);
    feenableexcept(FE_INVALID | FE_DIVBYZERO);
    const isobin::Result result = bin_thirds();
    const int rounding = std::fegetround();
    std::fesetenv(FE_DFL_ENV);

    CHECK(rounding == FE_UPWARD);
    CHECK(digests == std::vector(4, result.digest));
    CHECK(std::isnan(result.at("histogram").mean("h").values.back()));
}
