isobin_library(readers
    SOURCES
        format.cpp input.cpp overview.cpp patterns.cpp pieces.cpp
        plain/catalogue.cpp plain/grid.cpp plain/mesh.cpp plain/reader.cpp plain/survey.cpp

        connectivity.cpp mesh/assemble.cpp mesh/cell_kind.cpp mesh/computed_array.cpp mesh/index_stream.cpp
        mesh/overlap.cpp mesh/part.cpp mesh/shaped_array.cpp
        vtkhdf/data_set.cpp vtkhdf/grids.cpp vtkhdf/hidden_points.cpp vtkhdf/reader.cpp vtkhdf/unstructured.cpp
        xdmf/data_item.cpp xdmf/document.cpp xdmf/finite_element.cpp xdmf/mesh.cpp xdmf/reader.cpp
        xdmf/timeline.cpp xdmf/uniform_grid.cpp

        athena.cpp curved_axis.cpp derived_array.cpp gadget.cpp group_choice.cpp
        netcdf/cell_layout.cpp netcdf/dimension.cpp netcdf/layout.cpp netcdf/point_layout.cpp
        netcdf/reader.cpp netcdf/variable.cpp
        openpmd/mesh.cpp openpmd/reader.cpp openpmd/record.cpp openpmd/species.cpp
    PUBLIC isobin_model isobin_hdf5
    PRIVATE isobin_job fmt::fmt pugixml::pugixml Eigen3::Eigen)
