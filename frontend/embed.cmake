# Writes OUTPUT, which defines FUNCTION of bundled.h to return the .mdl files in FOLDER.
file(GLOB files "${FOLDER}/*.mdl")
list(LENGTH files count)
set(entries "")
foreach(file ${files})
  cmake_path(GET file STEM name)
  file(READ "${file}" text)
  string(APPEND entries "      {\"${name}\", R\"mdl(${text})mdl\"sv},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include <array>

#include \"frontend/bundled.h\"

std::span<const assur::frontend::BundledFile> assur::frontend::${FUNCTION}() {
  using namespace std::string_view_literals;
  static constexpr std::array<BundledFile, ${count}> kFiles{{
${entries}  }};
  return kFiles;
}
")
