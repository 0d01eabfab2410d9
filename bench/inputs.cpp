// Makes the large inputs of scripts/bench in the working folder.
// usage: bench-inputs LARGE-PHOTO

#include <cstdio>

#include <fmt/format.h>
#include <opencv2/core.hpp>

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "io/image.hpp"

namespace circledet {
namespace {

/// 5,000 images with eight objects and twenty detections each.
void write_scoring_task() {
    Random random({0});
    Json truth{{"categories", {{{"id", 1}, {"name", "tomato"}}}}};
    std::string lines;
    for (int image = 1; image <= 5000; ++image) {
        const std::string name = fmt::format("{}.jpg", image);
        truth["images"].push_back({{"id", image}, {"file_name", name}, {"width", 640}, {"height", 480}});
        Json found = Json::array();
        for (int i = 0; i < 20; ++i) {
            const Circle c{rounded(random.uniform(45, 595), 0), rounded(random.uniform(45, 435), 0),
                           rounded(random.uniform(10, 40), 0)};
            const auto blurred = [&](double value) {
                return rounded(value + c.radius * random.uniform(-0.25, 0.25), 2);
            };
            found.push_back({{"x", blurred(c.x)},
                             {"y", blurred(c.y)},
                             {"radius", blurred(c.radius)},
                             {"class", "tomato"},
                             {"score", rounded(i < 8 ? random.uniform(0.2, 1) : random.uniform(0, 0.5), 4)}});
            if (i >= 8) continue;
            truth["annotations"].push_back(
                {{"id", truth["annotations"].size() + 1},
                 {"image_id", image},
                 {"category_id", 1},
                 {"iscrowd", 0},
                 {"bbox", {c.x - c.radius, c.y - c.radius, 2 * c.radius, 2 * c.radius}},
                 {"area", 4 * c.radius * c.radius}});
        }
        lines += Json{{"image", name}, {"detections", found}}.dump() + "\n";
    }
    write_file("scoring/truth.json", truth.dump());
    write_file("scoring/detections.jsonl", lines);
}

}  // namespace
}  // namespace circledet

int main(int argc, char** argv) try {
    if (argc != 2) throw circledet::Error("usage: bench-inputs LARGE-PHOTO");
    circledet::write_image("ten-times.jpg", cv::repeat(circledet::read_image(argv[1]), 5, 2));
    circledet::write_scoring_task();
} catch (const std::exception& error) {
    static_cast<void>(std::fputs(error.what(), stderr));
    return 1;
}
