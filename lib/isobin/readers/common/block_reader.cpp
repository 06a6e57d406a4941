#include "isobin/readers/common/block_reader.hpp"

#include "isobin/error.hpp"
#include "isobin/model/lists.hpp"
#include "isobin/model/text.hpp"
#include "isobin/readers/common/group_choice.hpp"
#include "isobin/readers/common/vector_names.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/mman.h>

#include <cmath>
#include <numeric>
#include <utility>

namespace isobin::readers {
namespace {

constexpr const char* level_field = "refinement_level";
constexpr const char* mesh_group = "mesh";

const std::string& field_name(const BlockField& field) {
    return field.summary.name;
}

const BlockField* field_called(const std::vector<BlockField>& fields, const std::string& name) {
    const auto found = std::ranges::find(fields, name, field_name);
    return found != fields.end() ? &*found : nullptr;
}

std::vector<std::string> field_names_of(const std::vector<BlockField>& fields) {
    std::vector<std::string> names(fields.size());
    std::ranges::transform(fields, names.begin(), field_name);
    return names;
}

void add_vectors(std::vector<BlockField>& fields, std::size_t dimension) {
    for (const VectorName& found : find_vectors(field_names_of(fields), dimension)) {
        BlockField vector = fields[found.components[0]];
        vector.summary.name = found.name;
        for (const std::size_t index : std::span(found.components).subspan(1)) {
            const BlockField& next = fields[index];
            vector.summary.components += next.summary.components;
            vector.arrays.insert(vector.arrays.end(), next.arrays.begin(), next.arrays.end());
            vector.refusal = vector.refusal.empty() ? next.refusal : vector.refusal;
        }
        if (vector.summary.components == found.components.size() &&
            std::ranges::all_of(found.components, [&](std::size_t index) {
                return fields[index].summary.centering == vector.summary.centering;
            })) {
            fields.push_back(std::move(vector));
        }
    }
}

BlockField levels_of(const std::shared_ptr<const Hierarchy>& leaves) {
    const auto open = [leaves](std::span<const BlockPart> parts) {
        std::vector<ArrayPtr> arrays;
        arrays.reserve(parts.size());
        for (const BlockPlace& place : leaves->places) {
            arrays.push_back(constant_array(static_cast<double>(place.level), place.cells.shape()));
        }
        return arrays;
    };
    return {.summary = {.name = level_field, .type = "constant"}, .arrays = {open}};
}

/// A field with the arrays of all parts.
struct OpenedField {
    OpenedField(std::string asked_as, const BlockField& stored, std::span<const BlockPart> parts)
        : name(std::move(asked_as)), field(&stored) {
        if (!stored.refusal.empty()) {
            return;
        }
        for (const OpenParts& open : stored.arrays) {
            arrays.push_back(open(parts));
        }
    }

    /// Each part's arrays can be taken once.
    void take(std::size_t part, Field& own) {
        own.centering = field->summary.centering;
        own.label = field->refusal;
        for (std::vector<ArrayPtr>& of_parts : arrays) {
            own.arrays.push_back(std::move(of_parts[part]));
        }
    }

    std::string name;
    const BlockField* field;
    std::vector<std::vector<ArrayPtr>> arrays;
};

/// Page faults are a third of the time that describing very many blocks takes.
void reserve_huge_pages(std::vector<Block>& blocks, std::size_t count) {
    constexpr std::size_t page_bytes = 2 << 20;
    blocks.reserve(count);
    void* start = blocks.data();
    std::size_t bytes = count * sizeof(Block);
    if (std::align(page_bytes, page_bytes, start, bytes) != nullptr) {
        madvise(start, bytes - bytes % page_bytes, MADV_HUGEPAGE);
    }
}

/// Gives the snapshot a block for each part, with the chosen fields. `place` sets its geometry.
template <typename Place>
void add_blocks(Snapshot& snapshot, const std::string& source, const std::vector<BlockField>& fields,
                const GroupChoice& choice, std::span<const BlockPart> parts, const Place& place) {
    std::vector<OpenedField> opened;
    for (const auto& [asked, name] : choice.fields) {
        if (std::ranges::count(opened, asked, &OpenedField::name) == 0) {
            const BlockField& field = *opened.emplace_back(asked, *field_called(fields, name), parts).field;
            if (!field.notice.empty()) {
                add_distinct(snapshot.notices, std::vector{field.notice});
            }
        }
    }
    snapshot.field_names = field_names_of(fields);
    reserve_huge_pages(snapshot.blocks, parts.size());
    for (std::size_t part = 0; part < parts.size(); ++part) {
        Block& block = snapshot.blocks.emplace_back();
        block.source = source;
        place(part, block.geometry);
        for (OpenedField& field : opened) {
            field.take(part, block.fields[field.name]);
        }
    }
}

std::string describe_leaves(const BlockFile& file, const Hierarchy& leaves, std::size_t block_count,
                            std::uint64_t cell_count) {
    const BlockMesh& mesh = *file.mesh;
    const char* metric = mesh.metric == Metric::cartesian   ? "cartesian"
                         : mesh.metric == Metric::spherical ? "spherical"
                                                            : "cylindrical";
    std::string text = count_of(block_count, fmt::format("{} block", metric));
    const Extent shape = leaves.places[0].cells.shape();
    if (mesh.covered == CoveredCells::absent &&
        std::ranges::all_of(leaves.places,
                            [&](const BlockPlace& place) { return place.cells.shape() == shape; })) {
        std::vector<std::uint64_t> sides(shape.end() - static_cast<std::ptrdiff_t>(mesh.dimension),
                                         shape.end());
        if (mesh.axes[2].name == "x" || mesh.axes[2].name == "r") {
            std::ranges::reverse(sides);
        }
        text += fmt::format(" of {} cells", fmt::join(sides, " x "));
    } else {
        text += fmt::format(" with {} leaf cells", cell_count);
    }
    if (const std::size_t finest = std::ranges::max(leaves.places, {}, &BlockPlace::level).level;
        finest > 0) {
        text += fmt::format(" up to level {}", finest);
    }
    if (file.ghost_layers > 0) {
        text += fmt::format(", {} left out", count_of(file.ghost_layers, "ghost layer"));
    }
    return text;
}

std::vector<std::string> periodic_lines(const BlockMesh& mesh) {
    const auto& [z, y, x] = mesh.stored.periodic;
    if (mesh.metric != Metric::cartesian || std::ranges::count(mesh.stored.periodic, true) == 0) {
        return {};
    }
    return {fmt::format("periodic = [{}, {}, {}]", x == true, y == true, z == true)};
}

std::uint64_t particle_count(const BlockParticles& particles) {
    return std::reduce(particles.counts.begin(), particles.counts.end());
}

std::vector<FieldSummary> summaries_of(const std::vector<BlockField>& fields) {
    std::vector<FieldSummary> summaries;
    for (const BlockField& field : fields) {
        if (field.refusal.empty() && field.summary.type != "constant") {
            summaries.push_back(field.summary);
        }
    }
    return summaries;
}

[[noreturn]] void refuse_parameter(const BlockFile& file, const std::string& name,
                                   const std::string& source) {
    std::vector<std::string> names;
    for (const auto& parameter : file.parameters) {
        names.push_back(parameter.first);
    }
    const auto nearest = nearest_name(name, names);
    throw InputError(
        fmt::format("{} has no numeric parameter '{}'; {}", source, name,
                    nearest ? "did you mean '" + *nearest + "'?" : "it has: " + list_names(names)));
}

} // namespace

struct BlockReader::Step {
    Step(std::size_t number, BlockFile loaded) : index(number), file(std::move(loaded)) {
        if (file.mesh) {
            find_parts(*file.mesh);
            add_vectors(file.fields, file.mesh->dimension);
            if (field_called(file.fields, level_field) == nullptr) {
                file.fields.push_back(levels_of(leaves));
            }
            offers.push_back({{mesh_group, ""}, field_names_of(file.fields)});
        }
        for (BlockParticles& particles : file.particles) {
            add_vectors(particles.fields, file.mesh ? file.mesh->dimension : 3);
            offers.push_back({{particles.group}, field_names_of(particles.fields)});
        }
    }

    /// The stored places are of no more use, and are taken from the mesh.
    void find_parts(BlockMesh& mesh) {
        std::vector<BlockPlace> places = std::exchange(mesh.stored.places, {});
        Hierarchy stored = mesh.stored;
        stored.places = std::move(places);
        Leaves found = find_leaves(std::move(stored), mesh.covered, mesh.source);
        leaves = std::make_shared<Hierarchy>(std::move(found.hierarchy));
        parts = std::move(found.parts);
        std::size_t block_count = 0;
        for (std::size_t i = 0; i < parts.size(); ++i) {
            block_count += i == 0 || parts[i - 1].block != parts[i].block ? 1 : 0;
            cell_count += product(parts[i].cells.count);
        }
        description = describe_leaves(file, *leaves, block_count, cell_count);
    }

    /// Without a group, the mesh is meant unless a name is only that of a field of particles.
    [[nodiscard]] GroupChoice choose(Request request, const std::string& source) const {
        const auto suits_mesh = [&](const std::string& name) {
            return name == "x" || name == "y" || name == "z" || offers_any({offers[0]}, {name}) ||
                   !offers_any(offers, {name});
        };
        if (request.group.empty() && file.mesh && std::ranges::all_of(request.names, suits_mesh)) {
            request.group = mesh_group;
        }
        return choose_group(offers, request, source);
    }

    std::size_t index;
    BlockFile file;
    std::shared_ptr<const Hierarchy> leaves;
    std::vector<BlockPart> parts; ///< One for each of the leaves.
    std::uint64_t cell_count = 0;
    std::string description;
    std::vector<GroupOffer> offers; ///< The mesh, and then the particles.
};

const BlockReader::Step& BlockReader::loaded(std::size_t step) const {
    if (!last_ || last_->index != step) {
        last_.reset();
        last_ = std::make_shared<Step>(step, load(step));
    }
    return *last_;
}

Snapshot BlockReader::snapshot(std::size_t index, const Request& request) const {
    const Step& step = loaded(index);
    const BlockFile& file = step.file;
    const GroupChoice choice = step.choose(request, source_);
    Snapshot result{.mesh_key = step.offers[choice.group].names[0],
                    .is_only_mesh = step.offers.size() == 1 || !request.group.empty()};
    for (const std::string& name : request.attributes) {
        if (const auto found = file.parameters.find(name); found != file.parameters.end()) {
            result.attributes.insert(*found);
        } else if (!file.parameters.empty() && name.find('/') == std::string::npos) {
            refuse_parameter(file, name, source_);
        }
    }
    if (file.mesh && choice.group == 0) {
        result.description = format() + ", " + step.description;
        result.notices = file.notices;
        result.hierarchy = step.leaves;
        GridMaker grids(*file.mesh);
        add_blocks(result, source_, file.fields, choice, step.parts,
                   [&](std::size_t part, Geometry& geometry) {
                       grids.set_grid(geometry.emplace<BoxGrid>(), step.leaves->places[part],
                                      step.parts[part].block);
                   });
        if (file.add_masks) {
            file.add_masks(step.parts, result.blocks);
        }
        return result;
    }
    const BlockParticles& particles = file.particles[choice.group - (file.mesh ? 1 : 0)];
    result.description = fmt::format("{}, {} particles{}", format(), particle_count(particles),
                                     particles.group == "particles" ? "" : " of " + particles.group);
    std::vector<BlockPart> parts;
    for (const std::uint64_t count : particles.counts) {
        parts.push_back({parts.size(), {{0, 0, 0}, {count, 1, 1}}});
    }
    std::vector<OpenedField> positions;
    for (const std::string& name : particles.positions) {
        const BlockField* field = field_called(particles.fields, name);
        if (field == nullptr || !field->refusal.empty()) {
            break;
        }
        positions.emplace_back(name, *field, parts);
    }
    add_blocks(result, source_, particles.fields, choice, parts, [&](std::size_t part, Geometry& geometry) {
        Particles& own = geometry.emplace<Particles>(Particles{particles.counts[part]});
        for (OpenedField& position : positions) {
            position.take(part, own.positions);
        }
    });
    return result;
}

std::vector<GroupSummary> BlockReader::describe(std::size_t index) const {
    const Step& step = loaded(index);
    std::vector<GroupSummary> groups;
    if (step.file.mesh) {
        groups.push_back({.mesh = step.description,
                          .element_count = step.cell_count,
                          .fields = summaries_of(step.file.fields)});
        groups[0].input_lines = periodic_lines(*step.file.mesh);
        for (const char* density : {"rho", "dens", "density", "Density", "prim_density", "cons_density"}) {
            if (field_called(step.file.fields, density) != nullptr) {
                groups[0].weights.emplace("mass", density);
            }
        }
    }
    for (const BlockParticles& particles : step.file.particles) {
        groups.push_back({.name = particles.group,
                          .mesh = fmt::format("{} particles", particle_count(particles)),
                          .particles = true,
                          .element_count = particle_count(particles),
                          .fields = summaries_of(particles.fields)});
    }
    return groups;
}

BlockField block_field(std::string name, const hdf5::Dataset& dataset, OpenParts open) {
    return {.summary = {.name = std::move(name), .type = dataset.type_name(), .shape = dataset.shape()},
            .arrays = {std::move(open)}};
}

BlockField staggered_field(std::string name, const std::string& where) {
    std::string refusal =
        fmt::format("{}: '{}' does not lie in the cells, but on their faces, edges or corners; "
                    "have the code write its average over each cell, and bin that",
                    where, name);
    return {.summary = {.name = std::move(name)}, .refusal = std::move(refusal)};
}

OpenParts stacked_blocks(const hdf5::Dataset& dataset, hdf5::Slab slab, std::size_t axis,
                         std::shared_ptr<const std::vector<std::size_t>> rows) {
    return [dataset, slab = std::move(slab), axis, rows = std::move(rows)](std::span<const BlockPart> parts) {
        std::vector<ArrayPtr> layers = hdf5::make_layers(dataset, slab, axis);
        if (!rows) {
            return layers;
        }
        std::vector<ArrayPtr> arrays;
        arrays.reserve(parts.size());
        for (const BlockPart& part : parts) {
            arrays.push_back(layers.at(rows->at(part.block)));
        }
        return arrays;
    };
}

ArrayPtr grid_array(const hdf5::Dataset& dataset, const Box& cells) {
    hdf5::Slab slab;
    for (std::size_t axis = 3 - std::min<std::size_t>(dataset.rank(), 3); axis < 3; ++axis) {
        slab.push_back({static_cast<hdf5::Role>(axis), cells.start[axis], cells.count[axis]});
    }
    return hdf5::make_array(dataset, slab);
}

void require_shape(const hdf5::Dataset& dataset, const hdf5::Shape& shape) {
    if (dataset.shape() != shape) {
        refuse_damaged(dataset.where(),
                       fmt::format("the shape is {} where {} is needed", hdf5::format_shape(dataset.shape()),
                                   hdf5::format_shape(shape)));
    }
}

std::vector<double> numbers_of(const hdf5::Object& object, const std::string& name, std::size_t count) {
    std::vector<double> numbers = object.attribute(name).numbers();
    if (numbers.size() < count) {
        refuse_damaged(object.where(), fmt::format("{} does not have {} entries", name, count));
    }
    return numbers;
}

std::int64_t as_index(double number, const std::string& where) {
    if (!(std::abs(number) <= max_cell_index) || number != std::round(number)) {
        refuse_damaged(where, fmt::format("{} is given as a count or an index", number));
    }
    return static_cast<std::int64_t>(number);
}

} // namespace isobin::readers
