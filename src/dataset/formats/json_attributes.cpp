#include "dataset/formats/json_attributes.hpp"

#include "base/text.hpp"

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

Attributes attributes_of(const Json& shape) {
    Attributes attributes = as_attributes(member(shape, "flags"));
    attributes.merge(as_attributes(member(shape, "attributes")));
    for (const char* mark : {"difficult", "ignore"}) {
        if (is_true(as_text(member(shape, mark)))) attributes[mark] = "1";
    }
    return attributes;
}

std::string as_id(const Json& value) {
    std::string text = as_text(value);
    if (text.ends_with(".0")) text.resize(text.size() - 2);
    return text;
}

cv::Size2d stated_size(const Json& object, const char* width, const char* height) {
    const auto side = [&](const char* key) {
        return member(object, key).is_null() ? 0 : number_at(object, key);
    };
    return {side(width), side(height)};
}

}  // namespace circledet
