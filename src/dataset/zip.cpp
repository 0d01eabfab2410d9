#include "dataset/zip.hpp"

#include <algorithm>
#include <clocale>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>

#include <archive.h>
#include <archive_entry.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include "base/files.hpp"
#include "dataset/formats/raw_set.hpp"

namespace circledet {
namespace {

constexpr std::uintmax_t most_entries = 1'000'000;
constexpr std::ptrdiff_t most_folders_deep = 32;
/// Photos hardly shrink, and labels to about a twentieth. A small zip may grow by more.
constexpr std::uintmax_t most_growth = 100;
constexpr std::uintmax_t always_allowed = std::uintmax_t{256} << 20U;

/// libarchive brings OpenSSL, libxml2 and ICU, which would slow the start of every command. So it is loaded
/// at the first zip.
void* archive_symbol(const char* name) {
    static void* const library = dlopen(CIRCLEDET_LIBARCHIVE, RTLD_LAZY | RTLD_LOCAL);
    void* symbol = library != nullptr ? dlsym(library, name) : nullptr;
    if (symbol == nullptr)
        throw Error("reading a zip needs " CIRCLEDET_LIBARCHIVE ", which cannot be loaded");
    return symbol;
}

#define LIBARCHIVE(name) reinterpret_cast<decltype(&archive_##name)>(archive_symbol("archive_" #name))

/// libarchive gives names in the thread's encoding, and none at all for those that it cannot hold.
class Utf8Locale {
public:
    Utf8Locale() = default;
    Utf8Locale(const Utf8Locale&) = delete;
    Utf8Locale& operator=(const Utf8Locale&) = delete;
    ~Utf8Locale() {
        uselocale(before_);
        if (own_ != nullptr) freelocale(own_);
    }

private:
    locale_t own_ = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    locale_t before_ = uselocale(own_);
};

struct Entry {
    fs::path name;  ///< Relative, and without "..".
    std::uintmax_t size = 0;
    unsigned type = 0;
};

/// Goes by the index at the zip's end, so sizes are known beforehand, and a cut download is refused.
class ZipReader {
public:
    explicit ZipReader(const fs::path& zip) : zip_(LIBARCHIVE(read_new)(), LIBARCHIVE(read_free)) {
        LIBARCHIVE(read_support_format_zip_seekable)(zip_.get());
        if (LIBARCHIVE(read_open_filename)(zip_.get(), zip.c_str(), 1U << 16U) != ARCHIVE_OK) fail();
    }

    std::optional<Entry> next() {
        archive_entry* entry = nullptr;  // NOLINT(misc-const-correctness): libarchive sets it.
        const int status = LIBARCHIVE(read_next_header)(zip_.get(), &entry);
        if (status == ARCHIVE_EOF) return std::nullopt;
        const char* stated = status >= ARCHIVE_WARN ? LIBARCHIVE(entry_pathname)(entry) : nullptr;
        if (stated == nullptr) fail();
        if (LIBARCHIVE(entry_is_encrypted)(entry) != 0)
            throw Error("the zip has a password; unpack it, and give the folder");
        const fs::path name = portable_path(stated).relative_path();
        if (std::ranges::find(name, "..") != name.end())
            throw Error(fmt::format("the path \"{}\" leads out of the zip", stated));
        if (std::ranges::distance(name) > most_folders_deep)
            throw Error(fmt::format("its folders are deeper than the limit of {}", most_folders_deep));
        return Entry{name, static_cast<std::uintmax_t>(LIBARCHIVE(entry_size)(entry)),
                     LIBARCHIVE(entry_filetype)(entry)};
    }

    /// The current entry's bytes, which must be as many as it states.
    std::string read(const Entry& entry) {
        // The buffer grows with the data, since the stated size may be false.
        constexpr std::size_t step = 1U << 20U;
        std::string bytes;
        for (la_ssize_t count = 1; count > 0 && bytes.size() <= entry.size;) {
            const std::size_t before = bytes.size();
            bytes.resize(std::min<std::uintmax_t>(before + step, entry.size + 1));
            count = LIBARCHIVE(read_data)(zip_.get(), &bytes[before], bytes.size() - before);
            if (count < 0) fail();
            bytes.resize(before + count);
        }
        if (bytes.size() != entry.size) throw Error("the zip is damaged: the file's size is not as stated");
        return bytes;
    }

private:
    [[noreturn]] void fail() const {
        const char* cause = LIBARCHIVE(error_string)(zip_.get());
        throw Error(fmt::format("the zip is damaged, cut short or of a kind that cannot be read ({})",
                                cause != nullptr ? cause : "no cause is given"));
    }

    Utf8Locale locale_;
    std::unique_ptr<archive, int (*)(archive*)> zip_;
};

/// No file past the limit for one is ever read, so a long video stays packed.
bool is_wanted(const Entry& entry) {
    return entry.type == AE_IFREG && entry.name.has_filename() && entry.size <= max_file_bytes &&
           std::ranges::none_of(entry.name, is_hidden);
}

void check_limits(const fs::path& zip, const fs::path& folder) {
    const std::uintmax_t allowed = std::max(always_allowed, most_growth * fs::file_size(zip));
    std::uintmax_t entries = 0;
    std::uintmax_t bytes = 0;
    ZipReader reader(zip);
    while (const std::optional<Entry> entry = reader.next()) {
        if (++entries > most_entries)
            throw Error(fmt::format("it holds more than the limit of {} files", most_entries));
        bytes += is_wanted(*entry) ? entry->size : 0;
        if (bytes > allowed) {
            throw Error(fmt::format(
                "it would unpack to more than the limit of {} times its size; unpack it, and give the folder",
                most_growth));
        }
    }
    if (const std::uintmax_t free = fs::space(folder).available; bytes > free) {
        throw Error(fmt::format("unpacking takes {} MiB, and {} are free; TMPDIR names another place",
                                bytes >> 20U, free >> 20U));
    }
}

}  // namespace

std::vector<Problem> unpack_zip(const fs::path& zip, const fs::path& folder) {
    return about(zip, [&] {
        fs::create_directories(folder);
        check_limits(zip, folder);
        std::vector<Problem> problems;
        ZipReader reader(zip);
        while (const std::optional<Entry> entry = reader.next()) {
            if (is_wanted(*entry)) {
                write_file(folder / entry->name, about(entry->name, [&] { return reader.read(*entry); }));
            } else if (entry->type == AE_IFLNK || entry->size > max_file_bytes) {
                problems.push_back({"unread_file", zip / entry->name,
                                    "not unpacked: it is a link, or larger than the limit of 1 GiB"});
            }
        }
        return problems;
    });
}

}  // namespace circledet
