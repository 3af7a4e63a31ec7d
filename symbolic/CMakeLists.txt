find_package(Eigen3 REQUIRED NO_MODULE)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(assur_symbolic STATIC ${sources})
target_link_libraries(assur_symbolic PUBLIC assur_core PRIVATE Eigen3::Eigen)
