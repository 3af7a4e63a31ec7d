// The bytes that the CSV writer writes, and its errors.
#include "runtime/csv_writer.h"

#include <bit>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>
#include <sstream>

#include "core/diagnostic.h"
#include "tests/catch.h"

namespace assur {
namespace {

std::string written(const std::vector<std::string>& names, const std::function<void(CsvWriter&)>& write) {
  const auto path = std::filesystem::temp_directory_path() / ("assur-" + std::to_string(std::random_device()()));
  std::ofstream(path) << std::string(1000, '#');  // an older result, which must go
  {
    CsvWriter writer(path, names);
    write(writer);
  }
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  std::filesystem::remove(path);
  return text.str();
}

TEST_CASE("CSV follows RFC 4180, and keeps its rows if it is never finished") {
  const std::string text = written({"x[1]", "a[1,2]", "'say \"é\"'"},
                                   [](CsvWriter& writer) { writer.write(0.1, std::vector{-0.0, 1e-300, 2.0}); });
  CHECK(text == "time,x[1],\"a[1,2]\",\"'say \"\"é\"\"'\"\r\n0.1,0,1e-300,2\r\n");
}

TEST_CASE("CSV numbers read back exactly") {
  std::mt19937_64 random(1);
  std::vector<double> numbers;
  while (numbers.size() < 20000) {
    if (const auto number = std::bit_cast<double>(random()); std::isnormal(number)) numbers.push_back(number);
  }
  std::istringstream text(written({}, [&](CsvWriter& writer) {
    for (const double number : numbers) writer.write(number, {});
    writer.finish();
  }));
  std::string header;
  text >> header;
  CHECK((std::vector(std::istream_iterator<double>(text), {}) == numbers));
}

TEST_CASE("CSV errors name the file") {
  CHECK_THROWS_WITH(CsvWriter(ASSUR_SOURCE_DIR, {}), "cannot write " ASSUR_SOURCE_DIR ": Is a directory");
  if (!std::filesystem::exists("/dev/full")) return;
  CsvWriter writer("/dev/full", {});
  CHECK_THROWS_AS(writer.finish(), Error);
}

}  // namespace
}  // namespace assur
