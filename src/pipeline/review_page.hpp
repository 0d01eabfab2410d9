#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "pipeline/run_facts.hpp"

namespace circledet {

/// Makes the text of review.html: rows of JSON as they come, and then the page that shows them, which is in
/// src/report/web. A `picture` is an overlay's file, or empty.
class ReviewPage {
public:
    static constexpr std::string_view start =
        R"(<!doctype html><html lang="en"><head><meta charset="utf-8"><meta name="generator" content="circledet">)"
        R"(<script id="data" type="application/json">[)";

    explicit ReviewPage(const RunFacts& run) : run_(&run) {}

    [[nodiscard]] std::string photo_row(const ImageResult& result,
                                        const std::filesystem::path& picture) const;
    static std::string failure_row(const std::string& message);

    void add_distinct(const FruitRecord& record);
    /// With the fruit that were added since the last call.
    std::string sequence_row(const std::string& name, bool video, const std::filesystem::path& picture);

    [[nodiscard]] std::string end(bool stopped) const;

private:
    [[nodiscard]] std::string link_to(const std::filesystem::path& file) const;

    const RunFacts* run_;
    std::string distinct_;
};

}  // namespace circledet
