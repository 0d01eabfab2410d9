#pragma once

#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

namespace circledet {

/// Takes jobs from `next`, does `work` on several at once, and hands them to `finish` one at a time, in
/// order. At most twice as many jobs as workers exist at once. `finish` returns false to stop.
template <class Job>
class InOrder {
public:
    std::function<std::optional<Job>()> next;
    std::function<void(Job&)> work;
    std::function<bool(Job&)> finish;

    /// The calling thread is one of the workers. Passes on exceptions.
    void run(int workers) {
        window_ = 2 * static_cast<std::size_t>(workers);
        {
            std::vector<std::jthread> others;
            for (int i = 1; i < workers; ++i) others.emplace_back([this] { serve(); });
            serve();
        }
        if (failure_) std::rethrow_exception(failure_);
    }

private:
    void serve() {
        try {
            while (auto taken = take()) {
                work(taken->second);
                deliver(taken->first, std::move(taken->second));
            }
        } catch (...) {
            const std::scoped_lock lock(mutex_);
            if (!failure_) failure_ = std::current_exception();
            stopped_ = true;
            room_.notify_all();
        }
    }

    /// `next` may block, as on a pipe, so it has a lock of its own and results still flow.
    std::optional<std::pair<std::size_t, Job>> take() {
        const std::scoped_lock input(input_mutex_);
        {
            std::unique_lock lock(mutex_);
            room_.wait(lock, [&] { return stopped_ || taken_ < finished_ + window_; });
            if (stopped_ || exhausted_) return std::nullopt;
        }
        std::optional<Job> job = next();
        exhausted_ = !job;
        if (!job) return std::nullopt;
        return std::pair(taken_++, std::move(*job));
    }

    /// Whoever finds the next job in line waiting finishes it. No other can, as `finished_` moves on only
    /// then.
    void deliver(std::size_t number, Job job) {
        std::unique_lock lock(mutex_);
        waiting_.emplace(number, std::move(job));
        while (!stopped_) {
            auto due = waiting_.extract(finished_);
            if (!due) return;
            lock.unlock();
            const bool go_on = finish(due.mapped());
            lock.lock();
            stopped_ = stopped_ || !go_on;
            ++finished_;
            room_.notify_all();
        }
    }

    std::mutex input_mutex_;
    std::size_t taken_ = 0;
    bool exhausted_ = false;

    std::mutex mutex_;
    std::condition_variable room_;
    std::map<std::size_t, Job> waiting_;
    std::size_t window_ = 0;
    std::size_t finished_ = 0;
    bool stopped_ = false;
    std::exception_ptr failure_;
};

}  // namespace circledet
