#include "isobin/readers/plain/catalogue.hpp"

#include "isobin/error.hpp"
#include "isobin/model/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace isobin::readers::plain {
namespace {

Entry entry_of(const hdf5::Dataset& dataset) {
    return {dataset.path(), dataset.shape(), is_integer(dataset.type())};
}

} // namespace

Catalogue::Catalogue(hdf5::Group scope) : scope_(std::move(scope)) {
    for (const std::string& path : scope_.dataset_paths()) {
        if (const hdf5::Dataset dataset = scope_.dataset(path); dataset.is_numeric()) {
            entries_.push_back(entry_of(dataset));
            paths_by_name_[dataset.name()].push_back(dataset.path());
        }
    }
}

std::optional<Entry> Catalogue::find(const std::string& name) const {
    if (const auto dataset = scope_.find_dataset(name)) {
        return entry_of(*dataset);
    }
    if (const auto named = paths_by_name_.find(name); named != paths_by_name_.end()) {
        if (named->second.size() > 1) {
            throw InputError(
                fmt::format("{} has several datasets named '{}' ({}); give the path of one, or set "
                            "`group`",
                            scope_.where(), name, list_names(named->second)));
        }
        return entry_of(scope_.dataset(named->second.front()));
    }
    const auto from_root =
        name.find('/') != std::string::npos ? scope_.find_dataset("/" + name) : std::nullopt;
    return from_root ? std::optional(entry_of(*from_root)) : std::nullopt;
}

Entry Catalogue::require(const std::string& key, const std::string& name) const {
    if (auto entry = find(name)) {
        return std::move(*entry);
    }
    throw InputError(fmt::format("{} has no dataset '{}', which `{}` names; it has: {}", scope_.where(), name,
                                 key, list_names(scope_.dataset_paths())));
}

Entries Catalogue::named(const std::vector<std::string>& names) const {
    Entries found;
    std::ranges::copy_if(entries_, std::back_inserter(found), [&](const Entry& entry) {
        return std::ranges::find(names, lower_case(entry.name())) != names.end();
    });
    return found;
}

std::string Catalogue::name_of(const Entry& entry) const {
    const auto named = paths_by_name_.find(entry.name());
    return named != paths_by_name_.end() && named->second == std::vector{entry.path} ? entry.name()
                                                                                     : entry.path;
}

std::string Catalogue::describe(const Entry& entry) const {
    return fmt::format("{}: {} has the shape {}", scope_.file().string(), entry.path,
                       hdf5::format_shape(entry.shape));
}

} // namespace isobin::readers::plain
