#include "pipeline/result_tables.hpp"

#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "base/csv.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace circledet {

std::string folder_of(const ImageResult& result) {
    const fs::path folder = fs::path(result.image).parent_path();
    return folder.empty() ? "." : folder.string();
}

void ResultTables::Sizes::add(double value) {
    ++tenths_[std::llround(10 * value)];
    ++count_;
}

std::string ResultTables::Sizes::median() const {
    long long below = 0;
    long long sum = 0;
    for (const auto& [tenths, count] : tenths_) {
        for (const long long middle : {(count_ - 1) / 2, count_ / 2})
            sum += below <= middle && middle < below + count ? tenths : 0;
        below += count;
    }
    return count_ == 0 ? "" : fmt::format("{:.1f}", static_cast<double>(sum) / 20);
}

ResultTables::ResultTables(const PipelineOptions& options, bool has_video, std::vector<std::string> classes)
    : folder_(options.out),
      classes_(std::move(classes)),
      video_(has_video),
      track_(options.track),
      depth_(options.depth.has_value()),
      lock_(folder_),
      fruit_(folder_ / "fruit.csv", "image,x,y,radius,class,score"),
      counts_(folder_ / "counts.csv", "level,name,class,count,median_diameter_px") {
    fruit_.write(fmt::format("{}{}{}\n", video_ ? ",frame,time" : "", track_ ? ",id" : "",
                             depth_ ? ",x_mm,y_mm,z_mm,diameter_mm" : ""));
    counts_.write(depth_ ? ",median_diameter_mm\n" : "\n");
}

void ResultTables::add(const ImageResult& result) {
    const std::string image = csv_text(result.image);
    std::string rows;
    std::vector<Tally> own(classes_.size());
    std::vector<std::vector<Tally>*> tallies{&own};
    // A video's frames show the same fruit again and again, so they do not add up.
    if (!result.frame)
        tallies.push_back(&folders_.try_emplace(folder_of(result), classes_.size()).first->second);
    for (const Finding& finding : result.findings) {
        const Detection& detection = finding.detection;
        const Sphere* sphere = finding.sphere ? &*finding.sphere : nullptr;
        const Circle& circle = detection.circle;
        rows +=
            fmt::format("{},{},{},{},{},{}", image, rounded(circle.x, 2), rounded(circle.y, 2),
                        rounded(circle.radius, 2), csv_text(finding.class_name), rounded(detection.score, 4));
        if (video_) rows += (result.frame ? fmt::format(",{},{:.3f}", *result.frame, result.time) : ",,");
        if (track_) rows += fmt::format(",{}", finding.id.value_or(0));
        if (sphere != nullptr) {
            const auto& [x, y, z] = sphere->position_mm;
            rows += fmt::format(",{:.1f},{:.1f},{:.1f},{:.1f}", x, y, z, sphere->diameter_mm);
        }
        rows += (depth_ && sphere == nullptr ? ",,,,\n" : "\n");
        for (std::vector<Tally>* by_class : tallies) {
            Tally& tally = by_class->at(detection.class_id);
            tally.pixels.add(2 * circle.radius);
            if (sphere != nullptr) tally.millimetres.add(sphere->diameter_mm);
        }
    }
    fruit_.write(rows);
    write_counts(result.frame ? "frame" : "photo",
                 result.frame ? fmt::format("{}#{}", result.image, *result.frame) : result.image, own);
}

void ResultTables::write_counts(const char* level, const std::string& name,
                                const std::vector<Tally>& tallies) {
    for (std::size_t i = 0; i < classes_.size(); ++i) {
        counts_.write(fmt::format("{},{},{},{},{}{}\n", level, csv_text(name), csv_text(classes_[i]),
                                  tallies[i].pixels.count(), tallies[i].pixels.median(),
                                  depth_ ? "," + tallies[i].millimetres.median() : ""));
    }
}

void ResultTables::add_distinct(const std::string& name, const std::map<std::string, int>& counts) {
    for (const auto& [class_name, count] : counts) {
        counts_.write(fmt::format("distinct,{},{},{},{}\n", csv_text(name), csv_text(class_name), count,
                                  depth_ ? "," : ""));
    }
}

void ResultTables::finish(PipelineSummary& summary) {
    for (const auto& [folder, tallies] : folders_) write_counts("folder", folder, tallies);
    fruit_.close();
    counts_.close();
    const bool whole = summary.failures == 0 && !summary.stopped;
    if (!whole && summary.images == 0) return;
    const bool beside = !whole && counts_.lacks_some_of_earlier("name");
    fruit_.put_in_place(beside);
    counts_.put_in_place(beside);
    if (!beside) return;
    summary.notes.push_back(folder_.string() +
                            ": the earlier tables are kept, as this run did not get through all its inputs; "
                            "its own are fruit.incomplete.csv and counts.incomplete.csv");
}

}  // namespace circledet
