#pragma once

#include "base/json.hpp"
#include "model/network.hpp"

namespace circledet {

/// The layer list as model files store it. Fields at their defaults are left out.
Json layers_to_json(const Network& network);

/// Throws Error for a kind of layer or activation that this release does not know.
Network layers_from_json(const Json& layers);

}  // namespace circledet
