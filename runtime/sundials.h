// SUNDIALS 6 and 7 behind one set of names, with owners for its objects, and our own vectors and linear solver.
// No other file tests the version.
#pragma once

#include <arkode/arkode_erkstep.h>
#include <cvode/cvode.h>
#include <ida/ida.h>
#include <kinsol/kinsol.h>
#include <nvector/nvector_serial.h>
#include <sunnonlinsol/sunnonlinsol_fixedpoint.h>

#include <functional>
#include <memory>
#include <span>
#include <type_traits>

namespace assur::sundials {

#if SUNDIALS_VERSION_MAJOR == 6 || (SUNDIALS_VERSION_MAJOR == 7 && SUNDIALS_VERSION_MINOR == 0)
#define ASSUR_ARKODE(function) ERKStep##function
#else
#define ASSUR_ARKODE(function) ARKode##function
#endif

// Failures are reported in the model's terms, so SUNDIALS must print nothing. Version 7 is silenced in the context.
#if SUNDIALS_VERSION_MAJOR == 6
#define ASSUR_SILENCE(package, memory) package##SetErrFile(memory, nullptr)
#else
#define ASSUR_SILENCE(package, memory) static_cast<void>(memory)
#endif

// What a callback returns.
constexpr int kSuccess = 0;
constexpr int kRecoverable = 1;
constexpr int kFatal = -1;

template <auto Free>
struct Deleter {
  void operator()(auto* object) const {
    if constexpr (std::is_invocable_v<decltype(Free), decltype(&object)>) {
      Free(&object);
    } else {
      Free(object);
    }
  }
};
template <class Handle, auto Free>
using Owner = std::unique_ptr<std::remove_pointer_t<Handle>, Deleter<Free>>;

using Context = Owner<SUNContext, SUNContext_Free>;
using Vector = Owner<N_Vector, N_VDestroy>;

// SUNDIALS answers with null, or with a negative flag, when it runs out of memory or is set up wrongly.
void require(bool succeeded);
inline void check(int flag) { require(flag >= 0); }

Context make_context();

// A serial vector whose common operations are compiled here, since distributions build SUNDIALS without optimisation.
Vector make_vector(size_t size, SUNContext context);
inline double* data(N_Vector vector) { return NV_DATA_S(vector); }
inline std::span<double> view(N_Vector vector) { return {data(vector), static_cast<size_t>(NV_LENGTH_S(vector))}; }

// A direct solver that keeps its matrix to itself. The package's Jacobian callback must factor it, and `solve`
// overwrites a right side with the solution.
class LinearSolver {
 public:
  LinearSolver(SUNContext context, std::function<void(std::span<double> right)> solve);
  LinearSolver(const LinearSolver&) = delete;
  LinearSolver& operator=(const LinearSolver&) = delete;
  ~LinearSolver() = default;

  SUNLinearSolver solver() const { return solver_.get(); }
  SUNMatrix matrix() const { return matrix_.get(); }

 private:
  std::function<void(std::span<double>)> solve_;
  Owner<SUNLinearSolver, SUNLinSolFreeEmpty> solver_;
  Owner<SUNMatrix, SUNMatFreeEmpty> matrix_;
};

}  // namespace assur::sundials
