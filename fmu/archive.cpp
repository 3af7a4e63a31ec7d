// A zip file in the layout of FMI 2.0, section 2.3.
#include "fmu/archive.h"

#include <minizip/zip.h>

asm(".pushsection .rodata\n"
    "assur_fmu_runtime_begin: .incbin \"" ASSUR_FMU_RUNTIME
    "\"\n"
    "assur_fmu_runtime_end:\n"
    ".popsection");
extern "C" const char assur_fmu_runtime_begin[];  // NOLINT(readability-identifier-naming)
extern "C" const char assur_fmu_runtime_end[];    // NOLINT(readability-identifier-naming)

namespace assur::fmu {
namespace {

constexpr std::string_view kNotice = R"(The binary holds the model's code, and parts of these programs:

Assur's runtime         MIT licence
SUNDIALS                BSD 3-clause licence; Lawrence Livermore National Security and Southern Methodist University
KLU and BTF             LGPL 2.1 or later; Timothy A. Davis and Ekanathan Palamadai, University of Florida
AMD and COLAMD          BSD 3-clause licence; Timothy A. Davis and others
libstdc++ and libgcc    GPL 3 with the GCC Runtime Library Exception
)";

}  // namespace

std::string_view runtime_object() { return {assur_fmu_runtime_begin, assur_fmu_runtime_end}; }

bool write_archive(const std::string& path, const std::string& identifier, std::string_view model_description,
                   std::string_view library) {
  zipFile zip = zipOpen64(path.c_str(), APPEND_STATUS_CREATE);
  if (zip == nullptr) return false;
  const auto add = [&](const std::string& name, std::string_view bytes) {
    // With one date, the same model gives the same file.
    const zip_fileinfo info{.tmz_date = {.tm_mday = 1, .tm_year = 1980}};
    return zipOpenNewFileInZip(zip, name.c_str(), &info, nullptr, 0, nullptr, 0, nullptr, Z_DEFLATED, Z_BEST_SPEED) ==
               ZIP_OK &&
           zipWriteInFileInZip(zip, bytes.data(), bytes.size()) == ZIP_OK && zipCloseFileInZip(zip) == ZIP_OK;
  };
  const bool added = add("modelDescription.xml", model_description) &&
                     add("binaries/linux64/" + identifier + ".so", library) &&
                     add("documentation/licenses/license.txt", kNotice);
  return zipClose(zip, nullptr) == ZIP_OK && added;
}

}  // namespace assur::fmu
