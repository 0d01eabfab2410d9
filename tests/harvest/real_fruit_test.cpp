#include <set>

#include "base/csv.hpp"
#include "base/statistics.hpp"
#include "base/text.hpp"
#include "circledet/calibration.hpp"
#include "circledet/image.hpp"
#include "circledet/tracker.hpp"
#include "support.hpp"

namespace circledet {
namespace {

struct Apple {
    Box box;
    double diameter_mm = 0;
    bool occluded = false;

    /// A fruit that is not located counts as wholly wrong.
    [[nodiscard]] double error_of(const std::optional<Sphere>& sphere) const {
        return std::abs(sphere.value_or(Sphere{}).diameter_mm / diameter_mm - 1);
    }
};

void for_each_orchard_frame(
    const std::function<void(const cv::Mat&, const DepthImage&, const std::vector<Apple>&)>& use) {
    const fs::path set = shared_folder() / "data/rgbd-apples";
    const CsvTable table = read_csv(set / "labels.csv", {{"frame"}});
    for (const fs::path& file : list_folder(set / "depth")) {
        std::vector<Apple> apples;
        for (const CsvTable::Row& row : table.rows) {
            if (table.cell(row, {"frame"}) != file.stem()) continue;
            const auto value = [&](const char* name) { return number(table.cell(row, {name}), name); };
            apples.push_back({{value("xmin"), value("ymin"), value("xmax"), value("ymax")},
                              value("caliper_diam_mm"),
                              table.cell(row, {"occluded"}) == "YES"});
        }
        const cv::Mat photo = read_image(set / "color" / file.filename().replace_extension(".jpg"));
        use(photo, DepthImage(read_depth(file), 1, read_intrinsics(set / "intrinsics.json"), photo.size()),
            apples);
    }
}

TEST(RealApples, FromTheirBoxesAreMeasuredAThirdBetterThanByThePlainFormula) {
    if (shared_folder().empty()) GTEST_SKIP() << "CIRCLEDET_SHARED is unset";
    std::map<bool, std::vector<double>> errors;
    for_each_orchard_frame([&](const cv::Mat&, const DepthImage& depth, const std::vector<Apple>& apples) {
        for (const Apple& apple : apples)
            errors[apple.occluded].push_back(
                apple.error_of(depth.locate(circle_from_box(apple.box, {0, 0, 1920, 1080}))));
    });
    fmt::print("median diameter error: unoccluded {:.1f}%, occluded {:.1f}%\n",
               100 * quantile(errors[false], 0.5), 100 * quantile(errors[true], 0.5));
    EXPECT_THAT(errors[false], SizeIs(22));
    EXPECT_LT(quantile(errors[false], 0.5), 0.147 * 2 / 3);
}

TEST(RealApples, AreFoundMeasuredAndRankedByHowMuchShows) {
    if (shared_folder().empty()) GTEST_SKIP() << "CIRCLEDET_SHARED is unset";
    const Detector detector = Detector::load(shipped_model());
    std::vector<double> errors;
    std::map<bool, std::vector<double>> visible;
    for_each_orchard_frame(
        [&](const cv::Mat& photo, const DepthImage& depth, const std::vector<Apple>& apples) {
            const std::vector<Detection> found = detector.detect(photo);
            for (const Apple& apple : apples) {
                const auto overlap = [&](const Detection& each) {
                    return box_iou(bounding_square(each.circle), apple.box);
                };
                const auto nearest = std::ranges::max_element(found, {}, overlap);
                if (nearest == found.end() || overlap(*nearest) < 0.5) continue;
                const std::optional<Sphere> sphere = depth.locate(nearest->circle);
                errors.push_back(apple.error_of(sphere));
                if (sphere) visible[apple.occluded].push_back(sphere->visible);
            }
        });
    std::ptrdiff_t ranked = 0;
    for (const double hidden : visible[true])
        ranked += std::ranges::count_if(visible[false], [&](double clear) { return hidden < clear; });
    const double share = ratio(ranked, visible[true].size() * visible[false].size());
    fmt::print("{} found; median diameter error {:.1f}%; {:.0f}% of pairs ranked\n", errors.size(),
               100 * quantile(errors, 0.5), 100 * share);
    EXPECT_GE(errors.size(), 52);
    EXPECT_LT(quantile(errors, 0.5), 0.09);
    EXPECT_GT(share, 0.8);
}

/// tomatOD has runs of a robot's frames, far apart and with deep parallax. Its labels have no ids, but a
/// fruit is not unripe in one frame and fully ripe in the next, and most fruit is in most frames.
TEST(RealRows, TheLabelledFruitOfARobotsFramesKeepsItsIdAndItsRipeness) {
    if (shared_folder().empty()) GTEST_SKIP() << "CIRCLEDET_SHARED is unset";
    const Dataset set = read_dataset(shared_folder() / "data/tomatod");
    std::map<std::string, const Photo*> photos;
    for (const Photo& photo : set.photos) photos[photo.file.stem().string()] = &photo;
    std::size_t boxes = 0;
    std::size_t ids = 0;
    std::ptrdiff_t mixed = 0;
    for (const auto& [run, numbers] :
         std::map<std::string, std::vector<int>>{{"0405_133623_p2", {87, 88, 89, 90, 92, 93}},
                                                 {"0405_135700_p0", {157, 158, 160, 161, 162, 163}},
                                                 {"0406_054921_p0", {448, 451, 452, 454, 455, 459}}}) {
        Tracker tracker;
        std::map<int, std::set<std::string>> classes;
        for (const int number : numbers) {
            const Photo& photo = *photos.at(fmt::format("stereo2019{}_snap_{:03}", run, number));
            std::vector<Detection> seen;
            seen.reserve(photo.labels.size());
            for (const Label& label : photo.labels) seen.push_back({label.circle, 1, label.class_id});
            for (const TrackedDetection& each : tracker.update(read_image(photo.file), seen))
                classes[each.id].insert(set.classes.at(each.detection.class_id));
            boxes += seen.size();
        }
        ids += classes.size();
        mixed += std::ranges::count_if(classes, [](const auto& each) {
            return each.second.contains("unripe") && each.second.contains("fully-ripe");
        });
    }
    fmt::print("{} ids for {} boxes\n", ids, boxes);
    EXPECT_THAT(set.classes, ::testing::IsSupersetOf({"unripe", "fully-ripe"}));
    EXPECT_LT(ratio(ids, boxes), 0.36);
    EXPECT_EQ(mixed, 0);
}

}  // namespace
}  // namespace circledet
