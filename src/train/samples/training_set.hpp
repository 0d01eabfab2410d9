#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "circledet/dataset.hpp"

namespace circledet {

inline constexpr int max_classes = 500;

using Hashes = std::set<std::string>;
using Say = std::function<void(const std::string&)>;

struct TrainingSet {
    std::vector<Photo> train;
    std::vector<Photo> val;
    std::vector<Photo> test;  ///< Known only so that no other source brings them in.
    int unreadable = 0;
};

void append(std::vector<Photo>& photos, std::vector<Photo> more);

/// Whether the photo has an object that a model must find.
bool shows_object(const Photo& photo);
/// Whether any of them has.
bool has_objects(const std::vector<Photo>& photos);

/// Picks the photos that the set gives to train and to validate on, and tells the user what it decided.
/// Throws Error if there is nothing to learn from.
TrainingSet select_photos(const Dataset& dataset, bool skip_unlabelled, const Say& say);

/// The content hash of each photo's file; empty if it cannot be read.
std::vector<std::string> hashes_of(const std::vector<Photo>& photos);

/// The longer side at which the photos' objects are large enough to find, and no larger.
int choose_working_size(const std::vector<Photo>& photos);

/// The side of crops that show large objects with their surroundings. Smaller crops make for more steps.
int choose_crop(const std::vector<Photo>& photos, int working_size);

}  // namespace circledet
