#include "isobin/device/device_names.hpp"

#include "isobin/device/device.hpp"

#include <fmt/core.h>

namespace isobin {

std::string describe(const std::vector<Device>& devices) {
    std::vector<std::string> texts;
    for (const Device& device : devices) {
        const DeviceInfo& info = device.info();
        texts.push_back(fmt::format("{} ({}, device {}{})", info.name,
                                    info.is_gpu   ? "GPU"
                                    : info.is_cpu ? "CPU"
                                                  : "accelerator",
                                    info.index, info.uuid.empty() ? "" : ", UUID " + info.uuid));
    }
    return joined(texts);
}

std::string joined(const std::vector<std::string>& devices) {
    std::string text;
    for (const std::string& device : devices) {
        text += (text.empty() ? "" : "; ") + device;
    }
    return text;
}

} // namespace isobin
