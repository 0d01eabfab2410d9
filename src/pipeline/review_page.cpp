#include "pipeline/review_page.hpp"

#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "base/files.hpp"
#include "base/json.hpp"
#include "circledet/version.hpp"
#include "pipeline/photo_walk.hpp"
#include "report/annotate.hpp"
#include "report/palette.hpp"
#include "report/web_files.hpp"

namespace circledet {
namespace {

/// With no "<", nothing in it can end its script element.
std::string in_script(const OrderedJson& json) {
    return absl::StrReplaceAll(to_text(json), {{"<", "\\u003c"}});
}

/// `fruit` is a run of fruit_item().
std::string row_of(const OrderedJson& facts, std::string_view fruit) {
    std::string row = in_script(facts);
    row.pop_back();
    return fmt::format("\n{},\"fruit\":[{}]}},", row, fruit.substr(fruit.empty() ? 0 : 1));
}

/// An array, which is a third of an object's size, after a comma.
std::string fruit_item(int number, const Detection& found, std::optional<double> mm, bool cut) {
    return fmt::format(",[{},{:.1f},{:.1f},{:.2f},{:.3f},{},{},{},{},{:d}]", number, found.circle.x,
                       found.circle.y, found.circle.radius, found.score, found.class_id,
                       found.stage ? std::to_string(static_cast<int>(*found.stage)) : "null",
                       found.ripeness ? fmt::format("{:.3f}", *found.ripeness) : "null",
                       mm ? fmt::format("{:.1f}", *mm) : "null", cut);
}

OrderedJson kind(std::string_view name, const cv::Scalar& bgr) {
    return {{"name", name}, {"colour", fmt::format("rgb({} {} {})", bgr[2], bgr[1], bgr[0])}};
}

}  // namespace

std::string ReviewPage::link_to(const fs::path& file) const {
    std::string link;
    for (const unsigned char byte :
         plain_absolute(file).lexically_relative(plain_absolute(run_->options->out)).generic_string()) {
        const bool safe =
            absl::ascii_isalnum(byte) || byte == '/' || byte == '.' || byte == '-' || byte == '_';
        link += safe ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
    }
    return link;
}

std::string ReviewPage::photo_row(const ImageResult& result, const fs::path& picture) const {
    const fs::path name = path_below(result.image, run_->base);
    OrderedJson facts{{"level", "photo"},
                      {"name", name.generic_string()},
                      {"folder", name.parent_path().generic_string()},
                      {"picture", link_to(picture.empty() ? fs::path(result.image) : picture)},
                      {"width", result.width},
                      {"height", result.height}};
    if (!result.taken.empty()) facts["taken"] = result.taken;
    if (result.lacks_marker) facts["lacksMarker"] = true;
    std::string fruit;
    for (std::size_t i = 0; i < result.findings.size(); ++i) {
        const Finding& finding = result.findings[i];
        fruit += fruit_item(number_of(result, i), finding.detection, diameter_mm_of(finding),
                            is_cut_by_frame(finding.detection.circle, result));
    }
    return row_of(facts, fruit);
}

std::string ReviewPage::failure_row(const std::string& message) {
    return "\n" + in_script({{"failure", message}}) + ",";
}

void ReviewPage::add_distinct(const FruitRecord& record) {
    const Detection best{.circle = record.best.circle,
                         .score = record.best.score,
                         .class_id = record.class_id,
                         .ripeness = record.ripeness,
                         .stage = record.stage};
    distinct_ += fruit_item(record.id, best, record.diameter_mm, false);
}

std::string ReviewPage::sequence_row(const std::string& name, bool video, const fs::path& picture) {
    // A video stands in the tree as a folder does.
    std::error_code ignored;
    const bool stream = video && !fs::is_regular_file(name, ignored);
    OrderedJson facts{{"level", run_->options->track ? "distinct" : "video"},
                      {"name", name},
                      {"folder", stream ? absl::StrReplaceAll(name, {{"/", " "}})
                                        : folder_below(name, run_->base).generic_string()},
                      {"video", video}};
    if (!picture.empty()) facts["picture"] = link_to(picture);
    return row_of(facts, std::exchange(distinct_, {}));
}

std::string ReviewPage::end(bool stopped) const {
    const PipelineOptions& options = *run_->options;
    OrderedJson run{{"name", (run_->base.has_filename() ? run_->base.filename() : run_->base).string()},
                    {"threshold", run_->threshold},
                    {"cuts", {options.detect.stage_cuts.turning, options.detect.stage_cuts.ripe}},
                    {"unit", run_->has_millimetres() ? "mm" : "px"},
                    {"tracked", options.track},
                    {"overlays", options.overlays},
                    {"stopped", stopped},
                    {"stages", OrderedJson::array()}};
    for (const RipenessStage stage : all_stages) {
        if (run_->ripens) run["stages"].push_back(kind(stage_name(stage), stage_colour(stage)));
    }
    const std::vector<cv::Scalar> colours = class_colours(run_->classes);
    for (std::size_t i = 0; i < colours.size(); ++i)
        run["classes"].push_back(kind(run_->classes[i], colours[i]));
    return fmt::format(
        "\n{}]</script>\n"
        R"(<meta name="viewport" content="width=device-width, initial-scale=1"><title>Review</title>)"
        "<style>\n{}{}</style></head>\n<body>\n{}<footer>circledet "
        "{}</footer>\n<script>\n{}</script></body></html>\n",
        in_script(run), page_css, review_css, review_html, version, review_js);
}

}  // namespace circledet
