isobin_library(binning
    SOURCES accumulators.cpp axis_table.cpp binner.cpp chunk_format.cpp collector.cpp device_errors.cpp
        evaluator_source.cpp pass.cpp program_source.cpp range_finder.cpp recipe.cpp segment.cpp tuning.cpp
    PUBLIC isobin::model isobin::expression isobin::device isobin::primitives
    PRIVATE fmt::fmt)
isobin_embed_kernels(isobin_binning
    binning/accumulate.cl
    binning/axis.cl
    binning/core_clip.cl
    binning/core_shares.cl
    binning/core_whole.cl
    binning/element.cl
    binning/initialise.cl
    binning/lanes.cl
    binning/pass_bin.cl
    binning/pass_collect.cl
    binning/pass_range.cl
    binning/real.cl
    binning/sample_pieces.cl
    binning/sample_whole.cl
    binning/shape_box.cl
    binning/shape_points.cl
    binning/simplex.cl
    binning/small_joint.cl
    binning/spline.cl
    binning/sum.cl
    binning/sweep.cl
    binning/walk.cl
)
