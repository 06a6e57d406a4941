#pragma once

#include "isobin/hdf5/output.hpp"
#include "isobin/model/array.hpp"

#include <functional>

namespace isobin::test {

/// 0, 1, 2, ... for each element of the shape, so that every value tells where it was stored.
[[nodiscard]] std::vector<double> ramp(const hdf5::Shape& shape);

/// Creates a file, lets `fill` write it under an hdf5::Lock, and closes it. Returns the path.
std::filesystem::path write_file(const std::filesystem::path& path,
                                 const std::function<void(const hdf5::OutputGroup&)>& fill);

/// Writes ramp(shape) as float64.
hdf5::OutputDataset write_ramp(const hdf5::OutputGroup& group, const std::string& path,
                               const hdf5::Shape& shape);

/// A dataset of any HDF5 type, whose creation properties `configure` sets.
hdf5::OutputDataset create_custom(const hdf5::OutputGroup& group, const std::string& name, hid_t type,
                                  const hdf5::Shape& shape, const std::function<void(hid_t)>& configure = {});

[[nodiscard]] std::vector<double> all_values(const Array& array);

} // namespace isobin::test
