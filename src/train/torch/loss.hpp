#pragma once

#include <map>
#include <string>
#include <vector>

#include <ATen/core/Tensor.h>

#include "heads/head_types.hpp"

namespace circledet {

struct LossInput {
    std::vector<at::Tensor> outputs;  ///< The network's, each of shape [crops, maps, rows, columns].
    std::map<std::string, at::Tensor> targets;  ///< The head's, each with the crops as a new first axis.
    LossConfig config;
    std::vector<at::Tensor> taught;  ///< A teacher's outputs for the same crops, if there is one.
};

/// Scalars by name, already weighted.
struct LossTerms : std::map<std::string, at::Tensor> {};

}  // namespace circledet
