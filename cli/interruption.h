// Holds back Ctrl-C and its kin until the work has stopped and its results are safe.
#pragma once

#include <csignal>
#include <initializer_list>

namespace assur {

class Interruption {
 public:
  static constexpr std::initializer_list<int> kSignals{SIGINT, SIGTERM, SIGHUP};

  Interruption() {
    for (const int signal : kSignals) {
      if (std::signal(signal, note) == SIG_IGN) static_cast<void>(std::signal(signal, SIG_IGN));
    }
  }

  static bool happened() { return caught != 0; }
  // Dying of the signal tells a calling shell to stop its loop too.
  static void deliver() { static_cast<void>(std::raise(caught)); }

 private:
  static void note(int signal) {
    caught = signal;
    static_cast<void>(std::signal(signal, SIG_DFL));  // a second one is not held back
  }

  static inline volatile std::sig_atomic_t caught = 0;  // a handler can reach nothing but static data
};

}  // namespace assur
