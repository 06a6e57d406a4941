#include "commands.hpp"
#include "kernels.hpp"

#include "isobin/error.hpp"

#include <fmt/core.h>

#include <unistd.h>

#include <cstdio>

namespace {

int report(const std::string& message, isobin::ExitCode code) {
    std::fprintf(stderr, "isobin-bench: %s\n", message.c_str());
    return static_cast<int>(code);
}

/// Becomes the Python script that lies beside this program.
void run_script(const std::string& name, const std::string& device, const std::vector<std::string>& more) {
    const std::string script = std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
    std::vector<const char*> words{"python3", script.c_str(), "--device", device.c_str()};
    for (const std::string& word : more) {
        words.push_back(word.c_str());
    }
    words.push_back(nullptr);
    execvp(words[0], const_cast<char* const*>(words.data()));
    throw isobin::JobError("python3 could not be started; install it");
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

    bench::KernelOptions kernel_options;
    CLI::App* kernels =
        app.add_subcommand("kernels", "Time the binning kernels on data that lies on the device");
    kernels->add_option("--only", kernel_options.only, "The rows to time")->delimiter(',');
    kernels->add_option("--scratch", kernel_options.scratch, "A folder for the generated inputs");
    kernels->add_flag("--small", kernel_options.small, "Use tiny inputs, to try the benchmark itself");
    kernels->callback([&] { bench::time_kernels(open_device(), kernel_options); });

    app.add_subcommand("context", "Only open the device: the least that any job takes")->callback([&] {
        open_device();
    });

    const auto add_script = [&](const std::string& name, const std::string& summary) {
        CLI::App* command = app.add_subcommand(name, summary);
        command->fallthrough(false)->allow_extras()->set_help_flag();
        command->callback([&wanted, name, command] {
            run_script("isobin-bench-scripts/" + name + ".py", wanted, command->remaining());
        });
    };
    add_script("everyday",
               "Time everyday jobs, cold and warm; needs Python with h5py, and uses CuPy if found");
    add_script("runs", "Time whole runs on a GPU node; needs Python with h5py and CuPy");
    add_script(
        "rivals",
        "Compare on a CPU; needs Python with h5py, VTK, SciPy, yt, boost-histogram and fast-histogram");
    add_script("package", "Time the Python package; needs fast-histogram, boost-histogram and xhistogram, "
                          "or with --only cupy, CuPy");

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
