// How packages map to files and folders: Modelica 3.6, section 13.4.
#include "frontend/library.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>

#include "frontend/bundled.h"
#include "frontend/limits.h"
#include "frontend/parser.h"

namespace assur::frontend {
namespace {

namespace fs = std::filesystem;
using syntax::Element;

constexpr std::string_view kPredefined =
    "type StateSelect = enumeration(never, avoid, default, prefer, always);\n"
    "type AssertionLevel = enumeration(warning, error);\n"
    "partial class ExternalObject end ExternalObject;\n";

constexpr std::array<BundledFile, 4> kCounterpartsInMsl{{
    {"MultiBody", "package MultiBody = Modelica.Mechanics.MultiBody;\n"},
    {"Translational", "package Translational = Modelica.Mechanics.Translational;\n"},
    {"Rotational", "package Rotational = Modelica.Mechanics.Rotational;\n"},
    {"Blocks", "package Blocks = Modelica.Blocks;\n"},
}};

bool has_model_extension(const fs::path& path) { return path.extension() == ".mo" || path.extension() == ".mdl"; }

bool is_package_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path / "package.mo", ignored);
}

// Simulink's text format opens with `Model {` or `Library {`, and its newer one with a fixed comment.
bool is_simulink(std::string_view text) {
  if (text.starts_with("# MathWorks")) return true;
  const size_t brace = text.substr(0, 200).find('{');
  if (brace == std::string_view::npos) return false;
  std::string word;
  std::string more;
  std::istringstream(std::string(text.substr(0, brace))) >> word >> more;
  return more.empty() && (word == "Model" || word == "Library");
}

void normalise_line_ends(std::string& text) {
  size_t kept = text.find('\r');
  if (kept == std::string::npos) return;
  for (size_t i = kept; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] == '\n') continue;
    text[kept++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(kept);
}

std::string read_bytes(const fs::path& path) {
  const auto fail = [&](const std::string& why) { throw Error({}, "cannot read '" + path.string() + "': " + why); };
  std::ifstream stream(path, std::ios::binary);
  if (!stream) fail(std::generic_category().message(errno));
  std::error_code unknown;  // for a pipe
  const size_t expected = fs::file_size(path, unknown);
  const size_t chunk = unknown ? size_t{1} << 16U : std::min(expected, kMaxFileBytes) + 1;
  std::string text;
  while (stream) {
    const size_t size = text.size();
    text.resize(size + chunk);
    stream.read(&text[size], static_cast<std::streamsize>(chunk));
    text.resize(size + static_cast<size_t>(stream.gcount()));
    if (text.size() > kMaxFileBytes) fail(fmt::format("it is larger than the limit of {} MB", kMaxFileBytes >> 20U));
  }
  if (stream.bad()) fail(std::generic_category().message(errno));
  return text;
}

// A library's folder or file may carry a version after a space: "Modelica 4.1.0".
std::string class_name_of(const fs::path& path, bool folder) {
  const std::string name = (folder ? path.filename() : path.stem()).string();
  return name.substr(0, name.find(' '));
}

// The version of a library that a top-level class asks for, as in uses(Modelica(version = "4.1.0")).
std::string_view version_in_use(const syntax::Class& top, const Symbols& symbols, Symbol library) {
  for (const Element* element : top.elements) {
    if (element->kind == Element::Kind::Stored) element = element->loaded;
    if (element == nullptr) continue;
    for (const syntax::Argument* annotation : element->definition->annotations) {
      for (const syntax::Argument* used : annotation->modification.arguments) {
        if (symbols[annotation->name] != "uses" || used->name != library) continue;
        for (const syntax::Argument* entry : used->modification.arguments) {
          const syntax::Expression* version = entry->modification.binding;
          if (symbols[entry->name] == "version" && version != nullptr) return version->text;
        }
      }
    }
  }
  return {};
}

}  // namespace

Library::Library(Sources& sources, const ModelRequest& request) : sources_(sources) {
  const FileId predefined = sources_.add({"<predefined>", std::string(kPredefined), true});
  set_elements(predefined_, parse_file(sources_, predefined, symbols_, arena_).classes, arena_);

  Elements top;  // earlier ones hide later ones
  const fs::path model(request.model);
  std::error_code ignored;
  if (has_model_extension(model) || request.model.find('/') != std::string::npos ||
      fs::is_regular_file(model, ignored)) {
    read_user_file(is_package_folder(model) ? model / "package.mo" : model, top);
  }
  add_bundled(request.use_msl, top);
  for (const fs::path& library : request.libraries) {
    if (!fs::exists(library, ignored)) throw Error({}, "the library '" + library.string() + "' does not exist");
    add_library(library, top);
  }
  const char* search_path = std::getenv("MODELICAPATH");  // NOLINT(concurrency-mt-unsafe): nothing sets it
  std::istringstream folders(search_path != nullptr ? search_path : "");
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (!folder.empty()) add_library(folder, top);
  }
  set_elements(top_, top, arena_);
  if (request.use_msl && top_.find(symbols_.intern("Modelica")) == nullptr) {
    throw Error({}, "--use-msl needs the Modelica Standard Library: give its folder with --lib or in MODELICAPATH");
  }

  Elements externals;
  for (const BundledFile& file : bundled_externals()) {
    add_stored(file.name, {.path = fmt::format("<externals>/{}.mdl", file.name), .bundled = file.text}, externals);
  }
  set_elements(externals_, externals, arena_);
}

FileId Library::read(const fs::path& path, bool library) {
  std::string text = read_bytes(path);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") || text.find('\0') < 2) {
    throw Error({}, "'" + path.string() + "' is UTF-16 or not text at all; save it as UTF-8");
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  normalise_line_ends(text);
  arena_.charge(text.size());
  return sources_.add({path.string(), std::move(text), library});
}

FileId Library::data_file(const fs::path& path) {
  std::error_code ignored;
  if (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored)) {
    throw Error({}, "cannot read '" + path.string() + "': it is no regular file");
  }
  FileId& file = data_files_[path.string()];
  if (!file) file = read(path, false);
  return file;
}

void Library::read_user_file(const fs::path& path, Elements& top) {
  const FileId file = read(path, false);
  try {
    user_file_ = parse_file(sources_, file, symbols_, arena_);
  } catch (const Error& error) {
    const std::string_view text = sources_[file].text;
    const Location location = error.diagnostics().front().location;
    if (!is_simulink(text.substr(location.offset))) throw;
    throw Error(location, "this is a Simulink block diagram; Assur's .mdl files hold Modelica text");
  }
  if (user_file_.classes.empty()) throw Error({file, 0}, "this file holds no model");

  const bool heads_folder = path.filename() == "package.mo";
  fs::path folder = fs::absolute(path).lexically_normal().parent_path();
  if (heads_folder) user_file_.classes = arena_.copy(Elements{with_folder(*user_file_.classes.back(), folder)});
  if (user_file_.within.parts.empty()) {
    top.assign(user_file_.classes.begin(), user_file_.classes.end());
    return;
  }
  // The file is part of a package, which probably lies around it.
  for (size_t i = heads_folder ? 0 : 1; i < user_file_.within.parts.size(); ++i) folder = folder.parent_path();
  add_entry(folder, true, top);
}

void Library::add_stored(std::string_view name, Store store, Elements& into) {
  into.push_back(arena_.make(Element{.kind = Element::Kind::Stored,
                                     .name = symbols_.intern(arena_.text(name)),
                                     .store = static_cast<uint32_t>(stores_.size())}));
  stores_.push_back(std::move(store));
}

void Library::add_entry(const fs::path& path, bool folder, Elements& into) {
  if (folder ? !is_package_folder(path) : !has_model_extension(path) || path.stem() == "package") return;
  add_stored(class_name_of(path, folder), {.path = path, .folder = folder}, into);
}

void Library::add_folder(const fs::path& folder, Elements& into) {
  std::vector<std::pair<std::string, bool>> entries;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    entries.emplace_back(entry.path().string(), entry.is_directory(ignored));
  }
  // Of two versions, the later one comes first.
  std::ranges::sort(entries,
                    [](const auto& a, const auto& b) { return strverscmp(a.first.c_str(), b.first.c_str()) > 0; });
  for (const auto& [path, is_folder] : entries) add_entry(path, is_folder, into);
}

void Library::add_library(const fs::path& path, Elements& top) {
  std::error_code ignored;
  if (!fs::is_directory(path, ignored)) {
    add_entry(path, false, top);
  } else if (is_package_folder(path)) {  // the package itself, whose dependencies lie beside it
    const fs::path package = fs::canonical(path, ignored);
    add_entry(package, true, top);
    add_folder(package.parent_path(), top);
  } else {
    add_folder(path, top);
  }
}

void Library::add_bundled(bool use_msl, Elements& top) {
  const auto add = [&](const BundledFile& file) {
    add_stored(file.name, {.path = fmt::format("<library>/{}.mdl", file.name), .bundled = file.text}, top);
  };
  if (use_msl) std::ranges::for_each(kCounterpartsInMsl, add);
  std::ranges::for_each(bundled_library(), add);
}

const Element* Library::with_folder(const Element& package, const fs::path& folder) {
  Elements elements(package.definition->elements.begin(), package.definition->elements.end());
  add_folder(folder, elements);
  syntax::Class* definition = arena_.make(*package.definition);
  set_elements(*definition, elements, arena_);
  Element* result = arena_.make(package);
  result->definition = definition;
  return result;
}

const Element& Library::load(const Element& stored) {
  if (stored.loaded != nullptr) return *stored.loaded;
  if (stored.location) return *(stored.loaded = parse_class(sources_, stored.location, symbols_, arena_));
  uint32_t chosen = stored.store;
  const syntax::Class::Entry* first = top_.find(stored.name);
  if (first != nullptr && top_.elements[first->position] == &stored && stores_[chosen].bundled.empty()) {
    const std::string wanted = fmt::format("{} {}", symbols_[stored.name], version_in_use(top_, symbols_, stored.name));
    const auto namesake = std::ranges::find_if(top_.elements, [&](const Element* other) {
      if (other->kind != Element::Kind::Stored) return false;
      const Store& store = stores_[other->store];
      return (store.folder ? store.path.filename() : store.path.stem()) == wanted;
    });
    if (namesake != top_.elements.end()) chosen = (*namesake)->store;
  }
  const Store& store = stores_[chosen];
  const FileId file = store.bundled.empty() ? read(store.folder ? store.path / "package.mo" : store.path, true)
                                            : sources_.add({store.path.string(), std::string(store.bundled), true});

  for (const Element* found : parse_file(sources_, file, symbols_, arena_).classes) {
    if (found->name == stored.name) return *(stored.loaded = store.folder ? with_folder(*found, store.path) : found);
  }
  throw Error({file, 0}, fmt::format("this file should hold the class '{}'", symbols_[stored.name]));
}

// By text, as other tools also look up what Assur never needs, such as the class of a removed component.
std::vector<FileId> Library::bundled_behind(std::string_view text) {
  std::vector<FileId> files;
  for (size_t searched = 0; searched <= files.size(); ++searched) {
    if (searched > 0) text = sources_[files[searched - 1]].text;
    for (const BundledFile& package : bundled_library()) {
      const Element& element = *top_.elements[top_.find(symbols_.intern(package.name))->position];
      if (element.kind != Element::Kind::Stored || stores_[element.store].bundled.empty()) continue;  // hidden
      if (text.find(package.name) == std::string_view::npos) continue;
      const FileId file = load(element).location.file;
      if (std::ranges::find(files, file) == files.end()) files.push_back(file);
    }
  }
  return files;
}

const syntax::Modification& Library::setting(const std::string& text) {
  return *parse_setting(sources_, sources_.add({"--set", text}), symbols_, arena_);
}

syntax::Name Library::name(const std::string& text, const std::string& origin) {
  return parse_name(sources_, sources_.add({origin, text}), symbols_, arena_);
}

}  // namespace assur::frontend
