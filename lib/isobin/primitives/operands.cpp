#include "isobin/primitives/operands.hpp"

#include <algorithm>
#include <limits>

namespace isobin::primitives::detail {
namespace {

constexpr std::uint64_t saturated = std::numeric_limits<std::uint64_t>::max();

/// a * b + c, or `saturated` if that overflows.
std::uint64_t multiply_add(std::uint64_t a, std::uint64_t b, std::uint64_t c) {
    return b != 0 && a > (saturated - c) / b ? saturated : a * b + c;
}

void require_inside(const Launcher& launcher, const std::string& role, Type type, const Operand& operand) {
    if (operand.buffer == nullptr) {
        throw std::invalid_argument("the buffer of the " + role + " is null");
    }
    if (query<cl_context>(clGetMemObjectInfo, operand.buffer, CL_MEM_CONTEXT) != launcher.context()) {
        throw std::invalid_argument("the buffer of the " + role + " and the queue have different contexts");
    }
    const auto held = query<std::size_t>(clGetMemObjectInfo, operand.buffer, CL_MEM_SIZE) / info(type).bytes;
    const std::uint64_t needed = multiply_add(operand.extent, 1, operand.layout.start);
    if (needed > held) {
        throw std::out_of_range("the buffer of the " + role + " holds " + std::to_string(held) +
                                " elements of type " + info(type).name + ", but the range needs " +
                                (needed == saturated ? "2^64 or more" : std::to_string(needed)));
    }
}

} // namespace

const TypeInfo& info(Type type) {
    static constexpr std::array<TypeInfo, 10> table{{{"char", 1, true, false},
                                                     {"uchar", 1, false, false},
                                                     {"short", 2, true, false},
                                                     {"ushort", 2, false, false},
                                                     {"int", 4, true, false},
                                                     {"uint", 4, false, false},
                                                     {"long", 8, true, false},
                                                     {"ulong", 8, false, false},
                                                     {"float", 4, true, true},
                                                     {"double", 8, true, true}}};
    return table.at(static_cast<std::size_t>(type));
}

Type bits_of(Type type) {
    switch (info(type).bytes) {
    case 1:
        return Type::uint8;
    case 2:
        return Type::uint16;
    case 4:
        return Type::uint32;
    default:
        return Type::uint64;
    }
}

Operand checked(const Launcher& launcher, const std::string& role, const Shape& shape, const View& view,
                Access access) {
    if (view.stride == 0) {
        throw std::invalid_argument("the stride of the " + role +
                                    " is 0; consecutive elements have stride 1");
    }
    const std::uint64_t pitch = view.pitch != 0 ? view.pitch : multiply_add(shape.length, view.stride, 0);
    Operand operand{view.buffer, {view.start, view.stride, pitch}, multiply_add(shape.length, shape.rows, 0)};
    if (operand.size == 0) {
        return operand;
    }
    const std::uint64_t row_extent = multiply_add(shape.length - 1, view.stride, 1);
    operand.extent = multiply_add(shape.rows - 1, pitch, row_extent);
    require_inside(launcher, role, shape.type, operand);
    if (access == Access::write &&
        (query<cl_mem_flags>(clGetMemObjectInfo, view.buffer, CL_MEM_FLAGS) & CL_MEM_READ_ONLY) != 0) {
        throw std::invalid_argument("the buffer of the " + role + " is read-only; make it CL_MEM_READ_WRITE");
    }
    const bool rows_follow = pitch >= row_extent;
    const bool columns_follow = view.stride > (shape.rows - 1) * pitch;
    if (access == Access::write && !rows_follow && !columns_follow) {
        throw std::invalid_argument("the rows of the " + role + " overlap: their pitch is " +
                                    std::to_string(pitch) + ", but each spans " + std::to_string(row_extent));
    }
    return operand;
}

void require_apart(const std::string& roles, const Operand& a, Type a_type, const Operand& b, Type b_type) {
    if (a.buffer != b.buffer || a.extent > a.size || b.extent > b.size) {
        return;
    }
    const std::uint64_t a_bytes = info(a_type).bytes;
    const std::uint64_t b_bytes = info(b_type).bytes;
    if (std::max(a.layout.start * a_bytes, b.layout.start * b_bytes) <
        std::min((a.layout.start + a.extent) * a_bytes, (b.layout.start + b.extent) * b_bytes)) {
        throw std::invalid_argument("the " + roles + " overlap; give them separate ranges");
    }
}

std::uint64_t Split::groups() const noexcept {
    return divide_up(segment_count, segments_per_group);
}

Split split_rows(const Shape& shape, std::uint64_t tile, std::uint64_t min_segment,
                 std::uint64_t max_groups) {
    const std::uint64_t length = std::max<std::uint64_t>(shape.length, 1);
    const std::uint64_t parts =
        std::max<std::uint64_t>(std::min(max_groups / shape.rows, length / min_segment), 1);
    const std::uint64_t segment_length = divide_up(divide_up(length, parts), tile) * tile;
    const std::uint64_t per_row = divide_up(length, segment_length);
    const std::uint64_t count = per_row * shape.rows;
    return {shape.length, segment_length, per_row, count, divide_up(count, max_groups)};
}

} // namespace isobin::primitives::detail
