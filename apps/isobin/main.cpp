#include "commands.hpp"

int main(int argc, char** argv) {
    using namespace isobin::app;
    return exit_status_of("isobin", [&] {
        std::vector<Command> commands;
        commands.push_back(devices_command());
        return dispatch("isobin", commands, argc, argv);
    });
}
