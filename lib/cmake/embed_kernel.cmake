# Writes the OpenCL C file SOURCE to LITERAL as a C++ raw string literal.
file(READ ${SOURCE} text)
get_filename_component(name ${SOURCE} NAME)
file(WRITE ${LITERAL} "R\"isobin_cl(#line 1 \"${name}\"\n${text})isobin_cl\"\n")
