#include "io/calibration_fields.hpp"

#include <utility>

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <pugixml.hpp>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/yaml.h>

#include "base/text.hpp"
#include "circledet/error.hpp"

namespace circledet {
namespace {

constexpr const char* too_much = "the file is too deep or too large for a calibration";

/// In OpenCV's and ROS's files, a matrix is a map whose "data" has the numbers.
class Collector {
public:
    std::vector<CalibrationField> fields;

    void add_map(const YAML::Node& map, const std::string& group, int level) {
        for (const auto& item : map) {
            CalibrationField field{item.first.Scalar(), group};
            add_values(item.second, field, level + 1);
            keep(std::move(field));
        }
    }

    void add_element(const pugi::xml_node& element, const std::string& group, int level) {
        for (const pugi::xml_node& child : element.children()) {
            const pugi::xml_node data = child.child("data");
            const std::string_view text = (data.empty() ? child : data).text().get();
            spend(level, group.size() + text.size());
            keep({child.name(), group, words_of(text, " \t\r\n\"")});
            if (data.empty()) add_element(child, group.empty() ? child.name() : group, level + 1);
        }
    }

private:
    void add_values(const YAML::Node& node, CalibrationField& field, int level) {
        spend(level, field.group.size() + field.key.size() + node.Scalar().size());
        if (node.IsSequence()) {
            for (const YAML::Node& item : node) {
                if (item.IsNull()) field.values.emplace_back("null");  // Or the rest would move up a place.
                add_values(item, field, level + 1);
            }
        } else if (node.IsMap() && node["data"]) {
            add_values(node["data"], field, level + 1);
        } else if (node.IsMap()) {
            add_map(node, field.group.empty() ? field.key : field.group, level);
        } else if (const std::string value = trimmed(node.Scalar()); !value.empty()) {
            field.values.push_back(value);
        }
    }

    void keep(CalibrationField field) {
        if (!field.values.empty()) fields.push_back(std::move(field));
    }

    /// YAML's aliases can make a small file into an endless tree.
    void spend(int level, std::size_t letters) {
        bytes_ += sizeof(std::string) + letters;
        if (level > 16 || bytes_ > 64'000'000) throw Error(too_much);
    }

    std::size_t bytes_ = 0;
};

}  // namespace

std::vector<CalibrationField> calibration_fields(std::string text) {
    Collector collector;
    const std::string start = trimmed(text).substr(0, 8);
    if (start.starts_with('<')) {
        pugi::xml_document document;
        if (const pugi::xml_parse_result result = document.load_string(text.c_str()); !result)
            throw Error(fmt::format("not valid XML: {}", result.description()));
        collector.add_element(document.document_element(), "", 0);
        return std::move(collector.fields);
    }
    // OpenCV's YAML is the real thing but for its first line, and for colons with no space after them.
    if (start.starts_with("%YAML:")) absl::StrReplaceAll({{"%YAML:", "#"}, {":", ": "}}, &text);
    try {
        if (const YAML::Node root = YAML::Load(text); root.IsMap()) collector.add_map(root, "", 0);
    } catch (const YAML::DeepRecursion&) {
        throw Error(too_much);
    } catch (const YAML::Exception& error) {
        throw Error(fmt::format("not valid YAML or JSON, at line {}: {}", error.mark.line + 1, error.msg));
    }
    return std::move(collector.fields);
}

}  // namespace circledet
