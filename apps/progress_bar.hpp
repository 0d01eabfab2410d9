#pragma once

#include <chrono>
#include <memory>
#include <string>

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
    using Clock = std::chrono::steady_clock;
    Clock::time_point started_ = Clock::now();
    Clock::time_point shown_ = started_;
};

}  // namespace circledet::cli
