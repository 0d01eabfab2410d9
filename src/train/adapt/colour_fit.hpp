#pragma once

#include "model/model_info.hpp"
#include "train/samples/photo_store.hpp"

namespace circledet {

struct ColourFit {
    ColourWeights weights;  ///< Empty if colour says too little of the classes to be worth a vote.
    /// On photos that it was not fitted to, and with all classes weighing the same: the share of the doubt
    /// about an object's class that its colour removes.
    double explained = 0;
};

/// Fits the colour vote: a logistic regression from colour_features() to the labels' classes.
ColourFit fit_colour_vote(const PhotoStore& photos, int classes);

}  // namespace circledet
