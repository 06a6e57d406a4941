// Each function adds one subcommand, whose callback runs it.
#pragma once

#include "isobin/device/device.hpp"

#include <CLI/CLI.hpp>

#include <functional>

namespace isobin::bench {

/// Opens the device that --device names, and prints which it is. Call it from the callback.
using OpenDevice = std::function<Device()>;

void add_primitives(CLI::App& app, const OpenDevice& open_device);

} // namespace isobin::bench
