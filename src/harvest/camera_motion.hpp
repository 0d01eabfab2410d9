#pragma once

#include <cstdint>
#include <vector>

#include "harvest/layers.hpp"
#include "harvest/pairing.hpp"

namespace circledet {

struct CameraMotion {
    enum class Basis : std::uint8_t {
        measured,  ///< From landmarks or fruit.
        assumed,   ///< Nothing in the frame speaks for or against it.
        lost,      ///< The frame's fruit fit no motion: it is another view.
    };

    Motion motion;
    Basis basis = Basis::lost;
    double evidence = 0;  ///< As in Pairing.
};

/// The motion that best lays the tracks on the observations. The landmarks of the two frames suggest where to
/// look, and so does `usual`, which is how the camera last moved; but where they fail, the fruit's pattern
/// and looks can decide alone.
CameraMotion measure_motion(const Pairing& pairing, const View& view, const Landmarks& before,
                            const Landmarks& now, const Motion& usual);

}  // namespace circledet
