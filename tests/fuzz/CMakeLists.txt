# A libFuzzer target for the parser and the flattener. It needs clang, and a build folder of its own.
option(ASSUR_FUZZ "Build frontend_fuzzer, with the front end under ASan and UBSan" OFF)
add_library(frontend_fuzz_target OBJECT EXCLUDE_FROM_ALL frontend_fuzzer.cpp mutator.cpp)
target_link_libraries(frontend_fuzz_target PUBLIC assur_frontend)
if(NOT ASSUR_FUZZ)
  return()
endif()

foreach(target assur_core assur_frontend frontend_fuzz_target)
  target_compile_options(${target} PRIVATE -O1 -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined
                                           -fsanitize=float-cast-overflow -fno-sanitize-recover=all)
  target_compile_definitions(${target} PRIVATE _GLIBCXX_ASSERTIONS FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
endforeach()
add_executable(frontend_fuzzer)
target_link_libraries(frontend_fuzzer PRIVATE frontend_fuzz_target)
target_link_options(frontend_fuzzer PRIVATE -fsanitize=fuzzer,address,undefined)
