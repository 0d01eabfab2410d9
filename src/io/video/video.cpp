#include "circledet/video.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include <absl/strings/numbers.h>
#include <fmt/format.h>
#include <opencv2/videoio.hpp>

#include "base/files.hpp"
#include "base/stopwatch.hpp"

namespace circledet {
namespace {

constexpr std::string_view camera_prefix = "camera:";

bool is_camera(const std::string& input) {
    std::error_code ignored;
    return input.starts_with(camera_prefix) || fs::is_character_file(input, ignored);
}

bool is_live(const std::string& input) {
    std::error_code ignored;
    return is_camera(input) || input.find("://") != std::string::npos || fs::is_fifo(input, ignored);
}

class Capture {
public:
    explicit Capture(std::string input) : input_(std::move(input)), live_(is_live(input_)) {
        if (int number = 0; input_.starts_with(camera_prefix) &&
                            absl::SimpleAtoi(input_.substr(camera_prefix.size()), &number)) {
            capture_.open(number);
        } else if (live_) {
            capture_.open(input_, is_camera(input_) ? cv::CAP_ANY : cv::CAP_FFMPEG);
        } else if (fs::exists(input_)) {
            // An absolute path cannot be taken for one of FFmpeg's protocols.
            capture_.open(fs::absolute(input_).string(), cv::CAP_FFMPEG);
        } else {
            throw Error(input_ + ": no such file");
        }
        if (!capture_.isOpened()) {
            throw Error(input_ +
                        (live_ ? ": the camera or stream cannot be opened"
                               : ": not a video that can be read; it may be cut short before its index"));
        }
        capture_.set(cv::CAP_PROP_ORIENTATION_AUTO, 1);
        const double rate = capture_.get(cv::CAP_PROP_FPS);
        rate_ = rate > 0 && rate < 1e4 ? rate : 25;
        stated_ = live_ ? 0 : std::llround(std::clamp(capture_.get(cv::CAP_PROP_FRAME_COUNT), 0.0, 1e12));
    }

    std::optional<Frame> next() {
        Frame frame{.index = count_};
        if (!capture_.read(frame.image)) {
            check_end();
            return std::nullopt;
        }
        const double stamped = live_ ? clock_.seconds() : capture_.get(cv::CAP_PROP_POS_MSEC) / 1000;
        time_ = frame.time = count_ == 0 || stamped > time_ ? stamped : time_ + 1 / rate_;
        ++count_;
        return frame;
    }

    [[nodiscard]] Video describe() const {
        return {.frames_per_second = rate_, .frames = stated_, .live = live_};
    }

private:
    void check_end() const {
        if (is_camera(input_)) throw Error(input_ + ": the camera stopped giving frames");
        // Some containers only estimate the count, from a duration that a sound track may lengthen a little.
        const double reached = std::max(static_cast<double>(count_), time_ * rate_ + 1);
        const double missing = static_cast<double>(stated_) - reached;
        if (count_ == 0 || missing > std::clamp(0.02 * reached, 1.5, std::max(1.5, rate_))) {
            throw Error(fmt::format("{}: the video is cut short or damaged: it ends after {} of {} frames",
                                    input_, count_, stated_));
        }
    }

    std::string input_;
    bool live_;
    cv::VideoCapture capture_;
    Stopwatch clock_;
    double rate_ = 0;
    long long stated_ = 0;
    long long count_ = 0;
    double time_ = 0;
};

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

bool is_video(const std::string& input) {
    constexpr std::array extensions{".mp4",  ".m4v", ".mov", ".avi", ".mkv",  ".webm", ".mpg",
                                    ".mpeg", ".ts",  ".mts", ".wmv", ".h264", ".mjpeg"};
    return is_live(input) || (std::ranges::find(extensions, extension_of(input)) != extensions.end() &&
                              !fs::is_directory(input));
}

Video open_video(const std::string& input) {
    const auto capture = std::make_shared<Capture>(input);
    Video video = capture->describe();
    video.next = [capture] { return capture->next(); };
    if (video.live) video.next = newest_frames(video.next);
    return video;
}

FrameSource newest_frames(FrameSource source) {
    return [newest = std::make_shared<NewestFrame>(std::move(source))] { return newest->take(); };
}

}  // namespace circledet
