// Which variables a result holds.
#include "cli/selection.h"

#include <fmt/format.h>
#include <tsl/robin_map.h>

#include <algorithm>

namespace assur {
namespace {

size_t after_character(std::string_view text, size_t at) {
  ++at;
  while (at < text.size() && (static_cast<unsigned char>(text[at]) & 0xC0U) == 0x80U) ++at;
  return at;
}

// The x of der(x), or nothing.
std::string_view under_derivative(std::string_view name) {
  return name.starts_with("der(") && name.ends_with(')') ? name.substr(4, name.size() - 5) : std::string_view();
}

std::vector<VarId> own_variables(const FlatModel& model) {
  std::vector<VarId> own;
  for (size_t i = 0; i < model.variables.size(); ++i) {
    const Variable& variable = model.variables[VarId(i)];
    if (variable.owner == InstanceId(0) && !variable.generated && !variable.is_protected &&
        variable.variability > Variability::Parameter) {
      own.emplace_back(i);
    }
  }
  return own;
}

class Finder {
 public:
  Finder(FlatModel& model, bool globs) : model_(model), declared_(model.variables.size()), globs_(globs) {
    for (size_t i = 0; i < declared_ && !globs; ++i)
      by_name_[without_spaces(model.variables[VarId(i)].name)] = VarId(i);
  }

  std::vector<VarId> find(std::string_view wanted) {
    std::vector<VarId> found;
    if (const std::string_view inner = under_derivative(wanted); !inner.empty()) {
      for (const VarId id : find(inner)) {
        if (model_.variables[id].variability == Variability::Continuous) found.push_back(derivative_of(id));
      }
    } else if (globs_) {
      for (size_t i = 0; i < declared_; ++i) {
        const Variable& variable = model_.variables[VarId(i)];
        if (!variable.generated && matches_glob(wanted, variable.name)) found.emplace_back(i);
      }
    } else if (const auto named = by_name_.find(std::string(wanted)); named != by_name_.end()) {
      found.push_back(named->second);
    }
    return found;
  }

 private:
  VarId derivative_of(VarId id) {
    VarId& known = derivatives_[id];
    if (known) return known;
    const Variable& variable = model_.variables[id];
    const Origin origin{variable.location, variable.owner};
    known = model_.variables.add({.name = "der(" + variable.name + ")",
                                  .state_select = StateSelect::Never,
                                  .owner = variable.owner,
                                  .location = variable.location});
    Graph& graph = model_.graph;
    model_.equations.push_back({graph.variable(known), graph.make(Op::Der, graph.variable(id)), origin});
    return known;
  }

  FlatModel& model_;
  size_t declared_;
  bool globs_;
  tsl::robin_map<std::string, VarId> by_name_;
  tsl::robin_map<VarId, VarId> derivatives_;
};

}  // namespace

std::string without_spaces(std::string name) {
  if (name.find('\'') == std::string::npos) std::erase(name, ' ');
  return name;
}

bool matches_glob(std::string_view glob, std::string_view name) {
  size_t in_glob = 0;
  size_t in_name = 0;
  size_t after_star = 0;  // a mismatch makes the latest star take one more character
  size_t star_end = 0;
  while (in_name < name.size()) {
    const char wanted = in_glob < glob.size() ? glob[in_glob] : '\0';
    if (wanted == '*') {
      after_star = ++in_glob;
      star_end = in_name;
    } else if (wanted == '?' || wanted == name[in_name]) {
      ++in_glob;
      in_name = wanted == '?' ? after_character(name, in_name) : in_name + 1;
    } else if (after_star > 0) {
      in_glob = after_star;
      in_name = star_end = after_character(name, star_end);
    } else {
      return false;
    }
  }
  return glob.find_first_not_of('*', in_glob) == std::string_view::npos;
}

Selection Selection::of_globs(std::vector<std::string> globs) {
  Selection selection;
  for (std::string& glob : globs) selection.wanted_.push_back(without_spaces(std::move(glob)));
  return selection;
}

Selection Selection::of_names(std::vector<std::string> names) {
  Selection selection = of_globs(std::move(names));
  selection.names_.insert(selection.wanted_.begin(), selection.wanted_.end());
  return selection;
}

bool Selection::includes(std::string_view name) const {
  if (!names_.empty()) return names_.contains(std::string(name));
  return std::ranges::any_of(wanted_, [&](const std::string& glob) { return matches_glob(glob, name); });
}

std::vector<VarId> Selection::apply(FlatModel& model) const {
  if (is_default()) return own_variables(model);
  Finder finder(model, names_.empty());
  std::vector<VarId> selected;
  tsl::robin_set<VarId> seen;
  for (const std::string& wanted : wanted_) {
    const std::vector<VarId> found = finder.find(wanted);
    if (found.empty() && names_.empty() && wanted != "time") reject(model, wanted);
    std::ranges::copy_if(found, std::back_inserter(selected), [&](VarId id) { return seen.insert(id).second; });
  }
  return selected;
}

void Selection::reject(const FlatModel& model, const std::string& glob) const {
  std::vector<std::string> names = parameters_;
  for (const Variable& variable : model.variables) {
    if (!variable.generated) names.push_back(variable.name);
  }
  const auto suggest = [&]() -> std::string {
    for (const std::string& wider : {glob + "[*]", glob + ".*", "*." + glob}) {
      if (std::ranges::any_of(names, [&](const std::string& name) { return matches_glob(wider, name); })) return wider;
    }
    // Only the part before the first wildcard can be compared with names.
    const size_t wildcard = glob.find_first_of("*?");
    if (wildcard == std::string::npos) return closest_spelling(glob, names);
    std::string stem = glob.substr(0, wildcard);
    const char separator = stem.ends_with('.') || stem.ends_with('[') ? stem.back() : '\0';
    for (std::string& name : names) {
      const size_t end = name.find(separator, wildcard > 3 ? wildcard - 3 : 0);
      name.resize(std::min(name.size(), end == std::string::npos ? wildcard : end + 1));
    }
    stem = closest_spelling(stem, names);
    return stem.empty() || glob.starts_with(stem) ? "" : stem + glob.substr(wildcard);
  };
  std::string message = fmt::format("--vars '{}' matches no variable of {}", glob, model.name);
  if (glob.find(',') != std::string::npos && glob.find('[') == std::string::npos) {
    message += "; give --vars once for each name";
  } else if (const std::string suggestion = suggest(); !suggestion.empty()) {
    message += fmt::format("; did you mean '{}'?", suggestion);
  }
  throw Error({}, message);
}

}  // namespace assur
