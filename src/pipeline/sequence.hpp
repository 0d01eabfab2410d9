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
    /// The distinct fruit so far, for every class.
    [[nodiscard]] std::map<std::string, int> counts() const;

private:
    std::string name_;
    Tracker tracker_;
    std::vector<std::string> classes_;
    bool ripens_;
};

}  // namespace circledet
