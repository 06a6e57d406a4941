# The language level and warnings of every target. Contraction is off because results must not
# depend on whether the compiler fuses a multiplication with an addition.
function(isobin_configure target)
    target_compile_features(${target} PUBLIC cxx_std_20)
    set(options -ffp-contract=off -Wall -Wextra -Wshadow -Wno-missing-field-initializers)
    if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
        # When GCC 12 vectorises neighbouring statements, it drops a rounding from double to float and back.
        list(APPEND options -fno-tree-slp-vectorize)
    endif()
    if(ISOBIN_WERROR)
        # When it optimises, GCC 12 gives these three wrongly inside std::string and std::vector.
        list(APPEND options -Werror -Wno-unknown-warning-option
             -Wno-error=maybe-uninitialized -Wno-error=restrict -Wno-error=array-bounds)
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
