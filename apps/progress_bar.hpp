#pragma once

#include <memory>
#include <string>

#include "base/stopwatch.hpp"

namespace indicators {
class ProgressBar;
}

namespace circledet::cli {

/// A bar with the time left, on standard error. It shows nothing unless that is a terminal.
class ProgressBar {
public:
    ProgressBar();
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;
    ~ProgressBar();

    /// `done` is from 0 to 1.
    void show(double done, double seconds_left, const std::string& status);
    /// For work that goes at an even pace.
    void show(std::size_t done, std::size_t total);
    /// Makes room for a line of text.
    void clear() const;

private:
    std::unique_ptr<indicators::ProgressBar> bar_;
    Stopwatch since_start_;
    Stopwatch since_shown_;
};

}  // namespace circledet::cli
