# One test for each acceptance case. README.md says how a case is written.
if(NOT TARGET assur)
  return()
endif()
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
file(GLOB cases CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.mdl)
foreach(case ${cases})
  add_test(NAME "cases: ${case}" COMMAND Python3::Interpreter check $<TARGET_FILE:assur> ${case}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endforeach()
