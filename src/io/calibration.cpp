#include "circledet/calibration.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "io/calibration_fields.hpp"

namespace circledet {
namespace {

using Words = std::initializer_list<std::string_view>;
using Numbers = std::vector<double>;

constexpr std::size_t most_bytes = 4'000'000;
constexpr std::string_view remedy = "rectify the images, and give their intrinsics";

/// Its letters, in lower case, and digits: distCoeffs and dist_coeffs are one key.
std::string plain(std::string_view text) {
    std::string word = lower_case(text);
    std::erase_if(word, [](char letter) { return !absl::ascii_isalnum(letter); });
    return word;
}

bool is_any(std::string_view text, Words words) {
    return std::ranges::find(words, plain(text)) != words.end();
}

bool has_any(std::string_view text, Words parts) {
    const std::string word = plain(text);
    return std::ranges::any_of(parts,
                               [&](std::string_view part) { return word.find(part) != std::string::npos; });
}

/// Whether some tool keeps a term of distortion under such a key.
bool is_distortion_key(std::string_view key) {
    const std::string word = plain(key);
    const std::string_view series = word.size() == 2 ? "kpsbd" : "kp";  // As in s1, or radial_k1.
    const bool term = word.size() >= 2 && absl::ascii_isdigit(word.back()) &&
                      series.find(word[word.size() - 2]) != std::string_view::npos;
    return term || has_any(key, {"distort", "coef", "radial", "tangent", "prism", "skew"}) ||
           is_any(key, {"d", "dist", "kc", "kappa", "xi", "taux", "tauy"});
}

bool names_a_fisheye(std::string_view text) {
    return has_any(text, {"fisheye", "equidistant", "kannala"}) || is_any(text, {"equi", "kb4"});
}

bool is_zero(const Numbers& numbers) {
    return std::ranges::all_of(numbers, [](double value) { return value == 0; });
}

/// A file's fields, each of which is taken once, so that those left over are known.
class Fields {
public:
    explicit Fields(std::vector<CalibrationField> fields) : left_(std::move(fields)) {}

    /// Those at the top of the file, or in a group that is about the lens. Any other group may be of another
    /// camera.
    template <class Wanted>
    std::vector<CalibrationField> take(const Wanted& wanted) {
        const auto taken = std::ranges::stable_partition(left_, [&](const CalibrationField& field) {
            const bool ours =
                field.group.empty() || is_distortion_key(field.group) || is_any(field.group, {"lens"});
            return !(ours && wanted(field));
        });
        std::vector<CalibrationField> fields(taken.begin(), taken.end());
        left_.erase(taken.begin(), taken.end());
        return fields;
    }

    /// The numbers under any of `keys`, which must agree. There are `count` of them, if that is given, or
    /// none.
    Numbers numbers(Words keys, std::optional<std::size_t> count) {
        Numbers agreed;
        for (const CalibrationField& field : take([&](const auto& each) { return is_any(each.key, keys); })) {
            Numbers found;
            for (const std::string& value : field.values)
                found.push_back(circledet::number(value, field.key));
            if (count && found.size() != *count)
                throw Error(fmt::format("{} must be {}, but has {}", field.key, counted(*count, "number"),
                                        found.size()));
            if (!agreed.empty() && found != agreed)
                throw Error(field.key + " is given twice, with different values");
            agreed = found;
        }
        return agreed;
    }

    std::optional<double> number(Words keys) {
        const Numbers found = numbers(keys, 1);
        return found.empty() ? std::nullopt : std::optional(found[0]);
    }

    /// Throws Error if a field that was not taken says something about the lens.
    void require_no_lens_left() const {
        for (const auto& [key, group, values] : left_) {
            const bool says_something = std::ranges::any_of(values, [](const std::string& value) {
                return to_number(value) != 0.0 && !is_any(value, {"true", "false"});
            });
            const bool about_lens = is_distortion_key(key) || is_distortion_key(group) ||
                                    names_a_fisheye(key) || is_any(values[0], {"fisheye", "equidistant"});
            if (says_something && about_lens) {
                throw Error(fmt::format(
                    "the distortion under {}{}{} cannot be applied; give it as k1, k2, p1, p2 and k3, or {}",
                    group, group.empty() ? "" : ".", key, remedy));
            }
        }
    }

private:
    std::vector<CalibrationField> left_;
};

Intrinsics read_camera(Fields& fields) {
    Intrinsics camera{.fx = fields.number({"fx"}).value_or(0),
                      .fy = fields.number({"fy"}).value_or(0),
                      .cx = fields.number({"cx", "ppx"}).value_or(0),
                      .cy = fields.number({"cy", "ppy"}).value_or(0),
                      .skew = fields.number({"skew"}).value_or(0)};
    if (const Numbers k = fields.numbers({"cameramatrix", "k", "mtx"}, 9); !k.empty()) {
        if (k[3] != 0 || k[6] != 0 || k[7] != 0 || k[8] != 1)
            throw Error("the camera matrix must read fx, skew, cx, 0, fy, cy, 0, 0, 1; it may be transposed");
        camera = {.fx = k[0], .fy = k[4], .cx = k[2], .cy = k[5], .skew = k[1] != 0 ? k[1] : camera.skew};
    }
    if (std::min({camera.fx, camera.fy, camera.cx, camera.cy}) <= 0)
        throw Error("expected fx, fy, cx and cy, or a camera_matrix or K of nine numbers, all above 0");
    const auto side = [&](Words keys) {
        return static_cast<int>(std::clamp(fields.number(keys).value_or(0), 0.0, 1e6));
    };
    camera.width = side({"width", "imagewidth", "w"});
    camera.height = side({"height", "imageheight", "h"});
    return camera;
}

/// What the file calls its lens.
struct LensName {
    std::optional<Lens> lens;
    /// A model that is a plain pinhole if its coefficients are zero, and cannot be applied otherwise.
    std::string only_if_zero;

    void add(Lens named) {
        if (lens && lens != named) throw Error("the file names both a fisheye and an ordinary lens");
        lens = named;
    }
};

LensName read_lens_name(Fields& fields) {
    LensName name;
    for (const auto& [key, group, values] : fields.take([](const CalibrationField& field) {
             return field.values.size() == 1 &&
                    (has_any(field.key, {"model", "fisheye"}) ||
                     (is_any(field.key,
                             {"type", "lens", "lenstype", "cameratype", "projection", "projectiontype"}) &&
                      names_a_fisheye(field.values[0])) ||
                     (has_any(field.group + field.key, {"distort"}) &&
                      is_any(field.key, {"type", "name", "distortion", "distortiontype"})));
         })) {
        const std::string& value = values[0];
        if (names_a_fisheye(key)) {
            if (is_true(value) || names_a_fisheye(value)) name.add(Lens::fisheye);
        } else if (has_any(value, {"inversebrown", "modifiedbrown"}) || plain(value).ends_with("none")) {
            name.only_if_zero = value;
        } else if (names_a_fisheye(value) && !has_any(value, {"prism", "fisheye6"})) {
            name.add(Lens::fisheye);
        } else if (has_any(value, {"plumbbob", "brownconrady", "rationalpolynomial", "radtan",
                                   "radialtangential"}) ||
                   is_any(value, {"opencv", "fullopencv", "brown"})) {
            name.add(Lens::pinhole);
        } else if (!is_any(value, {"pinhole"})) {
            throw Error(fmt::format(
                "{} is \"{}\", but the known models of distortion are plumb_bob, rational_polynomial, "
                "brown_conrady and equidistant (fisheye); name one of these, or {}",
                key, value.substr(0, 40), remedy));
        }
    }
    return name;
}

/// In the order of Intrinsics::distortion, from a list or from a key for each.
Numbers read_coefficients(Fields& fields, std::optional<Lens> lens) {
    Numbers listed = fields.numbers({"distortioncoefficients", "distortioncoeffs", "distcoeffs", "distcoeff",
                                     "coefficients", "coeffs", "distortion", "dist", "d"},
                                    std::nullopt);
    constexpr std::array<std::size_t, 7> opencv_lengths{1, 2, 4, 5, 8, 12, 14};
    if (!is_zero(listed) && std::ranges::count(opencv_lengths, listed.size()) == 0)
        throw Error(fmt::format(
            "the order of {} coefficients of distortion is unclear; give them as k1, k2 and so on",
            listed.size()));
    const std::vector<std::string_view> names =
        lens == Lens::fisheye ? std::vector<std::string_view>{"k1", "k2", "k3", "k4"}
                              : std::vector<std::string_view>{"k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"};
    const std::size_t in_list = listed.size();
    listed.resize(std::max(in_list, names.size()));
    std::string keyed;
    for (std::size_t i = 0; i < names.size(); ++i) {
        const std::optional<double> value = fields.number({names[i]});
        if (!value) continue;
        if (i < in_list && *value != listed[i])
            throw Error(fmt::format("{} differs from the list of distortion coefficients", names[i]));
        listed[i] = *value;
        keyed += names[i];
    }
    // A pinhole's k4 divides, and comes with k5 and k6. Without them it is a fisheye's, or some other series.
    if (lens != Lens::fisheye && keyed.ends_with("k4") && listed[5] != 0)
        throw Error(
            "the distortion has k4 without k5 and k6; for a fisheye, set distortion_model to equidistant");
    if (!is_zero({listed.begin() + std::ssize(names), listed.end()}))
        throw Error(fmt::format("this lens has {} coefficients of distortion, and the file has more; {}",
                                names.size(), remedy));
    listed.resize(names.size());
    return listed;
}

Intrinsics to_intrinsics(Fields fields) {
    Intrinsics camera = read_camera(fields);
    const LensName name = read_lens_name(fields);
    const Numbers coefficients = read_coefficients(fields, name.lens);
    fields.require_no_lens_left();
    // Versions of RealSense's library apply inverse Brown-Conrady in opposite directions.
    if (!name.only_if_zero.empty() && !is_zero(coefficients)) {
        throw Error(fmt::format(
            "the meaning of coefficients of distortion under the model \"{}\" is unclear; if they are "
            "OpenCV's, name the model brown_conrady, or else {}",
            name.only_if_zero, remedy));
    }
    camera.lens = name.lens.value_or(Lens::pinhole);
    std::ranges::copy(coefficients, camera.distortion.begin());
    return camera;
}

}  // namespace

Intrinsics read_intrinsics(const fs::path& file) {
    const std::string text = read_text(file);
    return about(file, [&] {
        if (text.size() > most_bytes) throw Error("the file is larger than a calibration's limit of 4 MB");
        return to_intrinsics(Fields(calibration_fields(text)));
    });
}

}  // namespace circledet
