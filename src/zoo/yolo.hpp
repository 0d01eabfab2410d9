#pragma once

#include <filesystem>

#include "heads/yolo_head.hpp"
#include "model/model.hpp"
#include "zoo/builder.hpp"

namespace circledet {

/// Darknet's YOLOv4-tiny. Its convolutions are named by their numbers there.
void yolov4_tiny(NetworkBuilder& net, const YoloHead& head);

/// Gives layers 0 to 28, which come before the first output, the weights in yolov4-tiny.conv.29 or in a whole
/// .weights file for any number of classes. Throws Error for a file of another size.
void load_darknet(Model& model, const std::filesystem::path& file);

}  // namespace circledet
