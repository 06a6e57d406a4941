// Each subcommand lives in the file of its name: it parses, calls the library and reports.
#pragma once

namespace CLI {
class App;
}

namespace isobin::app {

void add_run(CLI::App& app);

void add_inspect(CLI::App& app);
void add_generate(CLI::App& app);

void add_devices(CLI::App& app);

void add_show(CLI::App& app);
void add_plot(CLI::App& app);
void add_export(CLI::App& app);
void add_diff(CLI::App& app);

} // namespace isobin::app
