#include <cstring>

#include <archive.h>
#include <archive_entry.h>

#include "dataset/read_photo.hpp"
#include "label_files.hpp"

namespace circledet {
namespace {

using Files = std::vector<std::pair<std::string, std::string>>;

/// Unpacks below tmp/, so that what is left there shows.
class Zip : public Reader {
protected:
    void SetUp() override {
        Reader::SetUp();
        if (const char* folder = std::getenv("TMPDIR")) before_ = folder;
        fs::create_directory("tmp");
        setenv("TMPDIR", fs::absolute("tmp").c_str(), 1);
    }

    void TearDown() override {
        EXPECT_TRUE(fs::is_empty("tmp"));
        before_ ? setenv("TMPDIR", before_->c_str(), 1) : unsetenv("TMPDIR");
        Reader::TearDown();
    }

    /// Writes set.zip. A file whose content starts with "->" is a link.
    static void pack(const Files& files, const char* options = "zip:compression=deflate") {
        archive* zip = archive_write_new();
        archive_write_set_format_zip(zip);
        archive_write_set_options(zip, options);
        archive_write_set_passphrase(zip, "secret");
        ASSERT_EQ(archive_write_open_filename(zip, "set.zip"), ARCHIVE_OK);
        for (const auto& [name, bytes] : files) {
            const bool link = bytes.starts_with("->");
            archive_entry* entry = archive_entry_new();
            archive_entry_set_pathname(entry, name.c_str());
            archive_entry_set_filetype(entry, link ? AE_IFLNK : AE_IFREG);
            archive_entry_set_size(entry, link ? 0 : std::ssize(bytes));
            if (link) archive_entry_set_symlink(entry, bytes.substr(2).c_str());
            archive_write_header(zip, entry);
            if (!link) archive_write_data(zip, bytes.data(), bytes.size());
            archive_entry_free(entry);
        }
        archive_write_free(zip);
    }

    /// Overwrites a field of the first file's header and of its entry in the index, where it is two bytes
    /// later.
    template <class Value>
    static void patch(std::size_t offset, Value value) {
        std::string bytes = read_file("set.zip");
        for (const std::size_t at : {offset, bytes.find("PK\1\2") + offset + 2})
            std::memcpy(&bytes[at], &value, sizeof value);
        write_file("set.zip", bytes);
    }

    static std::string photo() { return encode_image(draw_discs({100, 80}, {}), ".jpg"); }
    static std::string refusal() {
        return error_of([] { read_dataset("set.zip"); });
    }

private:
    std::optional<std::string> before_;
};

TEST_F(Zip, OpensAsItsFolderDoesAndLastsAsLongAsItsPhotos) {
    pack({{"my-test/val/images/a.jpg", photo()},
          {"my-test/val/labels/a.txt", std::string("0") + row + "junk"},
          {R"(my-test\train\images\b.jpg)", photo()},
          {"my-test/data.yaml", "train: ../train/images\nval: ../val/images\nnames: [fruit]\n"},
          {"__MACOSX/my-test/._data.yaml", "\1"}});
    Dataset set = read_dataset("set.zip");
    ASSERT_THAT(set.photos, SizeIs(2));
    EXPECT_EQ(set.problems.at(0).file, fs::absolute("set.zip/my-test/val/labels/a.txt"));
    const Photo kept = set.photos[1];
    set = {};
    EXPECT_EQ(kept.split, "val");
    EXPECT_THAT(kept.labels.at(0).circle, near({40, 40, 20}, 1e-9));
    EXPECT_EQ(read_file(kept.file), photo());
    EXPECT_EQ(origin_of(kept), fs::absolute("set.zip/my-test/val/images/a.jpg"));
}

TEST_F(Zip, TheCommandsReadNamesMarkedAsUtf8InAnyLocale) {
    pack({{"gr\u00fcn.jpg", photo()}, {"t.csv", "image,x,y,r\ngr\u00fcn.jpg,40,40,20\n"}});
    patch<std::uint16_t>(6, 0x808);
    const Outcome outcome = shell("LC_ALL=C circledet-data convert set.zip --to csv --out out");
    EXPECT_EQ(outcome.err, "");
    EXPECT_THAT(contents(read_dataset("out")), ElementsAre("out/images/gr\u00fcn.jpg object"));
}

TEST_F(Zip, OneOfLabelsAloneFindsThePhotosBesideIt) {
    add_photo("photos/a.jpg");
    pack({{"Annotations/a.xml", voc("a.jpg", 100, 80, corners)}});
    EXPECT_THAT(contents(read_dataset("set.zip")), ElementsAre("photos/a.jpg fruit"));
}

TEST_F(Zip, NothingIsWrittenOutsideItsFolder) {
    const std::string table = "image,x,y,r\na.jpg,40,40,20\n";
    for (const char* name : {"../t.csv", "a/../../t.csv", "..\\t.csv"}) {
        pack({{name, table}});
        EXPECT_THAT(refusal(), HasSubstr("leads out of the zip")) << name;
    }
    const std::string here = fs::current_path();
    pack({{"link", "->" + here}, {"link/a.jpg", photo()}, {here + "/t.csv", table}});
    EXPECT_THAT(kinds_of(read_dataset("set.zip").problems), ElementsAre("unread_file"));
    EXPECT_THAT(list_files("."), ElementsAre("./set.zip"));
}

TEST_F(Zip, IsRefusedWithTheCause) {
    const Files files{{"a.jpg", photo()}, {"a.txt", std::string("0") + row}};
    pack(files, "zip:encryption=zipcrypt");
    EXPECT_THAT(refusal(), HasSubstr("password"));
    pack(files);
    patch<std::uint32_t>(22, 1'000'000'000);
    EXPECT_THAT(refusal(), HasSubstr("100 times its size"));
    patch<std::uint32_t>(22, 10);
    EXPECT_THAT(refusal(), HasSubstr("a.jpg: the zip is damaged"));
    pack(files, "zip:compression=store");
    std::string bytes = read_file("set.zip");
    bytes[300] ^= 1;
    write_file("set.zip", bytes);
    EXPECT_THAT(refusal(), HasSubstr("a.jpg: the zip is damaged"));
    write_file("set.zip", bytes.substr(0, bytes.size() / 2));
    EXPECT_THAT(refusal(), HasSubstr("cut short"));
    pack({{fmt::format("{}/a.txt", fmt::join(std::string(40, 'd'), "/")), "deep"}});
    EXPECT_THAT(refusal(), HasSubstr("limit of 32"));
    pack({{"a.xml", "<annotation>"}});
    EXPECT_THAT(refusal(), ::testing::StartsWith(fs::absolute("set.zip/a.xml: not valid XML").string()));
}

TEST_F(Zip, WhatAKilledRunLeftIsRemovedAndWhatALiveOneHoldsIsNot) {
    pack({{"a.jpg", photo()}, {"a.txt", std::string("0") + row}});
    const Dataset held = read_dataset("set.zip");
    write_file("tmp/circledet-unpacked-killed/a.jpg", photo());
    EXPECT_EQ(shell("circledet-data check set.zip").status, 0);
    EXPECT_THAT(list_folder("tmp"), SizeIs(1));
    EXPECT_TRUE(fs::exists(held.photos.at(0).file));
}

TEST_F(Zip, SurvivesMutatedBytes) {
    int sound = 0;
    int refused = 0;
    for (const char* options : {"zip:compression=store", "zip:compression=deflate", "zip:zip64"}) {
        pack({{"images/a.png", encode_image(cv::Mat(8, 8, CV_8UC3, cv::Scalar(9, 9, 9)), ".png")},
              {"link", "->images"},
              {"labels/a.txt", std::string("0") + row}},
             options);
        const std::string seed = read_file("set.zip");
        Random random({seed.size()});
        for (int round = 0; round < fuzz_rounds(); ++round) {
            std::string bytes = seed;
            for (std::size_t edits = 1 + random.index(3); edits > 0; --edits)
                bytes[random.index(bytes.size())] =
                    random.chance(0.5) ? static_cast<char>(random.index(256)) : "\xFF./"[random.index(4)];
            write_file("set.zip", bytes);
            // Any other exception, or a crash, fails the test.
            ++(refusal().empty() ? sound : refused);
        }
    }
    EXPECT_GT(sound, fuzz_rounds() / 4);
    EXPECT_GT(refused, fuzz_rounds() / 4);
    EXPECT_THAT(list_files("."), ElementsAre("./set.zip"));
}

}  // namespace
}  // namespace circledet
