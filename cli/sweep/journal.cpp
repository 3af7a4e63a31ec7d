// A line with a hash of the study, then each verdict with a hash of its own, which exposes one that was cut short.
#include "cli/sweep/journal.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>

#include "cli/files.h"

namespace assur {
namespace {

std::string hash_of(std::string_view bytes) { return fmt::format("{:016x}", std::hash<std::string_view>()(bytes)); }

}  // namespace

Journal::Journal(const std::string& result, std::string_view study)
    : path_(path_for(result)), file_(std::fopen(path_.c_str(), "a+b"), std::fclose) {
  if (!file_) cannot_write(path_);
  // Some network file systems have no locks, and do without.
  if (lockf(fileno(file_.get()), F_TLOCK, 0) != 0 && (errno == EACCES || errno == EAGAIN)) {
    cannot_write(result, "another sweep is writing it; give each shard a file of its own");
  }
  earlier_ = read_rest(file_.get(), path_, SIZE_MAX);
  const std::string heading = fmt::format("assur sweep {}\n", hash_of(study));
  const bool resumes = earlier_.starts_with(heading);
  replaced_another_ = !resumes && !earlier_.empty();
  earlier_.erase(0, resumes ? heading.size() : earlier_.size());
  if (resumes) return;
  if (ftruncate(fileno(file_.get()), 0) != 0) cannot_write(path_);
  append(heading);
}

void Journal::replay(const std::function<void(Verdict)>& visit) {
  std::string_view left = earlier_;
  for (std::string_view rest = left; !left.empty(); left = rest) {
    const std::optional<Verdict> verdict = Verdict::decode(rest);
    const std::string hash = hash_of(left.substr(0, left.size() - rest.size()));
    if (!verdict || !rest.starts_with(hash)) break;
    rest.remove_prefix(hash.size());
    visit(*verdict);
  }
  const long whole = std::ftell(file_.get()) - static_cast<long>(left.size());
  if (!left.empty() && ftruncate(fileno(file_.get()), whole) != 0) cannot_write(path_);
  earlier_ = {};
}

void Journal::add(const Verdict& verdict) {
  const std::string bytes = verdict.encode();
  append(bytes + hash_of(bytes));
}

void Journal::append(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size() || std::fflush(file_.get()) != 0) {
    cannot_write(path_);
  }
}

void Journal::remove() { static_cast<void>(std::remove(path_.c_str())); }

}  // namespace assur
