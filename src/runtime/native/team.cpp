#include "runtime/native/team.hpp"

#include <algorithm>

namespace circledet::native {
namespace {

using namespace std::chrono_literals;

/// About as long as one task. Waking a thread takes a third of this.
constexpr auto awake_time = 150us;
/// After this a waiting thread offers its core to others. It holds no task then, so that is when losing it
/// costs least.
constexpr auto greedy_time = 20us;

constexpr std::uint32_t end_shift = 16;
constexpr std::uint32_t first_mask = (1U << end_shift) - 1;

bool is_empty(std::uint32_t tasks) {
    return (tasks & first_mask) == tasks >> end_shift;
}

/// Takes a share's first task or its last. Returns -1 if it has none.
int take(std::atomic<std::uint32_t>& share, bool first) {
    for (std::uint32_t tasks = share.load(); !is_empty(tasks);) {
        if (share.compare_exchange_weak(tasks, first ? tasks + 1 : tasks - (1U << end_shift)))
            return static_cast<int>(first ? tasks & first_mask : (tasks >> end_shift) - 1);
    }
    return -1;
}

}  // namespace

Team::Team(int threads) : shares_(threads) {
    // If the system refuses a thread, the others take its share.
    try {
        for (int thread = 1; thread < threads; ++thread)
            helpers_.emplace_back([this, thread] { help(thread); });
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
    }
}

Team::~Team() {
    stopping_ = true;
    ring(sleeping_helpers_, work_bell_);
    for (std::thread& helper : helpers_) helper.join();
}

template <class Ready>
void Team::wait(const Ready& ready, std::atomic<int>& sleepers, std::condition_variable& bell) {
    const Clock::time_point start = Clock::now();
    while (!ready()) {
        // Reading the clock also paces the polling.
        const Clock::duration waited = Clock::now() - start;
        if (waited < greedy_time) continue;
        if (waited < awake_time) {
            std::this_thread::yield();
            continue;
        }
        std::unique_lock lock(sleep_);
        ++sleepers;
        bell.wait(lock, ready);
        --sleepers;
        return;
    }
}

void Team::ring(const std::atomic<int>& sleepers, std::condition_variable& bell) {
    if (sleepers == 0) return;
    // A thread that has counted itself is asleep once it lets go of this.
    {
        const std::scoped_lock lock(sleep_);
    }
    bell.notify_all();
}

void Team::work(int thread) {
    int done = 0;
    for (int i = 0; i < size(); ++i) {
        std::atomic<std::uint32_t>& share = shares_[(thread + i) % size()].tasks;
        const bool first = (i == 0) == goes_forward((thread + i) % size());
        for (int task = take(share, first); task >= 0; task = take(share, first)) {
            call_(body_, task, thread);
            ++done;
        }
    }
    if (done > 0 && unfinished_.fetch_sub(done) == done) ring(sleeping_callers_, done_bell_);
}

void Team::help(int thread) {
    while (!stopping_) {
        work(thread);
        wait([&] { return !is_empty(shares_[thread].tasks) || stopping_; }, sleeping_helpers_, work_bell_);
    }
}

void Team::run(int count, const void* body, Call call) {
    body_ = body;
    call_ = call;
    unfinished_ = count;
    const auto start = [&](int thread) {
        return static_cast<std::uint32_t>((count * thread + size() - 1) / size());
    };
    for (int thread = 0; thread < size(); ++thread)
        shares_[thread].tasks = start(thread) | start(thread + 1) << end_shift;
    ring(sleeping_helpers_, work_bell_);
    work(0);
    if (unfinished_ == 0) return;
    const Clock::time_point idle_since = Clock::now();
    wait([&] { return unfinished_ == 0; }, sleeping_callers_, done_bell_);
    held_up_ += std::max<Clock::duration>(Clock::now() - idle_since - awake_time, 0us);
}

/// Where other programs want the cores, a helper is now and then put off its core in the middle of a task, or
/// takes the caller's. The frame then takes longer than it would have alone. After a few such frames the
/// helpers rest, and for longer each time that it happens again.
void Team::judge(Clock::duration took) {
    const bool stalled = held_up_ > std::max<Clock::duration>((took - held_up_) / 2, 500us);
    // A stall is forgotten after some dozens of frames.
    stalls_ = 0.98 * stalls_ + (stalled ? 1 : 0);
    if (stalls_ < 0.1) next_rest_ = shortest_rest;
    if (stalls_ < 2) return;
    rest_ = next_rest_;
    next_rest_ = std::min(4 * next_rest_, longest_rest);
    stalls_ = 1.9;
}

Team::Frame::Frame(Team& team) : team_(team), turn_(team.turn_, std::defer_lock) {
    if (team.size() == 1 || !turn_.try_lock()) return;
    if (team.rest_ > 0) {
        --team.rest_;
        turn_.unlock();
        return;
    }
    start_ = Clock::now();
    team.held_up_ = {};
}

Team::Frame::~Frame() {
    if (turn_) team_.judge(Clock::now() - start_);
}

}  // namespace circledet::native
