#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <opencv2/core/mat.hpp>

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/random.hpp"
#include "circledet/dataset.hpp"
#include "circledet/detector.hpp"

namespace circledet {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::SizeIs;

inline void PrintTo(const Circle& c, std::ostream* out) {
    *out << "(" << c.x << ", " << c.y << ", r " << c.radius << ")";
}
inline void PrintTo(const Problem& problem, std::ostream* out) {
    *out << problem.kind << ": " << problem.message;
}

/// Centre and radius each within `tolerance` pixels.
::testing::Matcher<Circle> near(const Circle& expected, double tolerance);

/// The message of the Error that `action` throws; empty if it throws none.
std::string error_of(const std::function<void()>& action);

struct Outcome {
    int status = 0;  ///< 128 plus the number of a signal that ended it.
    std::string out;
    std::string err;

    /// Standard output as JSON Lines.
    [[nodiscard]] std::vector<Json> lines() const;
};

/// Each test runs in a new, empty working folder.
class InScratch : public ::testing::Test {
protected:
    void SetUp() override;
    void TearDown() override;

private:
    fs::path before_;
    fs::path folder_;
};

/// Runs a shell command, with the built commands on its PATH and $DISCS set to disc_model().
Outcome shell(const std::string& command);

/// A file in tests/stored.
fs::path stored(const std::string& name);
/// A tiny model that finds red and blue discs of 5 to 30 pixels in radius, at a working size of 128.
fs::path disc_model();
/// The folder of real sets and format samples that CIRCLEDET_SHARED names; empty if it is unset.
fs::path shared_folder();

inline constexpr int red = 0;
inline constexpr int blue = 1;

Label disc(double x, double y, double radius, int class_id = red);
/// Discs on a dull, uneven ground.
cv::Mat draw_discs(cv::Size size, const std::vector<Label>& discs, std::uint64_t seed = 0);
/// A few discs that do not touch.
std::vector<Label> random_discs(cv::Size size, Random& random, double max_radius = 18);
/// Writes a VOC set of red and blue discs, some behind a stem; `splits` gives each photo's.
void write_disc_set(const fs::path& folder, const std::vector<std::string>& splits, int side = 64,
                    std::uint64_t seed = 0);
/// `count` of each split, in order.
std::vector<std::string> splits(int train, int val = 0, int test = 0);

/// A JPEG's bytes with an EXIF orientation.
std::string with_orientation(const std::string& jpeg, int orientation);

void write_video(const fs::path& file, int frames, const std::function<cv::Mat(int)>& frame,
                 double rate = 10);

std::vector<std::string> kinds_of(const std::vector<Problem>& problems);

}  // namespace circledet
