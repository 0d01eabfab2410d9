#include "progress_bar.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iostream>

#include <fmt/format.h>
#include <indicators/progress_bar.hpp>
#include <unistd.h>

namespace circledet::cli {

namespace option = indicators::option;

ProgressBar::ProgressBar() {
    if (isatty(STDERR_FILENO) == 0) return;
    bar_ = std::make_unique<indicators::ProgressBar>(option::BarWidth{24}, option::ShowPercentage{true},
                                                     option::Stream{std::cerr});
}

ProgressBar::~ProgressBar() {
    clear();
}

void ProgressBar::show(double done, double seconds_left, const std::string& status) {
    if (!bar_ || Clock::now() - shown_ < std::chrono::milliseconds(100)) return;
    shown_ = Clock::now();
    const long long seconds = std::llround(seconds_left);
    bar_->set_option(
        option::PostfixText{fmt::format("{}:{:02} left  {}", seconds / 60, seconds % 60, status)});
    clear();
    // At 100 the bar would end its line, and could not be cleared.
    bar_->set_progress(static_cast<std::size_t>(std::clamp(100 * done, 0.0, 99.0)));
}

void ProgressBar::show(std::size_t done, std::size_t total) {
    if (done == 0 || total == 0) return;
    const double share = static_cast<double>(done) / static_cast<double>(total);
    const std::chrono::duration<double> spent = Clock::now() - started_;
    show(share, spent.count() * (1 - share) / share, fmt::format("{} of {}", done, total));
}

void ProgressBar::clear() const {
    if (bar_) std::cerr << "\r\033[K" << std::flush;
}

}  // namespace circledet::cli
