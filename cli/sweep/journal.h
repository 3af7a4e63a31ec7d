// The runs that a sweep has finished, in a file beside its result, from which an interrupted sweep resumes.
#pragma once

#include <cstdio>
#include <memory>

#include "cli/isolated_jobs.h"

namespace assur {

class Journal {
 public:
  static std::string path_for(const std::string& result) { return result + ".resume"; }

  // `study` is all that the results depend on. Throws Error if the file cannot be written, or another sweep has it.
  Journal(const std::string& result, std::string_view study);

  // Whether an unfinished sweep of something else was there.
  bool replaced_another() const { return replaced_another_; }
  // Call once, before any `add`.
  void replay(const std::function<void(Verdict)>& visit);
  void add(const Verdict& verdict);
  void remove();

 private:
  void append(std::string_view bytes);

  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::string earlier_;
  bool replaced_another_ = false;
};

}  // namespace assur
