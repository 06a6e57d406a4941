#include "isobin/device/nvidia_driver.hpp"

#include "isobin/device/device.hpp"
#include "isobin/system/environment.hpp"
#include "isobin/system/scratch_folder.hpp"

#include <fmt/core.h>

#include <dlfcn.h>

#include <algorithm>
#include <fstream>

namespace isobin {
namespace {

namespace fs = std::filesystem;

constexpr const char* nvidia_library = "libnvidia-opencl.so.1";
constexpr const char* vendors_variable = "OCL_ICD_VENDORS";
bool has_registered_nvidia = false;

bool is_nvidia_installed() {
    void* driver = dlopen(nvidia_library, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    return driver != nullptr && dlclose(driver) == 0;
}

/// A process that another isobin started has inherited that one's folder, which is nobody's choice.
std::string chosen_vendors() {
    const std::string chosen = environment_variable(vendors_variable);
    return ScratchFolder::is_one(fs::path(chosen).parent_path()) ? "" : chosen;
}

/// Where the loader looks for ICD files. conda-forge's looks inside its own prefix.
fs::path vendors_folder() {
    for (const std::string& chosen : {chosen_vendors(), environment_variable("OPENCL_VENDOR_PATH")}) {
        if (!chosen.empty()) {
            return chosen;
        }
    }
    Dl_info loader{.dli_fname = ""};
    dladdr(reinterpret_cast<void*>(&clGetPlatformIDs), &loader);
    const fs::path in_prefix = fs::path(loader.dli_fname).parent_path() / "../etc/OpenCL/vendors";
    std::error_code ignored;
    return fs::exists(in_prefix, ignored) ? in_prefix : "/etc/OpenCL/vendors";
}

/// conda-forge's folder leads to the system's by a link.
std::vector<std::string> registered_libraries() {
    std::vector<std::string> libraries;
    std::error_code ignored;
    for (const fs::path& folder : {vendors_folder(), vendors_folder() / "ocl-icd-system"}) {
        for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
            if (entry.path().extension() == ".icd") {
                std::getline(std::ifstream(entry.path()), libraries.emplace_back());
            }
        }
    }
    return libraries;
}

/// Containers may name the driver in OCL_ICD_FILENAMES. That does not count, as ocl-icd 2.3.4 ignores it.
bool is_nvidia_registered() {
    return std::ranges::any_of(registered_libraries(), [](const std::string& library) {
        return library.find("libnvidia-opencl") != std::string::npos;
    });
}

} // namespace

bool needs_nvidia_registered() {
    return chosen_vendors().empty() && !is_nvidia_registered() && is_nvidia_installed();
}

void register_nvidia(const fs::path& folder) {
    std::vector<std::string> libraries = registered_libraries();
    libraries.emplace_back(nvidia_library);
    for (std::size_t i = 0; i < libraries.size(); ++i) {
        if (!(std::ofstream(folder / fmt::format("{}.icd", i)) << libraries[i] << std::endl)) {
            return;
        }
    }
    // Khronos's loaders from before 2020 need the final slash.
    has_registered_nvidia = setenv(vendors_variable, (folder / "").c_str(), 1) == 0;
}

std::string nvidia_registration_notice() {
    return has_registered_nvidia
               ? "NVIDIA's driver is not registered with OpenCL, so isobin has registered it for this process"
               : "";
}

std::string explain_missing_nvidia_gpu() {
    if (!is_nvidia_installed()) {
        return {};
    }
    if (has_registered_nvidia || is_nvidia_registered()) {
        return "NVIDIA's driver is installed but offers no GPU: check with nvidia-smi that this job was "
               "given one, and that CUDA_VISIBLE_DEVICES does not hide it";
    }
    return fmt::format("NVIDIA's driver is installed, but no ICD file in {} registers it with OpenCL: add a "
                       "file nvidia.icd with the line {}{}",
                       vendors_folder().string(), nvidia_library,
                       chosen_vendors().empty() ? "" : ", or unset OCL_ICD_VENDORS");
}

} // namespace isobin
