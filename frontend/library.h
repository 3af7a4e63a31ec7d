// Finds classes in the user's file, in library folders and in the bundled library.
// A file is read and parsed only when a name leads to it.
#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "frontend/arena.h"
#include "frontend/frontend.h"
#include "frontend/syntax.h"

namespace assur::frontend {

class Library {
 public:
  Library(Sources& sources, const ModelRequest& request);

  Sources& sources() { return sources_; }
  Symbols& symbols() { return symbols_; }
  Arena& arena() { return arena_; }

  // Unnamed classes, whose elements are: all top-level classes; StateSelect and its like; the external functions.
  const syntax::Class& top() const { return top_; }
  const syntax::Class& predefined() const { return predefined_; }
  const syntax::Class& externals() const { return externals_; }

  // The file that the request names. It has no classes if the request names a class.
  const syntax::File& user_file() const { return user_file_; }
  // The bundled packages that the text mentions, and those that they mention.
  std::vector<FileId> bundled_behind(std::string_view text);

  // The class that a Stored element stands for.
  const syntax::Element& load(const syntax::Element& stored);
  // A regular file that a model reads. Each is read once.
  FileId data_file(const std::filesystem::path& path);
  // Text from the command line. `origin` stands for the file's name in messages.
  const syntax::Modification& setting(const std::string& text);
  syntax::Name name(const std::string& text, const std::string& origin);

 private:
  using Elements = std::vector<const syntax::Element*>;
  struct Store {
    std::filesystem::path path;  // of a file, or of a package's folder
    std::string_view bundled;    // the text, if it is not on disk
    bool folder = false;
  };

  FileId read(const std::filesystem::path& path, bool library);
  void read_user_file(const std::filesystem::path& path, Elements& top);
  void add_stored(std::string_view name, Store store, Elements& into);
  void add_entry(const std::filesystem::path& path, bool folder, Elements& into);
  void add_folder(const std::filesystem::path& folder, Elements& into);
  void add_library(const std::filesystem::path& path, Elements& top);
  void add_bundled(bool use_msl, Elements& top);
  const syntax::Element* with_folder(const syntax::Element& package, const std::filesystem::path& folder);

  Sources& sources_;
  Symbols symbols_;
  Arena arena_;
  syntax::Class top_;
  syntax::Class predefined_;
  syntax::Class externals_;
  syntax::File user_file_;
  std::deque<Store> stores_;
  std::map<std::string, FileId> data_files_;
};

}  // namespace assur::frontend
