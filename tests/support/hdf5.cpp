#include "support/hdf5.hpp"

#include <numeric>

namespace isobin::test {

std::vector<double> ramp(const hdf5::Shape& shape) {
    std::vector<double> values(hdf5::element_count(shape));
    std::iota(values.begin(), values.end(), 0.0);
    return values;
}

std::filesystem::path write_file(const std::filesystem::path& path,
                                 const std::function<void(const hdf5::OutputGroup&)>& fill) {
    const hdf5::Lock lock;
    hdf5::OutputFile file(path);
    H5Fset_libver_bounds(file.id(), H5F_LIBVER_V18, H5F_LIBVER_LATEST);
    fill(file);
    file.close();
    return path;
}

hdf5::OutputDataset write_ramp(const hdf5::OutputGroup& group, const std::string& path,
                               const hdf5::Shape& shape) {
    return group.write_dataset(path, ramp(shape), shape);
}

hdf5::OutputDataset create_custom(const hdf5::OutputGroup& group, const std::string& name, hid_t type,
                                  const hdf5::Shape& shape, const std::function<void(hid_t)>& configure) {
    const hdf5::Lock lock;
    const hdf5::Handle space(
        H5Screate_simple(static_cast<int>(shape.size()), hdf5::to_sizes(shape).data(), nullptr));
    const hdf5::Handle properties(H5Pcreate(H5P_DATASET_CREATE));
    if (configure) {
        configure(properties.get());
    }
    const hid_t id =
        H5Dcreate2(group.id(), name.c_str(), type, space.get(), H5P_DEFAULT, properties.get(), H5P_DEFAULT);
    return {hdf5::Handle(hdf5::check_write(id, name, "create the dataset")), name, shape};
}

std::vector<double> all_values(const Array& array) {
    return read_doubles(array, {{0, 0, 0}, array.shape()});
}

} // namespace isobin::test
