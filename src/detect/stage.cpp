#include "circledet/stage.hpp"

#include <fmt/format.h>

#include "circledet/error.hpp"

namespace circledet {

void check_cuts(const StageCuts& cuts) {
    if (cuts.turning >= 0 && cuts.turning <= cuts.ripe && cuts.ripe <= 1) return;
    throw Error(
        fmt::format("the stages' cuts must rise from 0 to 1, but are {} and {}", cuts.turning, cuts.ripe));
}

RipenessStage stage_of(double ripeness, const StageCuts& cuts) {
    if (ripeness >= cuts.ripe) return RipenessStage::ripe;
    return ripeness >= cuts.turning ? RipenessStage::turning : RipenessStage::green;
}

std::string_view stage_name(RipenessStage stage) {
    constexpr std::array<std::string_view, all_stages.size()> names{"green", "turning", "ripe"};
    return names.at(static_cast<std::size_t>(stage));
}

}  // namespace circledet
