#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "circledet/train.hpp"
#include "model/model.hpp"
#include "train/config/config.hpp"

namespace circledet {

/// The config that the options ask for, before the data and the starting model settle the rest.
Config requested_config(const TrainOptions& options);

/// The file of the stored model that a run with this config starts from; empty for a new network.
std::filesystem::path stored_start(const TrainOptions& options, const Config& config);

struct StartingPoint {
    Config config;  ///< With the network filled in.
    Model model;
    /// If it is a stored one: with the new classes, but before anything else was changed for training.
    std::optional<Model> unchanged;
    std::string description;
    bool new_classes = true;  ///< The model has not learned to tell them apart.
};

/// The model that a new run starts from: a stored one with its heads refitted to `classes`, or a new one with
/// pretrained or random weights.
StartingPoint starting_point(const TrainOptions& options, Config config,
                             const std::vector<std::string>& classes);

}  // namespace circledet
