#include <map>
#include <memory>

#include <fmt/format.h>

#include "circledet/dataset_tools.hpp"
#include "command.hpp"

namespace circledet::cli {
namespace {

constexpr const char* examples = R"(Examples:
  circledet-data check my-photos
  circledet-data convert detections.jsonl --to labelme --out to-correct
  circledet-data split my-photos --val 0.15 --test 0.15 --out my-split
  circledet-data tile my-photos --size 300 --out my-tiles
  circledet-data frames row1.mp4 --every 3 --out my-frames
  circledet-data draw my-photos --out pictures
  circledet-data scenes --count 200 --out scenes
  circledet-data marker --size 50 --out marker.pdf)";

struct Arguments {
    std::filesystem::path set;
    std::filesystem::path out;
    std::string format = "coco";  // It loses nothing.
    ReadOptions read;
    int threads = 0;
    bool json = false;
    bool strict = false;
    SplitOptions split;
    TileOptions tile;
    std::vector<std::string> videos;
    double every = 3;
    SceneOptions scene;
    int count = 140;
    double marker_mm = 0;

    [[nodiscard]] Dataset dataset() const { return read_sets({set}, read); }
};

int finish(const WriteSummary& summary, const Arguments& arguments) {
    for (const std::string& line : summary.failures) say(line);
    for (const std::string& line : summary.remarks) say(line);
    print(fmt::format("wrote {} photo{} to {}\n", summary.written, summary.written == 1 ? "" : "s",
                      arguments.out.string()));
    return summary.failures.empty() ? done : failed;
}

int check(const Arguments& arguments) {
    SetReport report = check_dataset(read_dataset(arguments.set, arguments.read));
    for (Problem& problem : report.problems) problem.message = with_flags(problem.message);
    print(arguments.json ? to_json(report) : summary_table(report));
    return arguments.strict && !report.problems.empty() ? failed : done;
}

int convert(const Arguments& arguments) {
    return finish(convert_dataset(arguments.dataset(), arguments.format, arguments.out), arguments);
}

int split(const Arguments& arguments) {
    return finish(split_dataset(arguments.dataset(), arguments.split, arguments.format, arguments.out),
                  arguments);
}

int tile(const Arguments& arguments) {
    return finish(tile_dataset(arguments.dataset(), arguments.tile, arguments.format, arguments.out),
                  arguments);
}

int frames(const Arguments& arguments) {
    return finish(extract_frames(arguments.videos, arguments.every, arguments.out), arguments);
}

int draw(const Arguments& arguments) {
    return finish(draw_dataset(arguments.dataset(), arguments.out), arguments);
}

int scenes(const Arguments& arguments) {
    write_scenes(arguments.scene, arguments.count, arguments.split.seed, arguments.format, arguments.out);
    return finish({.written = static_cast<std::size_t>(arguments.count)}, arguments);
}

int marker(const Arguments& arguments) {
    write_marker_page(arguments.marker_mm, arguments.out);
    print(fmt::format("wrote {}; print it at 100%, and detect with --marker {:g}\n", arguments.out.string(),
                      arguments.marker_mm));
    return done;
}

/// Adds the subcommands, and remembers what each does.
class Commands {
public:
    explicit Commands(CLI::App& app) : app_(&app) {}

    /// Which of the shared arguments a subcommand takes.
    struct Takes {
        bool set = true;
        bool out = true;
        bool format = true;
    };

    CLI::App& add(const char* name, const char* help, Takes takes, int (*action)(const Arguments&)) {
        CLI::App& command = *app_->add_subcommand(name, help);
        actions_[name] = action;
        if (takes.set) {
            command.add_option("set", arguments.set, "A folder, zip or label file, in any supported format")
                ->type_name("SET")
                ->required();
            add_images_flag(command, arguments.read);
            add_class_flags(command, arguments.read);
        }
        if (takes.out)
            command.add_option("--out", arguments.out, "A new or empty folder")->type_name("DIR")->required();
        if (takes.format) {
            command.add_option("--to", arguments.format, "The format to write")
                ->capture_default_str()
                ->check(CLI::IsMember(writable_formats()));
        }
        add_threads_flag(command, arguments.threads);
        return command;
    }

    [[nodiscard]] int run() const {
        use_threads(arguments.threads);
        return actions_.at(app_->get_subcommands().at(0)->get_name())(arguments);
    }

    Arguments arguments;

private:
    CLI::App* app_;
    std::map<std::string, int (*)(const Arguments&)> actions_;
};

Action define(CLI::App& app) {
    const auto commands = std::make_shared<Commands>(app);
    Arguments& a = commands->arguments;
    app.description("Checks, converts and prepares labelled photos. It never changes its input.")
        ->footer(examples)
        ->require_subcommand(1);
    const auto option = [](CLI::App& command, const char* name, auto& value, const char* help, double low,
                           double high) {
        command.add_option(name, value, help)->check(CLI::Range(low, high))->capture_default_str();
    };

    CLI::App& checking =
        commands->add("check", "Count a set, and list its problems", {.out = false, .format = false}, check);
    checking.add_flag("--json", a.json, "Print JSON");
    checking.add_flag("--strict", a.strict, "Exit with status 1 if there is any problem");

    commands->add("convert", "Write a set, or detect's JSON Lines, in another format", {}, convert)
        .get_option("--to")
        ->required();

    CLI::App& splitting =
        commands->add("split", "Make new splits that keep related photos together", {}, split);
    option(splitting, "--val", a.split.val, "The share for validation", 0, 0.9);
    option(splitting, "--test", a.split.test, "The share for testing", 0, 0.9);
    option(splitting, "--seed", a.split.seed, "Another seed gives another split", 0, 1e9);

    CLI::App& tiling =
        commands->add("tile", "Cut photos into overlapping tiles, with their labels", {}, tile);
    option(tiling, "--size", a.tile.size, "A tile's side in pixels", 32, 1e5);
    option(tiling, "--overlap", a.tile.overlap, "The least overlap, as a share of a tile", 0, 0.9);

    CLI::App& framing =
        commands->add("frames", "Save frames of videos, to label", {.set = false, .format = false}, frames);
    framing.add_option("videos", a.videos, "Video files")->type_name("VIDEO")->required();
    option(framing, "--every", a.every, "Seconds between frames", 1e-3, 1e6);

    commands->add("draw", "Draw the labels over the photos", {.format = false}, draw);

    CLI::App& drawing =
        commands->add("scenes", "Draw a labelled set of greenhouse scenes", {.set = false}, scenes);
    option(drawing, "--count", a.count, "How many", 1, 1e6);
    option(drawing, "--width", a.scene.size.width, "In pixels", 32, 4096);
    option(drawing, "--height", a.scene.size.height, "In pixels", 32, 4096);
    option(drawing, "--fruit", a.scene.fruit, "In each scene, on average", 1, 1000);
    option(drawing, "--seed", a.split.seed, "Another seed gives other scenes", 0, 1e9);

    CLI::App& marking = commands->add("marker", "Make a page to print, for sizes in millimetres",
                                      {.set = false, .out = false, .format = false}, marker);
    marking.add_option("--size", a.marker_mm, "The side of its black square, from 10 to 500")
        ->type_name("MM")
        ->check(CLI::Range(10.0, 500.0).description(""))
        ->required();
    marking.add_option("--out", a.out, "A .pdf, .svg or .png")->type_name("FILE")->required();
    return [commands] { return commands->run(); };
}

}  // namespace
}  // namespace circledet::cli

int main(int argc, char** argv) {
    return circledet::cli::run(argc, argv, "circledet-data", circledet::cli::define);
}
