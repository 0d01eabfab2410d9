#include "base/files.hpp"

#include <limits>

#include "support.hpp"

namespace circledet {
namespace {

using Files = InScratch;

TEST_F(Files, ALackOfMemoryIsNamedAsSuch) {
    EXPECT_EQ(error_of([] { about("a.png", [] { throw std::bad_alloc(); }); }), "a.png: out of memory");
    const std::string error = error_of(
        [] { about("a.png", [] { return cv::Mat(std::numeric_limits<int>::max(), 1 << 28, CV_8U); }); });
    EXPECT_EQ(error, "a.png: out of memory");
}

TEST_F(Files, TheCauseOfAFolderThatCannotBeMadeIsNamed) {
    write_file("plain", "");
    EXPECT_EQ(error_of([] { write_file("plain/deep/a.txt", ""); }),
              "plain/deep: cannot make the folder: Not a directory");
    const fs::filesystem_error read_only("", "out", std::make_error_code(std::errc::read_only_file_system));
    EXPECT_EQ(cause_of(read_only), "out: Read-only file system");
}

TEST_F(Files, ALinkToItselfIsListedAsAFile) {
    fs::create_symlink("loop", "loop");
    EXPECT_THAT(list_files("."), ElementsAre("./loop"));
}

}  // namespace
}  // namespace circledet
