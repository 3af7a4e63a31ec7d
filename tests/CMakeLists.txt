find_package(Catch2 REQUIRED)
if(TARGET Catch2::Catch2WithMain)
  add_library(test_main ALIAS Catch2::Catch2WithMain)
else()
  add_library(test_main STATIC main.cpp)
  target_link_libraries(test_main PUBLIC Catch2::Catch2)
endif()
include(Catch)

# Tests spend their time in the product, so optimising them would only slow the build.
add_compile_options(-O0)

# One executable from all the sources of the calling folder.
function(assur_test_suite name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE test_main ${ARGN})
  target_compile_definitions(${name}_tests PRIVATE ASSUR_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_precompile_headers(${name}_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests/catch.h)
  catch_discover_tests(${name}_tests TEST_PREFIX "${name}: " PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED:")
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
