#include "circledet/calibration.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include <opencv2/core/persistence.hpp>
#include <opencv2/imgcodecs.hpp>
#include <yaml-cpp/yaml.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "io/image.hpp"

namespace circledet {
namespace {

/// The numbers under each key of the file's top level. Keys are in lower case, without underscores.
struct Fields {
    std::map<std::string, std::vector<double>> numbers;
    std::string model;

    std::vector<double>& at(std::string key) {
        std::erase(key, '_');
        return numbers[lower_case(key)];
    }

    [[nodiscard]] std::vector<double> first_of(std::initializer_list<const char*> keys) const {
        for (const char* key : keys) {
            if (numbers.contains(key) && !numbers.at(key).empty()) return numbers.at(key);
        }
        return {};
    }
};

Fields read_opencv(const std::string& text) {
    Fields fields;
    const cv::FileStorage storage(text, cv::FileStorage::READ | cv::FileStorage::MEMORY);
    for (const cv::FileNode& node : storage.root()) {
        for (const cv::FileNode& value : node.isMap() ? node["data"] : node) {
            if (value.isReal() || value.isInt()) fields.at(node.name()).push_back(value.real());
        }
    }
    return fields;
}

/// YAML includes JSON.
Fields read_yaml(const std::string& text) {
    Fields fields;
    const YAML::Node root = YAML::Load(text);
    if (!root.IsMap()) return fields;
    for (const auto& item : root) {
        std::vector<double>& numbers = fields.at(item.first.Scalar());
        const auto add = [&](const YAML::Node& node) {
            if (const auto value = node.IsScalar() ? to_number(node.Scalar()) : std::nullopt)
                numbers.push_back(*value);
        };
        const YAML::Node value =
            item.second.IsMap() && item.second["data"] ? item.second["data"] : item.second;
        add(value);
        if (!value.IsSequence() || value.size() > 16) continue;
        for (const YAML::Node& row : value) {
            add(row);
            if (row.IsSequence()) std::ranges::for_each(row, add);
        }
    }
    fields.model = root["distortion_model"].as<std::string>("");
    return fields;
}

Intrinsics to_intrinsics(const Fields& fields) {
    const auto scalar = [&](std::initializer_list<const char*> keys) {
        const std::vector<double> values = fields.first_of(keys);
        return values.empty() ? 0 : values[0];
    };
    const auto side = [&](const char* a, const char* b) {
        return static_cast<int>(std::clamp(scalar({a, b}), 0.0, 1e6));
    };
    Intrinsics camera{.fx = scalar({"fx"}),
                      .fy = scalar({"fy"}),
                      .cx = scalar({"cx", "ppx"}),
                      .cy = scalar({"cy", "ppy"}),
                      .width = side("width", "imagewidth"),
                      .height = side("height", "imageheight")};
    if (const std::vector<double> k = fields.first_of({"cameramatrix", "k"}); k.size() == 9) {
        camera = {
            .fx = k[0], .fy = k[4], .cx = k[2], .cy = k[5], .width = camera.width, .height = camera.height};
    }
    if (std::min({camera.fx, camera.fy, camera.cx, camera.cy}) <= 0) {
        throw Error("expected fx, fy, cx and cy, or a camera_matrix or K of nine numbers, all above 0");
    }
    std::vector<double> distortion = fields.first_of({"distortioncoefficients", "distcoeffs", "d", "coeffs"});
    while (!distortion.empty() && distortion.back() == 0) distortion.pop_back();
    const bool known =
        fields.model.empty() || fields.model == "plumb_bob" || fields.model == "rational_polynomial";
    if (distortion.size() > camera.distortion.size() || (!known && !distortion.empty()) ||
        scalar({"fisheyemodel"}) != 0) {
        throw Error(
            "only radial and tangential distortion is supported; rectify the images, and give their "
            "intrinsics");
    }
    std::ranges::copy(distortion, camera.distortion.begin());
    return camera;
}

}  // namespace

Intrinsics read_intrinsics(const fs::path& file) {
    const std::string text = read_text(file);
    const bool opencv = text.starts_with("%YAML:") || text.starts_with("<?xml");
    return about(file, [&] { return to_intrinsics(opencv ? read_opencv(text) : read_yaml(text)); });
}

cv::Mat read_depth(const fs::path& file) {
    const std::string bytes = read_file(file);
    read_image_header(file);  // Refuses a huge or a foreign file.
    cv::Mat depth = cv::imdecode(std::vector<uchar>(bytes.begin(), bytes.end()), cv::IMREAD_UNCHANGED);
    if (depth.empty()) throw Error(file.string() + ": the image is cut short or damaged");
    if (depth.type() != CV_16UC1)
        throw Error(file.string() + ": depth must be a 16-bit image with one channel, not a picture of one");
    return depth;
}

}  // namespace circledet
