file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(assur_runtime STATIC ${sources})
target_link_libraries(assur_runtime PUBLIC assur_core)
