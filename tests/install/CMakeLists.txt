# Each script takes isobin to a place outside the checkout and uses it there, as docs/install.md and
# docs/library.md describe.
function(isobin_install_test name)
    add_test(NAME ${name} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh)
    set(environment SOURCE=${PROJECT_SOURCE_DIR} BUILD=${PROJECT_BINARY_DIR} CMAKE=${CMAKE_COMMAND}
        CPACK=${CMAKE_CPACK_COMMAND} CXX=${CMAKE_CXX_COMPILER} XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache)
    set_tests_properties(${name} PROPERTIES TIMEOUT 1800 ENVIRONMENT "${environment}" ${ARGN})
endfunction()

# Both write the build's install_manifest.txt.
isobin_install_test(install RESOURCE_LOCK manifest)
find_program(ISOBIN_SHLIBDEPS dpkg-shlibdeps)
if(ISOBIN_SHLIBDEPS AND HDF5_C_LIBRARIES MATCHES "^/usr/lib/")
    isobin_install_test(deb RESOURCE_LOCK manifest)
else()
    message(STATUS "The Debian package will not be tested: that needs dpkg-dev and the system's own libraries")
endif()

find_package(Git)
if(Git_FOUND)
    isobin_install_test(fetch-content COST 300)
else()
    message(STATUS "git was not found, so FetchContent will not be tested")
endif()
