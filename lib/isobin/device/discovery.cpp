#include "isobin/device/device.hpp"
#include "isobin/device/device_list.hpp"
#include "isobin/device/nvidia_driver.hpp"
#include "isobin/device/runtime_setup.hpp"
#include "isobin/model/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace isobin {
namespace {

constexpr cl_device_info device_uuid_query = 0x106A; // CL_DEVICE_UUID_KHR, which old headers lack.
constexpr cl_device_info pci_bus_query = 0x410F;     // CL_DEVICE_PCI_BUS_INFO_KHR, likewise.

/// Drivers pad their names with spaces and zeros.
std::string trimmed(std::string text) {
    const std::string_view padding(" \0", 2);
    text.erase(text.find_last_not_of(padding) + 1);
    return text.erase(0, text.find_first_not_of(padding));
}

/// Grouped as nvidia-smi prints it.
std::string uuid_of(const cl::Device& device) {
    std::array<cl_uchar, 16> bytes{};
    if (clGetDeviceInfo(device(), device_uuid_query, bytes.size(), bytes.data(), nullptr) != CL_SUCCESS ||
        bytes == decltype(bytes){}) {
        return {};
    }
    std::string text;
    for (std::size_t i = 0; i < bytes.size(); ++i) {
        text += fmt::format("{}{:02x}", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", bytes[i]);
    }
    return text;
}

std::string pci_address_of(const cl::Device& device) {
    std::array<cl_uint, 4> parts{}; // Domain, bus, device and function.
    if (clGetDeviceInfo(device(), pci_bus_query, sizeof parts, parts.data(), nullptr) != CL_SUCCESS) {
        return {};
    }
    return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", parts[0], parts[1], parts[2], parts[3]);
}

DeviceInfo info_of(const cl::Device& device, const cl::Platform& platform, std::size_t index) {
    const std::string extensions = device.getInfo<CL_DEVICE_EXTENSIONS>();
    const auto has = [&](const char* extension) { return extensions.find(extension) != std::string::npos; };
    const cl_device_type type = device.getInfo<CL_DEVICE_TYPE>();
    constexpr cl_device_fp_config ieee = CL_FP_DENORM | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    cl_bool shares_host_memory = CL_FALSE;
    device.getInfo(CL_DEVICE_HOST_UNIFIED_MEMORY, &shares_host_memory);
    return {.index = index,
            .name = trimmed(device.getInfo<CL_DEVICE_NAME>()),
            .platform = trimmed(platform.getInfo<CL_PLATFORM_NAME>()),
            .driver = trimmed(device.getInfo<CL_DRIVER_VERSION>()),
            .uuid = has("cl_khr_device_uuid") ? uuid_of(device) : "",
            .pci_address = has("cl_khr_pci_bus_info") ? pci_address_of(device) : "",
            .is_gpu = (type & CL_DEVICE_TYPE_GPU) != 0,
            .is_cpu = (type & CL_DEVICE_TYPE_CPU) != 0,
            .shares_host_memory = shares_host_memory == CL_TRUE,
            .has_double = has("cl_khr_fp64"),
            .has_long_atomics = has("cl_khr_int64_base_atomics"),
            .ieee_single = (device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & ieee) == ieee,
            .compute_units = device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(),
            .max_group_size = device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>(),
            .local_bytes = device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>(),
            .global_bytes = device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>(),
            .max_buffer_bytes = device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>()};
}

/// The loader reports having no platform as an error.
std::vector<cl::Platform> platforms() {
    std::vector<cl::Platform> found;
    try {
        cl::Platform::get(&found);
    } catch (const cl::Error&) {
        return {};
    }
    return found;
}

/// A driver that cannot start must not hide the devices of the others.
std::vector<cl::Device> devices_of(const cl::Platform& platform) {
    std::vector<cl::Device> found;
    try {
        platform.getDevices(CL_DEVICE_TYPE_ALL, &found);
    } catch (const cl::Error&) {
        return {};
    }
    std::erase_if(found, [](const cl::Device& device) { return !device.getInfo<CL_DEVICE_AVAILABLE>(); });
    return found;
}

struct Discovery {
    DeviceList list;
    std::vector<cl::Device> handles;
};

Discovery discover() {
    const RuntimeStart start;
    Discovery found;
    for (const cl::Platform& platform : platforms()) {
        for (const cl::Device& device : devices_of(platform)) {
            // ocl-icd lists a driver as often as it is registered.
            if (std::ranges::count(found.handles, device(), &cl::Device::get) == 0) {
                found.list.devices.push_back(info_of(device, platform, found.handles.size()));
                found.handles.push_back(device);
            }
        }
    }
    if (std::ranges::none_of(found.list.devices,
                             [](const DeviceInfo& info) { return info.platform.starts_with("NVIDIA"); })) {
        found.list.missing_gpu_advice = explain_missing_nvidia_gpu();
    }
    found.list.registration_notice = nvidia_registration_notice();
    return found;
}

} // namespace

DeviceList list_devices() {
    return discover().list;
}

DeviceChoice choose_devices(const std::string& wanted, std::size_t local_rank, bool needs_double) {
    const Discovery found = discover();
    DeviceSelection selection = select_devices(found.list, wanted, local_rank, needs_double);
    DeviceChoice choice{.notices = std::move(selection.notices)};
    for (const std::size_t index : selection.indices) {
        choice.devices.emplace_back(found.handles[index], found.list.devices[index]);
    }
    if (!found.list.registration_notice.empty() && lower_case(wanted) != "cpu") {
        choice.notices.insert(choice.notices.begin(), found.list.registration_notice);
    }
    return choice;
}

} // namespace isobin
