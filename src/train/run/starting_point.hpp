#pragma once

#include <string>

#include "circledet/train.hpp"
#include "model/model.hpp"
#include "train/config/config.hpp"

namespace circledet {

/// The config that the options ask for, before the data and the starting model settle the rest.
Config requested_config(const TrainOptions& options);

struct StartingPoint {
    Config config;  ///< With the network filled in.
    Model model;
    std::string description;
};

/// The model that a new run starts from: a stored one with its heads refitted to `classes`, or a new one with
/// pretrained or random weights.
StartingPoint starting_point(const TrainOptions& options, Config config,
                             const std::vector<std::string>& classes);

/// Settles the working size and the crop, where the config leaves them to the training photos.
void fit_sizes(Config& config, const std::vector<Photo>& photos);

}  // namespace circledet
