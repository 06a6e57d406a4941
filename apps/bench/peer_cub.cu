#include "peers.hpp"

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

#include <algorithm>
#include <stdexcept>

namespace isobin::bench {
namespace {

void check(cudaError_t status) {
    if (status != cudaSuccess) {
        throw std::runtime_error(std::string("CUDA failed: ") + cudaGetErrorString(status));
    }
}

using Memory = std::unique_ptr<std::uint32_t, decltype(&cudaFree)>;

Memory allocate(std::size_t bytes) {
    std::uint32_t* memory = nullptr;
    check(cudaMalloc(&memory, bytes));
    return {memory, cudaFree};
}

class Cub : public Contender {
public:
    Cub(const std::uint32_t* input, std::size_t length)
        : input_(allocate(length * sizeof *input)), output_(allocate(length * sizeof *input)) {
        check(cudaMemcpy(input_.get(), input, length * sizeof *input, cudaMemcpyHostToDevice));
        for (const Work work : {Work::reduce, Work::scan, Work::sort}) {
            scratch_bytes_ = std::max(scratch_bytes_, call(work, length, nullptr, 0));
        }
        scratch_ = allocate(scratch_bytes_);
    }

    void reset(std::size_t length) override {
        check(cudaMemcpy(output_.get(), input_.get(), length * sizeof *input_, cudaMemcpyDeviceToDevice));
        check(cudaDeviceSynchronize());
    }

    void run(Work work, std::size_t length) override {
        call(work, length, scratch_.get(), scratch_bytes_);
        check(cudaDeviceSynchronize());
    }

    void download(std::uint32_t* output, std::size_t length) override {
        check(cudaMemcpy(output, output_.get(), length * sizeof *output, cudaMemcpyDeviceToHost));
    }

private:
    /// Without scratch memory, only returns how much the work needs.
    std::size_t call(Work work, std::size_t length, void* scratch, std::size_t bytes) {
        const std::uint32_t* from = input_.get();
        const auto count = static_cast<int>(length);
        if (work == Work::reduce) {
            check(cub::DeviceReduce::Sum(scratch, bytes, from, output_.get(), count));
        } else if (work == Work::scan) {
            check(cub::DeviceScan::ExclusiveSum(scratch, bytes, from, output_.get(), count));
        } else {
            check(cub::DeviceRadixSort::SortKeys(scratch, bytes, from, output_.get(), count));
        }
        return bytes;
    }

    Memory input_;
    Memory output_;
    Memory scratch_{nullptr, cudaFree};
    std::size_t scratch_bytes_ = 0;
};

bool select_device(const std::string& name) {
    cudaDeviceProp properties{};
    for (int device = 0; cudaGetDeviceProperties(&properties, device) == cudaSuccess; ++device) {
        if (name == properties.name) {
            check(cudaSetDevice(device));
            return true;
        }
    }
    return false;
}

} // namespace

std::unique_ptr<Contender> cub_on(const std::string& device_name, const std::uint32_t* input,
                                  std::size_t length) {
    return select_device(device_name) ? std::make_unique<Cub>(input, length) : nullptr;
}

std::function<double()> cub_histogram(const std::string& device_name, const float* values, std::size_t length,
                                      std::size_t bin_count) {
    if (!select_device(device_name)) {
        return {};
    }
    const std::shared_ptr<void> input = allocate(length * sizeof *values);
    const std::shared_ptr<std::uint32_t> counts = allocate(bin_count * sizeof(std::uint32_t));
    check(cudaMemcpy(input.get(), values, length * sizeof *values, cudaMemcpyHostToDevice));
    const auto call = [=](void* scratch, std::size_t bytes) {
        check(cub::DeviceHistogram::HistogramEven(scratch, bytes, static_cast<const float*>(input.get()),
                                                  counts.get(), static_cast<int>(bin_count + 1), 0.0F, 1.0F,
                                                  static_cast<int>(length)));
        return bytes;
    };
    const std::size_t scratch_bytes = call(nullptr, 0);
    const std::shared_ptr<void> scratch = allocate(scratch_bytes);
    return [=] {
        cudaEvent_t first = nullptr;
        cudaEvent_t last = nullptr;
        float milliseconds = 0;
        check(cudaEventCreate(&first));
        check(cudaEventCreate(&last));
        check(cudaEventRecord(first));
        call(scratch.get(), scratch_bytes);
        check(cudaEventRecord(last));
        check(cudaEventSynchronize(last));
        check(cudaEventElapsedTime(&milliseconds, first, last));
        check(cudaEventDestroy(first));
        check(cudaEventDestroy(last));
        return milliseconds / 1e3;
    };
}

} // namespace isobin::bench
