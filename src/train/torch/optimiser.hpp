#pragma once

#include <cstdint>
#include <string_view>

namespace circledet {

enum class Optimiser : std::uint8_t {
    adamw,
    sgd,      ///< With a momentum of 0.9.
    rmsprop,  ///< TensorFlow's, as its SSDs use it: a decay and a momentum of 0.9, and 1 added under the
              ///< root.
};

/// From a value of the key schedule.optimiser.
inline Optimiser optimiser_named(std::string_view name) {
    if (name == "sgd") return Optimiser::sgd;
    return name == "rmsprop" ? Optimiser::rmsprop : Optimiser::adamw;
}

}  // namespace circledet
