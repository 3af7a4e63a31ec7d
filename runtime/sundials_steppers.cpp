// Each package runs in its one-step mode and finds no roots: the driver does that, once for all of them.
#include "runtime/sundials_steppers.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "runtime/iteration_matrix.h"
#include "runtime/sundials.h"

namespace assur {
namespace {

using namespace sundials;

// What the three packages share: the states, their weights, and closing in on a failed evaluation.
class SundialsStepper : public Stepper {
 public:
  void restart(double time, std::span<const double> states) final {
    time_ = time;
    std::ranges::copy(states, data(states_.get()));
    restarted_ = true;
  }

  bool step(double limit, double longest) final {
    // A fast transient late in a run may need steps too short to move the clock.
    constexpr int kMostAttempts = 2000;
    const double begin = time_;
    double first_step = 0;
    for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
      if (std::exchange(restarted_, false)) {
        rejections_ = 0;
        if (!reinitialise(first_step)) return false;
      }
      // CVODE has chosen this step under the last bound on its length. Only a stop time holds at once.
      const double bound = time_ + (1.01 * longest);
      const int flag = advance(bound + (0.01 * longest) < limit ? bound : limit, longest);
      const long rejections = count_rejections();
      dynamics_.statistics().rejected_steps +=
          static_cast<uint64_t>(rejections - std::exchange(rejections_, rejections));
      const Point* failure = dynamics_.failure();
      if (failure != nullptr && failure->time - begin <= dynamics_.span().resolution(begin) && time_ <= failure->time) {
        return false;
      }
      if (flag >= 0 && time_ > begin) return true;
      if (flag >= 0) continue;
      if (failure == nullptr) return false;
      // The packages give up after a few failed evaluations, ARKODE after one. Try again with a step that ends sooner.
      time_ = begin;
      first_step = (failure->time - begin) / 4;
      dynamics_.forget_failure();
      restarted_ = true;
    }
    return false;
  }

  double time() const final { return time_; }

  void interpolate(double time, std::span<double> states) final {
    if (time != time_ && !interpolate_into(time, scratch_.get())) std::ranges::fill(view(scratch_.get()), NAN);
    std::ranges::copy(view(time == time_ ? states_.get() : scratch_.get()), states.begin());
  }

  size_t worst_state() final {
    estimate_errors(scratch_.get());
    return std::ranges::max(std::views::iota(size_t{0}, dynamics_.size()), {}, [&](size_t i) {
      return std::abs(data(scratch_.get())[i]) / dynamics_.allowed_error(i, std::abs(data(states_.get())[i]));
    });
  }

 protected:
  explicit SundialsStepper(Dynamics& dynamics)
      : dynamics_(dynamics),
        context_(make_context()),
        states_(make_vector(dynamics.size(), context_.get())),
        scratch_(make_vector(dynamics.size(), context_.get())) {}

  // Starts from time_ and states_. A first step of 0 leaves the choice to the package.
  virtual bool reinitialise(double first_step) = 0;
  // Moves time_ and states_ by one step, and returns the package's flag. A failure leaves the states as they were.
  virtual int advance(double limit, double longest) = 0;
  virtual bool interpolate_into(double time, N_Vector states) = 0;
  virtual void estimate_errors(N_Vector errors) = 0;
  virtual long count_rejections() = 0;  // since the last start

  void* user_data() { return this; }
  template <class Derived = SundialsStepper>
  static Derived& self(void* user_data) {
    return *static_cast<Derived*>(static_cast<SundialsStepper*>(user_data));
  }

  static int derivative(double time, N_Vector states, N_Vector rates, void* user_data) {
    return self(user_data).dynamics_.derivative(time, data(states), data(rates)) ? kSuccess : kRecoverable;
  }

  static int weigh(N_Vector states, N_Vector weights, void* user_data) {
    const Dynamics& dynamics = self(user_data).dynamics_;
    for (size_t i = 0; i < dynamics.size(); ++i) {
      data(weights)[i] = 1 / dynamics.allowed_error(i, std::abs(data(states)[i]));
    }
    return kSuccess;
  }

  Dynamics& dynamics_;
  Context context_;
  Vector states_;
  double time_ = 0;

 private:
  Vector scratch_;
  bool restarted_ = true;
  long rejections_ = 0;
};

// Solves with scale * (I - gamma J).
class Corrector {
 public:
  Corrector(SUNContext context, std::shared_ptr<Jacobian> jacobian)
      : jacobian_(std::move(jacobian)),
        matrix_(make_iteration_matrix(jacobian_->matrix())),
        linear_(context, [this](std::span<double> right) {
          matrix_->solve(right.data());
          if (inverse_scale_ == 1) return;
          for (double& value : right) value *= inverse_scale_;
        }) {}

  const LinearSolver& linear() const { return linear_; }

  int set_up(double time, N_Vector states, bool keep_jacobian, double gamma, double scale) {
    inverse_scale_ = 1 / scale;
    if (!keep_jacobian && !jacobian_->evaluate(time, data(states))) return kRecoverable;
    return matrix_->factor(gamma) ? kSuccess : kRecoverable;
  }

 private:
  std::shared_ptr<Jacobian> jacobian_;
  std::unique_ptr<IterationMatrix> matrix_;
  LinearSolver linear_;
  double inverse_scale_ = 1;
};

class Cvode final : public SundialsStepper {
 public:
  // BDF with a Jacobian, Adams without.
  Cvode(Dynamics& dynamics, std::shared_ptr<Jacobian> jacobian)
      : SundialsStepper(dynamics), memory_(CVodeCreate(jacobian ? CV_BDF : CV_ADAMS, context_.get())) {
    void* memory = memory_.get();
    require(memory != nullptr);
    ASSUR_SILENCE(CVode, memory);
    check(CVodeInit(memory, derivative, 0, states_.get()));
    check(CVodeSetUserData(memory, user_data()));
    check(CVodeWFtolerances(memory, weigh));
    check(CVodeSetMaxHnilWarns(memory, -1));
    check(CVodeSetMaxErrTestFails(memory, 20));
    check(CVodeSetMaxConvFails(memory, 20));
    if (jacobian) {
      corrector_ = std::make_unique<Corrector>(context_.get(), std::move(jacobian));
      check(CVodeSetLinearSolver(memory, corrector_->linear().solver(), corrector_->linear().matrix()));
      check(CVodeSetLinSysFn(memory, set_up));
    } else {
      iteration_.reset(SUNNonlinSol_FixedPoint(states_.get(), 0, context_.get()));
      check(CVodeSetNonlinearSolver(memory, iteration_.get()));
    }
  }

 private:
  static int set_up(double time, N_Vector states, N_Vector /*rates*/, SUNMatrix /*matrix*/, sunbooleantype may_keep,
                    sunbooleantype* evaluated, double gamma, void* user_data, N_Vector /*scratch*/,
                    N_Vector /*scratch*/, N_Vector /*scratch*/) {
    *evaluated = may_keep == SUNFALSE ? SUNTRUE : SUNFALSE;
    return self<Cvode>(user_data).corrector_->set_up(time, states, may_keep != SUNFALSE, gamma, 1);
  }

  bool reinitialise(double first_step) override {
    return CVodeReInit(memory_.get(), time_, states_.get()) >= 0 && CVodeSetInitStep(memory_.get(), first_step) >= 0;
  }
  int advance(double limit, double longest) override {
    CVodeSetStopTime(memory_.get(), limit);
    CVodeSetMaxStep(memory_.get(), longest);
    return CVode(memory_.get(), limit, states_.get(), &time_, CV_ONE_STEP);
  }
  bool interpolate_into(double time, N_Vector states) override {
    return CVodeGetDky(memory_.get(), time, 0, states) >= 0;
  }
  void estimate_errors(N_Vector errors) override { CVodeGetEstLocalErrors(memory_.get(), errors); }
  long count_rejections() override {
    long errors = 0;
    long divergences = 0;
    CVodeGetNumErrTestFails(memory_.get(), &errors);
    CVodeGetNumStepSolveFails(memory_.get(), &divergences);
    return errors + divergences;
  }

  std::unique_ptr<Corrector> corrector_;
  Owner<SUNNonlinearSolver, SUNNonlinSolFree> iteration_;
  Owner<void*, CVodeFree> memory_;
};

class Arkode final : public SundialsStepper {
 public:
  explicit Arkode(Dynamics& dynamics)
      : SundialsStepper(dynamics), memory_(ERKStepCreate(derivative, 0, states_.get(), context_.get())) {
    void* memory = memory_.get();
    require(memory != nullptr);
    ASSUR_SILENCE(ERKStep, memory);
    check(ASSUR_ARKODE(SetUserData)(memory, user_data()));
    check(ASSUR_ARKODE(WFtolerances)(memory, weigh));
    check(ERKStepSetTableNum(memory, ARKODE_DORMAND_PRINCE_7_4_5));
    // A cubic would be cheaper, but the error test does not bound its error.
    check(ASSUR_ARKODE(SetInterpolantDegree)(memory, 4));
    check(ASSUR_ARKODE(SetMaxHnilWarns)(memory, -1));
    check(ASSUR_ARKODE(SetMaxErrTestFails)(memory, 30));
  }

 private:
  // A one-step method can go on at its old pace.
  bool reinitialise(double first_step) override {
    if (first_step == 0) ASSUR_ARKODE(GetLastStep)(memory_.get(), &first_step);
    return ERKStepReInit(memory_.get(), derivative, time_, states_.get()) >= 0 &&
           ASSUR_ARKODE(SetInitStep)(memory_.get(), first_step) >= 0;
  }
  int advance(double limit, double longest) override {
    ASSUR_ARKODE(SetStopTime)(memory_.get(), limit);
    ASSUR_ARKODE(SetMaxStep)(memory_.get(), longest);
    return ASSUR_ARKODE(Evolve)(memory_.get(), limit, states_.get(), &time_, ARK_ONE_STEP);
  }
  bool interpolate_into(double time, N_Vector states) override {
    if (ASSUR_ARKODE(GetDky)(memory_.get(), time, 0, states) >= 0) return true;
    // The quartic evaluates the model, which can fail at the edge of its domain. The cubic does not.
    ASSUR_ARKODE(SetInterpolantDegree)(memory_.get(), 3);
    const int flag = ASSUR_ARKODE(GetDky)(memory_.get(), time, 0, states);
    ASSUR_ARKODE(SetInterpolantDegree)(memory_.get(), 4);
    return flag >= 0;
  }
  void estimate_errors(N_Vector errors) override { ASSUR_ARKODE(GetEstLocalErrors)(memory_.get(), errors); }
  long count_rejections() override {
    long errors = 0;
    ASSUR_ARKODE(GetNumErrTestFails)(memory_.get(), &errors);
    return errors;
  }

  Owner<void*, ASSUR_ARKODE(Free)> memory_;
};

class Ida final : public SundialsStepper {
 public:
  Ida(Dynamics& dynamics, std::shared_ptr<Jacobian> jacobian)
      : SundialsStepper(dynamics),
        rates_(make_vector(dynamics.size(), context_.get())),
        corrector_(context_.get(), std::move(jacobian)),
        memory_(IDACreate(context_.get())) {
    dynamics.load_residual();
    void* memory = memory_.get();
    require(memory != nullptr);
    ASSUR_SILENCE(IDA, memory);
    check(IDAInit(memory, residual, 0, states_.get(), rates_.get()));
    check(IDASetUserData(memory, user_data()));
    check(IDAWFtolerances(memory, weigh));
    check(IDASetMaxErrTestFails(memory, 30));
    check(IDASetMaxConvFails(memory, 20));
    check(IDASetLinearSolver(memory, corrector_.linear().solver(), corrector_.linear().matrix()));
    check(IDASetJacFn(memory, set_up));
  }

 private:
  static int residual(double time, N_Vector states, N_Vector rates, N_Vector residuals, void* user_data) {
    const bool finite = self<Ida>(user_data).dynamics_.residual(time, data(states), data(rates), data(residuals));
    return finite ? kSuccess : kRecoverable;
  }

  // The residual is y' - f(y), so IDA's matrix is shift * I - J.
  static int set_up(double time, double shift, N_Vector states, N_Vector /*rates*/, N_Vector /*residuals*/,
                    SUNMatrix /*matrix*/, void* user_data, N_Vector /*scratch*/, N_Vector /*scratch*/,
                    N_Vector /*scratch*/) {
    return self<Ida>(user_data).corrector_.set_up(time, states, false, 1 / shift, shift);
  }

  bool reinitialise(double first_step) override {
    return dynamics_.derivative(time_, data(states_.get()), data(rates_.get())) &&
           IDAReInit(memory_.get(), time_, states_.get(), rates_.get()) >= 0 &&
           IDASetInitStep(memory_.get(), first_step) >= 0;
  }
  int advance(double limit, double longest) override {
    IDASetStopTime(memory_.get(), limit);
    IDASetMaxStep(memory_.get(), longest);
    return IDASolve(memory_.get(), limit, &time_, states_.get(), rates_.get(), IDA_ONE_STEP);
  }
  bool interpolate_into(double time, N_Vector states) override {
    return IDAGetDky(memory_.get(), time, 0, states) >= 0;
  }
  void estimate_errors(N_Vector errors) override { IDAGetEstLocalErrors(memory_.get(), errors); }
  long count_rejections() override {
    long errors = 0;
    long divergences = 0;
    IDAGetNumErrTestFails(memory_.get(), &errors);
    IDAGetNumStepSolveFails(memory_.get(), &divergences);
    return errors + divergences;
  }

  Vector rates_;
  Corrector corrector_;
  Owner<void*, IDAFree> memory_;
};

}  // namespace

std::unique_ptr<Stepper> make_bdf(Dynamics& dynamics, std::shared_ptr<Jacobian> jacobian) {
  return std::make_unique<Cvode>(dynamics, std::move(jacobian));
}

std::unique_ptr<Stepper> make_ida(Dynamics& dynamics, std::shared_ptr<Jacobian> jacobian) {
  return std::make_unique<Ida>(dynamics, std::move(jacobian));
}

std::unique_ptr<Stepper> make_adams(Dynamics& dynamics) { return std::make_unique<Cvode>(dynamics, nullptr); }

std::unique_ptr<Stepper> make_erk(Dynamics& dynamics) { return std::make_unique<Arkode>(dynamics); }

}  // namespace assur
