#pragma once

#include <cstdlib>
#include <string>

namespace isobin::test {

/// The value of [run] device that ISOBIN_TEST_DEVICE asks for.
inline std::string device_key() {
    const char* wanted = std::getenv("ISOBIN_TEST_DEVICE");
    return wanted != nullptr && *wanted != '\0' ? wanted : "cpu";
}

} // namespace isobin::test
