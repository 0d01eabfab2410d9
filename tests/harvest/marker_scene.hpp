#pragma once

#include <cmath>
#include <numbers>

#include <opencv2/imgproc.hpp>

#include "circledet/geometry.hpp"
#include "harvest/marker_pattern.hpp"

namespace circledet {

/// A pinhole camera's view of a marker, and of balls whose centres are in its plane. Lengths are in
/// millimetres.
struct MarkerScene {
    cv::Size size{960, 720};
    double focal = 900;
    double side = 50;
    cv::Vec3d middle{0, 0, 400};
    // In degrees.
    double tilt = 0;
    double tilt_axis = 0;
    double spin = 0;

    [[nodiscard]] cv::Matx33d rotation() const {
        const auto about_z = [](double degrees) {
            const double angle = degrees * std::numbers::pi / 180;
            return cv::Matx33d(std::cos(angle), -std::sin(angle), 0, std::sin(angle), std::cos(angle), 0, 0,
                               0, 1);
        };
        const cv::Matx33d swap(0, 0, 1, 0, 1, 0, 1, 0, 0);
        return about_z(tilt_axis) * swap * about_z(tilt) * swap * about_z(spin);
    }

    /// Where the ray of a pixel meets the plane.
    [[nodiscard]] cv::Vec3d in_plane(cv::Point2d pixel) const {
        const cv::Vec3d ray(pixel.x - size.width / 2.0, pixel.y - size.height / 2.0, focal);
        const cv::Vec3d normal = rotation() * cv::Vec3d(0, 0, 1);
        return ray * (normal.dot(middle) / normal.dot(ray));
    }

    /// The circle with the mean axes of a ball's outline, which is a section of the cone that touches it.
    [[nodiscard]] Circle ball(const cv::Vec3d& centre, double diameter) const {
        const double half = std::asin(diameter / 2 / cv::norm(centre));
        const double off = std::acos(centre[2] / cv::norm(centre));
        const double near = focal * std::tan(off - half);
        const double far = focal * std::tan(off + half);
        const double minor = focal * std::sin(half) / std::sqrt(std::cos(off + half) * std::cos(off - half));
        const double way = std::atan2(centre[1], centre[0]);
        return {size.width / 2.0 + (near + far) / 2 * std::cos(way),
                size.height / 2.0 + (near + far) / 2 * std::sin(way), ((far - near) / 2 + minor) / 2};
    }

    /// Lays the paper over `ground`, which has the scene's size.
    [[nodiscard]] cv::Mat draw(const cv::Mat& ground) const {
        constexpr int fine = 3;
        constexpr int dots = 40;
        constexpr int cells = marker_cells + 2;
        cv::Mat3b paper(cells * dots, cells * dots, cv::Vec3b::all(225));
        for (int i = 0; i < cells * cells; ++i) {
            if (is_black_cell(i % cells - 1, i / cells - 1))
                paper(cv::Rect(i % cells * dots, i / cells * dots, dots, dots)) = cv::Vec3b::all(30);
        }
        const double mm = side / marker_cells / dots;
        const double first = mm * (1 - cells * dots) / 2;
        const cv::Matx33d r = rotation();
        const cv::Matx33d pose(r(0, 0), r(0, 1), middle[0], r(1, 0), r(1, 1), middle[1], r(2, 0), r(2, 1),
                               middle[2]);
        const cv::Matx33d lens(fine * focal, 0, (fine * size.width - 1) / 2.0, 0, fine * focal,
                               (fine * size.height - 1) / 2.0, 0, 0, 1);
        cv::Mat image;
        cv::resize(ground, image, size * fine, 0, 0, cv::INTER_NEAREST);
        cv::warpPerspective(paper, image, lens * pose * cv::Matx33d(mm, 0, first, 0, mm, first, 0, 0, 1),
                            image.size(), cv::INTER_LINEAR, cv::BORDER_TRANSPARENT);
        cv::resize(image, image, size, 0, 0, cv::INTER_AREA);
        return image;
    }
};

}  // namespace circledet
