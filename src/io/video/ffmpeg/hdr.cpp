#include "io/video/ffmpeg/hdr.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

namespace circledet::ffmpeg {
namespace {

/// In candelas a square metre: white paper (ITU-R BT.2408), and the peak of HLG's reference screen.
constexpr double white = 203;
constexpr double hlg_peak = 1000;

/// A function on 0 to `top`, as a table.
class Curve {
public:
    template <class Function>
    Curve(int steps, double top, const Function& function)
        : last_(steps), steps_per_unit_(static_cast<float>(steps / top)) {
        for (int i = 0; i <= steps; ++i) values_.push_back(static_cast<float>(function(top * i / steps)));
    }
    float operator[](int step) const { return values_[step]; }
    float operator()(float x) const { return values_[std::clamp(cvRound(x * steps_per_unit_), 0, last_)]; }

private:
    int last_;
    float steps_per_unit_;
    std::vector<float> values_;
};

/// The scene's light, from 0 to 1 (BT.2100, table 5).
double hlg_light(double signal) {
    return signal <= 0.5 ? signal * signal / 3
                         : (std::exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12;
}

/// The screen's light, in whites (BT.2100, table 4).
double pq_light(double signal) {
    const double power = std::pow(signal, 1 / 78.84375);
    const double ratio = std::max(power - 0.8359375, 0.0) / (18.8515625 - 18.6875 * power);
    return 10'000 / white * std::pow(ratio, 1 / 0.1593017578125);
}

/// From light in whites. Above a knee, highlights bend towards the top, which keeps a lit fruit's shading.
double standard_signal(double light) {
    constexpr double knee = 0.75;
    if (light > knee) light = knee + (1 - knee) * (light - knee) / (light + 1 - 2 * knee);
    return std::round(255 * std::pow(light, 1 / 2.4));
}

}  // namespace

void to_standard_range(cv::Mat& image, HdrTransfer transfer) {
    static const Curve hlg(255, 1, hlg_light);
    static const Curve pq(255, 1, pq_light);
    static const Curve hlg_gain(1 << 12, 1,
                                [](double luminance) { return hlg_peak / white * std::pow(luminance, 0.2); });
    static const Curve signal(1 << 15, 4, standard_signal);
    const bool is_hlg = transfer == HdrTransfer::hlg;
    const Curve& light = is_hlg ? hlg : pq;
    for (int y = 0; y < image.rows; ++y) {
        for (cv::Vec3b& pixel : std::span(image.ptr<cv::Vec3b>(y), image.cols)) {
            const float b = light[pixel[0]];
            const float g = light[pixel[1]];
            const float r = light[pixel[2]];
            const float gain = is_hlg ? hlg_gain(0.2627F * r + 0.6780F * g + 0.0593F * b) : 1;
            // BT.2020's primaries to BT.709's.
            pixel = {static_cast<uchar>(signal(gain * (-0.0182F * r - 0.1006F * g + 1.1187F * b))),
                     static_cast<uchar>(signal(gain * (-0.1246F * r + 1.1329F * g - 0.0083F * b))),
                     static_cast<uchar>(signal(gain * (1.6605F * r - 0.5876F * g - 0.0728F * b)))};
        }
    }
}

}  // namespace circledet::ffmpeg
