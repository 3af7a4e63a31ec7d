# Tests that drive the finished program on whole models: one for each method of each test_*.py.
if(NOT TARGET assur)
  return()
endif()
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
file(GLOB files CONFIGURE_DEPENDS test_*.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
foreach(file ${files})
  cmake_path(GET file STEM module)
  string(REGEX REPLACE "^test_" "" topic ${module})
  file(STRINGS ${file} methods REGEX "^    def test_")
  foreach(line ${methods})
    string(REGEX REPLACE "^    def test_([a-z0-9_]+).*" "\\1" method "${line}")
    add_test(NAME "models: ${topic}: ${method}" COMMAND Python3::Interpreter -B -m unittest -v ${module} -k "*.test_${method}"
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties("models: ${topic}: ${method}" PROPERTIES ENVIRONMENT "ASSUR=$<TARGET_FILE:assur>"
                         SKIP_REGULAR_EXPRESSION "SKIPPED:")
  endforeach()
endforeach()
