#include "model/model_info.hpp"

#include "base/json.hpp"
#include "circledet/error.hpp"

namespace circledet {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Encoding, kind, stride, box)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ModelInfo, classes, encoding, size_multiple, working_size,
                                                multi_scale, threshold, suppression_iou, colour_weights,
                                                first_size)

std::string to_metadata(const ModelInfo& info) {
    Json json = info;
    json["format_version"] = model_format_version;
    json["first_size"] = info.anchor_size();
    json["encoding"]["relative"] = info.encoding.kind == "dense";  // What decoders in other programs go by.
    return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

ModelInfo parse_model_info(const std::string& metadata) {
    if (metadata.empty())
        throw Error("this ONNX file is not a circledet model: it has no circledet metadata");
    try {
        const auto json = parse_json(metadata);
        const int version = json.at("format_version");
        if (version > model_format_version) {
            throw Error("the model has format version " + std::to_string(version) +
                        ", and this release reads up to version " + std::to_string(model_format_version) +
                        "; upgrade circledet");
        }
        auto info = json.get<ModelInfo>();
        if (version == 1 && json.at("encoding").at("relative") == false) info.encoding.kind = "paper";
        const auto within = [](auto value, auto low, auto high) { return value >= low && value <= high; };
        if (info.classes.empty() || !within(info.size_multiple, 1, 256) ||
            !within(info.encoding.stride, 1, info.size_multiple) || !within(info.threshold, 0, 1) ||
            !within(info.working_size, min_working_size, max_working_size) ||
            !within(info.suppression_iou, 0, 1) || !within(info.first_size, 0, max_working_size) ||
            (!info.colour_weights.empty() &&
             (info.class_count() == 1 || info.colour_weights.size() != info.classes.size()))) {
            throw Error("the model's metadata holds a value that is out of range");
        }
        return info;
    } catch (const Json::exception& error) {
        throw Error(std::string("the model's metadata is damaged: ") + error.what());
    }
}

}  // namespace circledet
