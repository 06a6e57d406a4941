#include "isobin/blocks/boundaries.hpp"

#include "isobin/blocks/halo_array.hpp"
#include "isobin/error.hpp"
#include "isobin/model/text.hpp"

#include <fmt/core.h>

#include <cmath>

namespace isobin {
namespace {

class InnerArray final : public Array {
public:
    InnerArray(ArrayPtr source, const Extent& margin)
        : Array(source->type(),
                {source->shape()[0] - 2 * margin[0], source->shape()[1] - 2 * margin[1],
                 source->shape()[2] - 2 * margin[2]},
                source->components()),
          source_(std::move(source)), margin_(margin) {}

    void read(const Box& part, const Box& whole, std::byte* out) const override {
        source_->read(in_source(part), in_source(whole), out);
    }

    [[nodiscard]] Box granule() const override {
        Box box = source_->granule();
        for (std::size_t axis = 0; axis < 3; ++axis) {
            box.start[axis] += box.count[axis] - margin_[axis] % box.count[axis];
        }
        return box;
    }

    [[nodiscard]] std::uint64_t scratch_bytes() const override { return source_->scratch_bytes(); }
    [[nodiscard]] std::uint64_t spanning_bytes() const override { return source_->spanning_bytes(); }
    [[nodiscard]] std::optional<double> constant() const override { return source_->constant(); }

private:
    [[nodiscard]] Box in_source(Box box) const {
        std::ranges::transform(box.start, margin_, box.start.begin(), std::plus{});
        return box;
    }

    ArrayPtr source_;
    Extent margin_;
};

void strip_axis(GridAxis& axis, std::uint64_t layers) {
    axis.cell_count -= 2 * layers;
    const auto margin = static_cast<std::ptrdiff_t>(layers);
    axis.first += margin;
    for (AxisNumbers* values : {&axis.points, &axis.centres, &axis.measures}) {
        if (!values->empty()) {
            *values = std::vector(values->begin() + margin, values->end() - margin);
        }
    }
}

void strip_block(Block& block, std::uint64_t layers) {
    const Extent cells = block.element_shape();
    Extent margin{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        margin[axis] = cells[axis] > 1 ? layers : 0;
        if (cells[axis] > 1 && layers > (cells[axis] - 1) / 2) {
            throw JobError(
                fmt::format("{}: ghost_layers = {} leaves nothing of an axis of {} cells; give the "
                            "layers of one side",
                            block.source, layers, cells[axis]));
        }
    }
    const auto strip = [&](ArrayPtr& array) {
        array = array ? std::make_shared<InnerArray>(array, margin) : nullptr;
    };
    for (auto& [name, field] : block.fields) {
        std::ranges::for_each(field.arrays, strip);
    }
    strip(block.ghosts);
    if (auto* grid = std::get_if<BoxGrid>(&block.geometry)) {
        strip(grid->measures);
        for (std::size_t axis = 0; axis < 3; ++axis) {
            strip_axis(grid->axes[axis], margin[axis]);
        }
    } else {
        std::ranges::for_each(std::get<CurvilinearGrid>(block.geometry).points.arrays, strip);
    }
}

bool has_field(const Block& block, Centering centering) {
    return std::ranges::any_of(block.fields, [&](const auto& entry) {
        return entry.second.centering == centering && !entry.second.arrays.empty();
    });
}

void add_last_layer(GridAxis& axis, const std::string& source) {
    if (!axis.points.empty()) {
        const double first = axis.points.front();
        const double step = (axis.points.back() - first) / static_cast<double>(axis.cell_count);
        // Coordinates are often stored as floats, or printed with six digits.
        const double slack = 1e-5 * std::max(std::abs(first), std::abs(axis.points.back()));
        for (std::size_t i = 0; i < axis.points.size(); ++i) {
            if (std::abs(axis.points[i] - (first + static_cast<double>(i) * step)) >
                std::min(slack, std::abs(step) / 4)) {
                throw JobError(fmt::format(
                    "{}: the points along {} are not evenly spaced, so the distance from the last "
                    "round to the first is not known; make `periodic` false for that axis",
                    source, axis.name));
            }
        }
        axis.points.push_back(axis.points.back() + step);
    }
    ++axis.cell_count;
    axis.is_closed = true;
}

void close_point_grid(Snapshot& snapshot) {
    Block& block = snapshot.blocks.front();
    if (snapshot.blocks.size() > 1 || block.ghosts) {
        throw JobError(fmt::format("{}: `periodic` can join the point values of only one whole grid, without "
                                   "ghost cells; remove the key",
                                   block.source));
    }
    if (has_field(block, Centering::cell)) {
        throw JobError(
            fmt::format("{}: `periodic` adds a layer of cells to point values, which the job's cell "
                        "values lack; bin the two kinds in separate jobs",
                        block.source));
    }
    const auto points =
        std::make_shared<const Neighbourhood>(lone_block(block.point_shape()), snapshot.periodic);
    Margins margins;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        if (snapshot.periodic[axis]) {
            margins.after[axis] = 1;
            add_last_layer(std::get<BoxGrid>(block.geometry).axes[axis], block.source);
        }
    }
    for (auto& [name, field] : block.fields) {
        for (ArrayPtr& array : field.arrays) {
            array = with_halos({.mesh = points, .arrays = {array}}, margins).front();
        }
    }
}

} // namespace

void strip_ghost_layers(Snapshot& snapshot, std::uint64_t layers) {
    if (layers == 0) {
        return;
    }
    for (Block& block : snapshot.blocks) {
        if (snapshot.hierarchy) {
            throw JobError(block.source + ": its ghost cells are left out already; remove `ghost_layers`");
        }
        if (!std::holds_alternative<BoxGrid>(block.geometry) &&
            !std::holds_alternative<CurvilinearGrid>(block.geometry)) {
            throw JobError(block.source + ": `ghost_layers` is for grids; remove it, and use `where`");
        }
        strip_block(block, layers);
    }
    snapshot.description += fmt::format(", less {} on every side", count_of(layers, "ghost layer"));
}

void join_periodic_sides(Snapshot& snapshot, const std::vector<bool>& flags,
                         std::optional<Centering> centering) {
    if (std::ranges::count(flags, true) == 0) {
        return;
    }
    const Block& block = snapshot.blocks.at(0);
    const auto* grid = std::get_if<BoxGrid>(&block.geometry);
    if (std::holds_alternative<Particles>(block.geometry)) {
        snapshot.notices.emplace_back(
            "`periodic` does nothing to particles; fold their distances with wrap()");
        return;
    }
    if (grid == nullptr || grid->metric != Metric::cartesian) {
        throw JobError(block.source + ": `periodic` is for Cartesian box grids and block meshes; remove it");
    }
    std::string letters = "xyz";
    if (flags.size() == 2) {
        if (!block.is_two_dimensional()) {
            throw JobError(block.source + " has three dimensions; give `periodic` for x, y and z");
        }
        std::erase(letters, grid->axes[0].name.at(0));
    }
    std::string joined;
    for (std::size_t i = 0; i < letters.size(); ++i) {
        const auto* axis = std::ranges::find(grid->axes, letters.substr(i, 1), &GridAxis::name);
        if (flags[i] && axis != grid->axes.end() && axis->cell_count > 0) {
            snapshot.periodic.at(axis - grid->axes.begin()) = true;
            joined += (joined.empty() ? ", periodic in " : ", ") + axis->name;
        }
    }
    snapshot.description += joined;
    if (joined.empty() || snapshot.hierarchy) {
        return;
    }
    if (block.fields.empty() && !centering) {
        throw JobError(block.source +
                       ": `periodic` adds a layer of cells to point values, and the job uses no field "
                       "to tell whether these are any; use one, or set `centering`");
    }
    if (block.fields.empty() ? centering == Centering::point : has_field(block, Centering::point)) {
        close_point_grid(snapshot);
    }
}

} // namespace isobin
