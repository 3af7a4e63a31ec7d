// The matrices of Roberson and Wittenburg, from a mechanism's graph.
#include "symbolic/report.h"

namespace assur {

MechanismReport::Matrix MechanismReport::incidence() const {
  Matrix matrix(bodies.size(), std::vector<int>(joints.size()));
  for (size_t j = 0; j < joints.size(); ++j) {
    ++matrix[joints[j].from][j];
    --matrix[joints[j].to][j];
  }
  return matrix;
}

MechanismReport::Matrix MechanismReport::paths() const {
  Matrix matrix(joints.size(), std::vector<int>(bodies.size()));
  std::vector<size_t> order{0};
  std::vector<bool> reached(bodies.size() + 1);
  reached[0] = true;
  for (size_t next = 0; next < order.size(); ++next) {
    const size_t parent = order[next];
    for (size_t j = 0; j < joints.size(); ++j) {
      const size_t child = joints[j].from + joints[j].to - parent;
      if (joints[j].cut || (joints[j].from != parent && joints[j].to != parent) || reached[child]) continue;
      reached[child] = true;
      order.push_back(child);
      for (std::vector<int>& row : matrix) row[child] = row[parent];
      matrix[j][child] = joints[j].to == parent ? 1 : -1;
    }
  }
  return matrix;
}

MechanismReport::Matrix MechanismReport::loops() const {
  const Matrix path = paths();
  Matrix matrix;
  for (size_t cut = 0; cut < joints.size(); ++cut) {
    if (!joints[cut].cut) continue;
    std::vector<int>& row = matrix.emplace_back();
    for (size_t j = 0; j < joints.size(); ++j) {
      row.push_back(j == cut ? 1 : path[j][joints[cut].to] - path[j][joints[cut].from]);
    }
  }
  return matrix;
}

}  // namespace assur
