file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(assur_core STATIC ${sources})
target_link_libraries(assur_core PUBLIC fmt::fmt tsl::robin_map)
