#pragma once

#include <functional>
#include <string>
#include <vector>

#include "circledet/dataset.hpp"

namespace circledet {

inline constexpr int max_classes = 500;

struct TrainingSet {
    std::vector<Photo> train;
    std::vector<Photo> val;
    int unreadable = 0;
};

/// Whether any photo has an object that a model must find.
bool has_objects(const std::vector<Photo>& photos);

/// Picks the photos that the set gives to train and to validate on, and tells the user what it decided.
/// Throws Error if there is nothing to learn from.
TrainingSet select_photos(const Dataset& dataset, bool skip_unlabelled,
                          const std::function<void(const std::string&)>& say);

/// The longer side at which the photos' objects are large enough to find, and no larger.
int choose_working_size(const std::vector<Photo>& photos);

/// The side of crops that show large objects with their surroundings. Smaller crops make for more steps.
int choose_crop(const std::vector<Photo>& photos, int working_size);

}  // namespace circledet
