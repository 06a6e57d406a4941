#pragma once

#include "isobin/hdf5/array.hpp"
#include "isobin/readers/xdmf/document.hpp"

#include <set>

namespace isobin::readers::xdmf {

/// The numbers, separated by white space or commas, in a text of `element`. Throws InputError for other
/// words.
[[nodiscard]] std::vector<double> parse_numbers(const Element& element, const std::string& text);
/// The same for sizes and indices.
[[nodiscard]] hdf5::Shape parse_counts(const Element& element, const std::string& text);

/// The DataItems of `parent`. Throws InputError unless there are `count`.
[[nodiscard]] std::vector<Element> data_items(const Element& parent, std::size_t count);

/// The HDF5 files behind DataItems. Only a few stay open.
class HeavyFiles {
public:
    [[nodiscard]] hdf5::Dataset dataset(const Element& item, const std::string& file,
                                        const std::string& path);
    [[nodiscard]] const std::set<std::filesystem::path>& used() const noexcept { return used_; }

private:
    std::map<std::filesystem::path, hdf5::Group> open_;
    std::set<std::filesystem::path> used_;
};

/// The values of one DataItem: part of an HDF5 dataset, or numbers in the XML. Writers state types and shapes
/// carelessly, so those of the dataset count. Throws InputError.
class DataItem {
public:
    DataItem(const Element& element, HeavyFiles& files);

    [[nodiscard]] hdf5::Shape shape() const;
    [[nodiscard]] std::uint64_t size() const { return hdf5::element_count(shape()); }
    [[nodiscard]] bool is_inline() const noexcept { return !dataset_; }
    /// Names the values in messages. Two items in HDF5 with the same source have the same values.
    [[nodiscard]] const std::string& source() const noexcept { return source_; }

    /// As the arrays of a field of `shape`.
    [[nodiscard]] std::vector<ArrayPtr> arrays(const Extent& shape) const;
    /// As one array of `shape` that has just so many components.
    [[nodiscard]] ArrayPtr array(const Extent& shape, std::size_t components = 1) const;
    /// All values in C order, as a list of one component.
    [[nodiscard]] ArrayPtr flat() const { return array({size(), 1, 1}); }
    /// All values, of which there must be `count`.
    [[nodiscard]] std::vector<double> numbers(std::uint64_t count) const;

private:
    void open_dataset(HeavyFiles& files);
    void select(const hdf5::Shape& start, const hdf5::Shape& stride, const hdf5::Shape& count);

    Element element_;
    std::string source_;
    std::optional<hdf5::Dataset> dataset_;
    hdf5::Slab slab_;
    std::shared_ptr<const std::vector<double>> inline_values_;
};

/// The arrays of a DataItem, which may also be the function JOIN of several others.
[[nodiscard]] std::vector<ArrayPtr> field_arrays(const Element& item, HeavyFiles& files, const Extent& shape);

} // namespace isobin::readers::xdmf
