#pragma once

#include "isobin/device/device.hpp"

namespace isobin::test {

/// The device that ISOBIN_TEST_DEVICE names as --device would, by default the CPU. There is one for the
/// process, so that tests share its programs. Link isobin_test_device.
[[nodiscard]] const Device& test_device();

} // namespace isobin::test
