// Expandable connectors take on whatever is connected to them: Modelica 3.6, section 9.1.3.
#include <fmt/core.h>

#include "frontend/connections.h"

namespace assur::frontend {
namespace {

// Declared as x[:], so that it takes its size from what is connected to it.
bool lacks_size(const Member* member) {
  const auto is_open = [](Dimension dimension) { return dimension.size->kind == syntax::Expression::Kind::Colon; };
  return member->parent->type->expandable && !member->evaluation.sized && !member->is_parameter() &&
         std::ranges::any_of(member->dimensions, is_open);
}

class Augmenter {
 public:
  explicit Augmenter(Interpreter& interpreter) : interpreter_(interpreter), tree_(interpreter.tree()) {}

  bool run(const syntax::Clause& connect) {
    const std::array<const syntax::Name*, 2> names{&connect.left->name, &connect.right->name};
    for (size_t side = 0; side < 2; ++side) {  // presence must not be granted by a connect that is removed
      if (interpreter_.reach(*names[side], Access::Probe).removed != nullptr) return false;
    }
    std::array reached{complete(*names[0]), complete(*names[1])};
    if (!reached[0].undeclared.empty() && !reached[1].undeclared.empty()) {
      throw Error(connect.location, "one side of a connect must be declared");
    }
    for (size_t side = 0; side < 2; ++side) {
      if (reached[side].undeclared.empty() && std::ranges::none_of(reached[side].members, lacks_size)) continue;
      declare(*names[side], reached[side], interpreter_.places(*names[1 - side], reached[1 - side]));
      reached[side] = complete(*names[side]);
    }
    const Places left = interpreter_.places(*names[0], reached[0]);
    const Places right = interpreter_.places(*names[1], reached[1]);
    for (size_t i = 0; i < std::min(left.items.size(), right.items.size()); ++i) share(left.items[i], right.items[i]);
    return changed_;
  }

 private:
  // Follows the name. Undeclared parts before the last become expandable connectors, and added arrays grow to fit.
  Reach complete(const syntax::Name& name) {
    Reach reached = interpreter_.reach(name, Access::Augment);
    while (!reached.undeclared.empty() && reached.part + 1 < name.parts.size()) {
      const syntax::NamePart& part = name.parts[reached.part];
      if (!part.subscripts.empty()) refuse(part.location, "an undeclared array of expandable connectors");
      for (Object* bus : reached.undeclared) add(*bus, part.name, *bus->component, {});
      reached = interpreter_.reach(name, Access::Augment);
    }
    for (Member* member : reached.members) {
      if (!member->added) continue;
      Dims needed = member->evaluation.value.dims;
      const Dims used = extent(name.parts.back(), needed);
      for (size_t k = 0; k < std::min(used.size(), needed.size()); ++k) needed[k] = used[k];
      grow(*member, needed);
    }
    return reached;
  }

  // The least sizes that the subscripts need. A colon takes the next of `whole`.
  Dims extent(const syntax::NamePart& part, const Dims& whole, size_t* spanned = nullptr) {
    Dims dims;
    size_t next = 0;
    for (const syntax::Expression* subscript : part.subscripts) {
      if (spanned == nullptr) next = dims.size();
      if (subscript->kind == syntax::Expression::Kind::Colon) {
        dims.push_back(next < whole.size() ? whole[next++] : 0);
        continue;
      }
      const Value index = interpreter_.evaluate(*subscript);
      double largest = 0;
      for (const Expr cell : index.cells) {
        if (lives_in_graph(index.kind))
          largest = std::max(largest, interpreter_.known(cell, subscript->location, "this subscript"));
      }
      dims.push_back(static_cast<uint32_t>(std::min<double>(largest, INT32_MAX)));
      next += index.rank();
    }
    if (spanned != nullptr) *spanned = std::min(next, whole.size());
    return dims;
  }

  void declare(const syntax::Name& name, const Reach& reached, const Places& other) {
    if (other.items.empty()) refuse(name.location(), "connecting an empty array to an undeclared name");
    const Dims each(other.dims.from(std::min(reached.dims.size(), other.dims.size())));
    size_t spanned = 0;
    Dims dims = extent(name.parts.back(), each, &spanned);
    dims.append(each.from(spanned));
    for (Object* bus : reached.undeclared) add(*bus, name.parts.back().name, *other.items[0].member, dims);
    for (Member* member : reached.members) {
      if (lacks_size(member)) give_size(*member, dims);
    }
  }

  void give_size(Member& member, const Dims& dims) {
    tree_.type_of(member);
    if (dims.size() != member.dimensions.size()) {
      throw Error(member.location(), fmt::format("'{}' has {} dimensions, but what is connected to it has {}",
                                                 tree_.path_of(member), member.dimensions.size(), dims.size()));
    }
    cell_count(dims, member.location());
    member.evaluation.value.dims = dims;
    member.evaluation.sized = member.added = changed_ = true;
  }

  Member& add(Object& bus, Symbol name, Member& like, const Dims& dims) {
    static constexpr syntax::Expression kGiven;
    Member& added = tree_.add_component(bus, name, like);
    const std::span<Dimension> dimensions = tree_.arena().array<Dimension>(dims.size());
    std::ranges::fill(dimensions, Dimension{&kGiven, like.scope});
    added.dimensions = dimensions;
    give_size(added, dims);
    return added;
  }

  void grow(Member& member, const Dims& needed) {
    Dims& dims = member.evaluation.value.dims;
    for (size_t k = 0; k < std::min(dims.size(), needed.size()); ++k) {
      if (needed[k] <= dims[k] || member.evaluation.progress == Progress::Done) continue;
      dims[k] = needed[k];
      cell_count(dims, member.location());
      changed_ = true;
    }
  }

  // Two expandable connectors that are connected hold the same.
  void share(Place a, Place b) {
    if (!a.member->type->expandable || !b.member->type->expandable) return;
    Object& x = *interpreter_.objects_of(*a.member)[a.element];
    Object& y = *interpreter_.objects_of(*b.member)[b.element];
    for (const auto& [from, to] : {std::pair(&x, &y), std::pair(&y, &x)}) {
      std::vector<Member*> fields = tree_.components(*from);
      fields.insert(fields.end(), from->added.begin(), from->added.end());
      for (Member* field : fields) {
        if (!field->present || lacks_size(field)) continue;
        const Dims& dims = interpreter_.dims_of(*field);
        Member* twin = tree_.find(*to, field->name);
        if (twin == nullptr) twin = &add(*to, field->name, *field, dims);
        if (!std::exchange(twin->present, true)) changed_ = true;
        if (twin->is_class) continue;
        if (lacks_size(twin)) give_size(*twin, dims);
        if (twin->added) grow(*twin, dims);
        if (!field->type->expandable || interpreter_.dims_of(*twin) != dims || from != &x) continue;
        for (uint32_t i = 0; i < cell_count(dims, {}); ++i) share({field, i}, {twin, i});
      }
    }
  }

  Interpreter& interpreter_;
  Tree& tree_;
  bool changed_ = false;
};

}  // namespace

bool augment(Interpreter& interpreter, const syntax::Clause& connect) {
  return connect.kind == syntax::Clause::Kind::Connect && Augmenter(interpreter).run(connect);
}

}  // namespace assur::frontend
