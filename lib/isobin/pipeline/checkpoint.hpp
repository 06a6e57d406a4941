#pragma once

#include "isobin/pipeline/identity.hpp"
#include "isobin/pipeline/observer.hpp"
#include "isobin/pipeline/step_journal.hpp"
#include "isobin/results/output_file.hpp"
#include "isobin/results/shard.hpp"

namespace isobin::pipeline {

/// The two files from which a run resumes. OUTPUT.checkpoint is replaced whole, and holds the identity of the
/// run, its state, and a mark in OUTPUT.checkpoint-steps, the journal of finished steps.
class Checkpoint {
public:
    /// Throws OutputError if the files cannot be written, or one is among `protected_files`.
    Checkpoint(const std::filesystem::path& output, const std::vector<std::filesystem::path>& protected_files,
               Identity identity, const std::optional<results::Shard>& shard);
    Checkpoint(const Checkpoint&) = delete;
    Checkpoint& operator=(const Checkpoint&) = delete;
    /// Removes a journal of this run to which no checkpoint refers.
    ~Checkpoint();

    [[nodiscard]] const std::filesystem::path& path() const noexcept { return file_.path(); }
    [[nodiscard]] StepJournal& steps() noexcept { return steps_; }

    /// The state that this run saved before, with steps() as they were then. If there is a checkpoint that
    /// cannot be used, `observer` is told why.
    [[nodiscard]] std::optional<Unpacker> load(Observer& observer);
    /// `put_state` writes what load() gives back.
    void save(const std::function<void(Packer&)>& put_state);
    void remove();

private:
    /// Throws InputError with the reason, if there is one not to use the checkpoint.
    [[nodiscard]] Unpacker read();

    results::OutputFile file_;
    StepJournal steps_;
    Identity identity_;
    std::string share_; ///< "the whole job" or "shard 1/4".
    bool is_saved_ = false;
};

} // namespace isobin::pipeline
