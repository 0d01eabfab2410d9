#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include "circledet/video.hpp"

namespace circledet {
namespace {

class NewestFrame {
public:
    explicit NewestFrame(FrameSource source)
        : reader_([this, source = std::move(source)](const std::stop_token& stop) { read(source, stop); }) {}

    std::optional<Frame> take() {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return newest_ || ended_; });
        if (!newest_ && failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
        return std::exchange(newest_, std::nullopt);
    }

private:
    void read(const FrameSource& source, const std::stop_token& stop) {
        std::exception_ptr failure;
        try {
            while (!stop.stop_requested()) {
                std::optional<Frame> frame = source();
                if (!frame) break;
                const std::scoped_lock lock(mutex_);
                newest_ = std::move(frame);
                changed_.notify_one();
            }
        } catch (...) {
            failure = std::current_exception();
        }
        const std::scoped_lock lock(mutex_);
        failure_ = failure;
        ended_ = true;
        changed_.notify_one();
    }

    std::mutex mutex_;
    std::condition_variable changed_;
    std::optional<Frame> newest_;
    std::exception_ptr failure_;
    bool ended_ = false;
    std::jthread reader_;  // Last, so that it starts after the rest exists and is joined before it goes.
};

}  // namespace

FrameSource newest_frames(FrameSource source) {
    return [newest = std::make_shared<NewestFrame>(std::move(source))] { return newest->take(); };
}

}  // namespace circledet
