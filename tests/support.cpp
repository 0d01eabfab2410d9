#include "support.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include <opencv2/imgproc.hpp>

namespace circledet {

::testing::Matcher<Circle> near(const Circle& expected, double tolerance) {
    using ::testing::DoubleNear;
    using ::testing::Field;
    return AllOf(Field("x", &Circle::x, DoubleNear(expected.x, tolerance)),
                 Field("y", &Circle::y, DoubleNear(expected.y, tolerance)),
                 Field("radius", &Circle::radius, DoubleNear(expected.radius, tolerance)));
}

std::string error_of(const std::function<void()>& action) {
    try {
        action();
    } catch (const Error& error) {
        return error.what();
    }
    return "";
}

void InScratch::SetUp() {
    before_ = fs::current_path();
    std::string name = (fs::temp_directory_path() / "circledet-XXXXXX").string();
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    folder_ = name;
    fs::create_directory(folder_ / "here");
    fs::current_path(folder_ / "here");
}

void InScratch::TearDown() {
    fs::current_path(before_);
    fs::remove_all(folder_);
}

fs::path stored(const std::string& name) {
    return fs::path(CIRCLEDET_STORED) / name;
}

fs::path disc_model() {
    return stored("v1/model.onnx");
}

fs::path shared_folder() {
    const char* folder = std::getenv("CIRCLEDET_SHARED");
    return folder != nullptr ? folder : "";
}

Label disc(double x, double y, double radius, int class_id) {
    return {.circle = {x, y, radius}, .box = bounding_square({x, y, radius}), .class_id = class_id};
}

cv::Mat draw_discs(cv::Size size, const std::vector<Label>& discs, std::uint64_t seed) {
    cv::Mat coarse(size.height / 12 + 2, size.width / 12 + 2, CV_8UC3);
    cv::RNG(seed + 1).fill(coarse, cv::RNG::UNIFORM, cv::Scalar(50, 60, 50), cv::Scalar(90, 150, 90));
    cv::Mat image;
    cv::resize(coarse, image, size);
    const auto fixed = [](double value) { return cvRound(16 * value); };
    for (const Label& label : discs) {
        const cv::Scalar colour = label.class_id == red ? cv::Scalar(30, 30, 220) : cv::Scalar(220, 40, 30);
        cv::circle(image, {fixed(label.circle.x - 0.5), fixed(label.circle.y - 0.5)},
                   fixed(label.circle.radius - 0.5), colour, cv::FILLED, cv::LINE_AA, 4);
    }
    return image;
}

std::vector<Label> random_discs(cv::Size size, Random& random, double max_radius) {
    std::vector<Label> discs;
    for (int i = 0; i < 4; ++i) {
        const double radius = random.log_uniform(5, max_radius);
        const Label next = disc(random.uniform(radius + 2, size.width - radius - 2),
                                random.uniform(radius + 2, size.height - radius - 2), radius, i % 2);
        if (std::ranges::all_of(
                discs, [&](const Label& other) { return circle_iou(other.circle, next.circle) == 0; }))
            discs.push_back(next);
    }
    return discs;
}

std::vector<std::string> splits(int train, int val, int test) {
    std::vector<std::string> names(train, "train");
    names.insert(names.end(), val, "val");
    names.insert(names.end(), test, "test");
    return names;
}

std::string with_orientation(const std::string& jpeg, int orientation) {
    using namespace std::string_literals;
    // An APP1 segment that holds a big-endian TIFF directory of one entry.
    return jpeg.substr(0, 2) +
           "\xFF\xE1\0\x22"
           "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"s +
           static_cast<char>(orientation) + std::string(6, '\0') + jpeg.substr(2);
}

std::vector<std::string> kinds_of(const std::vector<Problem>& problems) {
    std::vector<std::string> kinds(problems.size());
    std::ranges::transform(problems, kinds.begin(), &Problem::kind);
    return kinds;
}

}  // namespace circledet
