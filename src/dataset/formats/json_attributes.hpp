#pragma once

#include <vector>

#include <opencv2/core/types.hpp>

#include "base/json.hpp"
#include "circledet/dataset.hpp"

// Pieces that the JSON formats have in common.

namespace circledet {

/// The numbers in a list, or in a list of lists; none for null.
std::vector<double> as_numbers(const Json& list);

/// An object's members as text. A set of checkboxes, {"a": true, "b": true}, becomes "a+b".
Attributes as_attributes(const Json& object);

/// A shape's "attributes" and "flags", and the marks that tools put beside them.
Attributes attributes_of(const Json& shape);

/// An id as text, in which 1, 1.0 and "1" are the same.
std::string as_id(const Json& value);

/// Zero for a side that is not given.
cv::Size2d stated_size(const Json& object, const char* width, const char* height);

}  // namespace circledet
