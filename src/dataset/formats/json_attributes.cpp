#include "dataset/formats/json_attributes.hpp"

namespace circledet {

std::vector<double> as_numbers(const Json& list) {
    std::vector<double> numbers;
    for (const Json& item : list) {
        if (item.is_null()) throw Error("a coordinate is null");
        for (const Json& value : item) numbers.push_back(as_number(value, "a coordinate"));
    }
    return numbers;
}

Attributes as_attributes(const Json& object) {
    Attributes attributes;
    if (!object.is_object()) return attributes;
    for (const auto& [key, value] : object.items()) {
        std::string& text = attributes[key];
        if (value.is_boolean()) {
            text = value.get<bool>() ? "1" : "0";
        } else if (value.is_object()) {
            for (const auto& [option, ticked] : value.items()) {
                if (ticked == true) text += (text.empty() ? "" : "+") + option;
            }
        } else {
            text = as_text(value);
        }
    }
    return attributes;
}

cv::Size2d stated_size(const Json& object, const char* width, const char* height) {
    const auto side = [&](const char* key) {
        return member(object, key).is_null() ? 0 : number_at(object, key);
    };
    return {side(width), side(height)};
}

}  // namespace circledet
