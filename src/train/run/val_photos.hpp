#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "train/samples/training_set.hpp"

// Validation means something only on photos that the model has not learned, in this run or before it.

namespace circledet {

/// The hashes of those of the set's photos that are among `trained_on`.
Hashes known_photos(const TrainingSet& set, const std::vector<std::string>& trained_on);

/// Makes a val split of training photos, if possible of those that have nothing to do with the `known` ones.
/// If it would hold fewer than `least`, or no object, the set stays whole, and this returns false.
bool set_val_aside(TrainingSet& set, const Hashes& known, std::uint64_t seed, int least, const Say& say);

/// Leaves out the val photos that are `known`, or related to one that is or to a training photo. If that
/// would leave too little, it only says so.
void remove_leaks(TrainingSet& set, const Hashes& known, const Say& say);

}  // namespace circledet
