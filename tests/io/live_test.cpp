#include <atomic>
#include <chrono>
#include <fstream>
#include <semaphore>
#include <thread>

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/stopwatch.hpp"
#include "io/clips.hpp"
#include "io/image.hpp"

namespace circledet {
namespace {

/// Listens on loopback, and gives each caller one fixed answer. It then hangs up, or with `stall` falls
/// silent.
class Server {
public:
    explicit Server(std::string answer, bool stall = false) : socket_(socket(AF_INET, SOCK_STREAM, 0)) {
        sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
        socklen_t size = sizeof address;
        auto* any = reinterpret_cast<sockaddr*>(&address);
        EXPECT_TRUE(bind(socket_, any, size) == 0 && listen(socket_, 4) == 0 &&
                    getsockname(socket_, any, &size) == 0);
        port_ = ntohs(address.sin_port);
        thread_ = std::jthread([this, answer = std::move(answer), stall] {
            for (int caller = 0; (caller = accept(socket_, nullptr, nullptr)) >= 0; close(caller)) {
                std::array<char, 4096> request{};
                recv(caller, request.data(), request.size(), 0);
                send(caller, answer.data(), answer.size(), MSG_NOSIGNAL);
                while (stall && recv(caller, request.data(), request.size(), 0) > 0) continue;
            }
        });
    }
    ~Server() {
        shutdown(socket_, SHUT_RDWR);
        thread_.join();
        close(socket_);
    }

    [[nodiscard]] std::string address(const char* scheme = "http") const {
        return fmt::format("{}://grower:secret@127.0.0.1:{}/row?token=secret", scheme, port_);
    }

private:
    int socket_;
    int port_ = 0;
    std::jthread thread_;
};

class Live : public InScratch {
protected:
    static std::string clip() {
        film("clip.ts", 50, "-c:v mpeg2video");
        return read_file("clip.ts");
    }
    static std::string endless(const std::string& body) { return "HTTP/1.0 200 OK\r\n\r\n" + body; }
    static std::string of_length(std::size_t length, const std::string& body) {
        return fmt::format("HTTP/1.0 200 OK\r\nContent-Length: {}\r\n\r\n{}", length, body);
    }
};

/// Reads a source that falls silent, and asks to stop meanwhile.
void expect_to_stop(const std::string& input, bool gives_frames) {
    std::atomic<bool> stop = false;
    std::binary_semaphore started(gives_frames ? 0 : 1);
    const std::jthread user([&] {
        started.acquire();
        std::this_thread::sleep_for(std::chrono::milliseconds(200));
        stop = true;
    });
    EXPECT_EQ(error_of([&] {
                  const Video video = open_video(input, {.stop = [&] { return stop.load(); }});
                  EXPECT_EQ(video.next().has_value(), gives_frames);
                  started.release();
                  while (video.next()) continue;
              }),
              "");
    EXPECT_TRUE(stop);
}

TEST_F(Live, AStopEndsTheWaitOnASilentPipe) {
    ASSERT_EQ(mkfifo("camera", 0600), 0);
    expect_to_stop("camera", false);
    std::fstream writer("camera", std::ios::in | std::ios::out | std::ios::binary);
    writer << clip() << std::flush;
    expect_to_stop("camera", true);
}

TEST_F(Live, AStopEndsTheWaitOnASilentStream) {
    expect_to_stop(Server("", true).address("rtsp"), false);
    expect_to_stop(Server(endless(clip()), true).address(), true);
}

TEST_F(Live, ASilentSourceCanBeDropped) {
    const Server server(endless(clip()), true);
    EXPECT_TRUE(open_video(server.address()).next());
}

TEST_F(Live, APipeEndsWellOnItsLastFrameAtItsOwnTime) {
    ASSERT_EQ(mkfifo("camera", 0600), 0);
    const std::jthread writer([bytes = clip()] { std::ofstream("camera", std::ios::binary) << bytes; });
    const Played played = play("camera");
    EXPECT_EQ(played.error, "");
    ASSERT_THAT(played.frames, Not(IsEmpty()));
    EXPECT_EQ(played.frames.back().index, 49);
    EXPECT_NEAR(played.frames.back().time, 1.96, 1e-3);
}

TEST_F(Live, AnAddressThatStatesItsLengthGivesEveryFrame) {
    const std::string bytes = clip();
    const Played played = play(Server(of_length(bytes.size(), bytes)).address());
    EXPECT_EQ(played.error, "");
    EXPECT_THAT(played.frames, SizeIs(50));
}

TEST_F(Live, ADroppedStreamIsAnErrorAfterItsFrames) {
    const std::string bytes = clip();
    for (const std::string& answer : {endless(bytes), of_length(2 * bytes.size(), bytes)}) {
        const Played played = play(Server(answer).address());
        EXPECT_THAT(played.error,
                    AllOf(HasSubstr("127.0.0.1"), HasSubstr("was lost"), Not(HasSubstr("secret"))));
        ASSERT_THAT(played.frames, Not(IsEmpty()));
        EXPECT_GE(played.frames.back().index, 48);
    }
}

TEST_F(Live, MotionJpegIsTimedAsItArrives) {
    const std::string jpeg = encode_image(clip_picture(), ".jpg");
    std::string answer = "HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=next\r\n\r\n";
    for (int i = 0; i < 20; ++i)
        answer += fmt::format("--next\r\nContent-Type: image/jpeg\r\nContent-Length: {}\r\n\r\n{}\r\n",
                              jpeg.size(), jpeg);
    const Server server(answer);
    const Stopwatch clock;
    const Played played = play(server.address());
    EXPECT_THAT(played.error, HasSubstr("was lost"));
    ASSERT_THAT(played.frames, Not(IsEmpty()));
    EXPECT_EQ(played.frames.back().index, 19);
    EXPECT_LT(played.frames.back().time, clock.seconds() + 0.01);
    EXPECT_LT(mean_error(played.frames.back().image, clip_picture()), 4);
}

TEST_F(Live, ARefusalIsNamedWithoutThePassword) {
    const Server server("HTTP/1.0 403 Forbidden\r\n\r\n");
    const Outcome outcome = shell(
        fmt::format("circledet-detect --model $DISCS '{}' '{}'", server.address(), server.address("rtsp")));
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.out + outcome.err,
                AllOf(HasSubstr("403 Forbidden"), Not(HasSubstr("secret")), Not(HasSubstr("grower"))));
}

TEST_F(Live, ADeviceThatIsNoCameraIsNamed) {
    EXPECT_THAT(play("/dev/null").error, HasSubstr("/dev/null: the camera or stream cannot be opened"));
}

TEST(WithoutPassword, KeepsWhatTellsCamerasApartAndNoSecret) {
    for (const auto& [address, shown] : std::vector<std::pair<std::string, std::string>>{
             {"rtsp://me:secret@cam:554/row", "rtsp://cam:554/row"},
             {"rtsp://me:p@ss/w?rd#@cam/row", "rtsp://cam/row"},
             {"rtsp://me:a=b@cam/row?channel=2&subtype=0", "rtsp://cam/row?channel=2&subtype=0"},
             {"http://cam/video?user=me&pwd=se&cret&channel=2",
              "http://cam/video?user=xxx&pwd=xxx&channel=2"},
             {"rtsp://cam/user=me_password=secret_channel=1", "rtsp://cam/user=xxx"},
             {"srt://cam:9000?passphrase=1234567890", "srt://cam:9000?passphrase=xxx"},
             {"http://cam/video?pwd=se@cret", "http://xxx"},
             {"me@home/a=b.mp4", "me@home/a=b.mp4"}}) {
        EXPECT_EQ(without_password(address), shown);
    }
}

TEST(NewestFrames, PassesOverFramesThatCameWhileTheReaderWasBusyAndThenReportsAFailure) {
    std::binary_semaphore all_sent(0);
    long long count = 0;
    const FrameSource newest = newest_frames([&]() -> std::optional<Frame> {
        if (count < 50) return Frame{.index = count++};
        all_sent.release();
        throw Error("unplugged");
    });
    all_sent.acquire();
    EXPECT_EQ(newest().value_or(Frame{}).index, 49);
    EXPECT_EQ(error_of([&] { newest(); }), "unplugged");
}

}  // namespace
}  // namespace circledet
