#include "command.hpp"

#include <algorithm>
#include <atomic>
#include <cctype>
#include <csignal>
#include <cstdio>
#include <map>
#include <memory>

#include <fcntl.h>
#include <fmt/format.h>
#include <opencv2/core/utility.hpp>
#include <opencv2/core/utils/logger.hpp>
#include <unistd.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "circledet/version.hpp"
#include "help.hpp"

namespace circledet::cli {
namespace {

std::atomic<bool> interrupt_seen = false;

extern "C" void note_interrupt(int signal) {
    interrupt_seen = true;
    static_cast<void>(std::signal(signal, SIG_DFL));
}

/// A file that is opened takes the lowest free number. If a standard stream was closed, the file would get
/// what is meant for that. These stand-ins take the numbers, and writing to them fails as it should.
void reserve_standard_streams() {
    int stand_in = 0;
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-vararg)
    while (stand_in >= 0 && stand_in <= STDERR_FILENO) stand_in = open("/dev/null", O_RDONLY);
    close(stand_in);
}

}  // namespace

int run(int argc, char** argv, const char* name, const std::function<Action(CLI::App&)>& define) {
    reserve_standard_streams();
    try {
        CLI::App app("", name);
        app.set_version_flag("--version", fmt::format("{} {}", name, version));
        app.formatter(std::make_shared<PlainHelp>());
        const Action action = define(app);
        try {
            app.parse(argc, argv);
        } catch (const CLI::ParseError& error) {
            return app.exit(error) == 0 ? done : wrong_usage;
        }
        // The library's own errors name the cause.
        cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
        // A file that outgrows its limit is then a failed write, with a message.
        static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
        return action();
    } catch (const std::exception& error) {
        say(fmt::format("{}: {}", name, cause_of(error)));
        return failed;
    }
}

std::string with_flags(std::string message) {
    for (const auto& [name, typed] : {std::pair<std::string, std::string>{"MatchRule::", "MatchOptions::"},
                                      {"add_ranges()", "circledet-export --calibrate"},
                                      {"assign_splits()", "circledet-data split"},
                                      {"check_dataset()", "circledet-data check"},
                                      {"extract_frames()", "circledet-data frames"}}) {
        for (std::size_t at = message.find(name); at != std::string::npos; at = message.find(name, at))
            message.replace(at, name.size(), typed);
    }
    constexpr std::string_view scope = "Options::";
    for (std::size_t at = message.find(scope); at != std::string::npos; at = message.find(scope, at)) {
        const std::size_t field = at + scope.size();
        while (at > 0 && std::isalpha(static_cast<unsigned char>(message[at - 1])) != 0) --at;
        const std::size_t end =
            std::min(message.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", field), message.size());
        std::string flag = "--" + message.substr(field, end - field);
        std::ranges::replace(flag, '_', '-');
        message.replace(at, end - at, flag);
    }
    return message;
}

void say(const std::string& message) {
    static_cast<void>(std::fputs((with_flags(message) + "\n").c_str(), stderr));
}

void print(const std::string& text) {
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
        throw Error("cannot write to standard output");
    }
}

void catch_interrupts() {
    for (const int signal : {SIGINT, SIGTERM}) static_cast<void>(std::signal(signal, note_interrupt));
}

bool interrupted() {
    return interrupt_seen;
}

void keep_freed_memory() {
#ifdef __GLIBC__
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
#endif
}

void add_threads_flag(CLI::App& app, int& threads) {
    app.add_option("--threads", threads, "The most threads to compute on (default: one a core)")
        ->check(CLI::Range(1, 1024));
}

int use_threads(int threads) {
    if (threads > 0) cv::setNumThreads(threads);
    return threads > 0 ? threads : cv::getNumberOfCPUs();
}

void add_device_flag(CLI::App& app, Device& device) {
    app.add_option_function<std::string>(
           "--device",
           [&device](const std::string& name) { device = name == "cuda" ? Device::cuda : Device::cpu; },
           "Where the network runs (default: cpu)")
        ->check(CLI::IsMember({"cpu", "cuda"}));
}

void add_engine_flag(CLI::App& app, std::optional<Engine>& engine) {
    app.add_option_function<std::string>(
           "--engine",
           [&engine](const std::string& name) {
               engine = name == "native" ? Engine::native : Engine::onnxruntime;
           },
           "What runs the network (default: native, in int8, if it can run the model)")
        ->check(CLI::IsMember({"native", "onnxruntime"}));
}

void add_size_flags(CLI::App& app, DetectOptions& options) {
    app.add_option(
           "--size", options.size,
           "The longer side, in pixels, at which the network sees a photo, in a single pass (default: as the "
           "model chooses); with --tile, the side of a tile")
        ->check(CLI::Range(32, 4096));
    app.add_flag("--tile", options.tile, "Search at full resolution, in overlapping tiles");
}

void add_images_flag(CLI::App& app, ReadOptions& options) {
    app.add_option("--images", options.images, "Where the photos are, if not beside the labels")
        ->type_name("DIR");
}

void add_class_flags(CLI::App& app, ReadOptions& options) {
    CLI::Option* single =
        app.add_option("--single-class", options.single_class, "Fold all classes into this one");
    single->type_name("NAME");
    app.add_option("--class-from", options.class_from, "Make classes of this attribute's values")
        ->type_name("ATTRIBUTE")
        ->excludes(single);
}

Dataset read_sets(const std::vector<std::filesystem::path>& sets, const ReadOptions& options) {
    constexpr int most_of_a_kind = 10;
    std::vector<Dataset> parts;
    parts.reserve(sets.size());
    for (const std::filesystem::path& set : sets) parts.push_back(read_dataset(set, options));
    Dataset dataset = merge(std::move(parts));
    std::map<std::string, int> counts;
    for (const Problem& problem : dataset.problems) {
        if (++counts[problem.kind] <= most_of_a_kind)
            say(fmt::format("{}: {}", problem.file.string(), problem.message));
    }
    for (const auto& [kind, count] : counts) {
        if (count <= most_of_a_kind) continue;
        say(fmt::format("and {} more of the kind {}; circledet-data check lists them all",
                        count - most_of_a_kind, kind));
    }
    return dataset;
}

}  // namespace circledet::cli
