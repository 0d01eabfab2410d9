#include "runtime/native/team.hpp"

#include <algorithm>
#include <latch>

#include <gtest/gtest.h>

namespace circledet::native {
namespace {

TEST(Team, RunsEachTaskOnceAndAfterAllOfTheLoopBefore) {
    for (const int threads : {1, 2, 5}) {
        Team team(threads);
        std::vector<int> runs(23);
        std::atomic<int> early = 0;
        for (int loop = 0; loop < 300; ++loop) {
            Team::Frame frame(team);
            const std::vector<int> before = runs;
            const int count = loop % 24;
            frame.for_each(count, [&](int task, int thread) {
                early += static_cast<int>(runs[task] != before[task] || thread >= threads);
                ++runs[task];
            });
            for (int task = 0; task < 23; ++task)
                ASSERT_EQ(runs[task], before[task] + (task < count ? 1 : 0));
        }
        EXPECT_EQ(early, 0);
    }
}

TEST(Team, WakesItsHelpersAndWaitsForTheirTasks) {
    Team team(3);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    // No task ends until all have begun, so this ends only if three threads take part.
    std::latch all_begun(3);
    std::vector<int> threads(3, -1);
    Team::Frame(team).for_each(3, [&](int task, int thread) {
        all_begun.arrive_and_wait();
        if (thread > 0) std::this_thread::sleep_for(std::chrono::milliseconds(5));
        threads[task] = thread;
    });
    std::ranges::sort(threads);
    EXPECT_EQ(threads, (std::vector{0, 1, 2}));
}

TEST(Team, ASecondCallerWorksAloneInsteadOfWaiting) {
    Team team(2);
    const Team::Frame first(team);
    std::vector<int> threads;
    std::thread([&] {
        Team::Frame(team).for_each(3, [&](int, int thread) { threads.push_back(thread); });
    }).join();
    EXPECT_EQ(threads, (std::vector{0, 0, 0}));
}

TEST(Team, LeavesOutHelpersThatKeepStallingFramesAndLaterTriesThemAgain) {
    Team team(2);
    for (int frame = 0; frame < 3; ++frame) {
        std::latch begun(2);
        const auto start = std::chrono::steady_clock::now();
        Team::Frame(team).for_each(2, [&](int, int thread) {
            begun.arrive_and_wait();
            // However long a busy machine took to start the frame, the stall is most of it.
            const auto so_far = std::chrono::steady_clock::now() - start;
            if (thread > 0) std::this_thread::sleep_for(std::chrono::milliseconds(100) + 2 * so_far);
        });
    }
    for (int frame = 0; frame < 64; ++frame) {
        Team::Frame(team).for_each(2, [&](int, int thread) {
            EXPECT_EQ(thread, 0);
            std::this_thread::sleep_for(std::chrono::microseconds(200));
        });
    }
    std::latch both_begun(2);
    Team::Frame(team).for_each(2, [&](int, int) { both_begun.arrive_and_wait(); });
}

}  // namespace
}  // namespace circledet::native
