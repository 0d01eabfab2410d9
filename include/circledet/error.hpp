#pragma once

#include <stdexcept>
#include <string>

#include "circledet/api.hpp"

namespace circledet {

/// What the library throws for bad input or a failed operation. The message names the file, the place
/// and the cause, and is fit to show to a user. A remedy is named as in this API, such as
/// ReadOptions::images.
class CIRCLEDET_API Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// An exception's message in a user's words. The libraries each have their own for a lack of memory.
CIRCLEDET_API std::string cause_of(const std::exception& error);

}  // namespace circledet
