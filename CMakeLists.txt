cmake_minimum_required(VERSION 3.25)
project(Assur VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

option(ASSUR_WERROR "Treat compiler warnings as errors" ON)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${ASSUR_WERROR}>:-Werror>)
include_directories(${PROJECT_SOURCE_DIR})

find_package(fmt REQUIRED)
find_package(tsl-robin-map REQUIRED)

foreach(stage core frontend symbolic codegen runtime cli)
  add_subdirectory(${stage})
endforeach()

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
