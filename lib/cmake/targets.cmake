# The language level and warnings of every target. Contraction is off because results must not
# depend on whether the compiler fuses a multiplication with an addition.
function(isobin_configure target)
    target_compile_features(${target} PUBLIC cxx_std_20)
    set(options -ffp-contract=off -Wall -Wextra -Wshadow -Wno-missing-field-initializers)
    if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
        # When GCC 12 vectorises neighbouring statements, it drops a rounding from double to float and back.
        list(APPEND options -fno-tree-slp-vectorize)
        # When it optimises, GCC gives these three wrongly inside std::string and std::vector. The last option
        # is for clang-tidy, which reads these commands.
        list(APPEND options -Wno-maybe-uninitialized -Wno-restrict -Wno-array-bounds -Wno-unknown-warning-option)
    endif()
    if(ISOBIN_WERROR)
        list(APPEND options -Werror)
    endif()
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${options}>")
    # fmt 12.2 needs this for fmt::format in core.h, which in fmt 9 compiles much faster than format.h.
    target_compile_definitions(${target} PRIVATE FMT_DEPRECATED_HEAVY_CORE)
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/lib
        PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/lib/include>)
endfunction()

# isobin_library(NAME SOURCES ... [PUBLIC libraries] [PRIVATE libraries]) makes isobin_NAME.
function(isobin_library name)
    cmake_parse_arguments(arg "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
    add_library(isobin_${name} STATIC ${arg_SOURCES})
    add_library(isobin::${name} ALIAS isobin_${name})
    isobin_configure(isobin_${name})
    target_link_libraries(isobin_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

# isobin_public_library(NAME SOURCES ... PRIVATE libraries) makes isobin_NAME for other programs to link.
# The installed form is a shared library that holds the static ones and shows only exports.map. Its users
# then need none of our dependencies' headers, and cannot clash with their symbols.
function(isobin_public_library name)
    if(NOT PROJECT_IS_TOP_LEVEL)
        isobin_library(${name} ${ARGN})
        return()
    endif()
    cmake_parse_arguments(arg "" "" "SOURCES;PRIVATE" ${ARGN})
    set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map)
    add_library(isobin_${name} SHARED ${arg_SOURCES})
    add_library(isobin::${name} ALIAS isobin_${name})
    isobin_configure(isobin_${name})
    target_link_libraries(isobin_${name} PRIVATE ${arg_PRIVATE})
    target_link_options(isobin_${name} PRIVATE LINKER:--version-script=${exports} LINKER:--no-undefined)
    # A minor version may add members to the structs, after which programs must be compiled again.
    set_target_properties(isobin_${name} PROPERTIES LINK_DEPENDS ${exports}
        VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endfunction()

# isobin_embed_kernels(TARGET a/b.cl ...) turns each file under kernels/ into a string literal that
# the target's sources take with #include "kernels/a/b.cl.inc".
function(isobin_embed_kernels target)
    set(root ${CMAKE_CURRENT_BINARY_DIR}/embedded)
    foreach(kernel ${ARGN})
        set(source ${PROJECT_SOURCE_DIR}/kernels/${kernel})
        set(literal ${root}/kernels/${kernel}.inc)
        add_custom_command(OUTPUT ${literal} DEPENDS ${source} COMMENT "Embedding ${kernel}"
            COMMAND ${CMAKE_COMMAND} -DSOURCE=${source} -DLITERAL=${literal}
                    -P ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed_kernel.cmake)
        target_sources(${target} PRIVATE ${literal})
    endforeach()
    target_include_directories(${target} PRIVATE ${root})
endfunction()
