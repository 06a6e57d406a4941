#pragma once

#include "isobin/hdf5/file.hpp"

#include <map>

namespace isobin::readers::plain {

/// A numeric dataset. It is not held open, since a file may have very many.
struct Entry {
    std::string path; ///< Absolute.
    hdf5::Shape shape;
    bool is_integer = false;

    [[nodiscard]] std::string name() const { return path.substr(path.rfind('/') + 1); }
    [[nodiscard]] std::size_t rank() const noexcept { return shape.size(); }
};

using Entries = std::vector<Entry>;

/// The numeric datasets at any depth below one group, and the names by which a job finds them.
class Catalogue {
public:
    explicit Catalogue(hdf5::Group scope);

    [[nodiscard]] const hdf5::Group& scope() const noexcept { return scope_; }
    [[nodiscard]] const Entries& entries() const noexcept { return entries_; }

    /// The dataset at a path from the group or the root, or else the one that has this bare name. Throws
    /// InputError if several have, or if the dataset holds no numbers.
    [[nodiscard]] std::optional<Entry> find(const std::string& name) const;
    /// As find(), for the dataset that a key of the job names.
    [[nodiscard]] Entry require(const std::string& key, const std::string& name) const;
    /// The entries that have one of these lower-case names, in any case.
    [[nodiscard]] Entries named(const std::vector<std::string>& names) const;

    /// The shortest name that find() resolves to the entry.
    [[nodiscard]] std::string name_of(const Entry& entry) const;
    [[nodiscard]] hdf5::Dataset open(const Entry& entry) const { return scope_.dataset(entry.path); }
    /// How messages introduce it: "run.h5: /rho has the shape (4, 8)".
    [[nodiscard]] std::string describe(const Entry& entry) const;

private:
    hdf5::Group scope_;
    Entries entries_;
    std::map<std::string, std::vector<std::string>> paths_by_name_;
};

} // namespace isobin::readers::plain
