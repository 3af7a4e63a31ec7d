// Lists the models of a package that are meant to be simulated.
#include <fstream>
#include <map>

#include "frontend/frontend.h"
#include "frontend/tree.h"

namespace assur {
namespace {

using frontend::Member;
using frontend::operator""_s;
using frontend::syntax::Restriction;

bool has_stop_time(const frontend::syntax::Class& definition) {
  for (const frontend::syntax::Argument* annotation : definition.annotations) {
    for (const frontend::syntax::Argument* entry : annotation->modification.arguments) {
      if (annotation->name == "experiment"_s && entry->name == "StopTime"_s) return true;
    }
  }
  return false;
}

void sort_by_package_order(const frontend::Tree& tree, const std::filesystem::path& file,
                           std::vector<Member*>& classes) {
  if (file.filename() != "package.mo") return;
  std::map<std::string, size_t, std::less<>> positions;
  std::ifstream order(file.parent_path() / "package.order");
  for (std::string name; order >> name;) positions.emplace(name, positions.size());
  std::ranges::stable_sort(classes, {}, [&](const Member* member) {
    const auto found = positions.find(tree.text(member->name));
    return std::pair(found != positions.end() ? found->second : positions.size(), tree.text(member->name));
  });
}

void collect(frontend::Tree& tree, const Sources& sources, Member& member, std::vector<std::string>& names) {
  const frontend::syntax::Class& definition = *member.declaration->definition;
  if (definition.partial) return;
  if (definition.restriction != Restriction::Package) {
    if (has_stop_time(definition)) names.push_back(tree.path_of(member));
    return;
  }
  if (definition.form != frontend::syntax::Class::Form::Long) return;
  frontend::Object& package = tree.contents(tree.type_of(member));
  std::vector<Member*> classes = tree.classes(package);
  std::erase_if(classes, [&](const Member* inner) { return inner->scope != package.scope; });
  sort_by_package_order(tree, sources[definition.location.file].path, classes);
  for (Member* inner : classes) collect(tree, sources, *inner, names);
}

}  // namespace

std::vector<std::string> find_examples(Sources& sources, const ModelRequest& request) {
  frontend::Library library(sources, request);
  FlatModel unused;
  frontend::Tree tree(library, unused);
  Member& requested = tree.requested_class(request);
  if (!tree.type_of(requested).is(Restriction::Package)) return {tree.path_of(requested)};
  std::vector<std::string> names;
  collect(tree, sources, *tree.type_of(requested).declared_as, names);
  return names;
}

}  // namespace assur
