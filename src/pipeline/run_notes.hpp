#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "circledet/pipeline.hpp"

namespace circledet {

/// Gathers, image by image, what a user of a run's results needs to know.
class RunNotes {
public:
    /// `too_coarse` if tiles might find more in it.
    void add(const ImageResult& result, bool too_coarse);
    void append_to(std::vector<std::string>& notes) const;

private:
    struct Cases {
        std::size_t count = 0;
        std::string example;

        void add(const std::string& image) {
            if (count++ == 0) example = image;
        }
    };

    Cases garbled_;
    Cases coarse_;
    Cases untracked_;
    Cases far_from_marker_;
    std::vector<std::string> unmarked_photos_;
    std::map<std::string, std::size_t> unmarked_frames_;  ///< By video.
};

}  // namespace circledet
