#include "harvest/layers.hpp"

#include <algorithm>
#include <complex>

#include <opencv2/core.hpp>

#include "base/random.hpp"
#include "base/spread.hpp"
#include "base/statistics.hpp"

namespace circledet {
namespace {

constexpr double landmark_error = 0.003;

double tolerance(const Flow& flow) {
    return 2 * landmark_error + 0.04 * cv::norm(flow.to - flow.from);
}

/// The most flows that one shift, roll and zoom explain, by RANSAC.
std::vector<Flow> largest_group(const std::vector<Flow>& flows) {
    using Point = std::complex<double>;
    const auto point = [](const cv::Vec2d& at) { return Point(at[0], at[1]); };
    std::vector<double> limits;
    limits.reserve(flows.size());
    for (const Flow& flow : flows) limits.push_back(square(tolerance(flow)));
    Random random({0});
    std::vector<Flow> best;
    std::vector<Flow> group;
    for (int trial = 0; trial < 40 && 4 * best.size() < 3 * flows.size(); ++trial) {
        const Flow& a = flows[random.index(flows.size())];
        const Flow& b = flows[random.index(flows.size())];
        Point turn = &a == &b ? 1 : point(b.to - a.to) / point(b.from - a.from);
        if (!(std::abs(turn - 1.0) < 0.6)) turn = 1;
        group.clear();
        for (std::size_t i = 0; i < flows.size(); ++i) {
            if (std::norm(point(flows[i].to - a.to) - turn * point(flows[i].from - a.from)) < limits[i])
                group.push_back(flows[i]);
        }
        if (group.size() > best.size()) best.swap(group);
    }
    return best;
}

Motion fitted(const std::vector<Flow>& group) {
    constexpr std::size_t plenty = 48;
    Motion motion = Motion::about(group[0].to - group[0].from, 0.02, 0.2);
    motion.widen_shift(round_spread(0.2));
    for (const Flow& flow : spread_evenly(group, plenty))
        motion.observe(flow.from, 0, {flow.to, round_spread(tolerance(flow) / 2)});
    return motion;
}

/// How the landmarks lie about a layer's motion, which shows how deep the scene is and which way its parallax
/// runs. Those that are far further off than most are a passing leaf, or wrong.
cv::Matx22d scatter_about(const Motion& motion, const std::vector<Flow>& flows) {
    std::vector<cv::Vec2d> errors;
    std::vector<double> lengths;
    lengths.reserve(flows.size());
    for (const Flow& flow : flows)
        lengths.push_back(cv::norm(errors.emplace_back(flow.to - motion.moved(flow.from))));
    const double limit = 0.5 * cv::norm(motion.shift()) + 4 * quantile(lengths, 0.5);
    cv::Matx22d sum;
    double count = 1;
    for (std::size_t i = 0; i < errors.size(); ++i) {
        if (lengths[i] > limit) continue;
        sum += errors[i] * errors[i].t();
        ++count;
    }
    return (sum + round_spread(0.06 * cv::norm(motion.shift()))) * (1 / count);
}

/// The fit says nothing of what made the shift.
Motion with_turn(Motion layer, const cv::Vec2d& turn) {
    for (const Motion::Term term : {Motion::turn_x, Motion::turn_y}) {
        layer.mean[term] = turn[term - Motion::turn_x];
        layer.spread(term, term) = square(landmark_error);
    }
    return layer;
}

/// Fruit is not at the layer's depth, and the ground shears the picture as no hanging fruit does.
Motion loosened(Motion motion, const cv::Matx22d& scatter) {
    const double length = cv::norm(motion.shift()) + std::sqrt(cv::trace(scatter));
    const double slant = std::hypot(motion.mean[Motion::stretch], motion.mean[Motion::shear]);
    motion.scatter = scatter * 0.5;
    motion.widen_shift(scatter * 2 + round_spread(0.002));
    for (const Motion::Term term : {Motion::zoom, Motion::roll, Motion::stretch, Motion::shear})
        motion.widen(term, 0.002 + 0.04 * length + 0.7 * slant);
    motion.widen(Motion::zoom, 0.3 * motion.mean[Motion::zoom]);
    for (const Motion::Term term : {Motion::keystone_x, Motion::keystone_y})
        motion.widen(term, 0.05 * length + 0.5 * std::abs(motion.mean[term]));
    return motion;
}

/// The camera travelled, so fruit moves the layer's way: mostly faster, as most landmarks are behind it.
Motion by_travel(const Motion& layer, const cv::Matx22d& scatter) {
    const cv::Vec2d shift = layer.shift();
    Motion motion = loosened(with_turn(layer, {}), scatter);
    motion.widen_shift(square(0.6) * shift * shift.t());
    motion.widen_together(round_spread(0.25 * cv::norm(shift)), -0.3, 1);
    return motion;
}

/// The camera mostly turned, and travelled in any direction, which shows in how fruit moves against the
/// layer.
Motion by_turning(const Motion& layer, const cv::Matx22d& scatter) {
    Motion motion = loosened(with_turn(layer, layer.shift()), scatter);
    motion.widen_together(round_spread(0.03 + 0.25 * cv::norm(layer.shift())), 0.7, -0.3);
    return motion;
}

/// The camera only turned, or the scene is flat.
Motion without_parallax(const Motion& layer) {
    Motion motion = with_turn(layer, layer.shift());
    motion.scatter = round_spread(landmark_error);
    return motion;
}

}  // namespace

std::vector<MovingLayer> layers_of(const std::vector<Flow>& flows) {
    constexpr std::size_t most = 3;
    constexpr std::size_t fewest_landmarks = 4;
    std::vector<MovingLayer> layers;
    std::vector<Flow> left = flows;
    for (std::size_t found = 0; found < most && left.size() >= fewest_landmarks; ++found) {
        const std::vector<Flow> group = largest_group(left);
        if (group.size() < fewest_landmarks) break;
        const Motion motion = fitted(group);
        const std::size_t taken = std::erase_if(left, [&](const Flow& flow) {
            return cv::norm(flow.to - motion.moved(flow.from)) < 1.5 * tolerance(flow);
        });
        const cv::Matx22d scatter = scatter_about(motion, flows);
        const auto landmarks = static_cast<double>(taken);
        layers.push_back({by_travel(motion, scatter), landmarks});
        if (found > 0) continue;
        layers.push_back({by_turning(motion, scatter), landmarks / 2.0});
        if (cv::norm(motion.shift()) > 0.08 && 5 * taken >= 4 * flows.size())
            layers.push_back({without_parallax(motion), landmarks});
    }
    return layers;
}

}  // namespace circledet
