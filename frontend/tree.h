// The instance tree: classes with their modifiers and redeclarations applied, and the lookup of names in them.
// It grows on demand and evaluates nothing. Modelica 3.6, chapters 4, 5 and 7.
#pragma once

#include <tsl/robin_set.h>

#include <exception>
#include <map>
#include <string>
#include <vector>

#include "frontend/library.h"
#include "frontend/value.h"

namespace assur::frontend {

struct Scope;
struct Object;
struct Member;

// One step from a modifier's value to the share of it that an array element or a record field receives.
struct Selector {
  const Selector* outer = nullptr;  // the step before
  Symbol field;                     // empty for an index
  uint32_t index = 0;
  uint32_t size = 0;
};

// One modification that reaches an element. Modifiers are never merged: an element has a list of layers,
// outermost first, and the first one that says something decides.
struct Layer {
  const syntax::Modification* modification = nullptr;
  Scope* scope = nullptr;                        // where its names are looked up
  const syntax::Element* declaration = nullptr;  // if it declares or redeclares the element
  const Selector* path = nullptr;
  const Selector* each_path = nullptr;       // the path before the innermost array
  syntax::List<syntax::Expression> element;  // the one array element that a --set means
  Location location;
  uint8_t rank = UINT8_MAX;  // how many of the element's last dimensions it spans
  bool final = false;
  bool from_type = false;    // from a short class definition
  bool from_record = false;  // only the binding counts: it is that of a record around the element
  bool setting = false;      // from --set

  const syntax::Expression* binding() const { return modification->binding; }
};
using Layers = std::span<const Layer>;
using LayerList = SmallVector<Layer, 6>;

struct Dimension {
  const syntax::Expression* size = nullptr;
  Scope* scope = nullptr;
};

// A class, with short definitions followed to their end.
struct Class {
  Symbol name;
  Kind kind = Kind::Record;
  syntax::Restriction restriction = syntax::Restriction::Type;
  Causality causality = Causality::None;
  bool partial = false;
  bool expandable = false;
  bool operator_record = false;
  bool hollow = false;                        // extending it adds nothing, as with an icon
  const syntax::Class* definition = nullptr;  // the long one; absent for Real and its like
  std::span<const syntax::NamePart> literals;
  Member* declared_as = nullptr;  // of `definition`
  Layers layers;
  std::span<const Dimension> dimensions;
  Class* same_as = nullptr;  // it only renames this class
  Object* contents = nullptr;

  bool is(syntax::Restriction other) const { return restriction == other; }
};

// The text of one class within an object. An object has one for its class and one for each class that it inherits.
struct Scope {
  Object* object = nullptr;
  const syntax::Class* definition = nullptr;
  Scope* enclosing = nullptr;
  Layers layers;               // those of the scope that extends it come first
  std::span<Member*> members;  // by position in the definition; null until needed
  Scope* first_base = nullptr;
  Scope* next_base = nullptr;
  uint32_t position = 0;  // of the extends clause
  bool is_protected = false;
};

// One instance of a class: an element of a component, or the class itself as a package or function.
struct Object {
  Class* type = nullptr;
  Scope* scope = nullptr;
  Object* parent = nullptr;
  Member* component = nullptr;  // absent for a class itself, and for the model
  std::string path;
  size_t depth = 0;
  InstanceId instance;  // its own or the nearest around it; absent outside the model
  bool listed = false;
  std::vector<Member*> components;
  std::vector<Member*> added;  // to an expandable connector, or to the model for want of an `inner`
  Class* primitive_base = nullptr;
  Layers primitive_layers;
  Expr record;  // its value, once the interpreter has built it
};

enum class Progress : uint8_t { Pending, Busy, Done };

// A component's value while a function or an algorithm runs.
struct Local {
  Value value;
  Progress progress = Progress::Pending;
  Local* shadowed = nullptr;
};

// What the interpreter has found out about a component.
struct Evaluation {
  static constexpr uint32_t kUnknownSize = UINT32_MAX;
  static constexpr uint32_t kBusySize = UINT32_MAX - 1;

  Progress progress = Progress::Pending;
  Progress condition = Progress::Pending;
  bool enabled = true;
  bool sized = false;
  Value value;                    // its dims also serve a component that has objects
  Class** index_types = nullptr;  // for each dimension Boolean, an enumeration or null; absent if all are null
  std::span<Object*> objects;
  bool* slots = nullptr;  // for each cell, whether it is kept until run time; absent if none is
  Local* local = nullptr;
  const std::exception_ptr* failure = nullptr;
};

// A named element of an object: a component or a class.
struct Member {
  Symbol name;
  Object* parent = nullptr;
  const syntax::Element* declaration = nullptr;  // the one in force
  Scope* scope = nullptr;                        // where that is written
  const syntax::Element* original = nullptr;     // before any redeclaration
  Scope* original_scope = nullptr;
  Layers layers;
  Layers declarations;  // all of them, if it is redeclared or constrained
  bool is_class = false;
  bool is_protected = false;
  bool inner = false;
  bool outer = false;
  bool flow = false;
  bool listed = false;
  bool resolving = false;
  bool added = false;   // by a connect, which also decides its size, or for want of an `inner`
  bool present = true;  // false in an expandable connector until something connects to it
  Variability variability = Variability::Continuous;
  Causality causality = Causality::None;
  std::span<const Dimension> dimensions;  // complete once `type` is set
  Class* type = nullptr;
  Member* matching_inner = nullptr;
  Object* prototype = nullptr;
  Evaluation evaluation;

  Location location() const { return declaration->location; }
  Class* index_type(size_t k) const {
    return evaluation.index_types != nullptr && k < dimensions.size() ? evaluation.index_types[k] : nullptr;
  }
  bool is_parameter() const { return variability <= Variability::Parameter; }
};

class Tree {
 public:
  Tree(Library& library, FlatModel& model);

  Library& library() { return library_; }
  Arena& arena() { return arena_; }
  std::string_view text(Symbol symbol) const { return library_.symbols()[symbol]; }
  std::string text(const syntax::Name& name) const;
  Symbol intern(const std::string& text) { return library_.symbols().intern(arena_.text(text)); }
  std::string path_of(const Member& member) const;
  bool in_library(Location location) const { return !location || library_.sources()[location.file].library; }

  // Building (tree.cpp).
  Object& instantiate_model(Class& type, std::span<const syntax::Modification* const> settings);
  // `layers` are those of the component that reach this element.
  Object& instantiate(Member& component, Layers layers, std::span<const uint32_t> dims, size_t element);
  // An instance of a component's class that stands for all its elements.
  Object& prototype(Member& component);
  Object& contents(Class& type);
  // The class that a member is, or is of.
  Class& type_of(Member& member) { return member.type != nullptr ? *member.type : resolve(member); }
  // In the order of declaration, inherited ones included.
  const std::vector<Member*>& components(Object& object);
  std::vector<Member*> classes(Object& object);
  // A component like `model`, which `object` does not declare.
  Member& add_component(Object& object, Symbol name, Member& model);
  // Appends what `layer` says about the element or attribute `name`.
  void descend(const Layer& layer, Symbol name, LayerList& into);
  void require_not_final(Layers layers, const Member& member, Symbol attribute = {}) const;

  // Lookup (lookup.cpp).
  Member* find(Object& object, Symbol name);
  // Throws if there is no such member, or if it is protected.
  Member& public_member(Object& object, const syntax::NamePart& part);
  struct Found {
    Member* member = nullptr;
    size_t part = 0;
  };
  // Follows a name through classes, up to its end, a component or an enumeration. Nothing if its first part is unknown.
  Found lookup(const syntax::Name& name, Scope& from, bool for_base = false);
  Class& lookup_class(const syntax::Name& name, Scope& from, bool for_base = false);
  // The member itself, or the `inner` one that it stands for.
  Member& actual(Member& member) { return member.outer ? inner_of(member) : member; }
  Class& predefined(Symbol name);
  Member* external_function(Symbol name, std::string_view language);
  Scope& top() { return *top_; }
  // The class that the request names.
  Member& requested_class(const ModelRequest& request);
  Member* equality_constraint(Class& type);

  // Messages (suggestions.cpp).
  [[noreturn]] void no_such_member(Object& object, const syntax::NamePart& part, bool modified = false);
  [[noreturn]] void not_found(const syntax::Name& name, Scope& from, bool is_class = false);
  // "; did you mean ...?", or nothing.
  std::string suggestion(Symbol name, std::span<const std::string> candidates) const;
  std::vector<std::string> public_names(Object& object, bool (*wanted)(const Member&));

  // Rules (restrictions.cpp).
  void check_function(Object& function);

 private:
  struct Slot {
    Scope* scope = nullptr;
    uint32_t position = 0;
  };

  Scope& unnamed_scope(const syntax::Class& definition, Scope* enclosing);
  Scope& new_scope(Object& object, const syntax::Class& definition, Scope* enclosing, Layers layers);
  void expand(Object& object, Layers layers);
  void expand_bases(Scope& scope, size_t depth);
  void inherit(Scope& scope, Class& base, const Layer& clause, uint32_t position, size_t depth);
  const syntax::Element& element_at(Slot slot);
  Member& member_at(Slot slot);
  Member& declare(Slot slot, size_t layers_to_skip);
  void apply_declarations(Member& member, Layers layers);
  Class& resolve(Member& member);
  void resolve_component(Member& component);
  Class& resolve_short(Member& member, Layers layers);
  Class& resolve_long(Member& member, Layers layers);
  void list_components(Scope& scope);

  static Slot find_slot(Scope& scope, Symbol name);
  static Slot find_inherited(Scope& scope, Symbol name);
  Member* lookup_simple(const syntax::NamePart& part, Scope& from, bool for_base);
  Member* find_imported(const syntax::NamePart& part, Scope& scope);
  Member& imported(const syntax::Name& target);
  Member& class_member(Class& type, const syntax::NamePart& part);
  Member& inner_of(Member& outer);
  std::vector<std::string> classes_below(Object& package, Symbol name);

  void check_definition(const syntax::Class& definition);
  void check_base(const syntax::Class& derived, const Class& base, Location location) const;
  void check_modifiers(Object& object, Layers layers, bool from_outside);
  void check_component(Member& component);
  void check_redeclarations(Member& member);
  void check_duplicate(const Member& kept, const syntax::Element& other) const;
  std::string difference(Class& actual, Class& required, size_t depth = 0);

  Library& library_;
  FlatModel& model_;
  Arena& arena_;
  tsl::robin_set<const syntax::Class*> checked_;
  Scope* predefined_;
  Scope* top_;
  Scope* externals_;
  Object* root_ = nullptr;
  std::array<Member*, 4> primitives_{};  // Real, Integer, Boolean, String
  std::map<std::pair<const Object*, uint32_t>, Member*> added_;
  bool searching_ = false;  // for a suggestion
  size_t resolving_depth_ = 0;
};

// "[2,3]" for one element of an array, or nothing for a scalar.
void append_subscripts(std::string& name, const Tree& tree, const Member& array, size_t element);
std::string_view name_of(syntax::Restriction restriction);
bool same_literals(const Class& a, const Class& b);

// Calls `visit` on a scope and those that it inherits, bases first.
template <class Visit>
void for_each_scope(Scope& scope, Visit&& visit) {
  for (Scope* base = scope.first_base; base != nullptr; base = base->next_base) for_each_scope(*base, visit);
  visit(scope);
}

}  // namespace assur::frontend
