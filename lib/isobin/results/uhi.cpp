#include "isobin/results/uhi.hpp"

namespace isobin::results {
namespace {

/// As h5py stores a boolean.
void set_flag(const hdf5::OutputObject& object, const std::string& name, bool flag) {
    const hdf5::Lock lock;
    const hdf5::Handle type(H5Tenum_create(H5T_NATIVE_INT8));
    for (const std::int8_t value : {0, 1}) {
        H5Tenum_insert(type.get(), value != 0 ? "TRUE" : "FALSE", &value);
    }
    const std::int8_t value = flag ? 1 : 0;
    object.set_attribute(name, type.get(), {}, &value);
}

std::string axis_path(std::size_t index) {
    return "ref_axes/axis_" + std::to_string(index);
}

void describe_axis(const hdf5::OutputGroup& axis, const std::string& type, bool flow, const std::string& name,
                   const std::string& label) {
    axis.set_attribute("type", type);
    set_flag(axis, "underflow", flow);
    set_flag(axis, "overflow", flow);
    set_flag(axis, "circular", false);
    const hdf5::OutputGroup metadata = axis.group("metadata");
    metadata.set_attribute("name", name);
    metadata.set_attribute("label", label);
}

void write_axis_references(const hdf5::OutputGroup& group, hsize_t count) {
    const hdf5::Lock lock;
    const auto check = [&](auto result) { return hdf5::check_write(result, group.where(), "list its axes"); };
    std::vector<hobj_ref_t> references(count);
    for (std::size_t index = 0; index < count; ++index) {
        check(H5Rcreate(&references[index], group.id(), axis_path(index).c_str(), H5R_OBJECT, -1));
    }
    const hdf5::Handle space(check(H5Screate_simple(1, &count, nullptr)));
    const hdf5::Handle dataset(check(
        H5Dcreate2(group.id(), "axes", H5T_STD_REF_OBJ, space.get(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)));
    check(H5Dwrite(dataset.get(), H5T_STD_REF_OBJ, H5S_ALL, H5S_ALL, H5P_DEFAULT, references.data()));
}

} // namespace

hdf5::OutputDataset create_uhi(const hdf5::OutputGroup& group, const std::vector<HistogramAxis>& axes,
                               const std::optional<StepAxis>& steps, ScalarType type, const Title& title) {
    group.set_attribute("uhi_schema", std::int64_t{1});
    hdf5::Shape shape;
    if (steps) {
        const hdf5::OutputGroup axis = group.group(axis_path(0));
        describe_axis(axis, "regular", false, "step", "position of the step");
        axis.set_attribute("lower", -0.5);
        axis.set_attribute("upper", static_cast<double>(steps->count) - 0.5);
        axis.set_attribute("bins", static_cast<std::int64_t>(steps->count));
        shape.push_back(steps->count);
    }
    for (std::size_t index = 0; index < axes.size(); ++index) {
        // Never "regular": a reader would work the edges out again, and round them differently.
        const hdf5::OutputGroup axis = group.group(axis_path(shape.size()));
        describe_axis(axis, "variable", true, index == 0 ? "x" : "y",
                      with_units(axes[index].label, axes[index].units));
        axis.write_dataset("edges", axes[index].bins.edges());
        shape.push_back(axes[index].bins.slot_count());
    }
    write_axis_references(group, shape.size());

    const hdf5::OutputGroup metadata = group.group("metadata");
    metadata.set_attribute("label", with_units(title.label, title.units));
    // Not in the specification, but hist cannot plot without it. Only counts have Poisson variances.
    set_flag(metadata, "_variance_known", type == ScalarType::int64);

    const hdf5::OutputGroup storage = group.group("storage");
    storage.set_attribute("type", std::string(type == ScalarType::int64 ? "int" : "double"));
    return storage.create_dataset("values", type, shape);
}

} // namespace isobin::results
