#include "isobin/binning/device_errors.hpp"

#include "isobin/device/device.hpp"
#include "isobin/error.hpp"
#include "isobin/primitives.hpp"

namespace isobin::binning {

void with_device_errors(const std::function<void()>& body) {
    try {
        body();
    } catch (const cl::Error& error) {
        throw DeviceError(describe(error));
    } catch (const primitives::Error& error) {
        throw DeviceError(error.what());
    }
}

} // namespace isobin::binning
