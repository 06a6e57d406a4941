"""Files that an input only points to are inputs too; and NetCDF axes are known by more than their units."""

import h5py
import netCDF4
import numpy as np
import pytest
from program import isobin, write

pytestmark = pytest.mark.usefixtures("scratch")


def link(file):
    file["v"] = h5py.ExternalLink("source.h5", "v")


def map_virtually(file):
    layout = h5py.VirtualLayout((5,), "f8")
    layout[:] = h5py.VirtualSource("source.h5", "v", (5,))
    file.create_virtual_dataset("v", layout)


def store_externally(file):
    file.create_dataset("v", (5,), "f8", external=[("source.h5", 0, 40)])


@pytest.mark.parametrize("point_to_source", [link, map_virtually, store_externally])
def test_the_file_that_holds_the_values_is_an_input(point_to_source):
    write("source.h5", v=np.arange(5.0))
    with h5py.File("top.h5", "w") as file:
        point_to_source(file)
    assert "and 1 more" in isobin("run", "top.h5", "--field", "v", "--check").stdout
    refused = isobin("run", "top.h5", "--field", "v", "-o", "source.h5", "--force", status=5)
    assert "input" in refused.stderr


def write_netcdf(axes, long_names=(), longitude_bounds=None):
    with netCDF4.Dataset("data.nc", "w") as file:
        for name in axes:
            file.createDimension(name, 3)
            file.createVariable(name, "f8", (name,))[:] = [10, 20, 30]
        for name, long_name in zip(axes, long_names, strict=False):
            file[name].long_name = long_name
        file.createVariable("T", "f4", axes)[:] = 1
        if longitude_bounds:
            file.createDimension("ends", 2)
            file.createVariable("bounds", "f8", ("lon", "ends"))[:] = longitude_bounds
            file["lon"].bounds = "bounds"


def check(status=0):
    done = isobin("run", "data.nc", "--field", "T", "--where", "lat > 0", "--check", status=status)
    return done.stdout + done.stderr


@pytest.mark.parametrize(
    ("axes", "long_names"),
    [
        (("latc", "lonc"), ()),
        (("y", "x"), ("Latitude (deg N)", "Longitude (deg E)")),
        (("timestep", "lat", "lon"), ()),
    ],
)
def test_geographic_axes_without_units(axes, long_names):
    write_netcdf(axes, long_names)
    assert "The job is valid" in check()


def test_overlapping_longitudes_are_refused():
    write_netcdf(("lat", "lon"), longitude_bounds=[[0, 20], [10, 30], [20, 40]])
    assert "the bounds of 'lon' overlap" in check(status=3)


def test_a_list_says_that_it_is_counted():
    write_netcdf(("column",))
    assert "each of its values counts once" in isobin("run", "data.nc", "--field", "T", "--check").stdout
