#include "commands.hpp"

int main(int argc, char** argv) {
    using namespace isobin::app;
    return exit_status_of("isobin", [&] {
        std::vector<Command> commands;
        commands.push_back(run_command(shell_command({argv, argv + argc})));
        commands.push_back(inspect_command());
        commands.push_back(generate_command());
        commands.push_back(devices_command());
        commands.push_back(show_command());
        commands.push_back(plot_command());
        commands.push_back(export_command());
        commands.push_back(diff_command());
        return dispatch("isobin", commands, argc, argv);
    });
}
