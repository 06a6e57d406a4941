#include "isobin/api/values.hpp"

#include <fmt/core.h>

#include <bit>
#include <cstring>

namespace isobin::api {
namespace {

using arrays::Values;

ScalarType type_of(const Values& values) {
    using enum ScalarType;
    if (values.kind() == Values::Kind::real) {
        return values.item_bytes() == 4 ? float32 : float64;
    }
    const std::array types = values.kind() == Values::Kind::signed_integer
                                 ? std::array{int8, int16, int32, int64}
                                 : std::array{uint8, uint16, uint32, uint64};
    return types.at(std::countr_zero(values.item_bytes()));
}

const std::byte* address_of(const Values& values, std::uint64_t index) {
    return static_cast<const std::byte*>(values.first()) + index * values.stride_bytes();
}

class StridedArray final : public Array {
public:
    StridedArray(const Values& values, const Extent& shape)
        : Array(type_of(values), shape, 1), values_(values) {}

    void read(const Box& part, const Box& whole, std::byte* out) const override {
        for_each_run(part, {{0, 0, 0}, shape()}, whole,
                     [&](std::uint64_t index, std::uint64_t offset, std::uint64_t length) {
                         copy(address_of(values_, index), length, out + offset * entry_bytes());
                     });
    }

private:
    void copy(const std::byte* in, std::uint64_t count, std::byte* out) const {
        const std::size_t stride = values_.stride_bytes();
        visit_scalar(type(), [=](auto zero) {
            if (stride == sizeof zero) {
                std::memcpy(out, in, count * sizeof zero);
                return;
            }
            for (std::uint64_t i = 0; i < count; ++i) {
                std::memcpy(out + i * sizeof zero, in + i * stride, sizeof zero);
            }
        });
    }

    Values values_;
};

class Mask final : public Array {
public:
    Mask(const Values& values, const Extent& shape) : Array(ScalarType::uint8, shape, 1), values_(values) {}

    void read(const Box& part, const Box& whole, std::byte* out) const override {
        visit_scalar(type_of(values_), [&](auto value) {
            for_each_run(part, {{0, 0, 0}, shape()}, whole,
                         [&](std::uint64_t index, std::uint64_t offset, std::uint64_t length) {
                             for (std::uint64_t i = 0; i < length; ++i) {
                                 std::memcpy(&value, address_of(values_, index + i), sizeof value);
                                 out[offset + i] = std::byte{value != 0};
                             }
                         });
        });
    }

private:
    Values values_;
};

class ListedCorners final : public Connectivity {
public:
    ListedCorners(const Values& indices, CellShape shape, int base)
        : indices_(indices), shape_(shape), base_(static_cast<std::uint64_t>(base)) {}

    void read(std::uint64_t first, std::span<IndexedCell> cells) const override {
        const std::size_t corners = corner_count(shape_);
        visit_scalar(type_of(indices_), [&](auto index) {
            std::uint64_t position = first * corners;
            for (IndexedCell& cell : cells) {
                cell = {shape_};
                for (std::size_t corner = 0; corner < corners; ++corner) {
                    std::memcpy(&index, address_of(indices_, position++), sizeof index);
                    cell.points[corner] = static_cast<std::uint64_t>(index) - base_;
                }
            }
        });
    }

private:
    Values indices_;
    CellShape shape_;
    std::uint64_t base_;
};

void check_values(const Values& values, std::uint64_t needed, const std::string& what) {
    if (values.count() != needed) {
        throw InputError(fmt::format("{} has {} values where {} are needed", what, values.count(), needed));
    }
    if (needed > 0 && values.first() == nullptr) {
        throw InputError(what + " is a null pointer");
    }
    if (values.stride_bytes() < values.item_bytes()) {
        throw InputError(fmt::format("{} has a stride of {} and values of {} bytes; they would overlap", what,
                                     values.stride_bytes(), values.item_bytes()));
    }
}

void check_integers(const Values& values, const std::string& what) {
    if (values.kind() == Values::Kind::real) {
        throw InputError(what + " must be integers");
    }
}

} // namespace

ArrayPtr array_of(const Values& values, const Extent& shape, const std::string& what) {
    check_values(values, product(shape), what);
    return std::make_shared<StridedArray>(values, shape);
}

ArrayPtr mask_of(const Values& values, const Extent& shape, const std::string& what) {
    check_integers(values, what);
    check_values(values, product(shape), what);
    return std::make_shared<Mask>(values, shape);
}

IndexedCells cells_of(const arrays::Mesh& mesh, const std::string& what) {
    using enum CellShape;
    using Family = IndexedCells::Family;
    constexpr std::array shapes{tetrahedron, hexahedron, wedge, pyramid, triangle, quadrilateral};
    const CellShape shape = shapes.at(static_cast<std::size_t>(mesh.shape.value()));
    const Values& indices = mesh.connectivity;
    const std::size_t corners = corner_count(shape);
    if (indices.count() % corners != 0) {
        throw InputError(fmt::format("{} has {} values, and each cell of this shape takes {}", what,
                                     indices.count(), corners));
    }
    check_values(indices, indices.count(), what);
    check_integers(indices, what);
    return {indices.count() / corners,
            shape == tetrahedron                          ? Family::tetrahedra
            : shape == triangle || shape == quadrilateral ? Family::surfaces
                                                          : Family::solids,
            std::make_shared<ListedCorners>(indices, shape, mesh.index_base)};
}

} // namespace isobin::api
