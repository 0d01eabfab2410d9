// Gives the position and size of each tomato in an RGB-D frame.

#include <iostream>

#include <circledet/calibration.hpp>
#include <circledet/detector.hpp>
#include <circledet/image.hpp>

int main(int argc, char** argv) try {
    if (argc != 4) throw circledet::Error("usage: locate PHOTO DEPTH.png INTRINSICS");
    const circledet::Detector detector = circledet::Detector::load(circledet::shipped_model());
    const cv::Mat photo = circledet::read_image(argv[1]);
    const double mm_per_unit = 1;
    const circledet::DepthImage depth(circledet::read_depth(argv[2]), mm_per_unit,
                                      circledet::read_intrinsics(argv[3]), photo.size());

    for (const circledet::Detection& d :
         detector.detect(photo, {.channel_order = circledet::ChannelOrder::bgr})) {
        if (const std::optional<circledet::Sphere> fruit = depth.locate(d.circle)) {
            const auto& [x, y, z] = fruit->position_mm;
            std::cout << fruit->diameter_mm << " mm across, at (" << x << ", " << y << ", " << z << ") mm\n";
        } else {
            std::cout << "no depth at (" << d.circle.x << ", " << d.circle.y << ")\n";
        }
    }
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
