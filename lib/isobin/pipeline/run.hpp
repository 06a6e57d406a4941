#pragma once

#include "isobin/binning/tuning.hpp"
#include "isobin/pipeline/communicator.hpp"
#include "isobin/pipeline/file_plan.hpp"
#include "isobin/pipeline/observer.hpp"

namespace isobin::pipeline {

/// What a run needs beyond its job.
struct RunSettings {
    bool force = false;  ///< Replace an output that is not an isobin result.
    std::string command; ///< For the result's provenance.
    binning::Tuning tuning;
};

struct RunReport {
    results::Provenance provenance;
    std::string digest;
    std::uint64_t element_count = 0; ///< Over all steps and meshes.
    bool on_particles = false;       ///< All of them are particles.
    double binning_seconds = 0;
};

/// Throws OutputError or JobError unless the job's outputs could be written.
void check_outputs(const Job& job, const FilePlan& planned, bool force);

/// Runs a job from its files to its result, which appears whole or not at all.
RunReport run_job(const Job& job, const RunSettings& settings, Communicator& ranks, Observer& observer);

} // namespace isobin::pipeline
