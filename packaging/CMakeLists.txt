# What `cmake --install` copies, and the Debian package that `cpack` makes of it.
include(GNUInstallDirs)
set(documents ${CMAKE_INSTALL_DATAROOTDIR}/doc/assur)

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
add_custom_command(
  OUTPUT assur.1
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/man_page.py $<TARGET_FILE:assur> assur.1
  DEPENDS assur man_page.py assur.1.in
  VERBATIM)
add_custom_target(man_page ALL DEPENDS assur.1)

install(TARGETS assur)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/assur.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES assur.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME assur)
install(DIRECTORY ../models DESTINATION ${CMAKE_INSTALL_DATADIR}/assur)
install(DIRECTORY ../docs DESTINATION ${documents})
install(FILES ../README.md ../CHANGELOG.md ../NOTICE.md ../LICENSE DESTINATION ${documents})
install(FILES ../LICENSE DESTINATION ${documents} RENAME copyright)

# The libraries that are compiled in ask for their notices to travel with the program.
get_directory_property(llvm DIRECTORY ../codegen DEFINITION LLVM_VERSION_MAJOR)
foreach(package llvm-${llvm}-dev libsundials-dev libeigen3-dev libcli11-dev nlohmann-json3-dev robin-map-dev
                libxbyak-dev libminizip-dev libsuitesparse-dev libjs-dygraphs libjs-three)
  string(REGEX REPLACE "-dev$" "" name ${package})
  file(REAL_PATH /usr/share/doc/${package}/copyright notice)
  install(FILES ${notice} DESTINATION ${documents}/licenses RENAME ${name} OPTIONAL)
endforeach()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME assur)
set(CPACK_PACKAGE_CONTACT "The Assur authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Modelica compiler and simulator with closed-form kinematic loops")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Assur compiles a Modelica model to machine code in memory and simulates it.
It finds the kinematic loops of a mechanism from its geometry, and solves
them in closed form.")
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# dpkg-shlibdeps cannot see libmatio, which is loaded on demand. Debian names a library's package after its soname.
get_target_property(matio assur MATIO_LIBRARY)
string(REGEX REPLACE ".*/(.*)\\.so\\." "\\1" CPACK_DEBIAN_PACKAGE_DEPENDS ${matio})
string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", lld")  # links an FMU
include(CPack)
