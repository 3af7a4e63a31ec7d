file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(assur_symbolic STATIC ${sources})
target_link_libraries(assur_symbolic PUBLIC assur_core)
