# Debian and Homebrew keep each LLVM in a folder of its own, outside CMake's search path.
file(GLOB llvm_homes /usr/lib/llvm-19 /usr/lib/llvm-[2-9][0-9] /opt/homebrew/opt/llvm)
find_package(LLVM REQUIRED CONFIG HINTS ${llvm_homes})
if(LLVM_VERSION_MAJOR LESS 19)
  message(FATAL_ERROR "Assur needs LLVM 19 or newer, but found ${LLVM_PACKAGE_VERSION}. Set LLVM_DIR to choose another.")
endif()
find_package(Threads REQUIRED)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  find_path(XBYAK_INCLUDE_DIR xbyak/xbyak.h REQUIRED)
endif()

# The static libraries, because loading the shared one takes longer than compiling a small model.
llvm_map_components_to_libnames(llvm_libraries orcjit nativecodegen)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
# What generated code calls goes into an FMU too.
list(FILTER sources EXCLUDE REGEX "/(support|sine)\\.cpp$")
add_library(assur_support OBJECT support.cpp sine.cpp)
target_link_libraries(assur_support PRIVATE assur_core)
add_library(assur_codegen STATIC ${sources} $<TARGET_OBJECTS:assur_support>)
target_include_directories(assur_codegen SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS} ${XBYAK_INCLUDE_DIR})
target_link_libraries(assur_codegen PUBLIC assur_core PRIVATE ${llvm_libraries} Threads::Threads ${CMAKE_DL_LIBS})

# Start-up time again: no relocations to apply, no unused code and no unused shared libraries, such as LLVM's Z3.
include(CheckLinkerFlag)
foreach(flag -fuse-ld=lld -no-pie -Wl,--gc-sections -Wl,--as-needed)
  string(MAKE_C_IDENTIFIER "links${flag}" works)
  check_linker_flag(CXX ${flag} ${works})
  if(${works})
    target_link_options(assur_codegen INTERFACE ${flag})
  endif()
endforeach()
