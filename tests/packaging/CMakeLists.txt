# The installed program and its Debian package, used from outside the source and build folders.
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
add_test(NAME "packaging: installation" COMMAND Python3::Interpreter -B -m unittest -v test_installation
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties("packaging: installation" PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED:"
                     ENVIRONMENT "ASSUR_BUILD=${PROJECT_BINARY_DIR};ASSUR_CMAKE=${CMAKE_COMMAND}")
