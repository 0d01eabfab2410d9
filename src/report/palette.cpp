#include "report/palette.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>
#include <set>

namespace circledet {
namespace {

std::optional<RipenessStage> stage_named(const std::string& name) {
    std::string words = " ";
    for (const unsigned char letter : name)
        words += std::isalpha(letter) != 0 ? static_cast<char>(std::tolower(letter)) : ' ';
    words += ' ';
    const auto has = [&](std::initializer_list<const char*> parts) {
        return std::ranges::any_of(parts,
                                   [&](const char* part) { return words.find(part) != std::string::npos; });
    };
    if (has({" half", " semi", " turning", " breaker", " orange", " yellow"})) return RipenessStage::turning;
    if (has({" green", " unripe", " immature", " not ripe"})) return RipenessStage::green;
    if (has({" red ", " reddish", " ripe", " mature"})) return RipenessStage::ripe;
    return std::nullopt;
}

}  // namespace

cv::Scalar stage_colour(RipenessStage stage) {
    const std::array<cv::Scalar, all_stages.size()> colours{
        {{140, 255, 110}, {0, 190, 255}, {125, 100, 255}}};
    return colours.at(static_cast<std::size_t>(stage));
}

std::vector<cv::Scalar> class_colours(const std::vector<std::string>& classes) {
    const std::array<cv::Scalar, 6> others{
        {{255, 255, 0}, {255, 80, 255}, {255, 255, 255}, {255, 140, 60}, {255, 170, 200}, {150, 150, 0}}};
    std::vector<cv::Scalar> colours;
    std::set<RipenessStage> taken;
    std::size_t next = 0;
    for (const std::string& name : classes) {
        const std::optional<RipenessStage> stage = stage_named(name);
        colours.push_back(stage && taken.insert(*stage).second ? stage_colour(*stage)
                                                               : others.at(next++ % others.size()));
    }
    return colours;
}

}  // namespace circledet
