#include "pipeline/count_table.hpp"

#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "base/csv.hpp"
#include "base/files.hpp"
#include "pipeline/photo_walk.hpp"
#include "report/annotate.hpp"

namespace circledet {
namespace {

/// Spelt as its photos were.
fs::path folder_above(const fs::path& folder) {
    if (folder.filename() != "." && folder.filename() != "..") return folder_of(folder);
    const fs::path above = (folder / "..").lexically_normal();
    return above.has_filename() ? above : above.parent_path();
}

}  // namespace

void CountTable::Sizes::add(std::optional<double> value) {
    if (!value) return;
    ++tenths_[std::llround(10 * *value)];
    ++count_;
}

void CountTable::Sizes::add(const Sizes& others) {
    for (const auto& [tenths, count] : others.tenths_) tenths_[tenths] += count;
    count_ += others.count_;
}

std::string CountTable::Sizes::median() const {
    long long below = 0;
    long long sum = 0;
    for (const auto& [tenths, count] : tenths_) {
        for (const long long middle : {(count_ - 1) / 2, count_ / 2})
            sum += below <= middle && middle < below + count ? tenths : 0;
        below += count;
    }
    return count_ == 0 ? "" : fmt::format("{:.1f}", static_cast<double>(sum) / 20);
}

void CountTable::Tally::add(std::optional<double> px, std::optional<double> mm,
                            std::optional<RipenessStage> stage) {
    ++count;
    pixels.add(px);
    millimetres.add(mm);
    if (stage) ++stages.at(static_cast<std::size_t>(*stage));
}

void CountTable::Tally::add(const Tally& other) {
    count += other.count;
    pixels.add(other.pixels);
    millimetres.add(other.millimetres);
    for (std::size_t i = 0; i < stages.size(); ++i) stages[i] += other.stages[i];
}

CountTable::CountTable(const RunFacts& run) : run_(&run), distinct_(run.classes.size()) {}

std::string CountTable::further_columns() const {
    std::string columns = run_->has_millimetres() ? ",median_diameter_mm" : "";
    for (const RipenessStage stage : all_stages)
        columns += run_->ripens ? fmt::format(",{}", stage_name(stage)) : "";
    return columns + (has_views() ? ",in_view\n" : "\n");
}

std::string CountTable::rows(std::string_view level, const std::string& name, const ByClass& tallies,
                             Counted counted) const {
    // Frames show the same fruit again and again, so they leave empty the columns that may be added up.
    const auto cell = [&](long long count, Counted column) {
        return counted == column ? fmt::format(",{}", count) : ",";
    };
    std::string text;
    for (std::size_t i = 0; i < tallies.size(); ++i) {
        const Tally& tally = tallies[i];
        text += fmt::format("{},{},{}{},{}", level, csv_text(name), csv_text(run_->classes[i]),
                            cell(tally.count, Counted::once), tally.pixels.median());
        if (run_->has_millimetres()) text += "," + tally.millimetres.median();
        for (const long long count : tally.stages) text += run_->ripens ? cell(count, Counted::once) : "";
        if (has_views()) text += cell(tally.count, Counted::in_many_views);
        text += '\n';
    }
    return text;
}

std::string CountTable::image_rows(const ImageResult& result) {
    ByClass own(run_->classes.size());
    for (const Finding& finding : result.findings) {
        const Detection& found = finding.detection;
        own.at(found.class_id).add(2 * found.circle.radius, diameter_mm_of(finding), found.stage);
    }
    if (result.frame)
        return rows("frame", fmt::format("{}#{}", result.image, *result.frame), own, Counted::in_many_views);
    if (run_->options->track) return rows("photo", result.image, own, Counted::in_many_views);
    ByClass& folder = folders_.try_emplace(folder_of(result.image), own.size()).first->second;
    for (std::size_t i = 0; i < own.size(); ++i) folder[i].add(own[i]);
    return rows("photo", result.image, own);
}

void CountTable::add_distinct(const FruitRecord& record) {
    distinct_.at(record.class_id).add(2 * record.best.circle.radius, record.diameter_mm, record.stage);
}

std::string CountTable::distinct_rows(const std::string& sequence) {
    return rows("distinct", sequence, std::exchange(distinct_, ByClass(distinct_.size())));
}

std::string CountTable::folder_rows() const {
    struct Total {
        fs::path name;
        ByClass tallies;
        bool has_folders = false;
    };
    std::map<fs::path, Total> totals;  // By the path below the base, since a folder may be spelt in two ways.
    std::string text;
    for (const auto& [own_name, tallies] : folders_) {
        text += rows("folder", own_name, tallies);
        const fs::path own = folder_below(own_name, run_->base);
        fs::path name = own_name;
        for (fs::path place = own;; place = place.parent_path(), name = folder_above(name)) {
            // Paths from a stream may lie outside the base, which then is not above them.
            if (place.empty() && own.begin() != own.end() && *own.begin() == outside_base) break;
            Total& total = totals.try_emplace(place, Total{name, ByClass(tallies.size())}).first->second;
            total.has_folders = total.has_folders || place != own;
            for (std::size_t i = 0; i < tallies.size(); ++i) total.tallies[i].add(tallies[i]);
            if (place.empty()) break;
        }
    }
    for (const auto& [place, total] : totals)
        text += total.has_folders ? rows("total", total.name, total.tallies) : "";
    return text;
}

}  // namespace circledet
