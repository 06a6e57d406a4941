isobin_library(job
    SOURCES compile.cpp fields_table.cpp histogram_table.cpp input_table.cpp job_file.cpp keys.cpp mentions.cpp
            overrides.cpp run_tables.cpp setting.cpp to_toml.cpp toml.cpp
    PUBLIC isobin::expression
    PRIVATE fmt::fmt tomlplusplus::tomlplusplus)
