#pragma once

#include <functional>
#include <string>

#include <opencv2/core/mat.hpp>

#include "model/model.hpp"

namespace circledet {

/// The model as an int8 ONNX file, calibrated on `count` BGR images.
std::string to_int8_onnx(const Model& model, std::size_t count,
                         const std::function<cv::Mat(std::size_t)>& image, int threads);

}  // namespace circledet
