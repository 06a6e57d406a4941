#include "support/device.hpp"

#include <cstdlib>

namespace isobin::test {

const Device& test_device() {
    // Never destroyed: at exit the driver may have shut down first.
    static const Device* const device = [] {
        const char* wanted = std::getenv("ISOBIN_TEST_DEVICE");
        return new Device(
            choose_devices(wanted != nullptr && *wanted != '\0' ? wanted : "cpu").devices.front());
    }();
    return *device;
}

} // namespace isobin::test
