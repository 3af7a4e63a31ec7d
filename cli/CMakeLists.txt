find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Eigen3 REQUIRED)
find_path(CSV_INCLUDE_DIR csv.h REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_path(MATIO_INCLUDE_DIR matio.h REQUIRED)
find_library(MATIO_LIBRARY matio REQUIRED)
find_path(DYGRAPHS_DIR dygraph.min.js PATHS /usr/share/javascript/dygraphs REQUIRED)
find_path(THREE_DIR three.min.js PATHS /usr/share/javascript/three REQUIRED)

file(GLOB web CONFIGURE_DEPENDS page/web/*)
add_custom_command(
  OUTPUT page_assets.cpp
  COMMAND ${CMAKE_COMMAND} -DWEB=${CMAKE_CURRENT_SOURCE_DIR}/page/web -DDYGRAPHS=${DYGRAPHS_DIR} -DTHREE=${THREE_DIR}
          -DOUTPUT=page_assets.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/page/assets.cmake
  DEPENDS page/assets.cmake ${web} ${DYGRAPHS_DIR}/dygraph.min.js ${THREE_DIR}/three.min.js
  VERBATIM)

# These spend microseconds in large template libraries, which are slow to optimise. They are linked last, so that their
# unoptimised copies of the standard library's templates serve no other file.
set(unoptimised options.cpp json.cpp explain.cpp page/page.cpp)
add_library(assur_documents STATIC ${unoptimised})
target_compile_options(assur_documents PRIVATE -O0)
target_link_libraries(assur_documents PRIVATE assur_symbolic CLI11::CLI11 nlohmann_json::nlohmann_json resolv)

file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${unoptimised})
add_executable(assur ${sources} page_assets.cpp)
target_link_libraries(assur PRIVATE assur_frontend assur_symbolic assur_codegen assur_runtime assur_fmu assur_core
                                    assur_documents Eigen3::Eigen ${CSV_LIBRARY} ${CMAKE_DL_LIBS})
target_include_directories(assur SYSTEM PRIVATE ${CSV_INCLUDE_DIR} ${MATIO_INCLUDE_DIR})
# libmatio is loaded by its soname, since only a development package has the link without a version.
file(REAL_PATH ${MATIO_LIBRARY} matio)
string(REGEX REPLACE "(\\.so\\.[0-9]+)[.0-9]*$" "\\1" matio ${matio})
set_source_files_properties(mat_writer.cpp PROPERTIES COMPILE_DEFINITIONS ASSUR_MATIO_LIBRARY="${matio}")
set_target_properties(assur PROPERTIES MATIO_LIBRARY ${matio})
get_directory_property(llvm DIRECTORY ../codegen DEFINITION LLVM_PACKAGE_VERSION)
get_directory_property(sundials DIRECTORY ../runtime DEFINITION SUNDIALS_VERSION)
set_source_files_properties(
  options.cpp PROPERTIES COMPILE_DEFINITIONS "ASSUR_VERSION=\"${PROJECT_VERSION} (LLVM ${llvm}, SUNDIALS ${sundials})\"")

# Most of a small file's time goes to the same headers and templates, so neighbours are compiled as one.
set_target_properties(assur PROPERTIES UNITY_BUILD ${ASSUR_UNITY_BUILD} UNITY_BUILD_MODE GROUP)
foreach(source ${sources})
  if(source MATCHES "^(page|sweep|tables)/")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${CMAKE_MATCH_1})
  elseif(NOT source MATCHES "^(fmu_.*|modal_analysis)\\.cpp$")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP commands)
  endif()
endforeach()
