#include "io/orientation.hpp"

#include <algorithm>
#include <array>

#include <opencv2/core.hpp>

namespace circledet {
namespace {

constexpr std::array<Turn, 8> turns{{{},
                                     {.mirror_x = true},
                                     {.mirror_x = true, .mirror_y = true},
                                     {.mirror_y = true},
                                     {.transpose = true},
                                     {.transpose = true, .mirror_x = true},
                                     {.transpose = true, .mirror_x = true, .mirror_y = true},
                                     {.transpose = true, .mirror_y = true}}};

}  // namespace

Turn turn_of(int orientation) {
    return turns.at(orientation - 1);
}

int exif_orientation(Turn turn) {
    return static_cast<int>(std::ranges::find(turns, turn) - turns.begin()) + 1;
}

cv::Mat turned(const cv::Mat& stored, int orientation) {
    const Turn turn = turn_of(orientation);
    if (turn == Turn{}) return stored;
    cv::Mat shown;
    if (turn.transpose) cv::transpose(stored, shown);
    // OpenCV's code is 1 for x, 0 for y and -1 for both.
    const int x_alone = turn.mirror_y ? 0 : 1;
    if (turn.mirror_x || turn.mirror_y)
        cv::flip(turn.transpose ? shown : stored, shown, turn.mirror_x && turn.mirror_y ? -1 : x_alone);
    return shown;
}

}  // namespace circledet
