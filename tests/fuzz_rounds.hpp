#pragma once

#include <cstdlib>
#include <string>

namespace circledet {

/// How many mutations of each sample the fuzzing tests try.
inline int fuzz_rounds() {
    const char* wanted = std::getenv("CIRCLEDET_FUZZ_ROUNDS");
    return wanted != nullptr ? std::stoi(wanted) : 40;
}

}  // namespace circledet
