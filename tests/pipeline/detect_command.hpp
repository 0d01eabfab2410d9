#pragma once

#include <string>
#include <vector>

#include "support.hpp"

namespace circledet {

class DetectCommand : public InScratch {
protected:
    static Outcome detect(const std::string& arguments) {
        return shell("circledet-detect --model $DISCS " + arguments);
    }
    static cv::Mat photo() { return draw_discs({128, 96}, {disc(40, 40, 15)}); }

    static std::vector<std::string> images_of(const Outcome& outcome) {
        std::vector<std::string> names;
        for (const Json& line : outcome.lines()) names.push_back(line["image"]);
        return names;
    }

    static Circle circle_of(const Json& detection) {
        return {detection["x"], detection["y"], detection["radius"]};
    }
};

}  // namespace circledet
