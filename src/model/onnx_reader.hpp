#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace circledet {

/// What circledet itself needs of an ONNX file. It points into the file's bytes.
struct OnnxContent {
    struct RawTensor {
        std::vector<std::int64_t> shape;
        std::string_view bytes;
    };

    std::map<std::string, std::string> metadata;
    std::map<std::string, RawTensor> float_tensors;
};

/// Throws Error if the bytes are cut short, or are no ONNX file.
OnnxContent parse_onnx(std::string_view bytes);

}  // namespace circledet
