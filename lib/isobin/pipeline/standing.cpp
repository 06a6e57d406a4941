#include "isobin/pipeline/standing.hpp"

#include <algorithm>

namespace isobin::pipeline {

void Standing::put_into(Packer& packer) const {
    packer.put(edges);
    packer.put(step);
    packer.put(left);
    packer.put(devices);
    packer.put(device_bound);
}

Standing Standing::take_from(Unpacker& words) {
    Standing standing;
    words.take(standing.edges);
    words.take(standing.step);
    words.take(standing.left);
    words.take(standing.devices);
    words.take(standing.device_bound);
    return standing;
}

void Standing::restore_bins(Plan& plan) const {
    std::size_t next = 0;
    for (PlannedHistogram& histogram : plan.histograms) {
        for (PlannedAxis& axis : histogram.axes) {
            axis.bins = Axis(edges.at(next++));
        }
    }
}

void Standing::enlist(Communicator& ranks, const std::vector<HistogramLayout>& layouts,
                      const std::string& device) {
    edges.clear();
    device_bound.resize(layouts.size());
    for (std::size_t i = 0; i < layouts.size(); ++i) {
        for (const HistogramAxis& axis : layouts[i].axes) {
            edges.push_back(axis.bins.edges());
        }
        device_bound[i] = device_bound[i] != 0 || !layouts[i].same_bits ? 1 : 0;
    }
    device_bound = ranks.sum(device_bound);
    add_distinct(devices, distinct_texts(ranks, {device}));
}

void Standing::agree_on_left(Communicator& ranks, const StepRanges& mine) {
    for (std::size_t mesh = 0; mesh < left.size(); ++mesh) {
        left[mesh] = ranks.join_values(mine[mesh]);
    }
}

void add_distinct(std::vector<std::string>& texts, const std::vector<std::string>& more) {
    for (const std::string& text : more) {
        if (std::ranges::find(texts, text) == texts.end()) {
            texts.push_back(text);
        }
    }
}

std::vector<std::string> distinct_texts(Communicator& ranks, std::vector<std::string> mine) {
    const auto texts_in = [](Packed words) {
        return Unpacker(std::move(words), "another rank").take<std::vector<std::string>>();
    };
    ranks.reduce([&] { return pack(mine); },
                 [&](Packed words) { add_distinct(mine, texts_in(std::move(words))); });
    return texts_in(ranks.broadcast(pack(mine)));
}

} // namespace isobin::pipeline
