find_package(SUNDIALS REQUIRED)
if(SUNDIALS_VERSION VERSION_LESS 6.4)
  message(FATAL_ERROR "SUNDIALS 6.4 or later is needed, but ${SUNDIALS_DIR} has ${SUNDIALS_VERSION}")
endif()
find_path(KLU_INCLUDE_DIR klu.h PATH_SUFFIXES suitesparse REQUIRED)
find_library(KLU_LIBRARY klu REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(assur_runtime STATIC ${sources})
target_include_directories(assur_runtime SYSTEM PRIVATE ${KLU_INCLUDE_DIR})
target_link_libraries(assur_runtime PUBLIC assur_core PRIVATE ${KLU_LIBRARY})

# Static libraries start faster.
foreach(package cvode arkode ida kinsol)
  if(TARGET SUNDIALS::${package}_static)
    target_link_libraries(assur_runtime PRIVATE SUNDIALS::${package}_static)
  else()
    target_link_libraries(assur_runtime PRIVATE SUNDIALS::${package})
  endif()
endforeach()

# Loops over the states are worth vectorising, which -O2 does not do for unknown lengths.
set_source_files_properties(sundials.cpp dormand_prince.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
