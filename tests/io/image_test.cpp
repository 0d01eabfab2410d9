#include "io/image.hpp"

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "fuzz_rounds.hpp"
#include "support.hpp"

namespace circledet {
namespace {

using namespace std::string_literals;
using Image = InScratch;

std::string little_endian(std::uint64_t value, int bytes) {
    std::string text;
    for (int i = 0; i < bytes; ++i, value /= 256) text += static_cast<char>(value % 256);
    return text;
}

/// A TIFF of one directory, which follows `pixels`. With words of 8 bytes it is a BigTIFF.
std::string tiff(const std::map<int, int>& tags, const std::string& pixels = "", int word = 4) {
    std::string bytes = word == 4 ? "II*\0"s : "II+\0\x08\0\0\0"s;
    bytes += little_endian(2 * word + pixels.size(), word) + pixels +
             little_endian(tags.size(), word == 4 ? 2 : 8);
    for (const auto& [tag, value] : tags)
        bytes +=
            little_endian(tag, 2) + little_endian(3, 2) + little_endian(1, word) + little_endian(value, word);
    return bytes + little_endian(0, word);
}

std::string tiff_of(const cv::Mat& image, std::map<int, int> tags, int word = 4) {
    cv::Mat rgb;
    cv::cvtColor(image, rgb, cv::COLOR_BGR2RGB);
    const std::string pixels(rgb.datastart, rgb.dataend);
    tags.insert({{256, rgb.cols},
                 {257, rgb.rows},
                 {258, 8},
                 {262, 2},
                 {273, 2 * word},
                 {277, 3},
                 {279, pixels.size()}});
    return tiff(tags, pixels, word);
}

std::string png_chunk(const std::string& name, const std::string& body) {
    std::uint32_t crc = ~0U;
    for (const char byte : name + body) {
        crc ^= static_cast<uchar>(byte);
        for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1U) ^ (crc % 2 * 0xEDB88320U);
    }
    const auto big_endian = [](std::uint32_t value) {
        const std::string text = little_endian(value, 4);
        return std::string(text.rbegin(), text.rend());
    };
    return big_endian(body.size()) + name + body + big_endian(~crc);
}

TEST_F(Image, HeaderGivesTheSizeOfEveryFormat) {
    for (const char* name : {"a.jpg", "a.png", "a.webp", "a.tif", "a.bmp"}) {
        write_image(name, draw_discs({37, 21}, {}));
        EXPECT_EQ(read_image_header(name).shown(), cv::Size(37, 21)) << name;
    }
}

TEST_F(Image, PointsTurnAsThePixelsDoInEveryOrientation) {
    const std::string jpeg = encode_image(draw_discs({64, 48}, {disc(14, 10, 7)}), ".jpg");
    for (int orientation = 1; orientation <= 8; ++orientation) {
        write_file("a.jpg", with_orientation(jpeg, orientation));
        const ImageHeader header = read_image_header("a.jpg");
        const cv::Mat shown = read_image("a.jpg");
        ASSERT_EQ(header.shown(), shown.size());
        EXPECT_GT(shown.at<cv::Vec3b>(stored_to_shown({14, 10}, header))[2], 180) << orientation;
    }
}

TEST_F(Image, ALargeJpegIsDecodedSmallAndKeepsItsFullSize) {
    write_file("a.jpg", with_orientation(encode_image(draw_discs({1203, 801}, {}), ".jpg"), 6));
    const ReducedImage image = read_reduced("a.jpg", 256);
    EXPECT_EQ(image.pixels.size(), cv::Size(201, 301));
    EXPECT_EQ(image.original, cv::Size(801, 1203));
}

TEST_F(Image, AHugeClaimIsRefusedFromTheHeader) {
    write_file("a.png",
               encode_image(draw_discs({8, 8}, {}), ".png").replace(16, 8, "\0\0\xEA\x60\0\0\xEA\x60"s));
    EXPECT_THAT(error_of([] { read_image("a.png"); }),
                AllOf(HasSubstr("a.png"), HasSubstr("60000 x 60000"), HasSubstr("250 megapixels")));
}

TEST_F(Image, EveryFormatIsTurnedOnceInEveryOrientation) {
    // Where EXIF's table puts the point (14, 10) of a stored 64 x 48.
    const std::vector<cv::Point> places{{14, 10}, {50, 10}, {50, 38}, {14, 38},
                                        {10, 14}, {38, 14}, {38, 50}, {10, 50}};
    const cv::Mat stored = draw_discs({64, 48}, {disc(14, 10, 7)});
    const std::string png = encode_image(stored, ".png");
    cv::Mat deep;
    stored.convertTo(deep, CV_16U, 257);
    for (int orientation = 1; orientation <= 8; ++orientation) {
        const std::string chunk = png_chunk("eXIf", tiff({{274, orientation}}));
        for (const std::string& bytes :
             {std::string(png).insert(33, chunk), std::string(png).insert(png.size() - 12, chunk),
              tiff_of(stored, {{274, orientation}}), tiff_of(deep, {{258, 16}, {274, orientation}})}) {
            write_file("a", bytes);
            const cv::Mat shown = read_image("a");
            ASSERT_EQ(shown.size(), orientation < 5 ? cv::Size(64, 48) : cv::Size(48, 64));
            EXPECT_EQ(read_image_header("a").shown(), shown.size());
            EXPECT_GT(shown.at<cv::Vec3b>(places[orientation - 1])[2], 180) << orientation;
        }
    }
}

TEST_F(Image, TheFirstExifBlockThatStatesAnOrientationCounts) {
    const std::string jpeg = encode_image(draw_discs({640, 480}, {disc(100, 80, 40)}), ".jpg");
    const auto block = [](int tag, int value) {
        const std::string body = "Exif\0\0"s + tiff({{tag, value}});
        return "\xFF\xE1\0"s + static_cast<char>(body.size() + 2) + body;
    };
    for (const std::string& blocks :
         {block(274, 6) + block(296, 2), block(296, 2) + block(274, 6), block(274, 6) + block(274, 1)}) {
        const ReducedImage image = decode_image(std::string(jpeg).insert(2, blocks), 160);
        EXPECT_EQ(image.original, cv::Size(480, 640));
        ASSERT_EQ(image.pixels.size(), cv::Size(120, 160));
        EXPECT_GT(image.pixels.at<cv::Vec3b>(25, 100)[2], 180);
    }
}

TEST_F(Image, AHeicOfTilesOpensAndIsTurned) {
    // Stored as 120 x 100 in four tiles, with red at (30, 20) and blue at (95, 80), and turned clockwise.
    EXPECT_EQ(read_image_header(stored("turned-grid.heic")).shown(), cv::Size(100, 120));
    const cv::Mat image = read_image(stored("turned-grid.heic"));
    ASSERT_EQ(image.size(), cv::Size(100, 120));
    EXPECT_LT(cv::norm(cv::Vec3d(image.at<cv::Vec3b>(30, 80)) - cv::Vec3d(30, 30, 220)), 20);
    EXPECT_LT(cv::norm(cv::Vec3d(image.at<cv::Vec3b>(95, 20)) - cv::Vec3d(220, 40, 30)), 20);
    const std::string bytes = read_file(stored("turned-grid.heic"));
    EXPECT_THAT(error_of([&] { decode_image(bytes.substr(0, bytes.size() - 100), 0); }),
                HasSubstr("cut short"));
}

TEST_F(Image, AnAvifOpens) {
    write_image("a.avif", draw_discs({64, 48}, {disc(14, 10, 7)}));
    EXPECT_GT(read_image("a.avif").at<cv::Vec3b>(10, 14)[2], 180);
}

TEST_F(Image, DeepAndFloatFilesGiveTheEightBitPhoto) {
    const cv::Mat colour = draw_discs({40, 30}, {disc(14, 10, 7)});
    cv::Mat grey;
    cv::Mat grey_as_colour;
    cv::cvtColor(colour, grey, cv::COLOR_BGR2GRAY);
    cv::cvtColor(grey, grey_as_colour, cv::COLOR_GRAY2BGR);
    for (const auto& [depth, gain] : std::vector<std::pair<int, double>>{{CV_16U, 1},
                                                                         {CV_16U, 4},
                                                                         {CV_16U, 16},
                                                                         {CV_16U, 4095.0 / 255},
                                                                         {CV_16U, 64},
                                                                         {CV_16U, 257},
                                                                         {CV_32F, 1.0 / 255},
                                                                         {CV_32F, 1},
                                                                         {CV_64F, 1.0 / 255}}) {
        for (const int channels : {1, 3, 4}) {
            cv::Mat deep;
            (channels == 1 ? grey : colour).convertTo(deep, depth, gain);
            if (channels == 4)
                cv::merge(std::vector{deep, cv::Mat(deep.size(), depth, depth == CV_16U ? 65535 : 1)}, deep);
            const char* name = depth == CV_16U && channels != 1 ? "a.png" : "a.tif";
            cv::imwrite(
                name, deep,
                depth == CV_16U ? std::vector<int>{} : std::vector<int>{cv::IMWRITE_TIFF_COMPRESSION, 1});
            EXPECT_EQ(cv::norm(read_image(name), channels == 1 ? grey_as_colour : colour, cv::NORM_INF), 0)
                << cv::typeToString(deep.type()) << " times " << gain;
        }
    }
}

TEST_F(Image, ABigTiffOpens) {
    const cv::Mat image = draw_discs({40, 30}, {disc(14, 10, 7)});
    EXPECT_EQ(cv::norm(decode_image(tiff_of(image, {}, 8), 0).pixels, image), 0);
}

TEST_F(Image, ADamagedOrUnusualTiffIsRefusedAsSuch) {
    const cv::Mat image = draw_discs({200, 150}, {});
    const std::string holed = encode_image(image, ".tif").replace(9000, 3000, 3000, '\0');
    EXPECT_THAT(error_of([&] { decode_image(holed, 0); }), HasSubstr("damaged"));
    const std::string deep_cmyk = tiff_of(image, {{257, 50}, {258, 16}, {262, 5}, {277, 4}});
    EXPECT_THAT(error_of([&] { decode_image(deep_cmyk, 0); }), HasSubstr("this kind of TIFF"));
    EXPECT_THAT(error_of([&] { decode_image(tiff_of(image, {{277, 5}}), 0); }), HasSubstr("5 bands"));
}

TEST_F(Image, PagesAndRawFilesAreRefusedAsSuchButAThumbnailIsNoPage) {
    const cv::Mat page = draw_discs({80, 60}, {});
    cv::imwritemulti("pages.tif", std::vector{page, page});
    EXPECT_THAT(error_of([] { read_image("pages.tif"); }), HasSubstr("several pages"));
    cv::Animation animation;
    animation.frames = {page, draw_discs({80, 60}, {}, 1)};
    animation.durations = {100, 100};
    for (const char* name : {"a.png", "a.webp"}) {
        cv::imwriteanimation(name, animation);
        EXPECT_THAT(error_of([&] { read_image(name); }), HasSubstr("pages or frames"));
    }
    cv::imwritemulti("thumbnail.tif", std::vector{page, resized(page, 16)});
    EXPECT_EQ(read_image("thumbnail.tif").size(), page.size());
    EXPECT_THAT(error_of([&] { decode_image(tiff_of(page, {{254, 1}}), 0); }), HasSubstr("raw file"));
}

TEST_F(Image, DamageInsideAJpegIsRefusedAtAnyReduction) {
    for (const int setting :
         {cv::IMWRITE_JPEG_OPTIMIZE, cv::IMWRITE_JPEG_PROGRESSIVE, cv::IMWRITE_JPEG_RST_INTERVAL}) {
        for (const int value : {0, 1}) {
            std::vector<uchar> coded;
            cv::imencode(".jpg", draw_discs({480, 360}, {}), coded, {setting, value});
            const std::string jpeg(coded.begin(), coded.end());
            const std::size_t third = jpeg.size() / 3;
            const std::string front = jpeg.substr(0, third);
            for (const std::string& spoilt :
                 {front + std::string(3000, '\0') + jpeg.substr(third + 3000),
                  front + jpeg.substr(third + 3000), front + jpeg.substr(third - 3000),
                  front + std::string(9 * jpeg.size(), '\0'), front}) {
                for (const int side : {0, 60})
                    EXPECT_THAT(error_of([&] { decode_image(spoilt, side); }), HasSubstr("damaged"))
                        << setting << value << ' ' << spoilt.size();
            }
        }
    }
}

TEST_F(Image, WhatCamerasLeaveAroundAJpegsPixelsIsNoDamage) {
    const std::string jpeg = encode_image(draw_discs({99, 70}, {disc(30, 30, 9)}), ".jpg");
    const cv::Mat expected = cv::imdecode(std::vector<uchar>(jpeg.begin(), jpeg.end()), cv::IMREAD_COLOR);
    const std::string open = jpeg.substr(0, jpeg.size() - 2);
    const std::string trailer = "A panorama's own trailer, with its angles and a film of the sweep";
    for (const std::string& bytes :
         {jpeg, jpeg + jpeg, jpeg + trailer, open, open + trailer, open + "stray bytes of a webcam\xFF\xD9",
          open + std::string(500, '\0') + "\xFF\xD9", std::string(jpeg).insert(20, trailer)})
        EXPECT_EQ(cv::norm(decode_image(bytes, 0).pixels, expected), 0);
}

TEST_F(Image, SurvivesMutatedFiles) {
    const cv::Mat image = draw_discs({40, 24}, {disc(14, 10, 7)});
    std::vector seeds{read_file(stored("turned-grid.heic")), read_file(stored("cmyk.jpg")),
                      tiff_of(image, {{274, 6}}, 8), with_orientation(encode_image(image, ".jpg"), 6),
                      encode_image(image, ".png").insert(33, png_chunk("eXIf", tiff({{274, 6}})))};
    for (const char* extension : {".webp", ".tif", ".bmp"}) seeds.push_back(encode_image(image, extension));
    cv::Mat floats;
    image.convertTo(floats, CV_32F, 1.0 / 255);
    seeds.push_back(encode_image(floats, ".tif"));
    int opened = 0;
    int refused = 0;
    for (const std::string& seed : seeds) {
        Random random({seed.size()});
        for (int round = 0; round < fuzz_rounds(); ++round) {
            std::string bytes = seed;
            for (std::size_t edits = 1 + random.index(3); edits > 0; --edits) {
                const std::size_t at = random.index(
                    random.chance(0.6) ? std::min<std::size_t>(bytes.size(), 250) : bytes.size());
                bytes[at] = static_cast<char>(random.chance(0.3) ? 255 * random.index(2) : random.index(256));
            }
            if (random.chance(0.1)) bytes.resize(random.index(bytes.size()));
            write_file("a", bytes);
            const std::string error = error_of([] {
                const cv::Size size = read_image_header("a").shown();
                if (size.area() > 1'000'000) return;
                const cv::Mat pixels = read_image("a");
                EXPECT_EQ(pixels.size(), size);
                EXPECT_EQ(pixels.type(), CV_8UC3);
            });
            ++(error.empty() ? opened : refused);
        }
    }
    EXPECT_GT(opened, 0);
    EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace circledet
