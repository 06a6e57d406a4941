// How a result names the devices that made it.
#pragma once

#include <string>
#include <vector>

namespace isobin {

class Device;

[[nodiscard]] std::string describe(const std::vector<Device>& devices);

/// Several descriptions as one.
[[nodiscard]] std::string joined(const std::vector<std::string>& devices);

} // namespace isobin
