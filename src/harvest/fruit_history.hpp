#pragma once

#include <array>
#include <map>
#include <optional>

#include "circledet/finding.hpp"

namespace circledet {

/// Sums the sightings of one fruit up into its record, in constant memory.
class FruitHistory {
public:
    FruitHistory(int id, std::optional<double> max_depth_mm) : max_depth_mm_(max_depth_mm) {
        record_.id = id;
    }

    /// `whole` is the share of the fruit that lies inside the frame.
    void add(const Finding& finding, Sighting sighting, const Circle& smoothed, double whole);
    /// A fruit that was counted where it was known to be within the depth limit stays so when the camera
    /// backs away.
    void set_counted(bool believed) {
        was_in_reach_ = was_in_reach_ || (believed && record_.last.sphere && beyond_lead_ < 0);
        record_.counted = believed && (was_in_reach_ || !is_beyond());
    }

    /// Whether its recent sightings with a depth were mostly beyond the limit.
    [[nodiscard]] bool is_beyond() const { return beyond_lead_ > 0; }
    [[nodiscard]] const FruitRecord& record() const { return record_; }

private:
    struct Mean {
        double sum = 0;
        double weight = 0;

        /// Returns the mean so far.
        double add(double sample, double by) {
            sum += by * sample;
            weight += by;
            return value();
        }
        [[nodiscard]] double value() const { return sum / weight; }
    };

    void vote(const Detection& detection, double weight);
    Sphere smooth(const Sphere& seen);

    FruitRecord record_;
    std::optional<double> max_depth_mm_;
    int beyond_lead_ = 0;
    bool was_in_reach_ = false;
    double best_quality_ = -1;
    std::map<int, double> class_votes_;
    std::array<Mean, all_stages.size()> ripeness_;
    Mean diameter_;
};

}  // namespace circledet
