// The part of support.hpp that needs more than circledet::detect.

#include <cstdlib>

#include <fmt/format.h>
#include <opencv2/imgproc.hpp>
#include <opencv2/videoio.hpp>
#include <sys/wait.h>

#include "base/text.hpp"
#include "dataset/write_dataset.hpp"
#include "io/image.hpp"
#include "support.hpp"

namespace circledet {

std::vector<Json> Outcome::lines() const {
    std::vector<Json> parsed;
    for (const std::string& line : words_of(out, "\n")) parsed.push_back(parse_json(line));
    return parsed;
}

Outcome shell(const std::string& command) {
    write_file("../command.sh", fmt::format("export PATH='{}':$PATH DISCS='{}'\n{}\n", CIRCLEDET_BIN,
                                            disc_model().string(), command));
    // NOLINTNEXTLINE(bugprone-command-processor): the tests type commands as users do.
    const int status = std::system("bash ../command.sh >../out.txt 2>../err.txt </dev/null");
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_file("../out.txt"),
            read_file("../err.txt")};
}

void write_disc_set(const fs::path& folder, const std::vector<std::string>& splits, int side,
                    std::uint64_t seed) {
    SetWriter writer("voc", folder, {"red", "blue"});
    for (std::size_t i = 0; i < splits.size(); ++i) {
        Random random({seed, i});
        const std::vector<Label> discs = random_discs({side, side}, random, side / 5.0);
        cv::Mat image = draw_discs({side, side}, discs, random.next());
        if (i % 2 == 1) {  // A stem in front of the first disc.
            const cv::Point2d through(discs[0].circle.x + random.uniform(-3, 3), discs[0].circle.y);
            const cv::Point2d along(random.uniform(-side, side) / 2, side);
            cv::line(image, through - along, through + along, {60, 130, 60},
                     1 + cvRound(discs[0].circle.radius / 6));
        }
        write_image(writer.add({.file = fmt::format("p{:03}.png", i),
                                .width = side,
                                .height = side,
                                .split = splits[i],
                                .labels = discs}),
                    image);
    }
    writer.finish();
}

void write_video(const fs::path& file, int frames, const std::function<cv::Mat(int)>& frame, double rate) {
    const int codec = file.extension() == ".avi" ? cv::VideoWriter::fourcc('M', 'J', 'P', 'G')
                                                 : cv::VideoWriter::fourcc('m', 'p', '4', 'v');
    cv::VideoWriter writer(file.string(), cv::CAP_FFMPEG, codec, rate, frame(0).size());
    ASSERT_TRUE(writer.isOpened());
    for (int i = 0; i < frames; ++i) writer.write(frame(i));
}

}  // namespace circledet
