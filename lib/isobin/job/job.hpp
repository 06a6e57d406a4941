#pragma once

#include "isobin/model/block.hpp"
#include "isobin/model/histogram.hpp"

#include <filesystem>

namespace isobin {

enum class MeshKind { cells, grid, unstructured, particles };

/// How to read plain HDF5 where the shapes leave doubt. Empty means that the job does not say.
struct PlainOptions {
    std::optional<MeshKind> mesh; ///< Forces the plain reader on any file.
    std::string vertices;
    std::string connectivity;
    int index_base = 0;
    CornerOrder corner_order = CornerOrder::vtk;
    std::vector<double> spacing; ///< x, y and perhaps z; likewise origin and coordinates.
    std::vector<double> origin;
    std::vector<std::string> coordinates;
    std::string axis_order; ///< A permutation of "zyx" or "yx", slowest first.
    std::optional<Centering> centering;
};

struct InputOptions {
    /// Paths or glob patterns, absolute. Exactly one of the two is not empty.
    std::vector<std::string> files;
    std::vector<std::string> series;
    std::int64_t step = -1;          ///< Negative counts from the end.
    bool all_steps = false;          ///< steps = "all"
    std::vector<std::int64_t> steps; ///< steps = [...]
    bool sum_steps = false;          ///< combine = "sum"
    std::string group;
    std::string cell_volume;
    PlainOptions plain;

    [[nodiscard]] bool has_step_axis() const {
        return (all_steps || !steps.empty() || !series.empty()) && !sum_steps;
    }
};

struct AxisOptions {
    std::string field;
    std::optional<std::string> label;
    std::optional<std::string> units;
    std::size_t bins = default_bin_count; ///< Unused with width, edges or edges_from.
    std::optional<std::array<double, 2>> range;
    Scale scale = Scale::linear;
    std::optional<double> width; ///< With a range, the bins start at its lower end and cover it.
    std::optional<double> start; ///< Only with width and without range.
    std::vector<double> edges;
    std::filesystem::path edges_from;
};

struct WeightOptions {
    std::string name;
    std::string expression;
};

struct MeanOptions {
    std::string name;
    std::string of;
    std::string weight; ///< The name of one of the weights; empty for volume or count.
};

struct HistogramOptions {
    std::string name = "histogram";
    std::string group;             ///< Overrides the input's.
    std::vector<AxisOptions> axes; ///< x, and perhaps y.
    std::optional<std::array<std::string, 2>> kappa;
    std::vector<WeightOptions> weights; ///< Sorted by name; likewise means.
    std::vector<MeanOptions> means;
    std::string where;
};

struct OutputOptions {
    std::filesystem::path file;
    std::filesystem::path plot;
};

struct RunOptions {
    std::string device = "auto";
    std::uint64_t memory_bytes = std::uint64_t{2} << 30;
    Precision precision = Precision::automatic;
    double checkpoint_seconds = 300;
};

/// A job that has passed every check that needs no input file.
struct Job {
    std::filesystem::path source; ///< The job file; empty for a job made of flags.
    InputOptions input;
    std::map<std::string, std::string> fields; ///< The [fields] definitions.
    std::vector<HistogramOptions> histograms;
    OutputOptions output;
    RunOptions run;
};

} // namespace isobin
