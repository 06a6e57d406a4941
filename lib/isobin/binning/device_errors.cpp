#include "isobin/binning/device_errors.hpp"

#include "isobin/device/device.hpp"
#include "isobin/error.hpp"

namespace isobin::binning {

void with_device_errors(const std::function<void()>& body) {
    try {
        body();
    } catch (const cl::Error& error) {
        throw DeviceError(describe(error));
    }
}

} // namespace isobin::binning
