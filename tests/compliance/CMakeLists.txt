find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
add_test(NAME "compliance: the Modelica Association's suite" COMMAND Python3::Interpreter -B compliance.py
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties("compliance: the Modelica Association's suite" PROPERTIES ENVIRONMENT "ASSUR=$<TARGET_FILE:assur>"
                     SKIP_REGULAR_EXPRESSION "SKIPPED:")
