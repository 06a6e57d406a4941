#include "support/device.hpp"

#include "support/device_key.hpp"

namespace isobin::test {

const Device& test_device() {
    // Never destroyed: at exit the driver may have shut down first.
    static const Device* const device = new Device(choose_devices(device_key()).devices.front());
    return *device;
}

} // namespace isobin::test
