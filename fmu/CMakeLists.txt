add_library(assur_fmu_runtime OBJECT fmi2.cpp instance.cpp packed_model.cpp)
target_link_libraries(assur_fmu_runtime PRIVATE assur_core)
add_library(assur_fmu_description OBJECT description.cpp)
set_target_properties(assur_fmu_runtime assur_fmu_description assur_support assur_runtime assur_core
                      PROPERTIES POSITION_INDEPENDENT_CODE ON)

# All that an FMU needs besides its kernels and the C library, as one relocatable object. Members of archives come in
# only if they are used.
set(archives $<TARGET_FILE:assur_runtime> $<TARGET_FILE:assur_core>)
foreach(name sundials_cvode sundials_arkode sundials_ida klu btf amd colamd suitesparseconfig)
  find_library(${name}_archive lib${name}.a HINTS ${SUNDIALS_DIR}/../.. NO_DEFAULT_PATH)
  list(APPEND archives ${${name}_archive})
endforeach()
foreach(name libstdc++.a libgcc_eh.a libgcc.a libc_nonshared.a crtbeginS.o crtendS.o)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${name} OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
  list(APPEND archives ${path})
endforeach()
set(objects $<TARGET_OBJECTS:assur_fmu_runtime> $<TARGET_OBJECTS:assur_fmu_description> $<TARGET_OBJECTS:assur_support>)
set(runtime ${CMAKE_CURRENT_BINARY_DIR}/runtime.o)
if(archives MATCHES "NOTFOUND" OR NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  message(STATUS "FMU export is left out: it needs Linux, no sanitizer, and static libraries of SUNDIALS and SuiteSparse")
  file(WRITE ${runtime} "")
else()
  add_custom_command(
    OUTPUT ${runtime}
    COMMAND ${CMAKE_LINKER} -r --strip-debug -o ${runtime} ${objects} --start-group ${archives} --end-group
    DEPENDS assur_fmu_runtime assur_fmu_description assur_support assur_runtime assur_core ${objects}
    COMMAND_EXPAND_LISTS VERBATIM)
endif()

find_package(pugixml REQUIRED)
find_path(MINIZIP_INCLUDE_DIR minizip/zip.h REQUIRED)
find_library(MINIZIP_LIBRARY NAMES libminizip.a minizip REQUIRED)
find_package(ZLIB REQUIRED)

# What the program needs to write an FMU.
add_library(assur_fmu STATIC archive.cpp model_description.cpp $<TARGET_OBJECTS:assur_fmu_description>)
target_include_directories(assur_fmu SYSTEM PRIVATE ${MINIZIP_INCLUDE_DIR})
target_link_libraries(assur_fmu PUBLIC assur_core PRIVATE pugixml::pugixml ${MINIZIP_LIBRARY} ZLIB::ZLIB)
set_source_files_properties(archive.cpp PROPERTIES OBJECT_DEPENDS ${runtime} COMPILE_DEFINITIONS ASSUR_FMU_RUNTIME="${runtime}")
set_source_files_properties(model_description.cpp PROPERTIES COMPILE_DEFINITIONS ASSUR_VERSION="${PROJECT_VERSION}")
