#include "harvest/sphere_fit.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/Cholesky>

#include "base/statistics.hpp"

namespace circledet {
namespace {

using Eigen::Vector3d;
using Eigen::Vector4d;
using Points = std::vector<Vector3d>;

/// How far a fruit's skin may be from a sphere, with the sensor's noise, in radii.
constexpr double tolerance = 0.15;

/// Detected circles and drawn boxes are near the fruit's outline, and more often too large than too small.
bool is_plausible(const Ball& ball, const Cone& cone) {
    const double distance = ball.centre.dot(cone.axis);
    const double share = ball.radius / (distance * cone.sine);
    return distance > ball.radius && share > 0.6 && share < 1.15 &&
           (ball.centre - distance * cone.axis).norm() < 0.5 * distance * cone.sine;
}

/// Points as unit directions and distances from the camera, by coordinate, since many balls are held against
/// them.
struct Sightings {
    explicit Sightings(const Points& points)
        : x(points.size()), y(points.size()), z(points.size()), range(points.size()) {
        for (Eigen::Index i = 0; i < range.size(); ++i) {
            range[i] = points[i].norm();
            x[i] = points[i].x() / range[i];
            y[i] = points[i].y() / range[i];
            z[i] = points[i].z() / range[i];
        }
    }

    Eigen::ArrayXd x;
    Eigen::ArrayXd y;
    Eigen::ArrayXd z;
    Eigen::ArrayXd range;
};

/// A point on the near side of the ball counts for it. One that is seen through the ball counts against it.
/// One in front, or beside it, may be a leaf, and says nothing.
double support(const Ball& ball, const Sightings& seen) {
    const double band = tolerance * ball.radius;
    const double centre_squared = ball.centre.squaredNorm();
    const double grazing = centre_squared - ball.radius * ball.radius;
    const Eigen::ArrayXd along =
        seen.x * ball.centre.x() + seen.y * ball.centre.y() + seen.z * ball.centre.z();
    const Eigen::ArrayXd error =
        ((seen.range * (seen.range - 2 * along) + centre_squared).abs().sqrt() - ball.radius) * (1 / band);
    double total = 0;
    for (Eigen::Index i = 0; i < along.size(); ++i) {
        if (along[i] * along[i] <= grazing) continue;
        if (std::abs(error[i]) < 1 && seen.range[i] < along[i] + band) {
            total += 1 - error[i] * error[i];
        } else if (seen.range[i] > along[i] || error[i] < 0) {
            total -= 1;
        }
    }
    return total;
}

/// The ball that fills a cone and has `point` on its near side.
std::optional<Ball> ball_through(const Vector3d& point, const Cone& cone) {
    const double along = point.dot(cone.axis);
    const double cosine_squared = 1 - cone.sine * cone.sine;
    const double discriminant = along * along - cosine_squared * point.squaredNorm();
    if (discriminant < 0) return std::nullopt;
    const double distance = (along + std::sqrt(discriminant)) / cosine_squared;
    return Ball{distance * cone.axis, distance * cone.sine};
}

/// Gauss-Newton steps with Tukey's weights. The cone is a weak prior, which decides what the points leave
/// open.
Ball refine(Ball ball, const Points& points, const Cone& cone) {
    constexpr double prior_share = 0.002;
    for (int step = 0; step < 12; ++step) {
        Eigen::Matrix4d normal = Eigen::Matrix4d::Zero();
        Vector4d gradient = Vector4d::Zero();
        const auto add = [&](const Vector3d& by_centre, double by_radius, double error, double weight) {
            const Vector4d row(by_centre.x(), by_centre.y(), by_centre.z(), by_radius);
            normal += weight * row * row.transpose();
            gradient += weight * error * row;
        };
        double weights = 0;
        for (const Vector3d& point : points) {
            const Vector3d outward = point - ball.centre;
            const double error = outward.norm() - ball.radius;
            const double scaled = error / (tolerance * ball.radius);
            if (std::abs(scaled) >= 1 || outward.dot(cone.axis) > 0) continue;
            const double weight = (1 - scaled * scaled) * (1 - scaled * scaled);
            add(-outward.normalized(), -1, error, weight);
            weights += weight;
        }
        if (weights == 0) break;
        const Eigen::Matrix3d aside = Eigen::Matrix3d::Identity() - cone.axis * cone.axis.transpose();
        for (int i = 0; i < 3; ++i)
            add(aside.col(i), 0, aside.col(i).dot(ball.centre), prior_share * weights);
        add(-cone.sine * cone.axis, 1, ball.radius - cone.sine * ball.centre.dot(cone.axis),
            prior_share * weights);

        const Vector4d change = normal.ldlt().solve(-gradient);
        const Ball next{ball.centre + change.head<3>(), ball.radius + change[3]};
        if (!is_plausible(next, cone)) break;
        ball = next;
    }
    return ball;
}

}  // namespace

std::optional<Ball> fit_ball(const Points& points, const Cone& cone) {
    constexpr std::size_t guesses = 48;
    const Sightings seen(points);
    std::optional<Ball> best;
    double most = std::max(8.0, 0.1 * static_cast<double>(points.size()));
    for (const double share : {1.0, 0.85, 0.7}) {
        // Each guess takes one point to be on the fruit. The best for each width of cone is refined.
        Ball start{Vector3d::Zero(), 0};
        double start_support = 0;
        for (std::size_t i = 0; i < points.size(); i += points.size() / guesses + 1) {
            const std::optional<Ball> guess = ball_through(points[i], {cone.axis, share * cone.sine});
            if (!guess) continue;
            const double value = support(*guess, seen);
            if (value <= start_support) continue;
            start = *guess;
            start_support = value;
        }
        if (start_support == 0) continue;
        const Ball refined = refine(start, points, cone);
        if (const double value = support(refined, seen); value > most) {
            best = refined;
            most = value;
        }
    }
    return best;
}

Clearness clearness(const Ball& ball, const Cone& cone, const Readings& seen) {
    /// How far along a direction the skin is; below zero if it misses the ball.
    const auto range_of_skin = [&](const Vector3d& direction) {
        const double along = direction.normalized().dot(ball.centre);
        const double half_chord_squared =
            along * along + ball.radius * ball.radius - ball.centre.squaredNorm();
        return half_chord_squared < 0 ? -1 : along - std::sqrt(half_chord_squared);
    };
    const auto over_ball = [&](const Points& directions) {
        return static_cast<double>(std::ranges::count_if(
            directions, [&](const Vector3d& each) { return range_of_skin(each) >= 0; }));
    };
    double on_skin = 0;
    double hidden = 0;
    for (const Vector3d& point : seen.points) {
        const double range = range_of_skin(point);
        if (range < 0) continue;
        const double error = ((point - ball.centre).norm() / ball.radius - 1) / tolerance;
        on_skin += std::max(0.0, 1 - error * error);
        hidden += error > 1 && point.norm() < range - 2 * tolerance * ball.radius ? 1 : 0;
    }
    // A hole may be the fruit or what hides it, and is taken to be as the readings are.
    const double read = over_ball(seen.points);
    const double inside = read + over_ball(seen.holes);
    const double all = inside + over_ball(seen.outside);
    // The outline and the depth each give a size, and should agree.
    const double share = ball.radius / (ball.centre.dot(cone.axis) * cone.sine);
    return {(1 - ratio(hidden, read)) * ratio(inside, all),
            ratio(on_skin, all) * std::pow(std::min(share, 1 / share), 2)};
}

}  // namespace circledet
