// circledet._native: the library's calls on arrays. The package around it opens files and names the results.

#include <algorithm>

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>
#include <opencv2/imgproc.hpp>

#include "arrays.hpp"
#include "circledet/fruit_stream.hpp"
#include "circledet/pipeline.hpp"
#include "circledet/ripeness.hpp"
#include "circledet/version.hpp"
#include "eval/reduced_search.hpp"
#include "fields.hpp"
#include "io/bit_depth.hpp"
#include "pipeline/millimetres.hpp"
#include "report/annotate.hpp"

namespace circledet::python {
namespace {

using namespace nb::literals;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;
using Pair = std::pair<double, double>;
using Size = std::pair<int, int>;

constexpr Pair default_cuts{StageCuts{}.turning, StageCuts{}.ripe};

ChannelOrder order_of(bool bgr) {
    return bgr ? ChannelOrder::bgr : ChannelOrder::rgb;
}

struct Stream {
    FruitStream frames;
    std::vector<std::string> classes;
    bool ripens = false;

    /// The tracker leaves out counts of zero.
    [[nodiscard]] std::map<std::string, int> counts() const {
        std::map<std::string, int> by_name;
        std::map<int, int> by_id = frames.tracker().counts();
        for (int id = 0; id < std::ssize(classes); ++id) by_name[classes[id]] = by_id[id];
        return by_name;
    }

    ImageResult update(const Array& pixels, std::optional<double> time, const DepthImage* depth) {
        const cv::Mat frame = mat_of(pixels);
        ImageResult result{.width = frame.cols, .height = frame.rows, .classes = classes};
        result.findings = frames.update(frame, time, depth);
        result.counts = counts();
        if (ripens) result.stage_counts = frames.tracker().stage_counts();
        return result;
    }
};

template <class Item>
std::vector<Fields> fields_of_each(const std::vector<Item>& items, const std::vector<std::string>& classes) {
    std::vector<Fields> all;
    all.reserve(items.size());
    for (const Item& each : items) all.push_back(fields_of(each, classes));
    return all;
}

cv::Mat overlay(const ImageResult& result, const cv::Mat& image, bool bgr,
                const std::vector<std::string>& names) {
    const nb::gil_scoped_release unlocked;
    cv::Mat picture = to_8_bit_bgr(image.clone());
    if (!bgr) cv::cvtColor(picture, picture, cv::COLOR_RGB2BGR);
    annotate(picture, result, names);
    if (!bgr) cv::cvtColor(picture, picture, cv::COLOR_BGR2RGB);
    return picture;
}

void bind_options(nb::module_& module) {
    nb::enum_<Engine>(module, "Engine")
        .value("native", Engine::native)
        .value("onnxruntime", Engine::onnxruntime);
    nb::class_<DetectOptions>(module, "DetectOptions")
        .def(
            "__init__",
            [](DetectOptions* self, std::optional<double> threshold, std::optional<int> size, bool tile,
               double min_radius, bool bgr, std::optional<bool> ripeness, Pair cuts) {
                new (self) DetectOptions{.threshold = threshold,
                                         .size = size,
                                         .tile = tile,
                                         .min_radius = min_radius,
                                         .channel_order = order_of(bgr),
                                         .ripeness = ripeness,
                                         .stage_cuts = {cuts.first, cuts.second}};
            },
            nb::kw_only(), "threshold"_a = nb::none(), "size"_a = nb::none(), "tile"_a = false,
            "min_radius"_a = 0, "bgr"_a = false, "ripeness"_a = nb::none(), "stage_cuts"_a = default_cuts);
}

void bind_depth(nb::module_& module) {
    nb::class_<DepthImage>(module, "DepthImage")
        .def(
            "__init__",
            [](DepthImage* self, const Array& depth, double mm_per_unit, Size photo, double fx, double fy,
               double cx, double cy, int width, int height, const std::vector<double>& distortion,
               bool fisheye, double skew) {
                Intrinsics camera{fx,  fy, cx, cy, width, height, {}, fisheye ? Lens::fisheye : Lens::pinhole,
                                  skew};
                const auto used = std::min<std::ptrdiff_t>(std::ssize(distortion), fisheye ? 4 : 8);
                if (std::any_of(distortion.begin() + used, distortion.end(), [](double k) { return k != 0; }))
                    throw Error("a pinhole has up to 8 terms of distortion, and a fisheye 4");
                std::copy_n(distortion.begin(), used, camera.distortion.begin());
                new (self) DepthImage(mat_of(depth), mm_per_unit, camera, {photo.first, photo.second});
            },
            "depth"_a.noconvert(), "mm_per_unit"_a, "photo"_a, "fx"_a, "fy"_a, "cx"_a, "cy"_a, "width"_a,
            "height"_a, "distortion"_a, "fisheye"_a, "skew"_a, nb::keep_alive<1, 2>());
}

void bind_results(nb::module_& module) {
    nb::class_<ImageResult>(module, "ImageResult")
        .def_ro("width", &ImageResult::width)
        .def_ro("height", &ImageResult::height)
        .def("__len__", [](const ImageResult& result) { return result.findings.size(); })
        .def_ro("classes", &ImageResult::classes)
        .def_ro("lacks_marker", &ImageResult::lacks_marker)
        .def(
            "overlay",
            [](const ImageResult& result, const Array& pixels, bool bgr,
               const std::vector<std::string>& names) {
                return picture_of(overlay(result, mat_of(pixels), bgr, names));
            },
            "pixels"_a, "bgr"_a, "names"_a)
        .def("fields",
             [](const ImageResult& result) { return fields_of_each(result.findings, result.classes); })
        .def(
            "measure_millimetres",
            [](ImageResult& result, const Array& pixels, const std::filesystem::path& file,
               std::optional<double> focal_35mm, std::optional<double> marker_mm,
               std::optional<double> mm_per_pixel, bool has_depth) {
                PipelineOptions options{.marker_mm = marker_mm, .mm_per_pixel = mm_per_pixel};
                if (has_depth) options.depth.emplace();
                check_size_source(options);
                result.image = file.string();
                measure_millimetres(result, {mat_of(pixels), {result.width, result.height}}, focal_35mm,
                                    options);
            },
            "pixels"_a, "file"_a, "focal_35mm"_a.none(), "marker_mm"_a.none(), "mm_per_pixel"_a.none(),
            "has_depth"_a, Unlocked());
}

void bind_detector(nb::module_& module) {
    nb::class_<Detector>(module, "Detector")
        .def_static(
            "load",
            [](const std::filesystem::path& model, int threads, std::optional<Engine> engine) {
                return Detector::load(model, {.threads = threads, .engine = engine});
            },
            "model"_a, "threads"_a, "engine"_a.none(), Unlocked())
        // A copy that is never destroyed keeps the model's threads from being joined.
        .def("abandon", [](const Detector& detector) { static_cast<void>(new Detector(detector)); })
        .def_prop_ro("classes", &Detector::classes)
        .def_prop_ro("threshold", &Detector::threshold)
        .def_prop_ro("engine", &Detector::engine)
        .def(
            "resolution_for",
            [](const Detector& detector, Size size, const DetectOptions& options) {
                return detector.resolution_for({size.first, size.second}, options);
            },
            "size"_a, "options"_a)
        .def(
            "detect",
            [](const Detector& detector, const Array& pixels, Size size, const DetectOptions& options,
               const DepthImage* depth, std::optional<double> max_depth_mm) {
                ImageResult result{.width = size.first, .height = size.second, .classes = detector.classes()};
                const ReducedImage image{mat_of(pixels), {result.width, result.height}};
                result.findings = findings_of(detect_in(image, detector, options), result.classes);
                if (depth != nullptr) locate(result.findings, *depth);
                if (max_depth_mm) drop_beyond(result.findings, *max_depth_mm);
                return result;
            },
            "pixels"_a, "size"_a, "options"_a, "depth"_a.none(), "max_depth_mm"_a.none(), Unlocked());
}

void bind_stream(nb::module_& module) {
    nb::class_<Stream>(module, "FruitStream")
        .def(
            "__init__",
            [](Stream* self, const Detector& detector, const DetectOptions& options,
               std::optional<double> max_depth_mm) {
                new (self) Stream{FruitStream(detector, {.detect = options, .max_depth_mm = max_depth_mm}),
                                  detector.classes(), detector.ripens(options)};
            },
            "detector"_a, "options"_a, "max_depth_mm"_a.none())
        .def("update", &Stream::update, "pixels"_a, "time"_a.none(), "depth"_a.none(), Unlocked())
        .def("counts", &Stream::counts)
        .def("stage_counts",
             [](const Stream& stream) {
                 std::map<std::string_view, int> counts;
                 std::map<RipenessStage, int> by_stage = stream.frames.tracker().stage_counts();
                 for (const RipenessStage stage : all_stages) counts[stage_name(stage)] = by_stage[stage];
                 return counts;
             })
        .def("records",
             [](const Stream& stream) {
                 return fields_of_each(stream.frames.tracker().records(), stream.classes);
             })
        .def("ended", [](const Stream& stream) {
            return fields_of_each(stream.frames.tracker().ended(), stream.classes);
        });
}

void bind_functions(nb::module_& module) {
    module.def(
        "measure_ripeness",
        [](const Array& pixels, const std::vector<std::array<double, 3>>& circles, bool bgr,
           std::optional<Pair> stage_cuts) {
            std::vector<Detection> fruit;
            fruit.reserve(circles.size());
            for (const auto& [x, y, radius] : circles)
                fruit.push_back({.circle = {x, y, radius}, .score = 1});
            const auto [turning, ripe] = stage_cuts.value_or(default_cuts);
            const cv::Mat image = mat_of(pixels);
            measure_ripeness(image, fruit, {turning, ripe}, order_of(bgr));
            ImageResult result{.width = image.cols, .height = image.rows, .classes = {"tomato"}};
            result.findings = findings_of(fruit, result.classes);
            return result;
        },
        "pixels"_a, "circles"_a, "bgr"_a, "stage_cuts"_a.none(), Unlocked());
    module.def(
        "from_deep_grey",
        [](const Array& pixels) { return picture_of(to_8_bit_bgr(mat_of(pixels).clone())); }, "pixels"_a);
}

}  // namespace
}  // namespace circledet::python

NB_MODULE(_native, module) {
    using namespace circledet::python;
    // The wheel's OpenCV is its own. Its threads would ignore a detector's limit, and hang after a fork.
    cv::setNumThreads(0);
    module.attr("version") = circledet::version;
    std::vector<std::string_view> stages(circledet::all_stages.size());
    std::ranges::transform(circledet::all_stages, stages.begin(), circledet::stage_name);
    module.attr("stages") = stages;
    const nb::exception<circledet::Error> error(module, "Error", PyExc_RuntimeError);
    bind_options(module);
    bind_depth(module);
    bind_results(module);
    bind_detector(module);
    bind_stream(module);
    bind_functions(module);
}
