#include "pipeline/run_notes.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <utf8_validity.h>

#include "base/text.hpp"

namespace circledet {

void RunNotes::add(const ImageResult& result, bool too_coarse) {
    if (!utf8_range::IsStructurallyValid(result.image)) garbled_.add(result.image);
    if (too_coarse) coarse_.add(result.image);
    if (result.frame && !result.counts && !result.findings.empty()) untracked_.add(result.image);
    if (result.lacks_marker && result.frame) {
        ++unmarked_frames_[result.image];
    } else if (result.lacks_marker) {
        unmarked_photos_.push_back(result.image);
    } else if (result.has_scale &&
               std::ranges::any_of(result.findings, [](const Finding& each) { return !each.diameter_mm; })) {
        far_from_marker_.add(result.image);
    }
}

void RunNotes::append_to(std::vector<std::string>& notes) const {
    const auto note = [&](const Cases& cases, fmt::format_string<std::string, const std::string&> text) {
        if (cases.count > 0) notes.push_back(fmt::format(text, counted(cases.count, "image"), cases.example));
    };
    for (const std::string& photo : unmarked_photos_)
        notes.push_back(photo + ": no marker was found, so its fruit has no size");
    for (const auto& [video, frames] : unmarked_frames_)
        notes.push_back(fmt::format("{}: no marker was found in {}, whose fruit has no size", video,
                                    counted(frames, "frame")));
    note(far_from_marker_,
         "some fruit has no size in {}, such as {}: the marker is too small or too far from it, or tilted "
         "away");
    note(garbled_,
         "the name of {} is not UTF-8, which JSON cannot hold, such as {}; rename them to use the results as "
         "labels");
    note(coarse_,
         "DetectOptions::tile may find more small fruit in {} searched at less than full resolution, such as "
         "{}");
    if (untracked_.count > 1)
        notes.emplace_back(
            "a video's fruit is found again in every frame; PipelineOptions::track counts each once");
}

}  // namespace circledet
