#include "report/class_captions.hpp"

#include <algorithm>

#include <utf8proc.h>

namespace circledet {
namespace {

std::string class_caption(const std::string& name, std::size_t class_id) {
    std::vector<utf8proc_int32_t> letters(4 * name.size());
    constexpr auto plain =
        static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_STRIPMARK);
    const utf8proc_ssize_t count =
        utf8proc_decompose(reinterpret_cast<const utf8proc_uint8_t*>(name.data()), std::ssize(name),
                           letters.data(), std::ssize(letters), plain);
    letters.resize(std::clamp<utf8proc_ssize_t>(count, 0, std::ssize(letters)));
    const bool drawable = !letters.empty() && std::ranges::all_of(letters, [](int letter) {
        return letter >= ' ' && letter <= '~';
    });
    return drawable ? std::string(letters.begin(), letters.end()) : "class " + std::to_string(class_id + 1);
}

}  // namespace

std::vector<std::string> class_captions(const std::vector<std::string>& classes) {
    std::vector<std::string> captions(classes.size());
    for (std::size_t i = 0; i < classes.size(); ++i) captions[i] = class_caption(classes[i], i);
    return captions;
}

}  // namespace circledet
