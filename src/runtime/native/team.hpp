#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

namespace circledet::native {

/// Threads that help one caller at a time with loops of a few microseconds. The caller works too, and never
/// waits for a helper to arrive: only for one to finish a task that it has begun.
class Team {
public:
    /// Starts `threads` - 1 helpers. They are not pinned, so they keep the caller's affinity mask.
    explicit Team(int threads);
    Team(const Team&) = delete;
    Team& operator=(const Team&) = delete;
    ~Team();

    [[nodiscard]] int size() const { return static_cast<int>(shares_.size()); }

    /// Neighbours work toward each other, so a task that changes hands lies next to the taker's own.
    static bool goes_forward(int thread) { return thread % 2 == 0; }

    /// The loops of one frame. It works alone if another has the team, or if the helpers are resting.
    class Frame {
    public:
        explicit Frame(Team& team);
        Frame(const Frame&) = delete;
        Frame& operator=(const Frame&) = delete;
        ~Frame();

        /// Calls `body(task, thread)` for each task below `count`, which is below 65536. Each thread starts
        /// with its own run of tasks, the same in each loop. `body` must not throw.
        template <class Body>
        void for_each(int count, const Body& body) {
            if (!turn_) {
                for (int task = 0; task < count; ++task) body(task, 0);
                return;
            }
            team_.run(count, &body, [](const void* erased, int task, int thread) {
                (*static_cast<const Body*>(erased))(task, thread);
            });
        }

    private:
        Team& team_;
        std::unique_lock<std::mutex> turn_;
        std::chrono::steady_clock::time_point start_;
    };

private:
    using Clock = std::chrono::steady_clock;
    using Call = void (*)(const void* body, int task, int thread);

    static constexpr int shortest_rest = 64;
    static constexpr int longest_rest = 1024;

    /// A thread's tasks that nobody has begun: the first in the low half, and their end in the high half.
    struct alignas(128) Share {
        std::atomic<std::uint32_t> tasks{0};
    };

    void run(int count, const void* body, Call call);
    void work(int thread);
    void help(int thread);
    void judge(Clock::duration took);

    /// Waits until `ready()`: awake for a moment, then asleep.
    template <class Ready>
    void wait(const Ready& ready, std::atomic<int>& sleepers, std::condition_variable& bell);
    void ring(const std::atomic<int>& sleepers, std::condition_variable& bell);

    std::vector<Share> shares_;
    alignas(128) std::atomic<int> unfinished_{0};
    const void* body_ = nullptr;  ///< A helper reads these two only while it holds a task.
    Call call_ = nullptr;

    alignas(128) std::atomic<bool> stopping_{false};
    std::atomic<int> sleeping_helpers_{0};
    std::atomic<int> sleeping_callers_{0};
    std::mutex sleep_;
    std::condition_variable work_bell_;
    std::condition_variable done_bell_;

    alignas(128) std::mutex turn_;  ///< Guards all below.
    Clock::duration held_up_{};     ///< In this frame, the caller's waits beyond the length of a task.
    double stalls_ = 0;
    int rest_ = 0;  ///< The frames for which the helpers stay asleep.
    int next_rest_ = shortest_rest;

    std::vector<std::thread> helpers_;
};

}  // namespace circledet::native
