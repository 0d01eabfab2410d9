#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/run_facts.hpp"

namespace circledet {

/// Makes the text of counts.csv, which has a row for each class in each photo, folder and sequence.
class CountTable {
public:
    /// The columns that every release has begun with.
    static constexpr std::string_view first_columns = "level,name,class,count,median_diameter_px";

    explicit CountTable(const RunFacts& run);

    /// The rest of the header line.
    [[nodiscard]] std::string further_columns() const;
    std::string image_rows(const ImageResult& result);

    void add_distinct(const FruitRecord& record);
    /// Of the fruit that were added since the last call.
    std::string distinct_rows(const std::string& sequence);

    /// Of each folder's own photos, and then the totals of those that have folders below them.
    [[nodiscard]] std::string folder_rows() const;

private:
    /// Diameters, counted by the tenth: exact enough for a median, in memory that does not grow with their
    /// number.
    class Sizes {
    public:
        void add(std::optional<double> value);
        void add(const Sizes& others);
        /// Empty if there are none.
        [[nodiscard]] std::string median() const;

    private:
        std::map<long long, long long> tenths_;
        long long count_ = 0;
    };
    struct Tally {
        long long count = 0;
        Sizes pixels;
        Sizes millimetres;
        std::array<long long, all_stages.size()> stages{};

        void add(std::optional<double> px, std::optional<double> mm, std::optional<RipenessStage> stage);
        void add(const Tally& other);
    };
    using ByClass = std::vector<Tally>;
    enum class Counted : std::uint8_t { once, in_many_views };

    [[nodiscard]] bool has_views() const { return run_->has_video || run_->options->track; }
    [[nodiscard]] std::string rows(std::string_view level, const std::string& name, const ByClass& tallies,
                                   Counted counted = Counted::once) const;

    const RunFacts* run_;
    std::map<std::string, ByClass> folders_;
    ByClass distinct_;
};

}  // namespace circledet
