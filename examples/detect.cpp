// Finds tomatoes in a photo with the shipped model. It needs only circledet::detect.

#include <iostream>

#include <circledet/detector.hpp>
#include <opencv2/imgcodecs.hpp>

int main(int argc, char** argv) try {
    if (argc != 2) throw circledet::Error("usage: detect PHOTO");
    const circledet::Detector detector = circledet::Detector::load(circledet::shipped_model());
    for (const circledet::Detection& d : detector.detect(cv::imread(argv[1]))) {
        std::cout << detector.classes()[d.class_id] << " at (" << d.circle.x << ", " << d.circle.y
                  << "), radius " << d.circle.radius << ", score " << d.score << '\n';
    }
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
