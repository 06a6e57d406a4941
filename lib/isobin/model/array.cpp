#include "isobin/model/array.hpp"

#include <algorithm>
#include <cstring>

namespace isobin {
namespace {

std::uint64_t index_in(const Box& box, const Extent& at) {
    return ((at[0] - box.start[0]) * box.count[1] + at[1] - box.start[1]) * box.count[2] + at[2] -
           box.start[2];
}

class ConstantArray final : public Array {
public:
    ConstantArray(double value, const Extent& shape) : Array(ScalarType::float64, shape, 1), value_(value) {}

    void read(const Box& part, const Box& whole, std::byte* out) const override {
        for_each_run(part, whole, whole, [&](std::uint64_t, std::uint64_t offset, std::uint64_t length) {
            std::fill_n(reinterpret_cast<double*>(out) + offset, length, value_);
        });
    }
    [[nodiscard]] std::optional<double> constant() const override { return value_; }

private:
    double value_;
};

class MemoryArray final : public Array {
public:
    MemoryArray(std::shared_ptr<const void> data, ScalarType type, const Extent& shape,
                std::size_t components)
        : Array(type, shape, components), data_(std::move(data)) {}

    void read(const Box& part, const Box& whole, std::byte* out) const override {
        const auto* in = static_cast<const std::byte*>(data_.get());
        const std::size_t bytes = entry_bytes();
        for_each_run(part, {{0, 0, 0}, shape()}, whole,
                     [&](std::uint64_t index, std::uint64_t offset, std::uint64_t length) {
                         std::memcpy(out + offset * bytes, in + index * bytes, length * bytes);
                     });
    }

private:
    std::shared_ptr<const void> data_;
};

} // namespace

std::string_view name_of(ScalarType type) {
    constexpr std::array<std::string_view, 10> names{"int8",   "uint8", "int16",  "uint16",  "int32",
                                                     "uint32", "int64", "uint64", "float32", "float64"};
    return names.at(static_cast<std::size_t>(type));
}

ArrayPtr constant_array(double value, const Extent& shape) {
    return std::make_shared<ConstantArray>(value, shape);
}

ArrayPtr memory_array(std::shared_ptr<const void> data, ScalarType type, const Extent& shape,
                      std::size_t components) {
    return std::make_shared<MemoryArray>(std::move(data), type, shape, components);
}

std::vector<double> read_doubles(const Array& array, const Box& box) {
    return visit_scalar(array.type(), [&](auto zero) {
        std::vector<decltype(zero)> stored(product(box.count) * array.components());
        array.read(box, box, reinterpret_cast<std::byte*>(stored.data()));
        return std::vector<double>(stored.begin(), stored.end());
    });
}

void for_each_run(const Box& part, const Box& source, const Box& target,
                  const std::function<void(std::uint64_t, std::uint64_t, std::uint64_t)>& visit) {
    if (product(part.count) == 0) {
        return;
    }
    const auto is_full = [&](std::size_t axis) {
        return part.count[axis] == source.count[axis] && part.count[axis] == target.count[axis];
    };
    const std::uint64_t rows = is_full(2) ? part.count[1] : 1;
    const std::uint64_t planes = is_full(2) && is_full(1) ? part.count[0] : 1;
    for (std::uint64_t k = 0; k < part.count[0]; k += planes) {
        for (std::uint64_t j = 0; j < part.count[1]; j += rows) {
            const Extent at{part.start[0] + k, part.start[1] + j, part.start[2]};
            visit(index_in(source, at), index_in(target, at), planes * rows * part.count[2]);
        }
    }
}

} // namespace isobin
