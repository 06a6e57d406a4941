#include "isobin/hdf5/storage.hpp"

namespace isobin::hdf5 {
namespace {

class LibraryStorage final : public Storage {
public:
    explicit LibraryStorage(const Dataset& dataset) : file_(dataset.file()), path_(dataset.path()) {}

    void read(const Selection& selection, std::byte* out) const override {
        const Lock lock;
        const Dataset dataset = open_file(file_).dataset(path_);
        Shape start, stride, count;
        Selection dense;
        for (const SelectedAxis& axis : selection) {
            start.push_back(axis.start);
            stride.push_back(axis.stride);
            count.push_back(axis.count);
            dense.push_back({0, axis.count, 1, axis.step});
        }
        const Handle slab(H5Dget_space(dataset.id()));
        const hsize_t total = element_count(count);
        const Handle memory(H5Screate_simple(1, &total, nullptr));
        if (!selection.empty()) {
            H5Sselect_hyperslab(slab.get(), H5S_SELECT_SET, to_sizes(start).data(), to_sizes(stride).data(),
                                to_sizes(count).data(), nullptr);
        }
        std::vector<std::byte> values(total * size_of(dataset.type()));
        check_read(H5Dread(dataset.id(), native_type(dataset.type()), memory.get(), slab.get(), H5P_DEFAULT,
                           values.data()),
                   dataset.where(), "read the values");
        copy_values(CopyPlan(dense, count).loops, size_of(dataset.type()), values.data(), out);
    }
    [[nodiscard]] std::uint64_t scratch_bytes() const override { return 4 << 20; }

private:
    std::filesystem::path file_;
    std::string path_;
};

} // namespace

std::unique_ptr<Storage> library_storage(const Dataset& dataset) {
    return std::make_unique<LibraryStorage>(dataset);
}

} // namespace isobin::hdf5
