find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(assur EXCLUDE_FROM_ALL ${sources})
target_link_libraries(assur PRIVATE assur_frontend assur_symbolic assur_codegen assur_runtime CLI11::CLI11
                                    nlohmann_json::nlohmann_json)
set_source_files_properties(options.cpp PROPERTIES COMPILE_DEFINITIONS ASSUR_VERSION="${PROJECT_VERSION}")
# These spend microseconds in large template libraries, which are slow to optimise.
set_source_files_properties(options.cpp json.cpp explain.cpp PROPERTIES COMPILE_OPTIONS -O0)
