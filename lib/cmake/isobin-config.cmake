# find_package(isobin [COMPONENTS arrays files primitives]) gives the targets isobin::<component>.
# The primitives are left out where OpenCL's headers are missing, and the files where HDF5 was.
find_package(OpenCL QUIET)
foreach(_isobin_part arrays files primitives)
    if(OpenCL_FOUND OR NOT _isobin_part STREQUAL "primitives")
        include("${CMAKE_CURRENT_LIST_DIR}/isobin-${_isobin_part}.cmake" OPTIONAL)
    endif()
endforeach()

foreach(_isobin_part IN LISTS isobin_FIND_COMPONENTS)
    if(TARGET isobin::${_isobin_part})
        set(isobin_${_isobin_part}_FOUND TRUE)
    elseif(isobin_FIND_REQUIRED_${_isobin_part})
        set(isobin_FOUND FALSE)
        string(CONCAT isobin_NOT_FOUND_MESSAGE "There is no isobin::${_isobin_part}. The components are arrays; "
            "files, if isobin was built with HDF5; and primitives, if OpenCL's headers are installed.")
    endif()
endforeach()
unset(_isobin_part)
