#pragma once

#include <map>
#include <string>
#include <vector>

#include "circledet/pipeline.hpp"
#include "circledet/tracker.hpp"
#include "io/image.hpp"

namespace circledet {

/// A video, or the photos of one folder, with the tracker that follows its fruit.
class Sequence {
public:
    Sequence(std::string name, const TrackOptions& options, std::vector<std::string> classes, bool ripens);

    /// Gives the next image's findings their ids, drops those that are part of no track, and sets its counts.
    void follow(const ReducedImage& image, ImageResult& result);

    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] const Tracker& tracker() const { return tracker_; }
    /// The photo or video with the best view of one of the tracker's records, or of those that it just ended.
    [[nodiscard]] const std::string& best_image(const FruitRecord& record) const;

private:
    void remember(const std::string& photo);

    std::string name_;
    Tracker tracker_;
    std::vector<std::string> classes_;
    bool ripens_;
    long long photos_ = 0;
    std::map<long long, std::string> best_photos_;  ///< By their place in the sequence.
};

}  // namespace circledet
