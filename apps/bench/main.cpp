#include "commands.hpp"

#include "isobin/model/error.hpp"

#include <fmt/core.h>

#include <cstdio>

namespace {

int report(const std::string& message, isobin::ExitCode code) {
    std::fprintf(stderr, "isobin-bench: %s\n", message.c_str());
    return static_cast<int>(code);
}

int run(int argc, char** argv) {
    using namespace isobin;
    CLI::App app("Times isobin's kernels and checks their results", "isobin-bench");
    app.require_subcommand(1)->fallthrough();
    std::string wanted = "auto";
    app.add_option("--device", wanted, "auto, gpu, cpu or an index from `isobin devices`");
    const bench::OpenDevice open_device = [&] {
        const DeviceChoice choice = choose_devices(wanted);
        const DeviceInfo& info = choice.devices.front().info();
        for (const std::string& notice : choice.notices) {
            fmt::print(stderr, "{}\n", notice);
        }
        fmt::print("{} ({}, driver {}, {} compute units)\n", info.name, info.platform, info.driver,
                   info.compute_units);
        return choice.devices.front();
    };

    bench::add_primitives(app, open_device);

    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : static_cast<int>(ExitCode::job);
    }
    return 0;
}

} // namespace

int main(int argc, char** argv) {
    try {
        return run(argc, argv);
    } catch (const isobin::Error& error) {
        return report(error.what(), error.code());
    } catch (const cl::Error& error) {
        return report(isobin::describe(error), isobin::ExitCode::device);
    } catch (const std::exception& error) {
        return report(error.what(), isobin::ExitCode::failed);
    }
}
