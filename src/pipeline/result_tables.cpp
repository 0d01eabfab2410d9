#include "pipeline/result_tables.hpp"

#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "base/csv.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace circledet {
namespace {

constexpr const char* fruit_header = "image,x,y,radius,class,score";
constexpr const char* counts_header = "level,name,class,count,median_diameter_px";

fs::path partial(const fs::path& file) {
    return file.parent_path() / ("." + file.filename().string() + ".partial");
}

std::ofstream begin_table(const fs::path& file, const std::string& header) {
    std::string first;
    if (std::getline(std::ifstream(file), first) && !first.starts_with(header)) {
        throw Error(file.string() +
                    ": this file is not from circledet, and would be overwritten; choose another folder");
    }
    std::error_code ignored;
    fs::create_directories(file.parent_path(), ignored);
    std::ofstream stream(partial(file), std::ios::binary);
    if (!stream) throw Error(file.string() + ": cannot write the file");
    stream << header;
    return stream;
}

void end_table(std::ofstream& stream, const fs::path& file) {
    stream.close();
    if (!stream) throw Error(file.string() + ": cannot write the file");
    fs::rename(partial(file), file);
}

}  // namespace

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
      fruit_(begin_table(folder_ / "fruit.csv", fruit_header)),
      counts_(begin_table(folder_ / "counts.csv", counts_header)) {
    fruit_ << (video_ ? ",frame,time" : "") << (track_ ? ",id" : "")
           << (depth_ ? ",x_mm,y_mm,z_mm,diameter_mm" : "") << '\n';
    counts_ << (depth_ ? ",median_diameter_mm" : "") << '\n';
}

void ResultTables::add(const ImageResult& result) {
    const std::string folder = fs::path(result.image).parent_path().string();
    std::vector<Tally> own(classes_.size());
    std::vector<std::vector<Tally>*> tallies{&own};
    // A video's frames show the same fruit again and again, so they do not add up.
    if (!result.frame)
        tallies.push_back(
            &folders_.try_emplace(folder.empty() ? "." : folder, classes_.size()).first->second);
    for (const Finding& finding : result.findings) {
        const Detection& detection = finding.detection;
        const Sphere* sphere = finding.sphere ? &*finding.sphere : nullptr;
        const Circle& circle = detection.circle;
        fruit_ << fmt::format("{},{},{},{},{},{}", csv_text(result.image), rounded(circle.x, 2),
                              rounded(circle.y, 2), rounded(circle.radius, 2), csv_text(finding.class_name),
                              rounded(detection.score, 4));
        if (video_) fruit_ << (result.frame ? fmt::format(",{},{:.3f}", *result.frame, result.time) : ",,");
        if (track_) fruit_ << fmt::format(",{}", finding.id.value_or(0));
        if (sphere != nullptr) {
            const auto& [x, y, z] = sphere->position_mm;
            fruit_ << fmt::format(",{:.1f},{:.1f},{:.1f},{:.1f}", x, y, z, sphere->diameter_mm);
        }
        fruit_ << (depth_ && sphere == nullptr ? ",,,,\n" : "\n");
        for (std::vector<Tally>* by_class : tallies) {
            Tally& tally = by_class->at(detection.class_id);
            tally.pixels.add(2 * circle.radius);
            if (sphere != nullptr) tally.millimetres.add(sphere->diameter_mm);
        }
    }
    write_counts(result.frame ? "frame" : "photo",
                 result.frame ? fmt::format("{}#{}", result.image, *result.frame) : result.image, own);
}

void ResultTables::write_counts(const char* level, const std::string& name,
                                const std::vector<Tally>& tallies) {
    for (std::size_t i = 0; i < classes_.size(); ++i) {
        counts_ << fmt::format("{},{},{},{},{}{}\n", level, csv_text(name), csv_text(classes_[i]),
                               tallies[i].pixels.count(), tallies[i].pixels.median(),
                               depth_ ? "," + tallies[i].millimetres.median() : "");
    }
}

void ResultTables::add_distinct(const std::string& name, const std::map<std::string, int>& counts) {
    for (const auto& [class_name, count] : counts) {
        counts_ << fmt::format("distinct,{},{},{},{}\n", csv_text(name), csv_text(class_name), count,
                               depth_ ? "," : "");
    }
}

void ResultTables::finish() {
    for (const auto& [folder, tallies] : folders_) write_counts("folder", folder, tallies);
    end_table(fruit_, folder_ / "fruit.csv");
    end_table(counts_, folder_ / "counts.csv");
}

}  // namespace circledet
