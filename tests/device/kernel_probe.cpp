// Builds and runs one kernel on every CPU device, as a run of isobin does, and prints what it computed.
#include "isobin/device/device.hpp"
#include "isobin/device/device_list.hpp"

#include <cstdio>
#include <exception>

int main() try {
    for (const isobin::DeviceInfo& info : isobin::list_devices().devices) {
        if (!info.is_cpu) {
            continue;
        }
        const isobin::Device device = isobin::choose_devices(std::to_string(info.index)).devices.front();
        cl::Kernel kernel(device.build("kernel void answer(global int* out) { *out = 6 * 7; }"), "answer");
        const cl::CommandQueue queue(device.context(), device.handle());
        int answer = 0;
        const cl::Buffer buffer(device.context(), CL_MEM_WRITE_ONLY, sizeof answer);
        kernel.setArg(0, buffer);
        queue.enqueueNDRangeKernel(kernel, cl::NullRange, 1, 1);
        queue.enqueueReadBuffer(buffer, CL_TRUE, 0, sizeof answer, &answer);
        std::printf("%d\n", answer);
    }
    return 0;
} catch (const std::exception& error) {
    std::puts(error.what());
    return 1;
}
