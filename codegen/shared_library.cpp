// LLD runs as a program, because its library would double the size of ours.
#include "codegen/shared_library.h"

#include <dlfcn.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/raw_ostream.h>

#include <tuple>

#include "codegen/objects.h"
#include "core/diagnostic.h"

namespace assur {
namespace {

using namespace codegen;

std::string write_file(std::string path, llvm::StringRef bytes) {
  check(llvm::writeToOutput(path, [&](llvm::raw_ostream& stream) {
    stream << bytes;
    return llvm::Error::success();
  }));
  return path;
}

std::string read_file(const std::string& path) {
  return checked(llvm::errorOrToExpected(llvm::MemoryBuffer::getFile(path)))->getBuffer().str();
}

// Linking against the libraries that this process has loaded needs no development package.
std::string library_with(const char* symbol) {
  Dl_info found{};
  if (dladdr(dlsym(RTLD_NEXT, symbol), &found) == 0) throw std::runtime_error("the C library cannot be found");
  return found.dli_fname;
}

}  // namespace

std::string link_shared_library(const Graph& graph, const LibraryRequest& request) {
  const auto linker = llvm::sys::findProgramByName("ld.lld");
  if (!linker) throw Error({}, "the linker ld.lld is not on the PATH; Debian's package is lld");

  const std::vector<PlannedKernel> kernels = plan_kernels(graph, request.kernels, 0, false);
  ObjectCompiler compiler(Processor::Baseline);
  std::vector<Object> objects = compiler.compile(graph, kernels);
  objects.push_back(compiler.compile_index(kernels, request.data));

  llvm::SmallString<128> scratch;
  check(llvm::errorCodeToError(llvm::sys::fs::createUniqueDirectory("assur", scratch)));
  const auto remove = [](const llvm::SmallString<128>* path) {
    std::ignore = llvm::sys::fs::remove_directories(*path);
  };
  const std::unique_ptr<llvm::SmallString<128>, decltype(remove)> cleanup(&scratch);
  const std::string folder = std::string(scratch) + "/";
  const std::string exports = "{ global: " + std::string(request.exports) + "; local: *; };";
  std::vector<std::string> words{*linker,          "-shared",     "--gc-sections",
                                 "--eh-frame-hdr", "--strip-all", "--no-undefined"};
  words.insert(words.end(), {"--version-script", write_file(folder + "exports", exports), "-o", folder + "library"});
  for (const Object& object : objects) {
    words.push_back(write_file(folder + std::to_string(words.size()) + ".o", object->getBuffer()));
  }
  words.push_back(write_file(folder + "runtime.o", request.runtime));
  for (const char* symbol : {"exp", "malloc", "__tls_get_addr"}) words.push_back(library_with(symbol));

  const std::string log = folder + "log";
  const std::vector<llvm::StringRef> arguments(words.begin(), words.end());
  if (llvm::sys::ExecuteAndWait(*linker, arguments, std::nullopt, {llvm::StringRef(), log, log}) != 0) {
    throw Error({}, "ld.lld failed: " + read_file(log));
  }
  return read_file(folder + "library");
}

}  // namespace assur
