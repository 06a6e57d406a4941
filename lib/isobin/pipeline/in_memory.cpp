#include "isobin/pipeline/in_memory.hpp"

#include "isobin/device/device.hpp"
#include "isobin/pipeline/session.hpp"

namespace isobin::pipeline {

Binned bin_snapshot(const Job& job, const Snapshot& snapshot, const Device& device,
                    const binning::Tuning& tuning) {
    for (const Block& block : snapshot.blocks) {
        block.check_shapes();
    }
    Communicator alone;
    Observer nobody;
    const Source source{
        .snapshot = [&](std::size_t, const std::string&, const Mentions&) { return snapshot; }};
    Session session(make_plan(job, source), {device}, alone, nobody, tuning);
    Binned binned{session.layouts(), session.bin_step(0)};
    for (const HistogramSums& sums : binned.sums) {
        check_corner_order(sums, snapshot.blocks.front().source);
    }
    return binned;
}

} // namespace isobin::pipeline
