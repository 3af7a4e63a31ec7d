find_package(Threads REQUIRED)
find_path(CSV_INCLUDE_DIR csv.h REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(assur_frontend STATIC ${sources})
target_link_libraries(assur_frontend PUBLIC assur_core PRIVATE Threads::Threads ${CSV_LIBRARY})
target_include_directories(assur_frontend SYSTEM PRIVATE ${CSV_INCLUDE_DIR})

set_target_properties(assur_frontend PROPERTIES UNITY_BUILD ${ASSUR_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 13)
# These give names of the syntax tree short forms, which mean something else in the other files.
set_source_files_properties(parser.cpp expression_parser.cpp tree.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

function(embed_modelica function folder)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.mdl)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  # The list is a dependency too, so that removing a file is noticed.
  file(CONFIGURE OUTPUT ${function}.list CONTENT "${files}")
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DFUNCTION=${function} -DFOLDER=${folder} -DOUTPUT=${output}
            -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
    DEPENDS embed.cmake ${files} ${CMAKE_CURRENT_BINARY_DIR}/${function}.list
    VERBATIM)
  target_sources(assur_frontend PRIVATE ${output})
  set_source_files_properties(${output} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

embed_modelica(bundled_library ${PROJECT_SOURCE_DIR}/models/library)
embed_modelica(bundled_externals ${CMAKE_CURRENT_SOURCE_DIR}/externals)
