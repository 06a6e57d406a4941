// [output] and [run].
#include "isobin/job/keys.hpp"
#include "isobin/job/tables.hpp"
#include "isobin/model/text.hpp"

#include <charconv>
#include <cmath>

namespace isobin::job {
namespace {

/// Bytes in a unit, given in lower case; 0 if it is none. A bare letter is binary, as in Slurm.
double unit_bytes(const std::string& unit) {
    if (unit.empty() || unit == "b") {
        return 1;
    }
    const std::size_t prefix = std::string_view("kmgtp").find(unit[0]);
    const std::string suffix = unit.substr(1);
    if (prefix == std::string_view::npos ||
        !(suffix.empty() || suffix == "i" || suffix == "ib" || suffix == "b")) {
        return 0;
    }
    double bytes = 1;
    for (std::size_t power = 0; power <= prefix; ++power) {
        bytes *= suffix == "b" ? 1000 : 1024;
    }
    return bytes;
}

std::uint64_t read_memory(const Setting& setting) {
    const std::string text = setting.as_expression();
    double amount = 0;
    std::string unit = lower_case(std::from_chars(text.data(), text.data() + text.size(), amount).ptr);
    std::erase(unit, ' ');
    const double bytes = std::round(amount * unit_bytes(unit));
    if (!(bytes >= 1 && bytes < 0x1p63)) {
        setting.refuse_value("an amount such as \"256MiB\", \"2GB\" or \"1.5G\"");
    }
    return static_cast<std::uint64_t>(bytes);
}

std::string read_device(const Setting& setting) {
    std::string device = lower_case(setting.as_expression());
    const bool is_index = device.find_first_not_of("0123456789") == std::string::npos;
    if (!is_index && device != "auto" && device != "gpu" && device != "cpu" && device != "all") {
        setting.refuse_value("auto, gpu, cpu, all or an index from `isobin devices`");
    }
    return device;
}

} // namespace

OutputOptions read_output(const Setting& table, const std::shared_ptr<const Origin>& job) {
    check_keys(table, Table::output);
    const Setting* file = table.find("file");
    const Setting default_file{.type = Setting::Type::text, .text = "result.h5", .origin = job};
    OutputOptions output{.file = (file != nullptr ? *file : default_file).as_path()};
    if (const Setting* plot = table.find("plot")) {
        output.plot = plot->as_path();
        if (output.plot == output.file) {
            plot->refuse("the plot would replace the result; give it another name, such as \"figure.svg\"");
        }
    }
    return output;
}

RunOptions read_run(const Setting& table) {
    check_keys(table, Table::run);
    RunOptions run;
    if (const Setting* device = table.find("device")) {
        run.device = read_device(*device);
    }
    if (const Setting* memory = table.find("memory")) {
        run.memory_bytes = read_memory(*memory);
    }
    if (const Setting* precision = table.find("precision")) {
        run.precision = static_cast<Precision>(precision->as_choice(precision_words));
    }
    if (const Setting* seconds = table.find("checkpoint_seconds")) {
        run.checkpoint_seconds = seconds->as_number();
        if (run.checkpoint_seconds < 0) {
            seconds->refuse_value("a number of seconds, 0 or more");
        }
    }
    return run;
}

} // namespace isobin::job
