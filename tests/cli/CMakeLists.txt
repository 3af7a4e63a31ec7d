# The program as a user meets it. These are in Python because they deal in processes, signals, pipes and terminals.
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script ${scripts})
  cmake_path(GET script STEM name)
  add_test(NAME "cli: ${name}" COMMAND Python3::Interpreter -B -m unittest ${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties("cli: ${name}" PROPERTIES ENVIRONMENT "ASSUR=$<TARGET_FILE:assur>")
endforeach()
