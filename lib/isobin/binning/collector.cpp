#include "isobin/binning/collector.hpp"

#include "isobin/binning/axis_table.hpp"

#include <algorithm>

namespace isobin::binning {

Collector::Collector(Workplace& workplace, Recipe recipe, const Axis& slots,
                     const std::vector<std::uint8_t>& wanted, std::uint32_t capacity)
    : workplace_(&workplace), kernels_(workplace, std::move(recipe)), capacity_(capacity),
      wanted_(workplace.upload(wanted)), cursor_(workplace.upload(std::vector<cl_uint>{0})),
      values_(workplace.allocate(capacity * (kernels_.recipe().is_double ? sizeof(double) : sizeof(float)))) {
    const AxisTable table = make_axis_table(slots, kernels_.recipe().is_double);
    slots_ = workplace.upload(table.bytes);
    is_even_ = table.is_even;
}

void Collector::add(const DeviceChunk& chunk) {
    kernels_.launch({PassKind::collect, is_even_ ? 1U : 0U}, chunk, {0, chunk.element_count}, slots_, wanted_,
                    cursor_, values_, capacity_);
}

std::vector<double> Collector::sorted_values() {
    const cl_uint count = std::min(workplace_->download<cl_uint>(cursor_, 1).front(), capacity_);
    if (count == 0) {
        return {};
    }
    const bool is_double = kernels_.recipe().is_double;
    workplace_->primitives().sort(
        count, {is_double ? primitives::Type::float64 : primitives::Type::float32, values_.get()});
    if (is_double) {
        return workplace_->download<double>(values_, count);
    }
    const std::vector<float> values = workplace_->download<float>(values_, count);
    return {values.begin(), values.end()};
}

} // namespace isobin::binning
