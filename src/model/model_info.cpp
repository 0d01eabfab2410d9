#include "model/model_info.hpp"

#include <nlohmann/json.hpp>

#include "circledet/error.hpp"

namespace circledet {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Encoding, stride, relative, box)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ModelInfo, classes, encoding, size_multiple, working_size, threshold,
                                   suppression_iou)

std::string to_metadata(const ModelInfo& info) {
    nlohmann::json json = info;
    json["format_version"] = model_format_version;
    return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

ModelInfo parse_model_info(const std::string& metadata) {
    if (metadata.empty())
        throw Error("this ONNX file is not a circledet model: it has no circledet metadata");
    try {
        const auto json = nlohmann::json::parse(metadata);
        const int version = json.at("format_version");
        if (version > model_format_version) {
            throw Error("the model has format version " + std::to_string(version) +
                        ", and this release reads up to version " + std::to_string(model_format_version) +
                        "; upgrade circledet");
        }
        auto info = json.get<ModelInfo>();
        const auto within = [](auto value, auto low, auto high) { return value >= low && value <= high; };
        if (info.classes.empty() || !within(info.size_multiple, 1, 256) ||
            !within(info.encoding.stride, 1, info.size_multiple) || !within(info.threshold, 0, 1) ||
            !within(info.working_size, min_working_size, max_working_size) ||
            !within(info.suppression_iou, 0, 1)) {
            throw Error("the model's metadata holds a value that is out of range");
        }
        return info;
    } catch (const nlohmann::json::exception& error) {
        throw Error(std::string("the model's metadata is damaged: ") + error.what());
    }
}

}  // namespace circledet
