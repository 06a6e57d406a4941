#pragma once

#include "isobin/pipeline/communicator.hpp"
#include "isobin/pipeline/packing.hpp"
#include "isobin/pipeline/work.hpp"

namespace isobin::pipeline {

/// How far a run has come, apart from its sums. It is the same on all ranks, and says nothing of ranks or
/// chunks, so any others can go on from it.
struct Standing {
    std::vector<std::vector<double>> edges; ///< Of each axis of each histogram.
    std::uint64_t step = 0;
    StepRanges left;                         ///< In that step.
    std::vector<std::string> devices;        ///< All that have taken part, each once.
    std::vector<std::uint64_t> device_bound; ///< For each histogram, nonzero unless its `same_bits` holds.

    void put_into(Packer& packer) const;
    [[nodiscard]] static Standing take_from(Unpacker& words);

    /// Gives every axis the bins that were found before, so that no pass looks for them again.
    void restore_bins(Plan& plan) const;
    /// Takes the edges, and notes the devices and what they promise. Every rank must call it.
    void enlist(Communicator& ranks, const std::vector<HistogramLayout>& layouts, const std::string& device);
    /// `mine` is what this rank did not reach of its share of `left`. Every rank must call it.
    void agree_on_left(Communicator& ranks, const StepRanges& mine);
};

/// Adds those of `more` that are not yet in `texts`.
void add_distinct(std::vector<std::string>& texts, const std::vector<std::string>& more);

/// The texts of all ranks, each once. Every rank must call it.
[[nodiscard]] std::vector<std::string> distinct_texts(Communicator& ranks, std::vector<std::string> mine);

} // namespace isobin::pipeline
